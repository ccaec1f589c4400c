//! Hashes and random identifiers.

use ferrule_grants::Pin;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// A SHA-256 hash.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Digest(#[serde(with = "hex")] pub(crate) [u8; 32]);

impl Digest {
    pub(crate) fn of(text: &str) -> Self {
        Self(Sha256::digest(text).into())
    }

    pub(crate) fn of_pins(pins: impl Iterator<Item = Pin>) -> Self {
        let hash = pins.fold(Sha256::new(), |hash, pin| hash.chain_update(pin.to_string()));
        Self(hash.finalize().into())
    }

    /// Its first `digits` hexadecimal digits.
    pub(crate) fn short(self, digits: usize) -> String {
        format!("{:.digits$}", hex::encode(self.0))
    }
}

/// `BYTES` random bytes, in hexadecimal.
#[expect(clippy::expect_used, reason = "std's HashMap needs the same source, and panics too")]
pub(crate) fn random<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system gives random bytes");
    hex::encode(bytes)
}

impl From<Digest> for Pin {
    fn from(digest: Digest) -> Self {
        Self::V1(digest.0)
    }
}
