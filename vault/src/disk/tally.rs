//! The summary that every commit carries: `commits || digest`.

use sha2::{Digest, Sha256};

/// How many commits a generation has had, and a digest of the entries that they left.
///
/// The digest is the XOR of each entry's hash, so a commit updates it without reading the rest.
/// It detects accidents, not forgery.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) commits: u64,
    pub(super) digest: [u8; 32],
}

impl Tally {
    /// Adds an entry to the digest, or takes it out if it is in.
    pub(super) fn toggle(&mut self, key: &[u8], value: &[u8]) {
        let hash = Sha256::new()
            .chain_update((key.len() as u64).to_be_bytes())
            .chain_update(key)
            .chain_update(value)
            .finalize();
        for (sum, byte) in self.digest.iter_mut().zip(hash) {
            *sum ^= byte;
        }
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        [&self.commits.to_be_bytes()[..], &self.digest].concat()
    }

    pub(super) fn decode(bytes: &[u8]) -> Option<Self> {
        let (commits, digest) = bytes.split_first_chunk()?;
        Some(Self { commits: u64::from_be_bytes(*commits), digest: digest.try_into().ok()? })
    }
}
