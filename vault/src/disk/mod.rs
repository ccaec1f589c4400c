//! A small key-value store on sled that keeps what it acknowledged, or says that it could not.
//!
//! By itself, sled does not sync what it flushes, rewrites its files on opening, and takes damage
//! for a torn write, which it "recovers" by going back in time. [`Database`] adds three things:
//!
//! - A *tally* in every commit counts the commits and digests the contents, so a hole shows.
//! - A *receipt* beside sled's files counts the acknowledged commits, so going back shows.
//! - sled opens only a copy of its files, a new *generation*, which the receipt names from the
//!   first commit on. Until then the originals stay as they were.
//!
//! Opening therefore reads everything once, which suits megabytes and not gigabytes. Where
//! the disk has no room for the copy, reads are served from memory until it has.
//!
//! ```
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let dir = tempfile::tempdir()?;
//! let database = ferrule_vault::disk::Database::open(dir.path(), 1).await?;
//! database.commit(vec![(b"colour".to_vec(), Some(b"green".to_vec()))]).await?;
//! assert_eq!(database.get(b"colour").await?, Some(b"green".to_vec()));
//! # Ok(())
//! # }
//! ```

mod engine;
mod error;
mod folder;
mod generation;
mod receipt;
mod tally;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::Mutex;
use tokio::task::spawn_blocking;

use self::engine::Engine;
pub use self::error::Error;
use self::error::Fault;
pub use crate::files::replace as replace_file;

/// A key and its value.
pub type Entry = (Vec<u8>, Vec<u8>);

/// A key and its new value, or `None` to delete it.
pub type Change = (Vec<u8>, Option<Vec<u8>>);

/// A durable, ordered map of bytes in a folder. Dropping it releases the folder.
///
/// Operations run one at a time, in order. One that has begun finishes even if its caller stops
/// waiting, and holds the folder until then.
pub struct Database {
    dir: PathBuf,
    engine: Arc<Mutex<Engine>>,
}

impl Database {
    /// Opens and checks the database in `dir`, or creates it. The folder gets mode 0700.
    ///
    /// `format` is the caller's version of what its keys and values mean. Each commit records it,
    /// and a database that recorded a higher one is [`Error::Newer`].
    pub async fn open(dir: &Path, format: u32) -> Result<Self, Error> {
        let owned = dir.to_owned();
        let engine = blocking(dir, move || Engine::open(&owned, format)).await?;
        Ok(Self { dir: dir.to_owned(), engine: Arc::new(Mutex::new(engine)) })
    }

    /// The value of `key`.
    pub async fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        let key = key.to_vec();
        self.run(move |engine| engine.get(&key)).await
    }

    /// The entries whose keys begin with `prefix`, in key order.
    pub async fn scan(&self, prefix: &[u8]) -> Result<Vec<Entry>, Error> {
        let prefix = prefix.to_vec();
        self.run(move |engine| engine.scan(&prefix)).await
    }

    /// Applies all of `changes` or none, and syncs them. The last change to a key wins.
    ///
    /// After a failure, as on a full disk, this handle goes on without the changes. They may yet be
    /// there when the folder is next opened, unless a later commit has succeeded.
    pub async fn commit(&self, changes: Vec<Change>) -> Result<(), Error> {
        self.run(move |engine| engine.commit(changes)).await
    }

    /// Like [`commit`](Self::commit), but replaces everything with `entries` in new files, and
    /// deletes the old ones. Otherwise a replaced or deleted value may linger in the folder.
    pub async fn reset(&self, entries: Vec<Entry>) -> Result<(), Error> {
        self.run(move |engine| engine.reset(entries)).await
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Engine) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Error> {
        let mut engine = Arc::clone(&self.engine).lock_owned().await;
        blocking(&self.dir, move || work(&mut engine)).await
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // sled's own `Debug` prints every entry.
        f.debug_struct("Database").field("dir", &self.dir).finish_non_exhaustive()
    }
}

async fn blocking<T: Send + 'static>(
    dir: &Path,
    work: impl FnOnce() -> Result<T, Fault> + Send + 'static,
) -> Result<T, Error> {
    let result = spawn_blocking(work).await.unwrap_or_else(|error| Err(error.into()));
    result.map_err(|fault| fault.at(dir))
}
