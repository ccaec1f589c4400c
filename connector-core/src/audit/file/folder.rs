//! The names of the log's files, and what is done to each as a whole.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::chain::LINE_BYTES;
use super::lines::Segment;
use crate::digest::random;

/// The file that takes new records.
pub(super) const CURRENT: &str = "audit.jsonl";
const ANCHOR: &str = "anchor.json";
const NEXT_ANCHOR: &str = "anchor.next";

pub(super) struct Folder(PathBuf);

impl Folder {
    pub(super) fn create(path: &Path) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        std::path::absolute(path).map(Self)
    }

    /// Opens the current file for appending, or makes it.
    pub(super) fn open_current(&self) -> io::Result<File> {
        let file = private().append(true).open(self.clear(CURRENT)?)?;
        // Its name must outlast a power cut if an anchor that counts its records does.
        tolerate("sync its folder", self.sync());
        Ok(file)
    }

    /// Whether `file` still has the current file's name.
    pub(super) fn is_current(&self, file: &File) -> io::Result<bool> {
        let open = file.metadata()?;
        let named = if_found(fs::metadata(self.0.join(CURRENT)))?;
        Ok(named.is_some_and(|named| (named.dev(), named.ino()) == (open.dev(), open.ino())))
    }

    /// Renames the current file to `number`, and opens a new one. An error undoes it.
    pub(super) fn rotate(&self, number: u64) -> io::Result<File> {
        let (current, rotated) = (self.0.join(CURRENT), self.0.join(name_of(number)));
        fs::rename(&current, &rotated)?;
        self.open_current()
            .inspect_err(|_| tolerate("undo a rotation", fs::rename(rotated, current)))
    }

    /// Whether anything at all has the name of the anchor or of the current file.
    pub(super) fn is_begun(&self) -> bool {
        [ANCHOR, CURRENT].iter().any(|name| self.0.join(name).symlink_metadata().is_ok())
    }

    pub(super) fn has_rotated(&self, number: u64) -> bool {
        self.0.join(name_of(number)).exists()
    }

    /// The numbers of the rotated files, oldest first.
    pub(super) fn numbers(&self) -> io::Result<Vec<u64>> {
        let mut numbers = Vec::new();
        for entry in fs::read_dir(&self.0)? {
            numbers.extend(entry?.file_name().to_str().and_then(number_of));
        }
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// Deletes the rotated files up to and including `last`.
    pub(super) fn delete_through(&self, last: u64) -> io::Result<()> {
        let numbers = self.numbers()?.into_iter().filter(|&number| number <= last);
        // One that cannot be deleted must not keep the rest.
        numbers
            .map(|number| fs::remove_file(self.0.join(name_of(number))))
            .fold(Ok(()), Result::and)
    }

    /// Opens the rotated files after `dropped` and then the current one, as far as they exist.
    pub(super) fn segments(&self, dropped: u64) -> io::Result<Vec<Segment>> {
        let names = self.numbers()?.into_iter().filter(|&number| number > dropped).map(name_of);
        let names = names.chain([CURRENT.to_owned()]);
        names.filter_map(|name| self.segment(name).transpose()).collect()
    }

    pub(super) fn rotated(&self, number: u64) -> io::Result<Option<Segment>> {
        self.segment(name_of(number))
    }

    pub(super) fn current(&self) -> io::Result<Option<Segment>> {
        self.segment(CURRENT.to_owned())
    }

    pub(super) fn read_anchor(&self) -> io::Result<Option<Vec<u8>>> {
        let Some(file) = self.open_regular(ANCHOR)? else {
            return Ok(None);
        };
        let mut text = Vec::new();
        file.take(LINE_BYTES as u64).read_to_end(&mut text)?;
        Ok(Some(text))
    }

    /// A crash at any moment leaves the old anchor or the new one, whole.
    pub(super) fn replace_anchor(&self, text: &[u8]) -> io::Result<()> {
        let next = self.clear(NEXT_ANCHOR)?;
        let mut file = private().write(true).truncate(true).open(&next)?;
        file.write_all(text)?;
        file.sync_data()?;
        fs::rename(next, self.clear(ANCHOR)?)?;
        self.sync()
    }

    fn segment(&self, name: String) -> io::Result<Option<Segment>> {
        self.open_regular(&name)?.map(|file| Segment::new(name, file)).transpose()
    }

    /// Anything else counts as missing: opening a pipe would never return.
    fn open_regular(&self, name: &str) -> io::Result<Option<File>> {
        let path = self.0.join(name);
        if path.is_file() { if_found(File::open(path)) } else { Ok(None) }
    }

    /// The path to write `name` at. A folder or a pipe that is in the way is moved aside.
    fn clear(&self, name: &str) -> io::Result<PathBuf> {
        let path = self.0.join(name);
        let found = if_found(path.symlink_metadata())?;
        if found.is_some_and(|found| !found.is_file() && !found.is_symlink()) {
            fs::rename(&path, self.0.join(format!("{name}.{}", random::<4>())))?;
        }
        Ok(path)
    }

    fn sync(&self) -> io::Result<()> {
        File::open(&self.0)?.sync_all()
    }
}

/// Logs the failure of upkeep that recording can do without.
pub(super) fn tolerate(upkeep: &str, result: io::Result<()>) {
    if let Err(error) = result {
        tracing::warn!(%error, "the audit log cannot {upkeep}");
    }
}

fn private() -> OpenOptions {
    let mut options = File::options();
    options.create(true).mode(0o600);
    options
}

fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// Padded, so that a shell lists the files in order, and the current one last.
fn name_of(number: u64) -> String {
    format!("audit-{number:08}.jsonl")
}

fn number_of(name: &str) -> Option<u64> {
    let number = name.strip_prefix("audit-")?.strip_suffix(".jsonl")?.parse().ok()?;
    (name_of(number) == name).then_some(number)
}
