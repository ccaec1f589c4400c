//! The order of steps that makes opening harmless and a commit durable.

use std::path::Path;

use super::folder::Folder;
use super::generation::Generation;
use super::receipt::Receipt;
use super::{Change, Entry, Fault};

/// sled leaks the files of large values, so a database is written afresh once it has grown by this
/// factor and this allowance. The factor keeps the cost per commit constant on average.
const GROWTH_FACTOR: u64 = 2;
const GROWTH_ALLOWANCE_BYTES: u64 = 4 * 1024 * 1024;

/// The blocking half of a [`Database`](super::Database).
pub(super) struct Engine {
    /// `None` during a write, and for good after one has failed.
    current: Option<Generation>,
    format: u32,
    fresh_size: u64,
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
        Ok(Self { current: Some(current), format, fresh_size: receipt.fresh_size, folder })
    }

    pub(super) fn current(&self) -> Result<&Generation, Fault> {
        self.current.as_ref().ok_or(Fault::Interrupted)
    }

    pub(super) fn commit(&mut self, changes: Vec<Change>) -> Result<(), Fault> {
        let mut current = self.current.take().ok_or(Fault::Interrupted)?;
        current.apply(changes)?;
        if current.size() <= GROWTH_FACTOR * self.fresh_size + GROWTH_ALLOWANCE_BYTES {
            return self.acknowledge(current);
        }
        let entries = current.scan(&[]).collect::<Result<_, _>>()?;
        self.write_afresh(current, entries)
    }

    pub(super) fn reset(&mut self, entries: Vec<Entry>) -> Result<(), Fault> {
        let current = self.current.take().ok_or(Fault::Interrupted)?;
        self.write_afresh(current, entries)
    }

    fn write_afresh(&mut self, old: Generation, entries: Vec<Entry>) -> Result<(), Fault> {
        // Another sled instance costs memory that the allocator may keep, so reuse an empty one.
        let mut fresh = old;
        if fresh.commits() > 0 {
            fresh = Generation::empty(&self.folder)?;
        }
        fresh.apply(entries.into_iter().map(|(key, value)| (key, Some(value))).collect())?;
        self.fresh_size = fresh.size();
        self.acknowledge(fresh)
    }

    /// The receipt follows the data. A crash between them leaves a commit that nobody was promised,
    /// and never a promise without its commit.
    fn acknowledge(&mut self, mut generation: Generation) -> Result<(), Fault> {
        let newly_kept = generation.keep()?;
        let receipt = Receipt {
            format: self.format,
            generation: generation.id(),
            commits: generation.commits(),
            fresh_size: self.fresh_size,
        };
        receipt.update(self.folder.path())?;
        if newly_kept {
            self.folder.remove_generations_except(&[receipt.generation])?;
        }
        self.current = Some(generation);
        Ok(())
    }
}
