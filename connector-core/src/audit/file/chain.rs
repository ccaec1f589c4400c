//! The seal that ends a line: `,"seq":7,"mac":"…"}`.
//!
//! The MAC covers the previous line's MAC, and then this line up to the end of its number.

use std::io;

use ferrule_vault::{ExposeSecret, SecretString};
use hmac::{Hmac, KeyInit, Mac as _};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

/// The bytes in a line, and so the most that a reader holds of a damaged one.
pub(super) const LINE_BYTES: usize = 16 << 20;

const MAC_BYTES: usize = 32;
const BEFORE_MAC: &[u8] = b",\"mac\":\"";
const AFTER_MAC: &[u8] = b"\"}\n";

/// A place in the chain: just after a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Link {
    /// The number of the last record so far.
    pub(super) seq: u64,
    #[serde(with = "hex")]
    pub(super) mac: [u8; MAC_BYTES],
}

impl Link {
    /// Before the first record.
    pub(super) const START: Self = Self { seq: 0, mac: [0; MAC_BYTES] };
    /// What the anchor is sealed to. No line is, so neither can pass for the other.
    pub(super) const ANCHOR: Self = Self { seq: 0, mac: [0xff; MAC_BYTES] };

    /// The later of the two, or `self` if no record lies between them.
    pub(super) fn or_later(self, other: Self) -> Self {
        if other.seq > self.seq { other } else { self }
    }
}

/// What a seal closes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Record,
    /// What a crash left of a line. It repeats the number of the record before it.
    Torn,
}

impl Kind {
    fn label(self) -> &'static [u8] {
        match self {
            Self::Record => b",\"seq\":",
            Self::Torn => b",\"torn\":",
        }
    }

    /// How far it moves the count of records.
    pub(super) fn step(self) -> u64 {
        (self == Self::Record).into()
    }
}

/// A line that ends as a sealed one does. Only a [`Key`] can tell whether the seal is true.
pub(super) struct Sealed<'a> {
    pub(super) kind: Kind,
    pub(super) link: Link,
    covered: &'a [u8],
}

impl<'a> Sealed<'a> {
    pub(super) fn parse(line: &'a [u8]) -> Option<Self> {
        let (rest, digits) =
            line.strip_suffix(AFTER_MAC)?.split_last_chunk::<{ 2 * MAC_BYTES }>()?;
        let covered = rest.strip_suffix(BEFORE_MAC)?;
        // The MAC does not cover its own spelling, so only one is accepted.
        if digits.iter().any(u8::is_ascii_uppercase) {
            return None;
        }
        let mut mac = [0; MAC_BYTES];
        hex::decode_to_slice(digits, &mut mac).ok()?;
        let (labelled, seq) = covered.split_at_checked(memchr::memrchr(b':', covered)? + 1)?;
        let seq = str::from_utf8(seq).ok()?.parse().ok()?;
        let mut kinds = [Kind::Record, Kind::Torn].into_iter();
        let kind = kinds.find(|kind| labelled.ends_with(kind.label()))?;
        Some(Self { kind, link: Link { seq, mac }, covered })
    }
}

/// Makes and checks seals.
#[derive(Clone)]
pub(super) struct Key(Hmac<Sha256>);

impl Key {
    pub(super) fn new(key: &SecretString) -> io::Result<Self> {
        Hmac::new_from_slice(key.expose_secret().as_bytes()).map(Self).map_err(io::Error::other)
    }

    /// Adds `object` to `buffer` as the line after `previous`. An error leaves `buffer` as it was.
    pub(super) fn write(
        &self,
        buffer: &mut Vec<u8>,
        previous: Link,
        object: &impl Serialize,
    ) -> io::Result<Link> {
        let start = buffer.len();
        let sealed = serde_json::to_writer(&mut *buffer, object).map_err(io::Error::from);
        let sealed = sealed.and_then(|()| {
            // The seal brings the closing brace.
            buffer.pop();
            self.seal(buffer, start, Kind::Record, previous)
        });
        sealed.inspect_err(|_| buffer.truncate(start))
    }

    /// Ends the line that begins at `start` in `buffer`.
    pub(super) fn seal(
        &self,
        buffer: &mut Vec<u8>,
        start: usize,
        kind: Kind,
        previous: Link,
    ) -> io::Result<Link> {
        let seq = previous.seq.saturating_add(kind.step());
        buffer.extend_from_slice(kind.label());
        serde_json::to_writer(&mut *buffer, &seq)?;
        let mac = self.over(previous, buffer.split_at(start).1).finalize().into_bytes().into();
        let mut digits = [0; 2 * MAC_BYTES];
        hex::encode_to_slice(mac, &mut digits).map_err(io::Error::other)?;
        for part in [BEFORE_MAC, &digits, AFTER_MAC] {
            buffer.extend_from_slice(part);
        }
        if buffer.len() - start > LINE_BYTES {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "the record is too long"));
        }
        Ok(Link { seq, mac })
    }

    /// Whether `line` is unchanged, and was written straight after `previous`.
    pub(super) fn follows(&self, previous: Link, line: &Sealed<'_>) -> bool {
        self.over(previous, line.covered).verify_slice(&line.link.mac).is_ok()
    }

    /// The link that `line` would have, had it been written straight after `previous`.
    pub(super) fn relink(&self, previous: Link, line: &Sealed<'_>) -> Link {
        Link { mac: self.over(previous, line.covered).finalize().into_bytes().into(), ..line.link }
    }

    fn over(&self, previous: Link, covered: &[u8]) -> Hmac<Sha256> {
        self.0.clone().chain_update(previous.mac).chain_update(covered)
    }
}
