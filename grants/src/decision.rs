//! What a decision says.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Grant, Permit};

/// The answer to a [`Request`](crate::Request).
#[derive(Debug)]
#[must_use]
pub struct Decision<'a> {
    /// What to do.
    pub outcome: Outcome<'a>,
    /// The rule that settled it.
    pub reason: Reason,
    /// The grant that holds that rule. There is none for [`Reason::NoGrant`].
    pub grant: Option<&'a Grant>,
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

/// The rule that settled a decision. The variants are in the order in which rules are tried, and
/// every denial comes before every question.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// Denied: no grant covers the caller.
    NoGrant,
    /// Denied: the deciding grant is revoked.
    Revoked,
    /// Denied: the deciding grant is suspended.
    Suspended,
    /// Denied: the deciding grant has expired.
    Expired,
    /// Denied: a denied pattern fits, in any grant that covers the caller.
    DeniedPattern,
    /// Denied: no allowed pattern fits.
    OutOfScope,
    /// Denied: the target needs a higher level than the grant has.
    LevelTooLow,
    /// Denied: the mode is `deny`, in any grant that covers the caller.
    ModeDeny,
    /// Proposed: the mode is `propose`.
    ModePropose,
    /// Asked: the mode is `ask`, or `ask-writes` and the target writes.
    ModeAsk,
    /// Allowed: the mode is `ask-writes`, and the target only reads.
    ReadOnly,
    /// Allowed: the mode is `auto`.
    ModeAuto,
}

impl Reason {
    /// Whether the request is refused outright.
    pub fn denies(self) -> bool {
        self <= Self::ModeDeny
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoGrant => "no grant covers the caller",
            Self::Revoked => "the grant is revoked",
            Self::Suspended => "the grant is suspended",
            Self::Expired => "the grant has expired",
            Self::DeniedPattern => "the grant denies it explicitly",
            Self::OutOfScope => "the grant does not include it",
            Self::LevelTooLow => "it needs a higher level than the grant has",
            Self::ModeDeny => "the approval mode is deny",
            Self::ModePropose => "the approval mode is propose",
            Self::ModeAsk => "the approval mode asks a person",
            Self::ReadOnly => "it only reads, and the approval mode is ask-writes",
            Self::ModeAuto => "the approval mode is auto",
        })
    }
}
