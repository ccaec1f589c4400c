//! The record of every call and every change.

mod file;
mod record;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use self::file::AuditFile;
pub use self::record::{Call, Change, Ending, Event, Record};

/// Where audit records go.
pub trait AuditSink: Send + Sync {
    /// Hands `record` to the operating system, so that it outlives this process. A call's result
    /// waits for it, on the call's own thread: a sink that uses the network spools to a file.
    ///
    /// After an error that result is withheld, and no tool runs until a record can be written again.
    fn append(&self, record: &Record<'_>) -> io::Result<()>;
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
        let appended = self.sink.append(record);
        self.failing.store(appended.is_err(), Ordering::Relaxed);
        appended.inspect_err(|error| tracing::error!(%error, "cannot write to the audit log"))
    }

    pub(crate) fn is_failing(&self) -> bool {
        self.failing.load(Ordering::Relaxed)
    }
}
