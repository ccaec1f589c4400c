//! The private home folders of connectors.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ferrule_catalog::ConnectorName;

use super::Seat;
use crate::Error;
use crate::digest::Digest;

/// The homes that last only as long as a run.
const RUNS: &str = "runs";

/// Ids are any text, and some file systems ignore case, so a folder's name ends in a hash.
pub(crate) struct Homes(PathBuf);

impl Homes {
    /// Clears away the homes of runs that a crash ended.
    pub(crate) async fn open(root: PathBuf) -> Result<Self, Error> {
        delete(&root.join(RUNS)).await.map(|()| Self(root))
    }

    pub(crate) fn of(&self, tenant: &str, connector: &ConnectorName, seat: &Seat) -> PathBuf {
        let name = match seat {
            Seat::Run(id) => {
                return self.0.join(RUNS).join(format!("{}-{id}", folder_name(tenant, connector)));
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
        self.0.join(folder_name(tenant, connector)).join(name)
    }

    pub(crate) async fn remove(
        &self,
        tenant: &str,
        connector: &ConnectorName,
    ) -> Result<(), Error> {
        delete(&self.0.join(folder_name(tenant, connector))).await
    }
}

fn folder_name(tenant: &str, connector: &ConnectorName) -> String {
    // Long enough that no user can choose an id whose folder is another's.
    format!("{connector}-{}", Digest::of(&format!("{connector}/{tenant}")).short(32))
}

pub(super) async fn delete(folder: &Path) -> Result<(), Error> {
    match tokio::fs::remove_dir_all(folder).await {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::folder(folder)(error)),
        _ => Ok(()),
    }
}
