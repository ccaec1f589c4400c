//! One set of sled's files, and all that depends on how sled works.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io, mem};

use tempfile::TempDir;

use super::folder::{Folder, GenerationId};
use super::receipt::Receipt;
use super::tally::Tally;
use super::{Change, Entry, Fault};
use crate::files;

/// sled's default is 1 GiB.
const CACHE_BYTES: u64 = 256 * 1024;

/// The unit in which sled buffers and grows its log. It is part of the format.
const SEGMENT_BYTES: usize = 128 * 1024;

const LOG_FILE: &str = "db";
/// Holds a file for each page that is too large for the log.
const BLOB_FOLDER: &str = "blobs";

const TALLY_KEY: &[u8] = b"t";
const ENTRY_PREFIX: &[u8] = b"e";

/// An open sled database whose contents match its tally. Its files are deleted on drop, unless
/// [`keep`](Self::keep) was called.
pub(super) struct Generation {
    id: GenerationId,
    sled: sled::Db,
    tally: Tally,
    /// Each file's length, as of the last sync.
    synced: BTreeMap<PathBuf, u64>,
    kept: bool,
    /// Last, so that sled closes before its files go.
    dir: TempDir,
}

impl Generation {
    pub(super) fn empty(folder: &Folder) -> Result<Self, Fault> {
        let (id, dir) = folder.new_generation()?;
        Self::open(id, dir)
    }

    /// A copy, in `place`, of the generation in `folder` that `receipt` names.
    pub(super) fn promised_by(
        receipt: &Receipt,
        folder: &Folder,
        place: &Folder,
    ) -> Result<Self, Fault> {
        if receipt.commits == 0 {
            return Self::empty(place);
        }
        let original = folder.generation_path(receipt.generation);
        if !original.join(LOG_FILE).try_exists()? {
            return Err(Fault::damaged("its data file is missing"));
        }
        let (id, dir) = place.new_generation()?;
        copy_folder(&original, dir.path())?;
        let copy = Self::open(id, dir)?;
        let (kept, made) = (copy.commits(), receipt.commits);
        if kept < made {
            return Err(Fault::Damaged(format!("only {kept} of its {made} commits remain")));
        }
        Ok(copy)
    }

    fn open(id: GenerationId, dir: TempDir) -> Result<Self, Fault> {
        files::create_folder(&dir.path().join(BLOB_FOLDER))?;
        let sled = sled::Config::new()
            .path(dir.path())
            .cache_capacity(CACHE_BYTES)
            .segment_size(SEGMENT_BYTES)
            .flush_every_ms(None)
            .open()?;
        let tally = sled.get(TALLY_KEY)?.and_then(|it| Tally::decode(&it)).unwrap_or_default();
        let generation = Self { id, sled, tally, synced: BTreeMap::new(), kept: false, dir };
        generation.verify()?;
        Ok(generation)
    }

    fn verify(&self) -> Result<(), Fault> {
        let mut found = Tally::default();
        for entry in self.scan(&[]) {
            let (key, value) = entry?;
            found.toggle(&key, &value);
        }
        if found.digest != self.tally.digest {
            return Err(Fault::damaged("its entries do not match their checksum"));
        }
        Ok(())
    }

    pub(super) fn id(&self) -> GenerationId {
        self.id
    }

    pub(super) fn commits(&self) -> u64 {
        self.tally.commits
    }

    /// The bytes on disk as of the last commit, or zero before the first through this handle.
    pub(super) fn size(&self) -> u64 {
        self.synced.values().sum()
    }

    pub(super) fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, Fault> {
        Ok(self.sled.get(entry_key(key))?.map(|value| value.to_vec()))
    }

    pub(super) fn scan(&self, prefix: &[u8]) -> impl Iterator<Item = Result<Entry, Fault>> {
        self.sled.scan_prefix(entry_key(prefix)).map(|entry| {
            let (key, value) = entry?;
            Ok((key.strip_prefix(ENTRY_PREFIX).unwrap_or(&key).to_vec(), value.to_vec()))
        })
    }

    /// Writes `changes` and the new tally as one batch, and syncs it.
    pub(super) fn apply(&mut self, changes: Vec<Change>) -> Result<(), Fault> {
        let mut batch = sled::Batch::default();
        // The digest must see each key once.
        for (key, value) in BTreeMap::from_iter(changes) {
            if let Some(old) = self.get(&key)? {
                self.tally.toggle(&key, &old);
            }
            match value {
                Some(value) => {
                    self.tally.toggle(&key, &value);
                    batch.insert(entry_key(&key), value);
                }
                None => batch.remove(entry_key(&key)),
            }
        }
        self.tally.commits += 1;
        batch.insert(TALLY_KEY, self.tally.encode());
        self.sled.apply_batch(batch)?;
        self.sled.flush()?;
        Ok(self.sync()?)
    }

    /// Makes the files outlive this handle and a power cut. Returns `true` the first time.
    pub(super) fn keep(&mut self) -> io::Result<bool> {
        if self.kept {
            return Ok(false);
        }
        list(self.dir.path())?.iter().try_for_each(|path| files::sync(path))?;
        self.dir.path().ancestors().take(2).try_for_each(files::sync)?;
        self.dir.disable_cleanup(true);
        self.kept = true;
        Ok(true)
    }

    /// sled's flush calls `sync_file_range`, which promises nothing, and it skips the blobs.
    fn sync(&mut self) -> io::Result<()> {
        let blob_folder = self.dir.path().join(BLOB_FOLDER);
        let mut before = mem::take(&mut self.synced);
        let mut new_blobs = false;
        for blob in list(&blob_folder)? {
            let known = before.remove(&blob);
            new_blobs |= known.is_none();
            // sled deletes superseded blobs from its own threads.
            let length = files::if_present(known.map_or_else(|| sync_and_measure(&blob), Ok))?;
            self.synced.insert(blob, length.unwrap_or(0));
        }
        if new_blobs {
            files::sync(&blob_folder)?;
        }
        let log = self.dir.path().join(LOG_FILE);
        let length = sync_and_measure(&log)?;
        self.synced.insert(log, length);
        Ok(())
    }
}

fn sync_and_measure(file: &Path) -> io::Result<u64> {
    files::sync(file)?;
    Ok(file.metadata()?.len())
}

fn entry_key(key: &[u8]) -> Vec<u8> {
    [ENTRY_PREFIX, key].concat()
}

fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            files::create_folder(&target)?;
            copy_folder(&entry.path(), &target)?;
        } else {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}
