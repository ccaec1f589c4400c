//! The vault's header: `format || id || proof || key source || checksum`.

use std::fmt;

use aes_gcm::aead::Generate;

use crate::cipher::{self, Cipher};
use crate::{Error, MasterKey, checksum};

/// Covers the header and every record. All formats begin with this number and end with the
/// checksum, so that an older reader can tell a newer header from a damaged one.
const FORMAT: u32 = 1;

/// The random identity that a vault keeps for life. It is not secret, and displays as hex.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub struct VaultId(pub(crate) [u8; 16]);

impl VaultId {
    pub(crate) fn generate() -> Self {
        Self(Generate::generate())
    }
}

impl fmt::Display for VaultId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

/// What a vault records about itself.
pub(crate) struct Header<'a> {
    pub(crate) vault: VaultId,
    pub(crate) source: &'a str,
    proof: &'a [u8],
}

impl<'a> Header<'a> {
    pub(crate) fn encode(cipher: &Cipher, source: &str) -> Result<Vec<u8>, Error> {
        let proof = cipher.seal_proof(source)?;
        let fields = [&FORMAT.to_be_bytes()[..], &cipher.vault.0, &proof, source.as_bytes()];
        Ok(checksum::append(&fields.concat()))
    }

    pub(crate) fn decode(bytes: &'a [u8]) -> Result<Self, Error> {
        let (format, fields) = checksum::strip(bytes)
            .and_then(<[u8]>::split_first_chunk)
            .ok_or(Error::DamagedHeader)?;
        match u32::from_be_bytes(*format) {
            FORMAT => Self::from_fields(fields).ok_or(Error::DamagedHeader),
            found if found > FORMAT => Err(Error::Newer { found, supported: FORMAT }),
            _ => Err(Error::DamagedHeader),
        }
    }

    /// Finds the key that this header was sealed with.
    pub(crate) fn unlock(&self, keys: Vec<MasterKey>) -> Option<Cipher> {
        keys.into_iter()
            .map(|key| Cipher { vault: self.vault, key })
            .find(|cipher| cipher.opens_proof(self.source, self.proof))
    }

    fn from_fields(fields: &'a [u8]) -> Option<Self> {
        let (id, rest) = fields.split_first_chunk()?;
        let (proof, source) = rest.split_at_checked(cipher::OVERHEAD)?;
        Some(Self { vault: VaultId(*id), source: str::from_utf8(source).ok()?, proof })
    }
}
