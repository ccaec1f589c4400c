//! Carries sealed lines to the current file.

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

use super::chain::{Key, Link};
use crate::audit::Record;
use crate::limits;

pub(super) struct Writer {
    /// Shared, so that it can be synced while records go on being written.
    file: Arc<File>,
    /// The file's bytes, as far as they count towards a rotation.
    length: u64,
    /// What a failed write leaves here is tried again by the next.
    unwritten: Vec<u8>,
    /// Whether the file may end within a line, which `unwritten` finishes.
    midway: bool,
    /// The last line that was taken.
    taken: Link,
    /// The last line of the last flush that succeeded.
    written: Link,
}

impl Writer {
    /// Goes on after `written`, with the bytes that finish a torn line and the link after them.
    pub(super) fn new(file: File, written: Link, mending: (Vec<u8>, Link)) -> io::Result<Self> {
        let (unwritten, taken) = mending;
        let (length, midway) = (file.metadata()?.len(), !unwritten.is_empty());
        Ok(Self { file: Arc::new(file), length, unwritten, midway, taken, written })
    }

    pub(super) fn file(&self) -> &Arc<File> {
        &self.file
    }

    pub(super) fn written(&self) -> Link {
        self.written
    }

    pub(super) fn has_unwritten(&self) -> bool {
        !self.unwritten.is_empty()
    }

    pub(super) fn is_backed_up(&self) -> bool {
        self.unwritten.len() > limits::UNWRITTEN_AUDIT_BYTES
    }

    /// Whether the file can end here, and the next flush would take it past `file_bytes`.
    pub(super) fn is_full(&self, file_bytes: u64) -> bool {
        !self.midway && self.length > 0 && self.length + self.unwritten.len() as u64 > file_bytes
    }

    /// Lets the file grow as if it were new.
    pub(super) fn extend(&mut self) {
        self.length = 0;
    }

    /// Writes to `file` from now on.
    pub(super) fn switch_to(&mut self, file: File) {
        self.length = file.metadata().map_or(0, |metadata| metadata.len());
        self.file = Arc::new(file);
    }

    pub(super) fn take(&mut self, key: &Key, record: &Record<'_>) -> io::Result<()> {
        self.taken = key.write(&mut self.unwritten, self.taken, record)?;
        Ok(())
    }

    pub(super) fn write(&mut self) -> io::Result<()> {
        while self.has_unwritten() {
            let written = (&*self.file).write(&self.unwritten)?;
            if written == 0 {
                return Err(io::ErrorKind::WriteZero.into());
            }
            self.unwritten.drain(..written);
            self.length += written as u64;
            self.midway = self.has_unwritten();
        }
        self.written = self.taken;
        Ok(())
    }
}
