//! The record of what was acknowledged: `format || generation || commits || size || checksum`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use super::Fault;
use super::folder::GenerationId;
use crate::{checksum, files};

const FILE_NAME: &str = "receipt";

/// Promises that a generation holds at least so many commits.
///
/// Every layout begins with the format and ends with the checksum, so that an older reader can tell
/// a newer receipt from a damaged one.
pub(super) struct Receipt {
    pub(super) format: u32,
    pub(super) generation: GenerationId,
    pub(super) commits: u64,
    /// The size of the files when they were last written afresh.
    pub(super) fresh_size: u64,
}

impl Receipt {
    /// Writes the receipt of a new database, which promises nothing.
    pub(super) fn create(dir: &Path, format: u32) -> io::Result<Self> {
        let receipt =
            Self { format, generation: GenerationId::default(), commits: 0, fresh_size: 0 };
        files::replace(&dir.join(FILE_NAME), &receipt.encode())?;
        Ok(receipt)
    }

    pub(super) fn read(dir: &Path, supported: u32) -> Result<Option<Self>, Fault> {
        let bytes = files::if_present(fs::read(dir.join(FILE_NAME)))?;
        bytes.map(|bytes| Self::decode(&bytes, supported)).transpose()
    }

    /// Overwrites the file in place. It has a fixed length within one sector, so the write is
    /// atomic without a rename and the second sync that a rename needs.
    pub(super) fn update(&self, dir: &Path) -> io::Result<()> {
        let mut file = File::options().write(true).open(dir.join(FILE_NAME))?;
        file.write_all(&self.encode())?;
        file.sync_data()
    }

    fn encode(&self) -> Vec<u8> {
        let fields = [self.generation, self.commits.to_be_bytes(), self.fresh_size.to_be_bytes()];
        checksum::append(&[&self.format.to_be_bytes(), fields.as_flattened()].concat())
    }

    fn decode(bytes: &[u8], supported: u32) -> Result<Self, Fault> {
        let corrupt = || Fault::damaged("its receipt is corrupt");
        let body = checksum::strip(bytes).ok_or_else(corrupt)?;
        let (format, rest) = body.split_first_chunk().ok_or_else(corrupt)?;
        let format = u32::from_be_bytes(*format);
        if format > supported {
            return Err(Fault::Newer { found: format, supported });
        }
        let ([generation, commits, fresh_size], []) = rest.as_chunks() else {
            return Err(corrupt());
        };
        Ok(Self {
            format,
            generation: *generation,
            commits: u64::from_be_bytes(*commits),
            fresh_size: u64::from_be_bytes(*fresh_size),
        })
    }
}
