//! The private home folders of connectors.

use std::path::{Path, PathBuf};

use ferrule_catalog::ConnectorName;
use tokio::runtime::Handle;

use super::Seat;
use crate::digest::Digest;
use crate::{Error, folders};

/// The homes that last only as long as a run.
const RUNS: &str = "runs";

/// Ids are any text, and some file systems ignore case, so a folder's name ends in a hash.
pub(crate) struct Homes {
    root: PathBuf,
    /// A run may be dropped on any thread.
    runtime: Handle,
}

impl Homes {
    /// Clears away the homes of runs that a crash ended.
    pub(crate) async fn open(root: PathBuf) -> Result<Self, Error> {
        folders::delete(&root.join(RUNS)).await?;
        Ok(Self { root, runtime: Handle::current() })
    }

    pub(crate) fn of(&self, tenant: &str, connector: &ConnectorName, seat: &Seat) -> PathBuf {
        let name = match seat {
            Seat::Run(id) => {
                return self.root.join(RUNS).join(folder_name(tenant, connector)).join(&**id);
            }
            Seat::Audience(audience) => {
                format!(
                    "{}-{}",
                    ConnectorName::nearest(audience.as_str()),
                    Digest::of(audience.as_str()).short(8)
                )
            }
            Seat::All => "all".to_owned(),
        };
        self.root.join(folder_name(tenant, connector)).join(name)
    }

    pub(crate) async fn remove(
        &self,
        tenant: &str,
        connector: &ConnectorName,
    ) -> Result<(), Error> {
        let name = folder_name(tenant, connector);
        folders::delete(&self.root.join(RUNS).join(&name)).await?;
        folders::delete(&self.root.join(name)).await
    }

    /// Deletes a run's `home` in the background, once its process has `left`.
    pub(crate) fn vacate(&self, home: PathBuf, left: impl Future<Output = ()> + Send + 'static) {
        self.runtime.spawn(async move {
            left.await;
            discard(&home).await;
        });
    }

    /// Deletes the homes of all runs. Their processes must have ended.
    pub(crate) async fn close(&self) {
        discard(&self.root.join(RUNS)).await;
    }
}

/// A failure is only logged, since the next opening tries again.
async fn discard(folder: &Path) {
    if let Err(error) = folders::delete(folder).await {
        tracing::warn!(%error, "cannot delete a run's home");
    }
}

fn folder_name(tenant: &str, connector: &ConnectorName) -> String {
    // Long enough that no user can choose an id whose folder is another's.
    format!("{connector}-{}", Digest::of(&format!("{connector}/{tenant}")).short(32))
}
