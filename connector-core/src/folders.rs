//! Folders that only the hub's user may enter.

use std::io::ErrorKind;
use std::path::Path;

use tokio::fs::{self, DirBuilder};

use crate::Error;

/// Makes `folder` and its parents, unless they exist.
pub(crate) async fn create(folder: &Path) -> Result<(), Error> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(folder).await;
    created.map_err(Error::folder(folder))
}

/// Deletes `folder` and all in it, if it exists.
pub(crate) async fn delete(folder: &Path) -> Result<(), Error> {
    match fs::remove_dir_all(folder).await {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::folder(folder)(error)),
        _ => Ok(()),
    }
}
