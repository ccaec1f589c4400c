//! What would happen to a call, for the operator. Nothing is run, charged or recorded.

use ferrule_grants::{ArgumentRule, Caller, Kind, Level, Pin, Reach, Subject, decide_grant};
use ferrule_wire::Json;
use serde::{Deserialize, Serialize};

use super::Tenant;
use crate::inventory::prefix_of;
use crate::run::{Item, Memory};
use crate::state::Entry;
use crate::{Cause, Error, Identity, Verdict};

/// A decision, and the rule behind it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Explanation {
    /// What would happen.
    pub decision: Verdict,
    /// Why.
    pub reason: Cause,
    /// Whose grant holds the rule. For a delegated grant, it may be a parent's.
    pub subject: Option<Subject>,
    /// The argument rule that the call breaks.
    pub rule: Option<ArgumentRule>,
    /// Whether the caller is shown the tool. One that is can still refuse a call.
    pub listed: bool,
}

/// A tool, and what one caller may do with it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolInfo {
    /// The server's name for it.
    pub name: String,
    /// The name that agents see.
    pub alias: String,
    /// The server's description of it.
    pub description: Option<String>,
    /// Of its whole definition.
    pub pin: Option<Pin>,
    /// The level that it needs.
    pub level: Level,
    /// Where it can move data, if anyone has said. Otherwise the worst is assumed.
    pub reach: Option<Reach>,
    /// Whether agents may only propose it.
    pub red_line: bool,
    /// What would happen to a call.
    #[serde(flatten)]
    pub explanation: Explanation,
}

/// The call to explain. The default has no arguments, and is the first of its run.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Scenario {
    /// Its arguments.
    pub arguments: Option<Json>,
    /// The id of an open run, whose history it is decided with.
    pub run: Option<String>,
}

impl Tenant {
    /// Decides a call to one tool, without arguments, as the broker would.
    pub fn explain(
        &self,
        identity: &Identity,
        connector: &str,
        tool: &str,
    ) -> Result<ToolInfo, Error> {
        self.explain_use(identity, connector, Kind::Tool, tool, &Scenario::default())
    }

    /// As [`Tenant::explain`], for a call with arguments or in an open run, and also for a resource
    /// or a prompt, whether or not that exists.
    pub fn explain_use(
        &self,
        identity: &Identity,
        connector: &str,
        kind: Kind,
        name: &str,
        scenario: &Scenario,
    ) -> Result<ToolInfo, Error> {
        self.check(identity)?;
        let snapshot = self.snapshot();
        let entry = snapshot.connector(connector)?;
        if entry.inventory.is_none() {
            return Err(Error::undiscovered(entry));
        }
        let run = scenario.run.as_deref().map(|id| self.open_run(id)).transpose()?;
        let memory = run.map(|run| run.memory(self.now()).clone()).unwrap_or_default();
        let item = if kind == Kind::Tool {
            Item::Tool(entry.tool(name)?)
        } else {
            Item::Named(kind, name)
        };
        Ok(self.describe(
            entry,
            item,
            snapshot.caller(identity),
            scenario.arguments.as_ref(),
            &memory,
        ))
    }

    /// Explains a call to each of a connector's tools, in order of name.
    pub fn tools(&self, identity: &Identity, connector: &str) -> Result<Vec<ToolInfo>, Error> {
        self.check(identity)?;
        let (snapshot, memory) = (self.snapshot(), Memory::default());
        let (entry, caller) = (snapshot.connector(connector)?, snapshot.caller(identity));
        Ok(entry
            .tools()
            .iter()
            .map(|tool| self.describe(entry, Item::Tool(tool), caller, None, &memory))
            .collect())
    }

    fn describe(
        &self,
        entry: &Entry,
        item: Item<'_>,
        caller: Option<Caller<'_>>,
        arguments: Option<&Json>,
        memory: &Memory,
    ) -> ToolInfo {
        let target = entry.target_of(item);
        let (alias, description) = match item {
            Item::Tool(tool) => (tool.aliased.name().to_owned(), tool.own.description()),
            Item::Named(Kind::Prompt, name) => (prefix_of(entry.name()) + name, None),
            Item::Named(_, name) => (name.to_owned(), None),
        };
        ToolInfo {
            name: item.name().to_owned(),
            alias,
            description,
            pin: target.pinned.filter(|_| matches!(item, Item::Tool(_))).map(|pinned| pinned.tool),
            level: target.level,
            reach: (!target.reach_assumed).then_some(target.reach),
            red_line: target.red_line,
            explanation: self.explanation(entry, item, caller, arguments, memory),
        }
    }

    pub(super) fn explanation(
        &self,
        entry: &Entry,
        item: Item<'_>,
        caller: Option<Caller<'_>>,
        arguments: Option<&Json>,
        memory: &Memory,
    ) -> Explanation {
        let refused = |reason| Explanation {
            decision: Verdict::Deny,
            reason,
            subject: None,
            rule: None,
            listed: false,
        };
        match caller {
            None => refused(Cause::UnknownAgent),
            Some(_) if !entry.enabled => refused(Cause::Disabled),
            Some(caller) => {
                let ledger = |subject: &Subject| Some(entry.meter.lock().usage(subject));
                let mut request =
                    memory.inform(entry.request(caller, item, self.now()), entry.name());
                request.ledger = &ledger;
                request.arguments = arguments.map_or(request.arguments, Json::as_bytes);
                let decision = decide_grant(&entry.grants, &request);
                let (verdict, guard) = (Verdict::from(&decision.outcome), self.leak_guard());
                let name = matches!(item, Item::Named(..)).then(|| Json::string(item.name()));
                let leaks = guard
                    .find(arguments.cloned().into_iter().chain(name))
                    .forbids(entry.name(), verdict);
                Explanation {
                    decision: if leaks { Verdict::Deny } else { verdict },
                    reason: if leaks {
                        Cause::CarriesCredential
                    } else {
                        Cause::Grant(decision.reason)
                    },
                    subject: decision.grant.filter(|_| !leaks).map(|grant| grant.subject.clone()),
                    rule: decision.rule.cloned(),
                    listed: decision.listed,
                }
            }
        }
    }
}
