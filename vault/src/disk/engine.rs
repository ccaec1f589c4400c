//! The order of steps that makes opening harmless and a commit durable.

use std::path::Path;

use super::folder::Folder;
use super::generation::Generation;
use super::receipt::Receipt;
use super::{Change, Entry, Fault};

/// The blocking half of a [`Database`](super::Database).
pub(super) struct Engine {
    /// `None` during a write, and for good after one has failed.
    current: Option<Generation>,
    format: u32,
    /// Last, so that the lock is released after sled has closed.
    folder: Folder,
}

impl Engine {
    pub(super) fn open(dir: &Path, format: u32) -> Result<Self, Fault> {
        let folder = Folder::lock(dir)?;
        let receipt = match Receipt::read(folder.path(), format)? {
            Some(receipt) => receipt,
            None if folder.generations()?.is_empty() => Receipt::create(folder.path(), format)?,
            None => return Err(Fault::damaged("its receipt is missing")),
        };
        let current = match receipt.commits {
            0 => Generation::empty(&folder)?,
            _ => Generation::copy_of(&folder, receipt.generation)?,
        };
        if current.commits() < receipt.commits {
            let (kept, made) = (current.commits(), receipt.commits);
            return Err(Fault::Damaged(format!("only {kept} of its {made} commits remain")));
        }
        folder.make_private()?;
        folder.remove_generations_except(&[receipt.generation, current.id()])?;
        Ok(Self { current: Some(current), format, folder })
    }

    pub(super) fn current(&self) -> Result<&Generation, Fault> {
        self.current.as_ref().ok_or(Fault::Interrupted)
    }

    pub(super) fn commit(&mut self, changes: Vec<Change>) -> Result<(), Fault> {
        let current = self.current.take().ok_or(Fault::Interrupted)?;
        self.write(current, changes)
    }

    pub(super) fn reset(&mut self, entries: Vec<Entry>) -> Result<(), Fault> {
        drop(self.current.take().ok_or(Fault::Interrupted)?);
        let changes = entries.into_iter().map(|(key, value)| (key, Some(value)));
        self.write(Generation::empty(&self.folder)?, changes.collect())
    }

    /// The data goes first and the receipt second. A crash between them leaves a commit that nobody
    /// was promised, and never a promise without its commit.
    fn write(&mut self, mut generation: Generation, changes: Vec<Change>) -> Result<(), Fault> {
        generation.apply(changes)?;
        let newly_kept = generation.keep()?;
        let (id, commits) = (generation.id(), generation.commits());
        Receipt { format: self.format, generation: id, commits }.update(self.folder.path())?;
        if newly_kept {
            self.folder.remove_generations_except(&[id])?;
        }
        self.current = Some(generation);
        Ok(())
    }
}
