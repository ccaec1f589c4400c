//! Checksums that tell accidental damage from a wrong key or a newer format.

use sha2::{Digest, Sha256};

const LENGTH: usize = 32;

/// Returns `body` followed by its SHA-256.
pub(crate) fn append(body: &[u8]) -> Vec<u8> {
    [body, &Sha256::digest(body)].concat()
}

/// Undoes [`append`], or returns `None` if the checksum does not match.
pub(crate) fn strip(bytes: &[u8]) -> Option<&[u8]> {
    let (body, checksum) = bytes.split_last_chunk::<LENGTH>()?;
    (Sha256::digest(body) == *checksum).then_some(body)
}
