//! The audit log as a file of JSON lines.

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::Path;

use parking_lot::Mutex;

use super::{AuditSink, Record};

/// Appends each record to `audit.jsonl` in a folder, with one write.
#[derive(Debug)]
pub struct AuditFile(Mutex<Writer>);

#[derive(Debug)]
struct Writer {
    file: File,
    line: Vec<u8>,
    /// The last line may be unfinished, so the next must not continue it.
    torn: bool,
}

impl AuditFile {
    /// Opens the log in `folder`, or starts one.
    pub fn open(folder: impl AsRef<Path>) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let path = folder.as_ref().join("audit.jsonl");
        let file = File::options().read(true).append(true).create(true).mode(0o600).open(path)?;
        let mut last = *b"\n";
        file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
        Ok(Self(Mutex::new(Writer { file, line: Vec::new(), torn: last != *b"\n" })))
    }
}

impl AuditSink for AuditFile {
    fn append(&self, record: &Record<'_>) -> io::Result<()> {
        let Writer { file, line, torn } = &mut *self.0.lock();
        line.clear();
        line.extend(torn.then_some(b'\n'));
        serde_json::to_writer(&mut *line, record)?;
        line.push(b'\n');
        let written = file.write_all(line);
        *torn = written.is_err();
        written
    }
}
