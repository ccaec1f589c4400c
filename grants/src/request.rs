//! The facts that a decision reads.

use serde::{Deserialize, Serialize};

use crate::{Caller, Level, Timestamp};

/// Who wants what, and when.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Request<'a> {
    /// Who asks.
    pub caller: Caller<'a>,
    /// What for.
    pub target: Target<'a>,
    /// The time, for expiry.
    pub now: Timestamp,
}

impl<'a> Request<'a> {
    /// A request by `caller` for `target`.
    pub fn new(caller: Caller<'a>, target: Target<'a>, now: Timestamp) -> Self {
        Self { caller, target, now }
    }
}

/// Something of a connector's that needs a grant.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Target<'a> {
    /// What sort of thing it is.
    pub kind: Kind,
    /// The server's own name for it, or its URI.
    pub name: &'a str,
    /// The level that it needs.
    pub level: Level,
    /// Where it can move data.
    pub reach: Reach,
}

impl<'a> Target<'a> {
    /// A tool that needs `level`, and may have any reach.
    pub fn tool(name: &'a str, level: Level) -> Self {
        Self { kind: Kind::Tool, name, level, reach: Reach::ALL }
    }

    /// Something that only reads. Sampling and roots have no name.
    pub fn reading(kind: Kind, name: &'a str) -> Self {
        Self { kind, ..Self::tool(name, Level::Read) }
    }
}

/// The sorts of thing that a grant covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A tool.
    Tool,
    /// A resource.
    Resource,
    /// A prompt.
    Prompt,
    /// The server's use of the caller's model.
    Sampling,
    /// The server's view of the caller's roots.
    Roots,
}

/// Where a tool can move data. A run that combines all three can be made to leak.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reach {
    /// It reads data that is not public.
    pub private_data: bool,
    /// It returns text that a stranger may have written.
    pub untrusted_content: bool,
    /// It can send data to a place that the caller chooses.
    pub sends_out: bool,
}

impl Reach {
    /// What is assumed of a tool that nobody has described.
    pub const ALL: Self = Self { private_data: true, untrusted_content: true, sends_out: true };
    /// A tool that only computes.
    pub const NONE: Self = Self { private_data: false, untrusted_content: false, sends_out: false };
}
