//! JSON pointers (RFC 6901), followed through JSON text.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// Each step reads what is below it again, so the steps are bounded.
pub(super) const MAX_STEPS: usize = 16;

/// The decoded steps.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Pointer(pub(super) Vec<String>);

impl Pointer {
    /// Whether it leads to at least one value, and each passes `test`.
    pub(super) fn all(&self, json: &str, test: &dyn Fn(&str) -> bool) -> bool {
        follow(&self.0, json, test)
    }
}

fn follow(steps: &[String], json: &str, test: &dyn Fn(&str) -> bool) -> bool {
    let Some((step, rest)) = steps.split_first() else { return test(json) };
    let onward = |value: &RawValue| follow(rest, value.get(), test);
    if json.trim_start().starts_with('{') {
        let mut parser = serde_json::Deserializer::from_str(json);
        let member = parser.deserialize_map(Member(step)).ok().flatten();
        return member.is_some_and(onward) && parser.end().is_ok();
    }
    let elements: Vec<&RawValue> = serde_json::from_str(json).unwrap_or_default();
    if step == "*" {
        return !elements.is_empty() && elements.into_iter().all(onward);
    }
    step.parse().ok().and_then(|index: usize| elements.get(index).copied()).is_some_and(onward)
}

/// Finds the member with this key, unless another could be taken for it.
struct Member<'a>(&'a str);

impl<'de> Visitor<'de> for Member<'_> {
    type Value = Option<&'de RawValue>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        // Both ways, because Go's parser reads `ſ` as `s` and the Kelvin sign as `k`.
        let fold = |key: &str| key.to_lowercase().to_uppercase();
        let (mut found, mut alike) = (None, 0_usize);
        while let Some((key, value)) = members.next_entry::<String, _>()? {
            alike += usize::from(key == self.0 || fold(&key) == fold(self.0));
            if key == self.0 {
                found = Some(value);
            }
        }
        Ok(found.filter(|_| alike == 1))
    }
}
