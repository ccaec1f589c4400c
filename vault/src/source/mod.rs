//! Where the master key lives.

mod file;
mod given;
#[cfg(feature = "keychain")]
mod keychain;

use std::fmt::Debug;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;

pub use self::file::KeyFile;
pub use self::given::{GivenKey, MASTER_KEY_VARIABLE};
#[cfg(feature = "keychain")]
pub use self::keychain::Keychain;
use crate::{BoxError, Error, MasterKey, VaultId};

/// Keeps a vault's master key.
///
/// It holds a list, because during a rotation both the old and the new key must survive a crash.
#[async_trait]
pub trait KeySource: Debug + Send + Sync {
    /// The noun by which a vault records this source, such as `file`. It must never change.
    fn name(&self) -> &'static str;

    /// The keys last saved for `vault`. The list is empty if there are none; a source that cannot
    /// tell returns an error.
    async fn load(&self, vault: VaultId) -> Result<Vec<MasterKey>, BoxError>;

    /// Replaces the keys of `vault`, atomically and durably.
    async fn save(&self, vault: VaultId, keys: &[MasterKey]) -> Result<(), BoxError>;

    /// Whether somebody else maintains the key. If so, a vault never calls [`save`](Self::save).
    fn is_read_only(&self) -> bool {
        false
    }
}

/// The usual sources, best first: the `given` key if there is one, the keychain if the `keychain`
/// feature is on, and `key_file`.
///
/// The others are listed even beside a given key, so that a vault which recorded one still opens.
pub fn default_key_sources(key_file: &Path, given: Option<MasterKey>) -> Vec<Arc<dyn KeySource>> {
    let mut sources: Vec<Arc<dyn KeySource>> = Vec::new();
    if let Some(key) = given {
        sources.push(Arc::new(GivenKey::new(key)));
    }
    #[cfg(feature = "keychain")]
    sources.push(Arc::new(Keychain::new()));
    sources.push(Arc::new(KeyFile::new(key_file)));
    sources
}

/// Finds or makes the key of a new vault. One that is already there is never overwritten, since it
/// may be all that opens a backup.
pub(crate) async fn first_key(source: &dyn KeySource, vault: VaultId) -> Result<MasterKey, Error> {
    if let Some(key) = load(source, vault).await?.pop() {
        return Ok(key);
    }
    if source.is_read_only() {
        return Err(failure(source, "it is empty and read-only".into()));
    }
    let key = MasterKey::generate();
    save(source, vault, std::slice::from_ref(&key)).await?;
    Ok(key)
}

pub(crate) async fn load(source: &dyn KeySource, vault: VaultId) -> Result<Vec<MasterKey>, Error> {
    source.load(vault).await.map_err(|cause| failure(source, cause))
}

/// Saves `keys` and reads them back, so that nothing is sealed under a key that was not kept.
/// A read-only source is left to whoever maintains it.
pub(crate) async fn save(
    source: &dyn KeySource,
    vault: VaultId,
    keys: &[MasterKey],
) -> Result<(), Error> {
    if source.is_read_only() {
        return Ok(());
    }
    source.save(vault, keys).await.map_err(|cause| failure(source, cause))?;
    let kept = load(source, vault).await?;
    if kept.iter().map(MasterKey::bytes).ne(keys.iter().map(MasterKey::bytes)) {
        return Err(failure(source, "it did not keep what was saved".into()));
    }
    Ok(())
}

fn failure(source: &dyn KeySource, cause: BoxError) -> Error {
    Error::KeySource { key_source: source.name().into(), cause }
}
