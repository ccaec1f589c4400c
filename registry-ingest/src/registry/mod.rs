//! The MCP registry's rows, made into a catalog's snapshot.
//!
//! Each row is either kept or explained, and the snapshot does not depend on the rows' order.
//!
//! ```
//! use ferrule_registry_ingest::registry::{Reason, ingest};
//!
//! let rows = br#"{"servers": [
//!     {"server": {"name": "com.example/notes-mcp", "packages": [
//!         {"registryType": "npm", "identifier": "notes-mcp", "version": "1.2.0"}]}},
//!     {"server": {"name": "com.example/idea"}}
//! ]}"#;
//! let ingested = ingest(rows, None)?;
//!
//! assert_eq!(ingested.snapshot.as_entries()[0].command(), ["npx", "-y", "notes-mcp@1.2.0"]);
//! assert_eq!(ingested.left_out[0].reason, Reason::NothingToRun);
//! # Ok::<(), ferrule_registry_ingest::registry::Error>(())
//! ```

#[cfg(feature = "fetch")]
mod api;
mod document;
mod entry;
mod form;
mod package;
mod report;
mod runtime;
mod schema;
mod select;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ferrule_catalog::snapshot;

#[cfg(feature = "fetch")]
pub use self::api::{Api, ApiError, ClientBuilder, Limits, OFFICIAL, Progress};
use self::document::Document;
pub use self::report::{Ingested, LeftOut, Note, Reason};
pub use crate::limits::{MAX_BYTES, MAX_ROWS};

/// Why nothing was ingested. What is wrong with a single row is a [`Reason`] instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It is past [`MAX_BYTES`] or [`MAX_ROWS`].
    #[error("it has more than {} MiB or {MAX_ROWS} rows", MAX_BYTES >> 20)]
    TooLarge,
    /// It is in another encoding, or is not text.
    #[error("it is not UTF-8 text (see byte {0}); unpack it, or save it as UTF-8")]
    Encoding(usize),
    /// It is not JSON.
    #[error("it is not valid JSON: {0}")]
    Json(#[from] serde_json::Error),
    /// It is JSON of another kind.
    #[error(
        "it has no registry rows; give a page with `servers`, a list of rows or of pages, a server.json or a snapshot"
    )]
    NoRows,
    /// It is a snapshot, but not a sound one.
    #[error(transparent)]
    Snapshot(#[from] snapshot::Error),
}

/// Ingests JSON in any generation of the registry's schema: a page, a row, a `server.json`, a list
/// or a sequence of those, or a snapshot. With a `limit`, the most recently updated are kept.
pub fn ingest(bytes: &[u8], limit: Option<usize>) -> Result<Ingested, Error> {
    select::from(Document::read(document::text(bytes)?)?, limit)
}

/// As [`ingest`], for a file.
pub fn ingest_file(path: &Path, limit: Option<usize>) -> Result<Ingested, Error> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    if file.metadata()?.len() > MAX_BYTES as u64 {
        return Err(Error::TooLarge);
    }
    // A pipe has no length to go by.
    file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ingest(&bytes, limit)
}
