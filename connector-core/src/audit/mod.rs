//! The record of every call and every change.

mod file;
mod record;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use self::file::AuditFile;
pub use self::record::{Call, Change, Ending, Event, Record};

/// Where audit records go. Both methods run on the calling task, so a sink that uses the network
/// spools to a file.
///
/// After an error from either, the results of the calls concerned are withheld, and no tool runs
/// until a record has been flushed again.
pub trait AuditSink: Send + Sync {
    /// Takes `record`, after every record before it.
    fn append(&self, record: &Record<'_>) -> io::Result<()>;

    /// Hands every record taken so far to the operating system, so that it outlives this process.
    /// No result returns before its record has been flushed. Calls that end together share a flush.
    fn flush(&self) -> io::Result<()>;
}

/// A sink, and whether it works.
pub(crate) struct Audit {
    sink: Arc<dyn AuditSink>,
    failing: AtomicBool,
}

impl Audit {
    pub(crate) fn new(sink: Arc<dyn AuditSink>) -> Self {
        Self { sink, failing: AtomicBool::new(false) }
    }

    pub(crate) fn append(&self, record: &Record<'_>) -> io::Result<()> {
        self.sink.append(record).inspect_err(|error| self.failed(error))
    }

    pub(crate) fn flush(&self) -> io::Result<()> {
        self.sink.flush().inspect_err(|error| self.failed(error))?;
        self.failing.store(false, Ordering::Relaxed);
        Ok(())
    }

    fn failed(&self, error: &io::Error) {
        if !self.failing.swap(true, Ordering::Relaxed) {
            tracing::error!(%error, "cannot write to the audit log");
        }
    }

    pub(crate) fn is_failing(&self) -> bool {
        self.failing.load(Ordering::Relaxed)
    }
}
