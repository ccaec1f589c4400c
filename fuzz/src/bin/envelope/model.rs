//! A slow and plain reading of JSON-RPC, in which `serde_json` does all the scanning.

use std::collections::BTreeSet;
use std::{fmt, iter};

use ferrule_wire::{Object, limits};
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

const ENVELOPE: [&str; 6] = ["jsonrpc", "id", "method", "params", "result", "error"];

/// An object's members in their order, each value as it was written but for its line breaks.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Members(pub Vec<(String, String)>);

impl Members {
    /// `None` unless `text` is one object whose keys can be decoded.
    pub fn all(text: &str) -> Option<Self> {
        let mut parser = serde_json::Deserializer::from_str(text);
        let members = parser.deserialize_map(Self::default()).ok()?;
        parser.end().ok().map(|()| members)
    }

    /// `None` also if a key is repeated, or there are too many.
    pub fn strict(text: &str) -> Option<Self> {
        Self::all(text).filter(|all| all.0.len() <= limits::MEMBERS && all.is_unique())
    }

    pub fn is_unique(&self) -> bool {
        self.0.iter().map(|(key, _)| key).collect::<BTreeSet<_>>().len() == self.0.len()
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    pub fn string(&self, key: &str) -> Option<String> {
        serde_json::from_str(self.get(key)?).ok()
    }

    /// The object at `key`, which is empty if that is absent or null.
    pub fn object(&self, key: &str) -> Option<Self> {
        self.get(key).filter(|value| *value != "null").map_or(Some(Self::default()), Self::strict)
    }

    pub fn without(&self, is_dropped: impl Fn(&str) -> bool) -> Self {
        Self(self.0.iter().filter(|(key, _)| !is_dropped(key)).cloned().collect())
    }
}

impl From<&Object> for Members {
    fn from(object: &Object) -> Self {
        let exact = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
        Self(object.iter().map(|(key, value)| (key.to_owned(), exact(value.as_bytes()))).collect())
    }
}

impl<'de> Visitor<'de> for Members {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Self, A::Error> {
        let members = iter::from_fn(|| access.next_entry::<String, &RawValue>().transpose());
        let members = members.map(|member| member.map(|(key, value)| (key, one_line(value))));
        members.collect::<Result<_, _>>().map(Self)
    }
}

/// A message without a flaw.
#[derive(Debug)]
pub struct Message {
    pub id: Option<String>,
    pub method: Option<String>,
    pub params: Members,
    pub result: Option<Members>,
    pub error: Option<String>,
}

impl Message {
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let all = Members::all(str::from_utf8(bytes).ok()?.trim_start_matches('\u{feff}'))?;
        let top = all.without(|key| !ENVELOPE.contains(&key));
        let is_id = |id: &str| id.starts_with(|first| matches!(first, '"' | '-' | '0'..='9'));
        let message = Self {
            id: top.get("id").map(str::to_owned),
            method: top.string("method"),
            params: top.object("params")?,
            result: top.get("result").and(Some(top.object("result")?)),
            error: top.get("error").filter(|error| error.starts_with('{')).map(str::to_owned),
        };
        let is_sound = top.is_unique()
            && top.string("jsonrpc")? == "2.0"
            && top.get("id").is_none_or(is_id)
            && top.get("method").is_some() == message.method.is_some();
        is_sound.then_some(message)
    }
}

pub fn one_line(value: &RawValue) -> String {
    value.get().replace(['\r', '\n'], "")
}

/// The elements of an array.
pub fn elements(text: &str) -> Option<Vec<String>> {
    Some(serde_json::from_str::<Vec<_>>(text).ok()?.into_iter().map(one_line).collect())
}

/// The canonical form of valid JSON that stands `depth` deep.
pub fn canonical(text: &str, depth: usize) -> Option<String> {
    let inner = |text: &String| canonical(text, depth + 1);
    let quoted = |text: &str| serde_json::to_string(text).unwrap();
    Some(match text.as_bytes()[0] {
        _ if depth > limits::DEPTH => return None,
        b'{' => {
            let mut members = Members::all(text).filter(Members::is_unique)?.0;
            members.sort();
            let written =
                members.iter().map(|(key, value)| Some(quoted(key) + ":" + &inner(value)?));
            format!("{{{}}}", written.collect::<Option<Vec<_>>>()?.join(","))
        }
        b'[' => {
            format!(
                "[{}]",
                elements(text)?.iter().map(inner).collect::<Option<Vec<_>>>()?.join(",")
            )
        }
        b'"' => quoted(&serde_json::from_str::<String>(text).ok()?),
        _ => text.to_owned(),
    })
}
