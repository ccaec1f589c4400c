//! What is known of a tool from a source other than its server.

use serde::{Deserialize, Serialize};

/// What a curator or the operator has stated about a tool. An unstated level or reach is assumed
/// to be the worst.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Traits {
    /// How much it can change.
    pub level: Option<Level>,
    /// Where it can move data.
    pub reach: Option<Reach>,
    /// Whether agents may only propose it. Unstated, they may run it.
    pub red_line: Option<bool>,
}

impl Traits {
    /// What this states, and for the rest what `other` does.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self {
            level: self.level.or(other.level),
            reach: self.reach.or(other.reach),
            red_line: self.red_line.or(other.red_line),
        }
    }
}

/// How much a tool can change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// Changes nothing.
    Read,
    /// Adds or updates.
    Write,
    /// Destroys.
    Admin,
}

/// Where a tool can move data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reach {
    /// It reads data that is not public.
    pub private_data: bool,
    /// It returns text that a stranger may have written.
    pub untrusted_content: bool,
    /// It can send data to a place that the caller chooses. A service's own fixed hosts do not count.
    pub sends_out: bool,
}
