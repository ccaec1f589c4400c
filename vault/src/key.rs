//! The master key and its text form.

use std::fmt;
use std::str::FromStr;

use aes_gcm::aead::Generate;
use secrecy::{ExposeSecret, SecretString};
use zeroize::Zeroizing;

use crate::Error;

const KEY_LENGTH: usize = 32;

/// The 256-bit key that seals a vault. It is wiped when dropped, and `Debug` does not show it.
///
/// Parse one from 64 hex digits, with or without whitespace around them.
#[derive(Clone)]
pub struct MasterKey(
    // Boxed, so that moving the key leaves no copy behind.
    Box<Zeroizing<[u8; KEY_LENGTH]>>,
);

impl MasterKey {
    /// Makes a random key.
    ///
    /// # Panics
    ///
    /// If the operating system cannot supply random bytes.
    pub fn generate() -> Self {
        Self(Box::new(Zeroizing::new(Generate::generate())))
    }

    /// The key as 64 hex digits, for a [`KeySource`](crate::KeySource) to save.
    pub fn to_hex(&self) -> SecretString {
        // A growing string would leave parts of the key in freed memory.
        let mut digits = String::with_capacity(2 * KEY_LENGTH);
        let nibbles = self.bytes().iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
        digits.extend(nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16)));
        digits.into()
    }

    pub(crate) fn bytes(&self) -> &[u8; KEY_LENGTH] {
        &self.0
    }

    /// Writes keys on one line, because some keychains mangle a line break.
    pub(crate) fn join(keys: &[Self]) -> Zeroizing<String> {
        let secrets: Vec<_> = keys.iter().map(Self::to_hex).collect();
        let words: Vec<_> = secrets.iter().map(ExposeSecret::expose_secret).collect();
        Zeroizing::new(words.join(" "))
    }

    /// Undoes [`Self::join`].
    pub(crate) fn split(text: &str) -> Result<Vec<Self>, Error> {
        text.split_whitespace().map(str::parse).collect()
    }
}

impl FromStr for MasterKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut key = Self(Box::default());
        // The decoder's error is left out because it quotes the text.
        hex::decode_to_slice(text.trim(), key.0.as_mut_slice()).map_err(|_| Error::MalformedKey)?;
        Ok(key)
    }
}

impl fmt::Debug for MasterKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("MasterKey([REDACTED])")
    }
}
