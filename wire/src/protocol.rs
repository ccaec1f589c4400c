//! The protocol's names, from rmcp, and its two eras.

use rmcp::model::{self, ConstString, Implementation, RequestMetaObject};
use serde::{Deserialize, Serialize};

/// The two ways in which an MCP connection works.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Era {
    /// 2024-11-05 to 2025-11-25: a session that starts with `initialize`.
    Legacy,
    /// From 2026-07-28: every request stands alone, and names its version in `_meta`.
    Modern,
}

pub(crate) const ACKNOWLEDGED: &str = model::SubscriptionsAcknowledgedNotificationMethod::VALUE;
pub(crate) const CALL_TOOL: &str = model::CallToolRequestMethod::VALUE;
pub(crate) const CANCELLED: &str = model::CancelledNotificationMethod::VALUE;
pub(crate) const DISCOVER: &str = model::DiscoverRequestMethod::VALUE;
pub(crate) const INITIALIZE: &str = model::InitializeResultMethod::VALUE;
pub(crate) const INITIALIZED: &str = model::InitializedNotificationMethod::VALUE;
pub(crate) const LIST_TOOLS: &str = model::ListToolsRequestMethod::VALUE;
pub(crate) const LISTEN: &str = model::SubscriptionsListenRequestMethod::VALUE;
pub(crate) const PING: &str = model::PingRequestMethod::VALUE;
pub(crate) const PROGRESS: &str = model::ProgressNotificationMethod::VALUE;
pub(crate) const TOOLS_CHANGED: &str = model::ToolListChangedNotificationMethod::VALUE;

pub(crate) const META: &str = "_meta";
pub(crate) const PROGRESS_TOKEN: &str = "progressToken";
pub(crate) const RESULT_TYPE: &str = "resultType";
pub(crate) const VERSION: &str = RequestMetaObject::DRAFT_REQUIRED_KEYS[0];
pub(crate) const CAPABILITIES: &str = RequestMetaObject::DRAFT_REQUIRED_KEYS[1];
pub(crate) const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
/// `_meta` keys under this prefix describe one connection, so they are never passed on.
pub(crate) const RESERVED_PREFIX: &str = "io.modelcontextprotocol/";

pub(crate) fn identity() -> Implementation {
    Implementation::new("ferrule", env!("CARGO_PKG_VERSION"))
}
