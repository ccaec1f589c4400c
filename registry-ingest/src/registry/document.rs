//! Finds the rows in a document, and leaves each as text, so that a bad one fails alone.

use std::{fmt, iter};

use ferrule_catalog::Snapshot;
use serde::Deserialize;
use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Deserializer, from_str};

use super::schema::{Head, Scalar};
use super::{Error, MAX_BYTES, MAX_ROWS};

pub(super) enum Document<'a> {
    Rows(Vec<&'a RawValue>),
    Snapshot(Snapshot),
}

/// One answer of the registry's API.
#[derive(Deserialize)]
pub(super) struct Page<'a> {
    /// It must be there, but an empty list may be spelled `null`.
    #[serde(borrow, deserialize_with = "Option::deserialize")]
    servers: Option<List<'a>>,
    #[cfg_attr(not(feature = "fetch"), expect(dead_code, reason = "a file has no next page"))]
    #[serde(borrow)]
    pub(super) metadata: Option<Metadata<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Metadata<'a> {
    #[cfg_attr(not(feature = "fetch"), expect(dead_code, reason = "a file has no next page"))]
    #[serde(borrow, default, rename = "nextCursor", alias = "next_cursor")]
    pub(super) next_cursor: Scalar<'a>,
}

/// An array's elements, up to the first that is past [`MAX_ROWS`]. Each takes eight times the
/// memory of its shortest text.
#[derive(Default)]
struct List<'a>(Vec<&'a RawValue>);

impl<'de: 'a, 'a> Deserialize<'de> for List<'a> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de: 'a, 'a> Visitor<'de> for List<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Self, A::Error> {
        let kept = iter::from_fn(|| elements.next_element().transpose()).take(MAX_ROWS + 1);
        let kept: Vec<_> = kept.collect::<Result<_, _>>()?;
        if kept.len() > MAX_ROWS {
            IgnoredAny.visit_seq(elements)?;
        }
        Ok(Self(kept))
    }
}

pub(super) fn text(bytes: &[u8]) -> Result<&str, Error> {
    if bytes.len() > MAX_BYTES {
        return Err(Error::TooLarge);
    }
    let text = str::from_utf8(bytes).map_err(|error| Error::Encoding(error.valid_up_to()))?;
    // ASCII in UTF-16 or UTF-32 is valid UTF-8, with a NUL in its first two bytes.
    match bytes.iter().take(2).position(|byte| *byte == 0) {
        Some(place) => Err(Error::Encoding(place)),
        None => Ok(text.trim_start_matches('\u{feff}')),
    }
}

impl<'a> Page<'a> {
    pub(super) fn read(text: &'a str) -> Option<Self> {
        // serde would also read a struct from a list.
        text.trim_start().starts_with('{').then(|| from_str(text).ok())?
    }

    pub(super) fn rows(self) -> Vec<&'a RawValue> {
        self.servers.unwrap_or_default().0
    }
}

impl<'a> Document<'a> {
    pub(super) fn read(text: &'a str) -> Result<Self, Error> {
        if let Some(page) = Page::read(text) {
            return Ok(Self::Rows(page.rows()));
        }
        if text.trim_start().starts_with('{') && Snapshot::is_claimed_by(text) {
            return Ok(Self::Snapshot(Snapshot::parse(text)?));
        }
        let mut rows = Vec::new();
        for value in Deserializer::from_str(text).into_iter::<&RawValue>() {
            let value = value?;
            let List(items) = from_str(value.get()).unwrap_or_else(|_| List(vec![value]));
            let is_cut = items.len() > MAX_ROWS;
            for item in items {
                rows.extend(Page::read(item.get()).map_or_else(|| vec![item], Page::rows));
                if is_cut || rows.len() > MAX_ROWS {
                    return Err(Error::TooLarge);
                }
            }
        }
        let is_row = |row: &&RawValue| Head::read(row).is_ok();
        if rows.iter().any(is_row) { Ok(Self::Rows(rows)) } else { Err(Error::NoRows) }
    }
}
