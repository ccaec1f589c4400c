//! The order of steps that makes opening harmless and a commit durable.

use std::collections::BTreeMap;
use std::mem;
use std::path::Path;

use super::folder::Folder;
use super::generation::Generation;
use super::receipt::Receipt;
use super::{Change, Entry, Fault};

/// sled leaks the files of large values, so a database is written afresh once it has grown by this
/// factor and this allowance. The factor keeps the cost per commit constant on average.
const GROWTH_FACTOR: u64 = 2;
const GROWTH_ALLOWANCE_BYTES: u64 = 4 * 1024 * 1024;

type Entries = BTreeMap<Vec<u8>, Vec<u8>>;

/// The blocking half of a [`Database`](super::Database).
pub(super) struct Engine {
    contents: Contents,
    format: u32,
    /// The last that was written.
    receipt: Receipt,
    /// Last, so that the lock is released after sled has closed.
    folder: Folder,
}

/// Where the acknowledged entries are.
enum Contents {
    Open(Generation),
    /// In the receipt's generation, once these changes have taken back a commit that failed.
    Closed(Vec<Change>),
    /// In memory, until the disk takes a commit again.
    Held(Entries),
}

impl Engine {
    pub(super) fn open(dir: &Path, format: u32) -> Result<Self, Fault> {
        let folder = Folder::lock(dir)?;
        let receipt = match Receipt::read(folder.path(), format)? {
            Some(receipt) => receipt,
            None if folder.generations()?.is_empty() => Receipt::create(folder.path(), format)?,
            None => return Err(Fault::damaged("its receipt is missing")),
        };
        let mut wanted = vec![receipt.generation];
        let contents = match Generation::promised_by(&receipt, &folder, &folder) {
            Ok(current) => {
                wanted.push(current.id());
                Contents::Open(current)
            }
            Err(Fault::Io(_)) => Contents::Held(salvage(&receipt, &folder)?),
            Err(fault) => return Err(fault),
        };
        folder.make_private()?;
        folder.remove_generations_except(&wanted)?;
        Ok(Self { contents, format, receipt, folder })
    }

    pub(super) fn get(&mut self, key: &[u8]) -> Result<Option<Vec<u8>>, Fault> {
        match &self.contents {
            Contents::Open(current) => current.get(key),
            _ => Ok(self.held()?.get(key).cloned()),
        }
    }

    pub(super) fn scan(&mut self, prefix: &[u8]) -> Result<Vec<Entry>, Fault> {
        if let Contents::Open(current) = &self.contents {
            return current.scan(prefix).collect();
        }
        let found = self.held()?.iter().filter(|(key, _)| key.starts_with(prefix));
        Ok(found.map(|(key, value)| (key.clone(), value.clone())).collect())
    }

    pub(super) fn commit(&mut self, changes: Vec<Change>) -> Result<(), Fault> {
        let Contents::Open(current) = &self.contents else {
            let mut entries = self.held()?.clone();
            apply(&mut entries, changes);
            return self.write_afresh(entries);
        };
        let old = |(key, _): &Change| Ok((key.clone(), current.get(key)?));
        let undo = changes.iter().map(old).collect::<Result<_, Fault>>()?;
        // sled is of no more use once a write has failed.
        if let Contents::Open(mut current) =
            mem::replace(&mut self.contents, Contents::Closed(undo))
        {
            current.apply(changes)?;
            let limit = GROWTH_FACTOR * self.receipt.fresh_size + GROWTH_ALLOWANCE_BYTES;
            let is_overgrown = current.size() > limit;
            self.acknowledge(current, self.receipt.fresh_size)?;
            if is_overgrown && let Err(fault) = self.scan(&[]).and_then(|it| self.write_afresh(it))
            {
                tracing::warn!(?fault, "cannot write a database afresh");
            }
        }
        Ok(())
    }

    pub(super) fn reset(&mut self, entries: Vec<Entry>) -> Result<(), Fault> {
        match &self.contents {
            // Another sled instance costs memory that the allocator may keep, so reuse an empty one.
            Contents::Open(current) if current.commits() == 0 => self.commit(puts(entries)),
            _ => self.write_afresh(entries),
        }
    }

    /// The entries in memory, where they are brought if need be.
    fn held(&mut self) -> Result<&Entries, Fault> {
        if let Contents::Closed(undo) = &mut self.contents {
            let mut entries = salvage(&self.receipt, &self.folder)?;
            apply(&mut entries, mem::take(undo));
            self.contents = Contents::Held(entries);
        }
        match &self.contents {
            Contents::Held(entries) => Ok(entries),
            _ => Err(Fault::Interrupted),
        }
    }

    fn write_afresh(&mut self, entries: impl IntoIterator<Item = Entry>) -> Result<(), Fault> {
        let mut fresh = Generation::empty(&self.folder)?;
        fresh.apply(puts(entries))?;
        let size = fresh.size();
        self.acknowledge(fresh, size)
    }

    /// The receipt follows the data. A crash between them leaves a commit that nobody was promised,
    /// and never a promise without its commit.
    fn acknowledge(&mut self, mut generation: Generation, fresh_size: u64) -> Result<(), Fault> {
        let newly_kept = generation.keep()?;
        let receipt = Receipt {
            format: self.format,
            generation: generation.id(),
            commits: generation.commits(),
            fresh_size,
        };
        receipt.update(self.folder.path()).inspect_err(|_| {
            // It may have been written and not synced.
            let _fails_as_well = self.receipt.update(self.folder.path());
        })?;
        (self.contents, self.receipt) = (Contents::Open(generation), receipt);
        if newly_kept
            && let Err(error) = self.folder.remove_generations_except(&[self.receipt.generation])
        {
            tracing::warn!(%error, "a database's old files stay until it is next opened");
        }
        Ok(())
    }
}

/// Reads what `receipt` promises, by way of a copy on another disk if this one has no room.
fn salvage(receipt: &Receipt, folder: &Folder) -> Result<Entries, Fault> {
    let read_in = |place: &Folder| {
        let copy = Generation::promised_by(receipt, folder, place)?;
        copy.scan(&[]).collect::<Result<Entries, _>>()
    };
    read_in(folder).or_else(|fault| {
        let mut elsewhere = Folder::temporary();
        elsewhere.find_map(|(place, _deleted_on_drop)| read_in(&place).ok()).ok_or(fault)
    })
}

fn puts(entries: impl IntoIterator<Item = Entry>) -> Vec<Change> {
    entries.into_iter().map(|(key, value)| (key, Some(value))).collect()
}

fn apply(entries: &mut Entries, changes: Vec<Change>) {
    for (key, value) in changes {
        match value {
            Some(value) => entries.insert(key, value),
            None => entries.remove(&key),
        };
    }
}
