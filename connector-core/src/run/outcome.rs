//! What becomes of a call.

use std::fmt;

use ferrule_catalog::ConnectorName;
use ferrule_grants::{Outcome, Reason};
use ferrule_wire::{InvalidCall, RpcError};
use serde::{Deserialize, Serialize};

use crate::Failure;

/// Why a call has no result. Each message is fit for the calling agent to read.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum CallError {
    /// No such tool exists, or the caller may not know that it does.
    #[error("Unknown tool: {0}")]
    UnknownTool(String),
    /// The call is malformed.
    #[error(transparent)]
    Invalid(#[from] InvalidCall),
    /// A person must agree first. Nothing ran.
    #[error("Approval required (id {id}): this call needs a person's approval, and has not run.")]
    ApprovalRequired {
        /// Names the request to the operator.
        id: String,
    },
    /// The call was allowed, and could not be sent. Nothing ran.
    #[error("The connector `{connector}` is unavailable, so the call has not run: {failure:#}")]
    Unavailable {
        /// The connector.
        connector: ConnectorName,
        /// What happened.
        failure: Failure,
    },
    /// The call was sent and not answered. It is never sent again.
    #[error(
        "Outcome unknown: the call to `{connector}` may or may not have taken effect: {failure:#}"
    )]
    OutcomeUnknown {
        /// The connector.
        connector: ConnectorName,
        /// What happened.
        failure: Failure,
    },
    /// The server answered with a protocol error.
    #[error(transparent)]
    Server(RpcError),
    /// The audit log cannot be written.
    #[error("The audit log cannot be written, so {}.", if *ran { "the result of this call, which did run, is withheld" } else { "the call has not run" })]
    Unrecorded {
        /// Whether the call had been sent.
        ran: bool,
    },
}

/// What the broker does with a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// Runs it.
    Allow,
    /// Asks a person.
    Ask,
    /// Records it for a person to run.
    Propose,
    /// Refuses it.
    Deny,
}

impl From<&Outcome<'_>> for Verdict {
    fn from(outcome: &Outcome<'_>) -> Self {
        match outcome {
            Outcome::Allow(_) => Self::Allow,
            Outcome::Ask => Self::Ask,
            Outcome::Propose => Self::Propose,
            Outcome::Deny => Self::Deny,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The true reason for a [`Verdict`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// The registered agent has been removed.
    UnknownAgent,
    /// No connector has such a tool.
    UnknownTool,
    /// The connector is disabled.
    Disabled,
    /// The grants decided.
    #[serde(untagged)]
    Grant(Reason),
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownAgent => f.write_str("the agent has been removed"),
            Self::UnknownTool => f.write_str("no connector has such a tool"),
            Self::Disabled => f.write_str("the connector is disabled"),
            Self::Grant(reason) => reason.fmt(f),
        }
    }
}
