//! Everything that can be asked of a hub over the control socket.
//!
//! Secrets go in and never come out. The one exception is a token of Ferrule's own, at the moment that it
//! is made.

#[macro_use]
mod declare;

mod access;
mod audit;
mod backup;
mod call;
mod catalog;
mod connectors;
mod desk;
mod grants;
mod inbox;
mod remedy;
mod secrets;
mod session;
mod sign_in;

use ferrule_connector_core::Json;
pub use ferrule_connector_core::catalog::Secret;
pub use ferrule_staff::NewTask;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::mpsc;

pub(crate) use self::access::Access;
pub use self::audit::*;
pub use self::backup::*;
pub use self::call::*;
pub use self::catalog::*;
pub use self::connectors::*;
pub use self::desk::*;
pub use self::grants::*;
pub use self::inbox::*;
pub use self::remedy::{Remedy, Step};
pub use self::secrets::*;
pub use self::session::*;
pub use self::sign_in::*;
use crate::{Controller, Fault};

/// A request, and the type of its answer.
pub trait Operation: Serialize {
    /// Its name on the socket.
    const NAME: &str;
    /// What it answers with.
    type Output: DeserializeOwned;
}

pub(crate) async fn run(
    controller: &Controller,
    name: &str,
    input: &Json,
    progress: mpsc::Sender<String>,
) -> Result<Json, Fault> {
    macro_rules! offer_to {
        ($($group:ident),+) => {$(
            if let Some(output) = $group::run(controller, name, input, progress.clone()).await? {
                return Ok(output);
            }
        )+};
    }
    offer_to!(audit, backup, call, catalog, connectors, desk, grants, inbox, secrets, sign_in);
    Err(Fault::new(format!("the daemon has no operation {name}")))
}
