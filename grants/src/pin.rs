//! What a connector looked like when it was granted.

use std::collections::BTreeMap;
use std::fmt;

use foldhash::HashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Grant;

/// The hash of a definition. The variant says how it was made, so that the method can change.
///
/// In text and in JSON it is `v1:` and 64 hexadecimal digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Pin {
    /// SHA-256 of the canonical form.
    V1([u8; 32]),
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::V1(hash) = self;
        let mut digits = [0; 64];
        hex::encode_to_slice(hash, &mut digits).map_err(|_| fmt::Error)?;
        write!(f, "v1:{}", str::from_utf8(&digits).map_err(|_| fmt::Error)?)
    }
}

impl Serialize for Pin {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Pin {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let hash = text.strip_prefix("v1:").and_then(|digits| hex::FromHex::from_hex(digits).ok());
        hash.map(Self::V1).ok_or_else(|| de::Error::custom("a pin is `v1:` and 64 hex digits"))
    }
}

/// A tool as it is now.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pinned {
    /// Of how its connector is launched.
    pub launch: Pin,
    /// Of its whole definition.
    pub tool: Pin,
}

/// The launch and the tools that a grant was made for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pins {
    /// Of how the connector is launched.
    pub launch: Pin,
    /// Of each tool's whole definition, by name.
    #[serde(serialize_with = "in_order")]
    pub tools: HashMap<String, Pin>,
}

impl Pins {
    /// What the tool `name` must be.
    pub fn of(&self, name: &str) -> Option<Pinned> {
        Some(Pinned { launch: self.launch, tool: *self.tools.get(name)? })
    }
}

impl Grant {
    /// A copy to show or to compare, without the pins that are most of a large grant.
    #[must_use]
    pub fn unpinned(&self) -> Self {
        Self {
            subject: self.subject.clone(),
            connector: self.connector.clone(),
            tools: self.tools.clone(),
            resources: self.resources.clone(),
            prompts: self.prompts.clone(),
            overrides: self.overrides.clone(),
            rules: self.rules.clone(),
            parent: self.parent.clone(),
            pins: None,
            ..*self
        }
    }
}

fn in_order<S: Serializer>(tools: &HashMap<String, Pin>, serializer: S) -> Result<S::Ok, S::Error> {
    tools.iter().collect::<BTreeMap<_, _>>().serialize(serializer)
}
