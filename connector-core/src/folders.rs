//! Folders that only the hub's user may enter.

use std::fs::Permissions;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tokio::fs::{self, DirBuilder};

use crate::Error;

const PRIVATE: u32 = 0o700;

/// Makes `folder` and its parents, unless they exist.
pub(crate) async fn create(folder: &Path) -> Result<(), Error> {
    let created = DirBuilder::new().recursive(true).mode(PRIVATE).create(folder).await;
    created.map_err(Error::folder(folder))
}

/// Deletes `folder` and all in it, if it exists.
pub(crate) async fn delete(folder: &Path) -> Result<(), Error> {
    let deleted = match fs::remove_dir_all(folder).await {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            unlock(folder).await;
            fs::remove_dir_all(folder).await
        }
        deleted => deleted,
    };
    match deleted {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::folder(folder)(error)),
        _ => Ok(()),
    }
}

/// Makes each folder in a tree writable. Some programs leave theirs read-only, as Go does its cache.
async fn unlock(root: &Path) {
    let mut paths = vec![root.to_owned()];
    while let Some(path) = paths.pop() {
        if fs::symlink_metadata(&path).await.is_ok_and(|found| found.is_dir()) {
            let _deleting_will_tell =
                fs::set_permissions(&path, Permissions::from_mode(PRIVATE)).await;
            paths.extend(list(&path).await);
        }
    }
}

/// The entries of `folder`, as far as they can be listed.
pub(crate) async fn list(folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    let Ok(mut entries) = fs::read_dir(folder).await else { return paths };
    while let Ok(Some(entry)) = entries.next_entry().await {
        paths.push(entry.path());
    }
    paths
}

/// Deletes the folders in `parent` other than `kept`. A failure is only logged: it costs only room.
pub(crate) async fn prune(parent: &Path, kept: Option<&PathBuf>) {
    for folder in list(parent).await {
        if Some(&folder) != kept
            && let Err(error) = delete(&folder).await
        {
            tracing::warn!(%error, "cannot delete a folder that is no longer used");
        }
    }
}
