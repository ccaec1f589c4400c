//! What the audit log says.

use std::fmt;
use std::sync::Arc;

use ferrule_catalog::{ConnectorName, credential};
use ferrule_grants::{AgentName, Audience, Kind};
use jiff::Timestamp;
use serde::Serialize;

use super::Change;
use crate::mask::MASK;
use crate::{Cause, limits};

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
    pub event: &'a Event,
}

/// What happened.
#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum Event {
    /// A call, whether or not it ran.
    Call(Call),
    /// A change to the hub's state.
    Change(Change),
}

/// The number of events that a slow reader has missed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{0} events were missed")]
pub struct Missed(pub u64);

/// A call, whether or not it ran.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "event", rename = "call")]
#[non_exhaustive]
pub struct Call {
    /// What was called, by whom, and how that was decided.
    #[serde(flatten)]
    pub attempt: Attempt,
    /// How it ended.
    pub outcome: Ending,
    /// How long it took.
    pub micros: u64,
}

/// All that is known of a call before it ends.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Attempt {
    /// The run that it was part of.
    pub run: Arc<str>,
    /// Its place in that run, from 1.
    pub call: u64,
    /// The agent's name, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<AgentName>,
    /// The agent's audience. The owner has neither that nor a name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audience: Option<Audience>,
    /// The connector, if the name led to one.
    pub connector: Option<ConnectorName>,
    /// The MCP method, unless it is `tools/call`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<&'static str>,
    /// The server's name for the tool, or else the start of the name or the URI that was given.
    pub tool: String,
    /// The start of its arguments, with credentials masked.
    pub arguments: String,
    /// The id of its approval or proposal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<String>,
    /// The caller's place in a trace, as it gave that in `_meta`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub traceparent: Option<String>,
    /// The true reason for the decision, which the agent may not have been told.
    pub reason: Cause,
}

impl Attempt {
    /// One of which nothing is known but its place in a run.
    pub(crate) fn new(run: Arc<str>, call: u64) -> Self {
        Self {
            run,
            call,
            agent: None,
            audience: None,
            connector: None,
            method: None,
            tool: String::new(),
            arguments: String::new(),
            approval: None,
            traceparent: None,
            reason: Cause::UnknownTool,
        }
    }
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
    /// It became a proposal.
    Proposed,
    /// A person said no.
    Declined,
    /// It was not refused, and not sent either.
    NotSent,
    /// It was sent, and no answer came.
    Unknown,
    /// It was sent, and the caller stopped waiting. It may have taken effect.
    Cancelled,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a record calls the thing that was used. Like arguments, a URI may hold a credential that
/// the vault does not know of.
pub(crate) fn name_on_record(kind: Kind, mut name: String) -> String {
    if kind == Kind::Resource {
        for range in credential::find("", &name).into_iter().rev() {
            name.replace_range(range, MASK);
        }
        name.truncate(name.floor_char_boundary(limits::PREVIEW_BYTES));
    }
    name
}
