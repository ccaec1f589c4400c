//! The two halves of a [`Grid`](crate::Grid)'s rows: the tools, and what is said of them.

use ferrule_grants::{Approval, Level, Pin};
use serde::{Deserialize, Serialize};

use crate::inventory::Tool;
use crate::{Explanation, Fate};

/// Whether a grid has its tools, which are most of its size and seldom change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WithTools {
    /// It has them.
    Always,
    /// Not if this is still their [`tools_id`](crate::Grid::tools_id).
    Unless(String),
    /// It has none.
    Never,
}

/// The part of a row that no grant changes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GridTool {
    /// The server's name for it.
    pub name: String,
    /// The name that agents see.
    pub alias: String,
    /// The server's description of it.
    pub description: Option<String>,
    /// Of its whole definition.
    pub pin: Pin,
}

/// What a subject could do with some tools.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GridCell {
    /// The decision for a call without arguments.
    #[serde(flatten)]
    pub explanation: Explanation,
    /// What calls come to, whatever their arguments.
    pub fate: Fate,
    /// That, as a badge says it.
    pub label: String,
    /// The reason for it, in words.
    pub because: String,
    /// The level that they need.
    pub level: Level,
    /// Whether agents may only propose them.
    pub red_line: bool,
    /// Whether the grant names them, whatever else stands in their way.
    pub granted: bool,
    /// Their own mode.
    pub mode: Option<Approval>,
}

impl GridTool {
    pub(crate) fn new(tool: &Tool) -> Self {
        Self {
            name: tool.own.name().to_owned(),
            alias: tool.aliased.name().to_owned(),
            description: tool.own.description(),
            pin: tool.pin,
        }
    }
}
