//! From what a caller names to a connector and something of its.

use ferrule_grants::{Caller, Kind, Pinned, Target, Timestamp, could_list};
use ferrule_wire::Verb;
use serde_json::json;

use super::{Cause, Run};
use crate::digest::Digest;
use crate::inventory::{self, Tool};
use crate::state::{Entry, Snapshot};

/// What is to be done with the thing that is named.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Call(Verb),
    /// Hearing of a resource's updates.
    Subscribe,
}

impl Action {
    pub(crate) const TOOL: Self = Self::Call(Verb::CallTool);

    pub(super) fn kind(self) -> Kind {
        match self {
            Self::Call(Verb::CallTool) => Kind::Tool,
            Self::Call(Verb::GetPrompt | Verb::CompletePrompt) => Kind::Prompt,
            Self::Call(Verb::ReadResource | Verb::CompleteResource) | Self::Subscribe => {
                Kind::Resource
            }
        }
    }

    /// Whether a client does it by itself, as a person types or browses. Nobody is asked about that.
    pub(super) fn is_incidental(self) -> bool {
        !matches!(self, Self::Call(verb) if !verb.completes())
    }

    /// What the audit log calls it. A tool's call needs no word.
    pub(super) fn method(self) -> Option<&'static str> {
        match self {
            Self::Call(verb) => (verb != Verb::CallTool).then(|| verb.method()),
            Self::Subscribe => Some("resources/subscribe"),
        }
    }
}

/// Something of a connector's, by the server's own name for it.
#[derive(Clone, Copy)]
pub(crate) enum Item<'a> {
    Tool(&'a Tool),
    /// A resource or a prompt. Those are not listed ahead, so only the server knows if it exists.
    Named(Kind, &'a str),
}

impl<'a> Item<'a> {
    pub(crate) fn name(self) -> &'a str {
        match self {
            Self::Tool(tool) => tool.own.name(),
            Self::Named(_, name) => name,
        }
    }
}

impl Entry {
    pub(crate) fn target_of<'a>(&self, item: Item<'a>) -> Target<'a> {
        match item {
            Item::Tool(tool) => self.target(tool),
            Item::Named(kind, name) => {
                let mut target =
                    self.reaching(Target::reading(kind, name), self.definition.traits.reach);
                // Until its first discovery, a grant has no pins to compare.
                target.pinned = self.inventory.is_some().then(|| self.pinned_of(item));
                target
            }
        }
    }

    /// Whether `caller` may be granted some resource, or some prompt.
    pub(super) fn could_list(&self, caller: Caller<'_>, kind: Kind, now: Timestamp) -> bool {
        could_list(&self.grants, &self.request(caller, Item::Named(kind, ""), now))
    }

    /// What an approval of `item` is bound to.
    pub(super) fn pinned_of(&self, item: Item<'_>) -> Pinned {
        match item {
            Item::Tool(tool) => self.pinned(tool),
            Item::Named(kind, name) => {
                let named = json!([kind, name]).to_string();
                Pinned { launch: self.launch, tool: Digest::of(&named).into() }
            }
        }
    }
}

pub(super) struct Route<'a> {
    pub(super) caller: Caller<'a>,
    pub(super) entry: &'a Entry,
    pub(super) item: Item<'a>,
}

impl Run {
    /// The connector that `name` belongs to. A resource's URI does not say: see [`Run::owner_of`].
    pub(super) fn entry_for<'s>(
        &self,
        snapshot: &'s Snapshot,
        kind: Kind,
        name: &str,
    ) -> Option<&'s Entry> {
        let by_alias = || {
            inventory::split_alias(name)
                .filter(|_| kind != Kind::Resource)
                .map(|(connector, _)| connector)
        };
        let connector = self.only.as_deref().or_else(by_alias)?;
        snapshot.connectors.get(connector).map(AsRef::as_ref)
    }

    /// What `name` is to `entry`. There is nothing yet if the connector must start to list its tools.
    pub(super) fn item_of<'s>(
        &self,
        entry: &'s Entry,
        caller: Caller<'_>,
        kind: Kind,
        name: &'s str,
    ) -> Result<Option<Item<'s>>, Cause> {
        let Some(tools) = &entry.inventory else {
            let now = self.tenant().now();
            let is_worth_starting = match kind {
                Kind::Tool => entry.might_grant(caller, kind, now),
                _ => entry.could_list(caller, kind, now),
            };
            return is_worth_starting.then_some(None).ok_or(Cause::UnknownTool);
        };
        let item = match (kind, &self.only) {
            (Kind::Tool, Some(_)) => tools.by_name(name).map(Item::Tool),
            (Kind::Tool, None) => tools.by_alias(name).map(Item::Tool),
            (_, Some(_)) => Some(Item::Named(kind, name)),
            (_, None) => inventory::split_alias(name).map(|(_, own)| Item::Named(kind, own)),
        };
        item.map(Some).ok_or(Cause::UnknownTool)
    }
}
