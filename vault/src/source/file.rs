//! A key in a file that only its owner can read.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use tokio::task::spawn_blocking;
use zeroize::Zeroizing;

use crate::{BoxError, KeySource, MasterKey, VaultId, files};

const GROUP_AND_OTHERS: u32 = 0o077;

/// Keeps the key as hex digits in a file of mode 0600. Recorded as `file`.
///
/// Give each vault a file of its own: a rotation erases the old key.
#[derive(Debug)]
pub struct KeyFile(PathBuf);

impl KeyFile {
    /// A source at `path`. The file and its folder are created when a vault needs them.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    async fn with_path<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Path) -> Result<T, BoxError> + Send + 'static,
    ) -> Result<T, BoxError> {
        let path = self.0.clone();
        let result = spawn_blocking(move || work(&path)).await?;
        result.map_err(|cause| format!("{}: {cause}", self.0.display()).into())
    }
}

#[async_trait]
impl KeySource for KeyFile {
    fn name(&self) -> &'static str {
        "file"
    }

    async fn load(&self, _: VaultId) -> Result<Vec<MasterKey>, BoxError> {
        self.with_path(read).await
    }

    async fn save(&self, _: VaultId, keys: &[MasterKey]) -> Result<(), BoxError> {
        let text = MasterKey::join(keys);
        self.with_path(move |path| Ok(files::replace(path, text.as_bytes())?)).await
    }
}

fn read(path: &Path) -> Result<Vec<MasterKey>, BoxError> {
    let Some(metadata) = files::if_present(fs::metadata(path))? else {
        return Ok(Vec::new());
    };
    if !metadata.is_file() {
        return Err("it is not a regular file".into());
    }
    if metadata.mode() & GROUP_AND_OTHERS != 0 {
        return Err("other users have access to it; run `chmod 600` on it".into());
    }
    let text = Zeroizing::new(fs::read_to_string(path)?);
    MasterKey::split(&text)
        .map_err(|_| "it does not hold a key of 64 hex digits; restore it from a backup".into())
}
