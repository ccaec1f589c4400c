//! The record of every call and every change.

mod archive;
mod change;
mod file;
mod record;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ferrule_vault::SecretString;

pub use self::archive::{AuditArchive, Batch, ChainEnd};
pub(crate) use self::archive::{Shipper, chain_key};
pub use self::change::{Change, events};
pub use self::file::{AuditFile, Filter, Page, Place, Problem, Rotation, Start, Verification};
pub(crate) use self::record::name_on_record;
pub use self::record::{Attempt, Call, Ending, Event, Missed, Record};
use crate::Error;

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

/// Sees each record as it is made, as metrics and traces do. It must be quick, and cannot fail a call.
pub trait Observer: Send + Sync {
    /// Runs on the calling task.
    fn observe(&self, record: &Record<'_>);
}

/// A sink, and whether it works.
pub(crate) struct Audit {
    sink: Arc<dyn AuditSink>,
    /// The sink again, if it is the hub's own.
    pub(crate) file: Option<Arc<AuditFile>>,
    failing: AtomicBool,
}

impl Audit {
    pub(crate) fn new(sink: Arc<dyn AuditSink>) -> Self {
        Self { sink, file: None, failing: AtomicBool::new(false) }
    }

    pub(crate) fn in_folder(folder: PathBuf, key: &SecretString) -> Result<Self, Error> {
        let file = Arc::new(AuditFile::open(&folder, key).map_err(Error::folder(folder))?);
        Ok(Self { file: Some(file.clone()), ..Self::new(file) })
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

    /// The hub's own log keeps what it could not write, so a flush shows whether it works again.
    pub(crate) fn is_failing(&self) -> bool {
        self.failing.load(Ordering::Relaxed) && (self.file.is_none() || self.flush().is_err())
    }
}
