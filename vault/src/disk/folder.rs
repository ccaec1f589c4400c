//! The database's folder: its lock, and the generations in it.

use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use aes_gcm::aead::Generate;
use tempfile::TempDir;

use super::Fault;
use crate::files;

const GENERATION_PREFIX: &str = "sled-";

/// The first is in memory, and so has room when every disk is full.
const TEMPORARY_PLACES: [&str; 2] = ["/dev/shm", "/tmp"];

/// Names one set of sled's files.
pub(super) type GenerationId = [u8; 8];

/// A folder that nobody else has open.
pub(super) struct Folder {
    path: PathBuf,
    handle: File,
}

impl Folder {
    pub(super) fn lock(path: &Path) -> Result<Self, Fault> {
        files::create_folder(path)?;
        let handle = File::open(path)?;
        match handle.try_lock() {
            Ok(()) => Ok(Self { path: path.canonicalize()?, handle }),
            Err(TryLockError::WouldBlock) => Err(Fault::InUse),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// Private folders that may be on another file system, each with what deletes it.
    pub(super) fn temporary() -> impl Iterator<Item = (Self, TempDir)> {
        TEMPORARY_PLACES.into_iter().filter_map(|place| {
            let dir = tempfile::Builder::new().permissions(private()).tempdir_in(place).ok()?;
            Some((Self::lock(dir.path()).ok()?, dir))
        })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn make_private(&self) -> io::Result<()> {
        self.handle.set_permissions(private())
    }

    pub(super) fn generation_path(&self, id: GenerationId) -> PathBuf {
        self.path.join(generation_name(id))
    }

    /// Makes the subfolder of a new generation, which is deleted on drop unless it is kept.
    pub(super) fn new_generation(&self) -> io::Result<(GenerationId, TempDir)> {
        let id = GenerationId::generate();
        let dir = tempfile::Builder::new()
            .prefix(&generation_name(id))
            .rand_bytes(0)
            .permissions(private())
            .tempdir_in(&self.path)?;
        Ok((id, dir))
    }

    pub(super) fn generations(&self) -> io::Result<Vec<GenerationId>> {
        let mut ids = Vec::new();
        for entry in fs::read_dir(&self.path)? {
            ids.extend(entry?.file_name().to_str().and_then(parse_generation_name));
        }
        Ok(ids)
    }

    pub(super) fn remove_generations_except(&self, wanted: &[GenerationId]) -> io::Result<()> {
        self.generations()?
            .into_iter()
            .filter(|id| !wanted.contains(id))
            .try_for_each(|id| fs::remove_dir_all(self.generation_path(id)))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Closing is not enough: a child between `fork` and `exec` shares the handle and its lock.
        if let Err(error) = self.handle.unlock() {
            tracing::warn!(%error, "cannot unlock the database's folder");
        }
    }
}

fn generation_name(id: GenerationId) -> String {
    format!("{GENERATION_PREFIX}{}", hex::encode(id))
}

fn parse_generation_name(name: &str) -> Option<GenerationId> {
    hex::FromHex::from_hex(name.strip_prefix(GENERATION_PREFIX)?).ok()
}

fn private() -> Permissions {
    Permissions::from_mode(files::FOLDER_MODE)
}
