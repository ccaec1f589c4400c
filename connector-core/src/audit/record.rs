//! What the audit log says.

use ferrule_catalog::{ConnectorName, Definition};
use ferrule_grants::{Agent, AgentName, Audience, Grant, Subject};
use jiff::Timestamp;
use serde::Serialize;

use crate::Cause;

/// One line of the audit log. It holds no secret.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Record<'a> {
    /// When the call ended, or the change was made.
    pub time: Timestamp,
    /// Whose it is.
    pub tenant: &'a str,
    /// What happened.
    #[serde(flatten)]
    pub event: Event<'a>,
}

/// What happened.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Event<'a> {
    /// A call, whether or not it ran.
    Call(&'a Call<'a>),
    /// A change to the hub's state.
    Change(&'a Change),
}

/// A call, whether or not it ran.
#[derive(Debug, Serialize)]
#[serde(tag = "event", rename = "call")]
#[non_exhaustive]
pub struct Call<'a> {
    /// The run that it was part of.
    pub run: &'a str,
    /// Its place in that run, from 1.
    pub call: u64,
    /// The agent's name, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<&'a AgentName>,
    /// The agent's audience. The owner has neither that nor a name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audience: Option<&'a Audience>,
    /// The connector, if the name led to one.
    pub connector: Option<&'a ConnectorName>,
    /// The server's name for the tool, or else the start of the name that was called.
    pub tool: &'a str,
    /// The true reason for the decision, which the agent may not have been told.
    pub reason: Cause,
    /// How it ended.
    pub outcome: Ending,
    /// How long it took.
    pub micros: u128,
}

/// How a call ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Ending {
    /// It ran.
    Ok,
    /// The server reported an error.
    Error,
    /// It was refused.
    Denied,
    /// It needs a person's approval, and did not run.
    ApprovalRequired,
    /// It was allowed, and could not be sent.
    NotSent,
    /// It was sent, and no answer came.
    Unknown,
    /// The caller stopped waiting.
    Cancelled,
}

/// A change to the hub's state.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's name and fields say all there is")]
pub enum Change {
    ConnectorAdded { connector: ConnectorName, definition: Box<Definition> },
    ConnectorEnabled { connector: ConnectorName },
    ConnectorDisabled { connector: ConnectorName },
    ConnectorRemoved { connector: ConnectorName },
    ToolsDiscovered { connector: ConnectorName, tools: usize, withheld: usize },
    GrantSet { connector: ConnectorName, grant: Box<Grant> },
    GrantRemoved { connector: ConnectorName, subject: Subject },
    AgentAdded(Agent),
    AgentEdited(Agent),
    AgentTokenRotated { name: AgentName },
    AgentRemoved { name: AgentName },
    SecretSet { connector: ConnectorName, name: String },
    SecretRemoved { connector: ConnectorName, name: String },
    KeyRotated { secrets: usize },
}
