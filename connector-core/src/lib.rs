//! The hub that governs an agent's calls to MCP servers.
//!
//! A [`Hub`] holds connectors, their secrets and the grants on them. An agent works through a
//! [`Run`], which lists only what is granted, decides every call and records it.
//!
//! ```
//! use ferrule_connector_core::{Agent, Approval, Audience, Definition, Grant, Hub};
//! use serde_json::json;
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let hub = Hub::open("state").await?;
//! let package = "@modelcontextprotocol/server-memory@2026.8.31";
//! hub.add(Definition::command("memory", "npx", ["-y", package])).await?;
//!
//! let grant = Grant::to(Audience::PERSONAL).on("memory").tools(["read_graph"]);
//! hub.grant(grant.approval(Approval::Auto)).await?;
//!
//! let run = hub.run(Agent::new("assistant", Audience::PERSONAL));
//! let result = run.call("mcp__memory__read_graph", json!({})).await?;
//! # Ok(())
//! # }
//! ```
//!
//! A host with many users gives each a [`Tenant`]. [`Hub::builder`] takes other parts in place of
//! the defaults: a [`Store`], an [`AuditSink`], an [`Approver`], a [`Clock`], a launcher, and where secrets and
//! their key are kept. Code of the host's own becomes a connector through [`hosted`].

mod approval;
pub mod audit;
mod backup;
mod builder;
mod catalogs;
mod clock;
mod digest;
mod error;
mod folders;
mod health;
pub mod hosted;
mod hub;
mod inventory;
mod keys;
mod leak;
pub mod limits;
mod mask;
mod passphrase;
mod remote;
mod replica;
mod rows;
mod run;
mod sandbox;
mod sieve;
mod state;
pub mod store;
mod supervisor;
mod tenant;
mod unknown;

pub use ferrule_catalog::{self as catalog, ConnectorName, Definition, Draft, Network, Sandbox};
pub use ferrule_grants::{
    self as grants, Agent, AgentName, Approval, Audience, Grant, Level, Pattern, Subject,
};
pub use ferrule_isolation as isolation;
#[cfg(feature = "remote")]
pub use ferrule_oauth_loopback as oauth;
pub use ferrule_vault as vault;
pub use ferrule_wire::{self as wire, Call, Json, ToolDefinition, ToolResult};

pub use self::approval::{Answer, Approver, Grounds, Question, QuestionKind, QuestionState};
pub use self::audit::{AuditSink, Observer};
pub use self::backup::{BackupError, BackupInfo};
pub use self::builder::HubBuilder;
pub use self::clock::Clock;
pub use self::error::{BoxError, Error};
pub use self::health::{Health, ReplicaInfo};
#[cfg(feature = "handler")]
pub use self::hosted::Handler;
pub use self::hosted::{Connector, Context, Integration};
pub use self::hub::Hub;
pub use self::remote::{Auth, RemoteError};
pub use self::rows::{GridCell, GridTool, WithTools};
pub use self::run::{CallError, Cause, Identity, Run, RunInfo, Verdict};
pub use self::sandbox::{Isolation, MachineInfo, SandboxError, SandboxInfo};
pub use self::store::Store;
pub use self::supervisor::{Denied, Failure, Output, Status};
pub use self::tenant::{
    Attendance, ConnectorInfo, Documents, DocumentsEdit, Drift, Effect, Explanation, Fate,
    GrantEdit, GrantInfo, Grid, GridEdit, GridRow, Holding, IntegrationInfo, Listing, Mark, Offer,
    Plan, Preview, Scenario, SelectionEdit, Setup, Share, Shelves, Tenant, ToolInfo,
};
pub use self::unknown::Unknown;
