//! What a decision says.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{ArgumentRule, Grant, Permit};

/// The answer to a [`Request`](crate::Request).
#[derive(Debug)]
#[must_use]
#[non_exhaustive]
pub struct Decision<'a> {
    /// What to do.
    pub outcome: Outcome<'a>,
    /// The rule that settled it.
    pub reason: Reason,
    /// The grant that holds that rule, or else the one that covers the call. It may be a parent's.
    pub grant: Option<&'a Grant>,
    /// The rule that failed, for [`Reason::ArgumentRule`].
    pub rule: Option<&'a ArgumentRule>,
    /// Whether the caller may know that the target exists. It depends on no argument, ceiling,
    /// exposure or consent, and what is not listed is always denied.
    pub listed: bool,
}

/// What to do with a request.
#[derive(Debug)]
pub enum Outcome<'a> {
    /// Run it.
    Allow(Permit<'a>),
    /// Ask a person first.
    Ask,
    /// Record it for a person to run.
    Propose,
    /// Refuse it.
    Deny,
}

/// The rule that settled a decision. Denials come first, in the order in which they are tried; then
/// questions, the strictest first; then allowances.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// Denied: no grant covers the caller, or an agent that it was delegated from.
    NoGrant,
    /// Denied: the deciding grant is revoked.
    Revoked,
    /// Denied: the deciding grant is suspended.
    Suspended,
    /// Denied: the deciding grant has expired.
    Expired,
    /// Denied: the tool or its launch is not what the grant pinned.
    Drift,
    /// Denied: a denied pattern fits, in any grant that covers the caller.
    DeniedPattern,
    /// Denied: no allowed pattern fits.
    OutOfScope,
    /// Denied: the target needs a higher level than the grant has.
    LevelTooLow,
    /// Denied: the mode is `deny`, in any grant that covers the caller.
    ModeDeny,
    /// Denied: a person said "never".
    StandingDeny,
    /// Denied: an argument breaks a rule.
    ArgumentRule,
    /// Denied: the grant's ceiling is used up.
    RateLimit,
    /// Proposed: the tool is a red line.
    RedLine,
    /// Asked, or proposed if that is the mode: the call could send private data out.
    DataFlow,
    /// Proposed: the mode is `propose`.
    ModePropose,
    /// Asked: the mode is `ask`, or `ask-writes` and the target writes.
    ModeAsk,
    /// Allowed: a person approved the call, or the tool for this run.
    Approved,
    /// Allowed: a person said "always".
    StandingAllow,
    /// Allowed: the mode is `ask-writes`, and the target only reads.
    ReadOnly,
    /// Allowed: the mode is `auto`.
    ModeAuto,
}

impl Reason {
    /// Whether the request is refused outright.
    pub fn denies(self) -> bool {
        self <= Self::RateLimit
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoGrant => "no grant covers the caller",
            Self::Revoked => "the grant is revoked",
            Self::Suspended => "the grant is suspended",
            Self::Expired => "the grant has expired",
            Self::Drift => "it is new or has changed since it was granted",
            Self::DeniedPattern => "the grant denies it explicitly",
            Self::OutOfScope => "the grant does not include it",
            Self::LevelTooLow => "it needs a higher level than the grant has",
            Self::ArgumentRule => "an argument breaks a rule of the grant",
            Self::ModeDeny => "the approval mode is deny",
            Self::StandingDeny => "a standing rule denies it",
            Self::RateLimit => "the grant's call ceiling is used up",
            Self::RedLine => "it is a red line, which only a person may run",
            Self::DataFlow => {
                "the run holds private data and untrusted content, and this could send data out"
            }
            Self::ModePropose => "the approval mode is propose",
            Self::ModeAsk => "the approval mode asks a person",
            Self::Approved => "a person approved it",
            Self::StandingAllow => "a standing rule allows it",
            Self::ReadOnly => "it only reads, and the approval mode is ask-writes",
            Self::ModeAuto => "the approval mode is auto",
        })
    }
}
