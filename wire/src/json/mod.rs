//! JSON that is checked but not decoded.

mod canonical;
mod object;
mod scanner;

use std::fmt;
use std::str::FromStr;

use bytes::Bytes;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

pub use canonical::Canonical;
pub use object::Object;
pub(crate) use object::{BROKEN_KEY, owned};
pub(crate) use scanner::{Scanner, decode};

/// The text of one valid JSON value, on one line. Cloning it copies nothing.
///
/// ```
/// let json: ferrule_wire::Json = "{\"n\":\n1.10}".parse()?;
/// assert_eq!(json.to_string(), "{\"n\":1.10}");
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Json(Bytes);

impl Json {
    pub(crate) const NULL: Self = Self::literal("null");
    /// `{}`.
    pub const EMPTY_OBJECT: Self = Self::literal("{}");
    pub(crate) const COMPLETE: Self = Self::literal(r#""complete""#);

    /// Serializes `value`.
    pub fn of(value: &(impl Serialize + ?Sized)) -> serde_json::Result<Self> {
        Ok(Self::checked(serde_json::to_vec(value)?.into()))
    }

    /// A JSON string.
    pub fn string(text: &str) -> Self {
        Self::model(text)
    }

    /// The text.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// A copy that does not keep the buffer that it was read into alive.
    #[must_use]
    pub fn detached(&self) -> Self {
        Self(Bytes::copy_from_slice(&self.0))
    }

    /// Decodes it.
    pub fn decode<'a, T: Deserialize<'a>>(&'a self) -> serde_json::Result<T> {
        serde_json::from_slice(&self.0)
    }

    /// Whether it is an object.
    pub fn is_object(&self) -> bool {
        self.0.first() == Some(&b'{')
    }

    /// Whether it can be a request's id or a progress token: a string or a number.
    pub(crate) fn is_id(&self) -> bool {
        matches!(self.0.first(), Some(b'"' | b'-' | b'0'..=b'9'))
    }

    /// The id of a request of ours, which some peers give back as a string.
    pub(crate) fn as_request_number(&self) -> Option<u64> {
        str::from_utf8(&self.0).ok()?.trim_matches('"').parse().ok()
    }

    pub(crate) const fn literal(text: &'static str) -> Self {
        Self(Bytes::from_static(text.as_bytes()))
    }

    /// Serializes a string or one of rmcp's types.
    #[expect(clippy::expect_used, reason = "only a map with other keys than strings can fail")]
    pub(crate) fn model(value: &(impl Serialize + ?Sized)) -> Self {
        Self::of(value).expect("protocol types serialize")
    }

    /// The elements, if it is an array.
    pub(crate) fn elements(&self) -> serde_json::Result<impl Iterator<Item = Self>> {
        let within = |raw: &RawValue| Self(self.0.slice_ref(raw.get().as_bytes()));
        Ok(self.decode::<Vec<&RawValue>>()?.into_iter().map(within))
    }

    pub(crate) fn bytes(&self) -> &Bytes {
        &self.0
    }

    /// Takes text that is known to be valid. A line break in it can only be between tokens, where
    /// a peer that reads lines would find a second message; some end a line at `\r` too.
    pub(crate) fn checked(text: Bytes) -> Self {
        if memchr::memchr2(b'\n', b'\r', &text).is_none() {
            return Self(text);
        }
        Self(text.iter().copied().filter(|byte| !matches!(byte, b'\n' | b'\r')).collect())
    }
}

impl From<Box<RawValue>> for Json {
    fn from(raw: Box<RawValue>) -> Self {
        Self::checked(String::from(Box::<str>::from(raw)).into())
    }
}

impl From<serde_json::Value> for Json {
    fn from(value: serde_json::Value) -> Self {
        Self::model(&value)
    }
}

impl FromStr for Json {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Box::<RawValue>::deserialize(deserializer).map(Self::from)
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.decode::<&RawValue>().map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0))
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
