//! The audit log as a file of JSON lines.

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::Path;

use parking_lot::Mutex;

use super::{AuditSink, Record};
use crate::limits;

/// Appends records to `audit.jsonl` in a folder.
#[derive(Debug)]
pub struct AuditFile(Mutex<Writer>);

#[derive(Debug)]
struct Writer {
    file: File,
    /// What a failed write leaves here is tried again by the next.
    unwritten: Vec<u8>,
}

impl AuditFile {
    /// Opens the log in `folder`, or starts one.
    pub fn open(folder: impl AsRef<Path>, _key: &ferrule_vault::SecretString) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let path = folder.as_ref().join("audit.jsonl");
        let file = File::options().read(true).append(true).create(true).mode(0o600).open(path)?;
        let mut last = *b"\n";
        file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
        // A crash can leave a line unfinished, and the next must not continue it.
        let unwritten = Vec::from_iter((last != *b"\n").then_some(b'\n'));
        Ok(Self(Mutex::new(Writer { file, unwritten })))
    }
}

impl AuditSink for AuditFile {
    fn append(&self, record: &Record<'_>) -> io::Result<()> {
        let mut writer = self.0.lock();
        if writer.unwritten.len() > limits::UNWRITTEN_AUDIT_BYTES {
            writer.flush()?;
        }
        serde_json::to_writer(&mut writer.unwritten, record)?;
        writer.unwritten.push(b'\n');
        Ok(())
    }

    fn flush(&self) -> io::Result<()> {
        self.0.lock().flush()
    }
}

impl Writer {
    fn flush(&mut self) -> io::Result<()> {
        while !self.unwritten.is_empty() {
            match self.file.write(&self.unwritten)? {
                0 => return Err(io::ErrorKind::WriteZero.into()),
                written => drop(self.unwritten.drain(..written)),
            }
        }
        Ok(())
    }
}
