//! Lets other processes use a [`Hub`](ferrule_connector_core::Hub), over a Unix socket, and agents
//! use it over HTTP.
//!
//! The `ferrule` daemon is a hub with a [`ControlSocket`]. A host that mounts one on its own hub
//! gets the whole command line with it. No policy lives here: each of the [`operations`] is a call
//! on the hub.
//!
//! ```
//! use ferrule_connector_core::Hub;
//! use ferrule_gateway::{ControlClient, ControlSocket, operations};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let temporary = tempfile::tempdir()?;
//! # let folder = temporary.path().to_owned();
//! let hub = Hub::builder(&folder).open().await?;
//! tokio::spawn(ControlSocket::bind(hub, &folder)?.serve(std::future::pending()));
//!
//! // The client blocks, since it is meant for short-lived commands.
//! let list = tokio::task::spawn_blocking(move || {
//!     ControlClient::connect(&folder)?.ask(&operations::List {})
//! });
//! assert!(list.await??.is_empty());
//! # Ok(())
//! # }
//! ```

mod address;
mod client;
mod connection;
mod controller;
pub mod display;
mod eager;
mod fault;
mod http;
mod limits;
mod monitor;
pub mod operations;
mod protocol;
mod socket;
mod stdio;

pub use self::http::{HttpFace, is_from_own_page};
pub use client::{ClientError, ControlClient};
pub use controller::{ConsoleHost, Controller};
pub use fault::{Fault, flags_for};
#[cfg(feature = "otel")]
pub use monitor::Traces;
pub use monitor::{Monitor, traces_from_environment};
pub use protocol::Reply;
pub use socket::{ControlSocket, Stopping};
