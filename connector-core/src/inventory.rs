//! A connector's tools, and the names that agents know them by.

use std::collections::BTreeMap;

use ferrule_catalog::ConnectorName;
use ferrule_grants::Pin;
use ferrule_wire::{Era, MalformedTool, ToolDefinition};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::limits;

/// What a connector said when it was last asked.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Discovery {
    pub(crate) era: Era,
    pub(crate) tools: Vec<ToolDefinition>,
    pub(crate) malformed: Vec<MalformedTool>,
}

/// A [`Discovery`], indexed. Nothing in it depends on the order in which the server listed.
#[derive(Debug)]
pub(crate) struct Inventory {
    pub(crate) era: Era,
    /// In order of name.
    pub(crate) tools: Vec<Tool>,
    /// Of the pins of them all.
    pub(crate) digest: Digest,
    pub(crate) withheld: Vec<MalformedTool>,
    by_alias: HashMap<String, usize>,
}

#[derive(Debug)]
pub(crate) struct Tool {
    /// As its server lists it.
    pub(crate) own: ToolDefinition,
    /// As `mcp__<connector>__<tool>`.
    pub(crate) aliased: ToolDefinition,
    /// Of its canonical form.
    pub(crate) pin: Pin,
    pub(crate) parameters: Option<Vec<String>>,
}

impl Inventory {
    pub(crate) fn new(connector: &ConnectorName, discovery: &Discovery) -> Self {
        let mut withheld = discovery.malformed.clone();
        let mut drop_tool =
            |name: &str, reason| withheld.push(MalformedTool { name: Some(name.into()), reason });

        let mut by_name = BTreeMap::<&str, Vec<Tool>>::new();
        for own in &discovery.tools {
            let aliased = own.renamed(&alias(connector, own.name()));
            let tool = Tool {
                pin: Digest::of(&own.canonical()).into(),
                parameters: own.parameters(),
                own: own.clone(),
                aliased,
            };
            by_name.entry(own.name()).or_default().push(tool);
        }
        let mut tools = Vec::new();
        for (name, mut namesakes) in by_name {
            namesakes.dedup_by_key(|tool| tool.pin);
            if namesakes.len() == 1 {
                tools.append(&mut namesakes);
            } else {
                drop_tool(name, "the server lists several different tools under this name".into());
            }
        }

        // A tool that keeps its own name has the first claim to an alias.
        tools.sort_by_key(|tool| !is_plain(connector, tool.own.name()));
        let mut owners = HashMap::default();
        tools.retain(|Tool { own, aliased, .. }| {
            let owner =
                owners.entry(aliased.name().to_owned()).or_insert_with(|| own.name().to_owned());
            if owner != own.name() {
                drop_tool(
                    own.name(),
                    format!("its alias {} belongs to the tool {owner}", aliased.name()),
                );
            }
            owner == own.name()
        });
        tools.sort_by(|a, b| a.own.name().cmp(b.own.name()));

        withheld.sort_by(|a, b| (&a.name, &a.reason).cmp(&(&b.name, &b.reason)));
        let by_alias = tools.iter().map(|tool| tool.aliased.name().to_owned()).zip(0..).collect();
        let digest = Digest::of_pins(tools.iter().map(|tool| tool.pin));
        Self { era: discovery.era, tools, digest, withheld, by_alias }
    }

    pub(crate) fn by_alias(&self, alias: &str) -> Option<&Tool> {
        self.tools.get(*self.by_alias.get(alias)?)
    }

    pub(crate) fn by_name(&self, name: &str) -> Option<&Tool> {
        self.tools.get(self.tools.binary_search_by(|tool| tool.own.name().cmp(name)).ok()?)
    }

    /// Whether the two differ only in order and spelling.
    pub(crate) fn same_as(&self, other: &Self) -> bool {
        (self.era, &self.withheld, self.digest) == (other.era, &other.withheld, other.digest)
    }
}

const PREFIX: &str = "mcp__";
const SEPARATOR: &str = "__";

/// The connector that `alias` names and the rest of it, if it is an alias.
pub(crate) fn split_alias(alias: &str) -> Option<(&str, &str)> {
    alias.strip_prefix(PREFIX)?.split_once(SEPARATOR)
}

/// What the alias of each of `connector`'s tools starts with.
pub(crate) fn prefix_of(connector: &ConnectorName) -> String {
    format!("{PREFIX}{connector}{SEPARATOR}")
}

/// A name that every model vendor accepts. One that had to change ends in a hash of the original,
/// so it stays the same whatever other tools come and go.
fn alias(connector: &ConnectorName, tool: &str) -> String {
    const HASH_DIGITS: usize = 6;
    let alias = prefix_of(connector) + &tool.replace(|c| !is_allowed(c), "_");
    if is_plain(connector, tool) {
        return alias;
    }
    let room = limits::ALIAS_LENGTH - HASH_DIGITS - 1;
    format!("{alias:.room$}_{}", Digest::of(tool).short(HASH_DIGITS))
}

fn is_plain(connector: &ConnectorName, tool: &str) -> bool {
    let length = PREFIX.len() + connector.as_str().len() + SEPARATOR.len() + tool.len();
    length <= limits::ALIAS_LENGTH && tool.chars().all(is_allowed)
}

fn is_allowed(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}
