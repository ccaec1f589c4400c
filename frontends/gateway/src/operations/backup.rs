//! Backups as files. The daemon reads and writes them itself, since they may be larger than a message.

use std::path::PathBuf;

use ferrule_connector_core::vault::{SecretString, disk};
use ferrule_connector_core::{BackupInfo, Hub};

use super::Access::Operator;
use super::Secret;
use crate::{Fault, limits};

operations! { |hub, _progress|
    /// Writes the state to a file.
    Backup { path: PathBuf, passphrase: Secret } -> BackupInfo, Operator => write(hub, path, &passphrase.0).await?;
    /// Takes it from one.
    Restore { path: PathBuf, passphrase: Secret, replace: bool } -> BackupInfo, Operator =>
        read(hub, path, &passphrase.0, replace).await?;
}

async fn write(hub: &Hub, path: PathBuf, passphrase: &SecretString) -> Result<BackupInfo, Fault> {
    let (file, info) = hub.backup(passphrase).await?;
    let failed = |cause: &dyn std::fmt::Display| {
        Fault::new(format!("cannot write {}: {cause}", path.display()))
    };
    let target = path.clone();
    let written = tokio::task::spawn_blocking(move || disk::replace_file(&target, &file)).await;
    written.map_err(|error| failed(&error))?.map(|()| info).map_err(|error| failed(&error))
}

async fn read(
    hub: &Hub,
    path: PathBuf,
    passphrase: &SecretString,
    replace: bool,
) -> Result<BackupInfo, Fault> {
    let failed = |cause: &dyn std::fmt::Display| {
        Fault::new(format!("cannot read {}: {cause}", path.display()))
    };
    let found = tokio::fs::metadata(&path).await.map_err(|error| failed(&error))?;
    if !found.is_file() || found.len() > limits::BACKUP_BYTES {
        return Err(failed(&"it is not a file of at most 2 GiB"));
    }
    let file = tokio::fs::read(&path).await.map_err(|error| failed(&error))?;
    Ok(hub.restore(&file, passphrase, replace).await?)
}
