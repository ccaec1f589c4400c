//! All that a call needs to know, in memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use ferrule_catalog::{self as catalog, ConnectorName, Definition};
use ferrule_grants::{
    AgentName, Caller, Decision, Grants, Level, Reach, Request, Target, decide_grant,
};
use jiff::Timestamp;

use super::{AgentRecord, ConnectorRecord, Key, Record, Update};
use crate::inventory::{Inventory, Tool};
use crate::supervisor::Supervisor;
use crate::{Identity, Unknown};

/// One tenant's state at one moment. A change makes a new one, which shares what is unchanged.
#[derive(Clone, Default)]
pub(crate) struct Snapshot {
    pub(crate) connectors: BTreeMap<ConnectorName, Arc<Entry>>,
    pub(crate) agents: Arc<BTreeMap<AgentName, AgentRecord>>,
}

/// A connector and all that belongs to it.
#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) definition: Arc<Definition>,
    pub(crate) enabled: bool,
    pub(crate) inventory: Option<Arc<Inventory>>,
    pub(crate) grants: Grants,
    pub(crate) supervisor: Arc<Supervisor>,
}

impl Snapshot {
    /// The one way in which state changes, whether it is being loaded or edited.
    pub(crate) fn apply(&mut self, update: Update) {
        match update {
            Update::Put(Record::Connector(ConnectorRecord { definition, enabled })) => {
                if let Some(entry) = self.entry_mut(&definition.name) {
                    (entry.definition, entry.enabled) = (definition, enabled);
                } else {
                    let (inventory, grants, supervisor) = Default::default();
                    let entry = Entry { definition, enabled, inventory, grants, supervisor };
                    self.connectors.insert(entry.name().clone(), entry.into());
                }
            }
            Update::Put(Record::Tools(connector, discovery)) => {
                if let Some(entry) = self.entry_mut(&connector) {
                    entry.inventory = Some(Inventory::new(&connector, &discovery).into());
                }
            }
            Update::Put(Record::Grant(connector, grant)) => {
                if let Some(entry) = self.entry_mut(&connector) {
                    entry.grants.insert(*grant);
                }
            }
            Update::Put(Record::Agent(name, record)) => {
                Arc::make_mut(&mut self.agents).insert(name, record);
            }
            Update::Delete(Key::Connector(connector)) => {
                self.connectors.remove(&connector);
            }
            Update::Delete(Key::Tools(connector)) => {
                if let Some(entry) = self.entry_mut(&connector) {
                    entry.inventory = None;
                }
            }
            Update::Delete(Key::Grant(connector, subject)) => {
                if let Some(entry) = self.entry_mut(&connector) {
                    entry.grants.remove(&subject);
                }
            }
            Update::Delete(Key::Agent(name)) => {
                Arc::make_mut(&mut self.agents).remove(&name);
            }
        }
    }

    pub(crate) fn connector(&self, name: &str) -> Result<&Arc<Entry>, Unknown> {
        let known = self.connectors.keys().map(ConnectorName::as_str);
        self.connectors.get(name).ok_or_else(|| Unknown::new("connector", name, known))
    }

    pub(crate) fn agent(&self, name: &AgentName) -> Result<&AgentRecord, Unknown> {
        let known = self.agents.keys().map(AgentName::as_str);
        self.agents.get(name).ok_or_else(|| Unknown::new("agent", name.as_str(), known))
    }

    /// Who `identity` is now. A registered agent may have been edited or removed.
    pub(crate) fn caller<'a>(&'a self, identity: &'a Identity) -> Option<Caller<'a>> {
        match identity {
            Identity::Owner => Some(Caller::Owner),
            Identity::Agent(agent) => Some(Caller::Agent(agent)),
            Identity::Registered(name) => Some(Caller::Agent(&self.agents.get(name)?.agent)),
        }
    }

    fn entry_mut(&mut self, connector: &ConnectorName) -> Option<&mut Entry> {
        self.connectors.get_mut(connector).map(Arc::make_mut)
    }
}

impl Entry {
    pub(crate) fn name(&self) -> &ConnectorName {
        &self.definition.name
    }

    pub(crate) fn tools(&self) -> &[Tool] {
        self.inventory.as_ref().map_or(&[], |inventory| &inventory.tools)
    }

    /// Finds a tool for the operator, who may know it by either name.
    pub(crate) fn tool(&self, name: &str) -> Result<&Tool, Unknown> {
        let found = self
            .inventory
            .as_ref()
            .and_then(|all| all.by_name(name).or_else(|| all.by_alias(name)));
        found.ok_or_else(|| {
            Unknown::new("tool", name, self.tools().iter().map(|tool| tool.own.name()))
        })
    }

    /// The decision behind every call, list and explanation.
    pub(crate) fn decide<'a>(
        &'a self,
        caller: Caller<'a>,
        tool: &'a Tool,
        now: Timestamp,
    ) -> Decision<'a> {
        decide_grant(&self.grants, &Request::new(caller, self.target(tool), now))
    }

    /// Whether `caller` could be granted anything, for a connector whose tools are not known yet.
    pub(crate) fn might_grant(&self, caller: Caller<'_>, now: Timestamp) -> bool {
        let allowed = self.grants.covering(caller).flat_map(|grant| grant.tools.allowed());
        // A pattern's own text is a name that fits it.
        allowed
            .map(|pattern| pattern.as_exact().map_or_else(|| pattern.to_string(), str::to_owned))
            .any(|name| {
                let request = Request::new(caller, Target::tool(&name, Level::Read), now);
                !decide_grant(&self.grants, &request).reason.denies()
            })
    }

    /// What `tool` needs. Its server is believed when it claims to be more dangerous than assumed,
    /// and otherwise only if the definition says so.
    pub(crate) fn target<'a>(&self, tool: &'a Tool) -> Target<'a> {
        let stated = self.definition.traits_of(tool.own.name());
        let hints =
            tool.own.annotations().map(|hints| (hints.read_only_hint, hints.destructive_hint));
        let level =
            match (stated.level, self.definition.trust_annotations, hints.unwrap_or_default()) {
                (Some(catalog::Level::Read), ..)
                | (None, true, (Some(true), None | Some(false))) => Level::Read,
                (Some(catalog::Level::Admin), ..) | (None, _, (_, Some(true))) => Level::Admin,
                _ => Level::Write,
            };
        let mut target = Target::tool(tool.own.name(), level);
        if let Some(catalog::Reach { private_data, untrusted_content, sends_out }) = stated.reach {
            target.reach = Reach { private_data, untrusted_content, sends_out };
        }
        target
    }
}
