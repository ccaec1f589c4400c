//! One spelling for each JSON value, for comparing and hashing.

use std::collections::BTreeMap;
use std::{fmt, iter};

use serde::Serialize;
use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::{Json, limits};

/// JSON Schema keywords whose arrays are sets, which some servers list in hash order.
const SETS: [&str; 3] = ["enum", "required", "type"];

/// A value with its keys sorted, its strings spelled one way and its numbers as they were written.
/// `{}` prints it on one line, and `{:#}` indented.
///
/// ```
/// use ferrule_wire::{Canonical, Json};
///
/// let json: Json = r#"{ "b": 18446744073709551617, "a": "\u0041" }"#.parse()?;
/// assert_eq!(Canonical::of(&json)?.to_string(), r#"{"a":"A","b":18446744073709551617}"#);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Debug)]
pub struct Canonical<'a>(Node<'a>);

#[derive(Debug, Serialize)]
#[serde(untagged)]
enum Node<'a> {
    Object(BTreeMap<String, Node<'a>>),
    Array(Vec<Node<'a>>),
    Text(String),
    Literal(&'a RawValue),
}

impl<'a> Canonical<'a> {
    /// Fails on a repeated key, half a surrogate pair, or nesting past [`limits::DEPTH`].
    pub fn of(json: &'a Json) -> serde_json::Result<Self> {
        Node::read(json.decode()?, 0).map(Self)
    }

    /// Also sorts the arrays that JSON Schema reads as sets.
    pub(crate) fn of_schema(json: &'a Json) -> serde_json::Result<Self> {
        let mut canonical = Self::of(json)?;
        canonical.0.sort_sets(false);
        Ok(canonical)
    }
}

impl<'a> Node<'a> {
    fn read(raw: &'a RawValue, depth: usize) -> serde_json::Result<Self> {
        if depth > limits::DEPTH {
            return Err(Error::custom(format!("it is nested over {} deep", limits::DEPTH)));
        }
        let text = raw.get();
        let inner = |raw| Self::read(raw, depth + 1);
        Ok(match text.as_bytes().first() {
            Some(b'{') => {
                let mut members = BTreeMap::new();
                // Checked out here, where the parser adds no position within the nested value.
                for (key, raw) in raw.deserialize_map(Members)? {
                    if members.contains_key(&key) {
                        return Err(Error::custom(format!("the key `{key:.64}` is repeated")));
                    }
                    members.insert(key, inner(raw)?);
                }
                Self::Object(members)
            }
            Some(b'[') => {
                let elements: Vec<_> = serde_json::from_str(text)?;
                Self::Array(elements.into_iter().map(inner).collect::<Result<_, _>>()?)
            }
            Some(b'"') => Self::Text(serde_json::from_str(text)?),
            _ => Self::Literal(raw),
        })
    }

    fn sort_sets(&mut self, is_set: bool) {
        match self {
            Self::Object(members) => {
                for (key, value) in members {
                    value.sort_sets(SETS.contains(&key.as_str()));
                }
            }
            Self::Array(elements) => {
                for element in &mut *elements {
                    element.sort_sets(false);
                }
                if is_set {
                    elements.sort_by_cached_key(|element| serde_json::to_string(element).ok());
                }
            }
            Self::Text(_) | Self::Literal(_) => {}
        }
    }
}

impl fmt::Display for Canonical<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let write =
            if f.alternate() { serde_json::to_string_pretty } else { serde_json::to_string };
        f.write_str(&write(&self.0).map_err(|_| fmt::Error)?)
    }
}

struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Self::Value, A::Error> {
        iter::from_fn(|| access.next_entry().transpose()).collect()
    }
}
