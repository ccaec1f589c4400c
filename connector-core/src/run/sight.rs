//! What a run's caller can see. Every list, search and briefing starts here, so none shows more.

use std::sync::Arc;

use ferrule_grants::{Caller, Kind, Outcome};
use ferrule_wire::ToolDefinition;

use super::{Builtin, Item, Run};
use crate::inventory::Tool;
use crate::state::{Entry, Snapshot};

/// A run, at one moment.
#[derive(Clone, Copy)]
pub(super) struct Sight<'a> {
    pub(super) run: &'a Run,
    pub(super) snapshot: &'a Snapshot,
    pub(super) caller: Caller<'a>,
}

/// A tool that the caller may call or ask to call.
#[derive(Clone, Copy)]
pub(super) struct Seen<'a> {
    pub(super) entry: &'a Entry,
    pub(super) tool: &'a Tool,
    /// Its calls become proposals.
    pub(super) is_proposed: bool,
}

impl Run {
    /// The tools that it may call or ask to call, in a stable order. Listing starts nothing.
    ///
    /// A replica that cannot confirm its grants has none.
    pub fn tools(&self) -> Vec<ToolDefinition> {
        let (mut tools, builtins) =
            self.listed(&self.tenant().snapshot(), |_, tool| self.shown(tool).clone());
        tools.extend(builtins);
        tools
    }

    /// The connector's tool that a call of this name reaches, if the run may see it.
    pub fn tool(&self, name: &str) -> Option<ToolDefinition> {
        let snapshot = self.tenant().snapshot();
        self.sight(&snapshot).filter(|_| self.builtin(name).is_none())?.tool(name).cloned()
    }

    /// A view of each connector's tool that is listed, and the builtins that are.
    pub(super) fn listed<T>(
        &self,
        snapshot: &Snapshot,
        view: impl Fn(&Entry, &Tool) -> T,
    ) -> (Vec<T>, Vec<ToolDefinition>) {
        let Some(sight) = self.sight(snapshot) else { return Default::default() };
        let seen: Vec<_> = sight.tools().collect();
        let builtins = Builtin::listed(sight, &seen);
        let is_listed = |seen: &Seen<'_>| {
            builtins.iter().all(|builtin| builtin.name() != self.shown(seen.tool).name())
        };
        let tools = seen.into_iter().take_while(|_| !self.searches).filter(is_listed);
        (tools.map(|seen| view(seen.entry, seen.tool)).collect(), builtins)
    }

    pub(super) fn sight<'a>(&'a self, snapshot: &'a Snapshot) -> Option<Sight<'a>> {
        Some(Sight { run: self, snapshot, caller: self.viewer(snapshot)? })
    }

    pub(super) fn entries<'a>(
        &'a self,
        snapshot: &'a Snapshot,
    ) -> impl Iterator<Item = &'a Arc<Entry>> {
        let shown = |entry: &&Arc<Entry>| {
            entry.enabled && self.only.as_ref().is_none_or(|only| **only == *entry.name().as_str())
        };
        snapshot.connectors.values().filter(shown)
    }

    pub(super) fn shown<'a>(&self, tool: &'a Tool) -> &'a ToolDefinition {
        if self.only.is_some() { &tool.own } else { &tool.aliased }
    }
}

impl<'a> Sight<'a> {
    /// In order of connector, and then of name.
    pub(super) fn tools(self) -> impl Iterator<Item = Seen<'a>> {
        self.run.entries(self.snapshot).flat_map(move |entry| self.tools_of(entry))
    }

    /// The connectors of which it has some tool.
    pub(super) fn live(self) -> impl Iterator<Item = &'a Arc<Entry>> {
        self.run.entries(self.snapshot).filter(move |entry| self.tools_of(entry).next().is_some())
    }

    pub(super) fn tools_of(self, entry: &'a Entry) -> impl Iterator<Item = Seen<'a>> {
        let now = self.run.tenant().now();
        entry.tools().iter().filter_map(move |tool| {
            let decision = entry.decide_listing(self.caller, Item::Tool(tool), now);
            let is_proposed = matches!(decision.outcome, Outcome::Propose);
            decision.listed.then_some(Seen { entry, tool, is_proposed })
        })
    }

    pub(super) fn tool(self, name: &'a str) -> Option<&'a ToolDefinition> {
        let Self { run, snapshot, caller } = self;
        let entry = run.entry_for(snapshot, Kind::Tool, name).filter(|entry| entry.enabled)?;
        let item @ Item::Tool(tool) = run.item_of(entry, caller, Kind::Tool, name).ok()?? else {
            return None;
        };
        entry.decide_listing(caller, item, run.tenant().now()).listed.then(|| run.shown(tool))
    }
}
