//! What would happen to a call, for the operator. Nothing is run or recorded.

use ferrule_grants::{Caller, Level, Subject};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Tenant;
use crate::inventory::Tool;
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
    /// Whose grant holds the rule.
    pub subject: Option<Subject>,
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
    /// The level that it needs.
    pub level: Level,
    /// What would happen to a call.
    #[serde(flatten)]
    pub explanation: Explanation,
}

impl Tenant {
    /// Decides a call to one tool as the broker would.
    pub fn explain(
        &self,
        identity: &Identity,
        connector: &str,
        tool: &str,
    ) -> Result<ToolInfo, Error> {
        self.check(identity)?;
        let snapshot = self.snapshot();
        let entry = snapshot.connector(connector)?;
        if entry.inventory.is_none() {
            return Err(Error::Undiscovered(entry.name().clone()));
        }
        Ok(describe(entry, entry.tool(tool)?, snapshot.caller(identity), self.now()))
    }

    /// Decides a call to each of a connector's tools, in order of name.
    pub fn tools(&self, identity: &Identity, connector: &str) -> Result<Vec<ToolInfo>, Error> {
        self.check(identity)?;
        let (snapshot, now) = (self.snapshot(), self.now());
        let entry = snapshot.connector(connector)?;
        Ok(entry
            .tools()
            .iter()
            .map(|tool| describe(entry, tool, snapshot.caller(identity), now))
            .collect())
    }
}

fn describe(entry: &Entry, tool: &Tool, caller: Option<Caller<'_>>, now: Timestamp) -> ToolInfo {
    let refused = |reason| Explanation { decision: Verdict::Deny, reason, subject: None };
    let explanation = match caller {
        None => refused(Cause::UnknownAgent),
        Some(_) if !entry.enabled => refused(Cause::Disabled),
        Some(caller) => {
            let decision = entry.decide(caller, tool, now);
            let subject = decision.grant.map(|grant| grant.subject.clone());
            Explanation {
                decision: Verdict::from(&decision.outcome),
                reason: Cause::Grant(decision.reason),
                subject,
            }
        }
    };
    ToolInfo {
        name: tool.own.name().to_owned(),
        alias: tool.aliased.name().to_owned(),
        description: tool.own.description(),
        level: entry.target(tool).level,
        explanation,
    }
}
