//! A JSON object, taken apart one level deep.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::Error;

use super::Scanner;
use crate::frame::Frame;
use crate::protocol::{CALL_TOOL, META};
use crate::{Json, limits};

const MISPLACED: &str = "another value stands where an object belongs";
pub(crate) const BROKEN_KEY: &str = "a key has half of a surrogate pair";

/// The members of a JSON object, in their order, with each value still as text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Object(Vec<(Cow<'static, str>, Json)>);

impl Object {
    /// Takes `json` apart. A repeated key is refused: parsers disagree on which value counts.
    pub fn parse(json: &Json) -> serde_json::Result<Self> {
        let (mut scanner, mut flaw) = (Scanner::new(json.bytes(), json.as_bytes()), None);
        let object = json.is_object().then(|| Self::read(&mut scanner, &mut flaw));
        match (object, flaw) {
            (Some(Some(object)), None) => Ok(object),
            (_, Some(flaw)) => Err(Error::custom(flaw)),
            (Some(None), _) => Err(Error::custom(BROKEN_KEY)),
            (None, _) => Err(Error::custom(MISPLACED)),
        }
    }

    /// The value of `key`.
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.iter().find_map(|(name, value)| (name == key).then_some(value))
    }

    /// The value of `key`, if it decodes as `T`.
    pub fn field<'a, T: Deserialize<'a>>(&'a self, key: &str) -> Option<T> {
        self.get(key)?.decode().ok()
    }

    /// Sets `key`, in its old place if it had one.
    pub fn set(&mut self, key: impl Into<Cow<'static, str>>, value: Json) {
        let key = key.into();
        match self.0.iter_mut().find(|(name, _)| *name == key) {
            Some((_, old)) => *old = value,
            None => self.0.push((key, value)),
        }
    }

    /// Takes `key` out.
    pub fn remove(&mut self, key: &str) -> Option<Json> {
        let index = self.0.iter().position(|(name, _)| name == key)?;
        Some(self.0.remove(index).1)
    }

    /// The members, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Json)> {
        self.0.iter().map(|(key, value)| (key.as_ref(), value))
    }

    /// Puts the object together again, in memory of its own.
    pub fn to_json(&self) -> Json {
        Json::checked(Frame::default().object(self).to_bytes())
    }

    /// Reads the next value as an object, or `null` as an empty one. A `flaw` is noted and reading
    /// goes on, so that the caller still finds the message's id.
    pub(crate) fn read(scanner: &mut Scanner<'_>, flaw: &mut Option<String>) -> Option<Self> {
        let mut object = Self::default();
        if scanner.peek()? != b'{' {
            if scanner.skip()? != Json::NULL.as_bytes() {
                flaw.get_or_insert_with(|| MISPLACED.to_owned());
            }
            return Some(object);
        }
        scanner.members(|scanner, key| {
            let value = scanner.value()?;
            if flaw.is_none() {
                *flaw = object.add(key, value).err();
            }
            Some(())
        })?;
        Some(object)
    }

    fn add(&mut self, key: Cow<'_, str>, value: Json) -> Result<(), String> {
        if self.0.len() == limits::MEMBERS {
            return Err(format!("an object has over {} members", limits::MEMBERS));
        }
        if self.get(&key).is_some() {
            return Err(format!("the key `{key:.64}` is repeated"));
        }
        self.0.push((owned(key), value));
        Ok(())
    }

    /// The members of one of rmcp's types.
    pub(crate) fn model(value: &impl serde::Serialize) -> Self {
        Self::parse(&Json::model(value)).unwrap_or_default()
    }

    pub(crate) fn with(mut self, key: &'static str, value: Json) -> Self {
        self.set(key, value);
        self
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|(key, _)| keep(key));
    }
}

impl<K: Into<Cow<'static, str>>> FromIterator<(K, Json)> for Object {
    fn from_iter<I: IntoIterator<Item = (K, Json)>>(members: I) -> Self {
        let mut object = Self::default();
        for (key, value) in members {
            object.set(key, value);
        }
        object
    }
}

/// Allocates nothing for the keys and the method of a usual call.
pub(crate) fn owned(word: Cow<'_, str>) -> Cow<'static, str> {
    const USUAL: [&str; 6] = ["name", "arguments", "content", "isError", META, CALL_TOOL];
    let usual = USUAL.into_iter().find(|usual| *usual == word);
    usual.map_or_else(|| word.into_owned().into(), Cow::Borrowed)
}
