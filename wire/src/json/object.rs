//! A JSON object, taken apart one level deep.

use std::borrow::Cow;
use std::fmt;

use bytes::Bytes;
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, Visitor};

use crate::frame::Frame;
use crate::protocol::{CALL_TOOL, META};
use crate::{Json, limits};

/// The members of a JSON object, in their order, with each value still as text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Object(Vec<(Cow<'static, str>, Json)>);

impl Object {
    /// Takes `json` apart. A repeated key is refused: parsers disagree on which value counts.
    pub fn parse(json: &Json) -> serde_json::Result<Self> {
        let (source, mut flaw) = (json.bytes(), None);
        let seed = ObjectSeed { source, flaw: &mut flaw };
        let object = serde_json::Deserializer::from_slice(source).deserialize_map(seed)?;
        flaw.map_or(Ok(object), |flaw| Err(de::Error::custom(flaw)))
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

/// A key that is borrowed unless it has escapes.
#[derive(Deserialize)]
pub(crate) struct Key<'a>(#[serde(borrow)] pub(crate) Cow<'a, str>);

impl Key<'_> {
    /// Allocates nothing for the words of a usual call.
    pub(crate) fn into_owned(self) -> Cow<'static, str> {
        const USUAL: [&str; 6] = ["name", "arguments", "content", "isError", META, CALL_TOOL];
        let usual = USUAL.into_iter().find(|usual| *usual == self.0);
        usual.map_or_else(|| self.0.into_owned().into(), Cow::Borrowed)
    }
}

/// Reads an [`Object`] whose values point into `source`; `null` is an empty one.
///
/// A flaw is noted and reading goes on, so that the caller still finds the message's id.
pub(crate) struct ObjectSeed<'a> {
    pub(crate) source: &'a Bytes,
    pub(crate) flaw: &'a mut Option<String>,
}

impl ObjectSeed<'_> {
    fn misplaced(self, found: &str) -> Object {
        self.flaw.get_or_insert_with(|| format!("{found} stands where an object belongs"));
        Object::default()
    }
}

impl<'de> DeserializeSeed<'de> for ObjectSeed<'_> {
    type Value = Object;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Object, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for ObjectSeed<'_> {
    type Value = Object;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_unit<E>(self) -> Result<Object, E> {
        Ok(Object::default())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, elements: A) -> Result<Object, A::Error> {
        de::IgnoredAny.visit_seq(elements)?;
        Ok(self.misplaced("an array"))
    }

    fn visit_str<E>(self, _: &str) -> Result<Object, E> {
        Ok(self.misplaced("a string"))
    }

    fn visit_bool<E>(self, _: bool) -> Result<Object, E> {
        Ok(self.misplaced("a boolean"))
    }

    fn visit_u64<E>(self, _: u64) -> Result<Object, E> {
        Ok(self.misplaced("a number"))
    }

    fn visit_i64<E>(self, _: i64) -> Result<Object, E> {
        Ok(self.misplaced("a number"))
    }

    fn visit_f64<E>(self, _: f64) -> Result<Object, E> {
        Ok(self.misplaced("a number"))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Object, A::Error> {
        let mut object = Object::default();
        while let Some((key, value)) = members.next_entry::<Key<'_>, _>()? {
            if self.flaw.is_some() {
                continue;
            }
            if object.0.len() == limits::MEMBERS {
                *self.flaw = Some(format!("an object has over {} members", limits::MEMBERS));
            } else if object.get(&key.0).is_some() {
                *self.flaw = Some(format!("the key `{:.64}` is repeated", key.0));
            } else {
                object.0.push((key.into_owned(), Json::within(self.source, value)));
            }
        }
        Ok(object)
    }
}
