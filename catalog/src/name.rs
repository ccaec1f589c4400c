//! Names that are checked once, at the edge.

use std::borrow::Borrow;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Error;

macro_rules! checked_name {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(Arc<str>);

        impl $name {
            /// The name as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $name {
            type Error = Error;

            fn try_from(name: String) -> Result<Self, Error> {
                name.parse()
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

checked_name! {
    /// A connector's name. It never holds `__` or ends in `_`, so `mcp__<name>__<tool>` can be
    /// read in only one way.
    ConnectorName
}

impl ConnectorName {
    /// Leaves room for a tool's name within the 64 characters that model vendors accept.
    pub const MAX_LENGTH: usize = 32;

    /// The valid name that is nearest to `text`.
    pub fn nearest(text: &str) -> Self {
        let mut name = String::new();
        for character in text.chars() {
            let repeats = character == '_' && name.ends_with('_');
            if character.is_ascii_alphanumeric() || (matches!(character, '-' | '_') && !repeats) {
                name.push(character);
            } else if !name.ends_with(['-', '_']) {
                name.push('-');
            }
        }
        let mut name = name.trim_start_matches(['-', '_']).to_owned();
        name.truncate(Self::MAX_LENGTH);
        match name.trim_end_matches(['-', '_']) {
            "" => Self("connector".into()),
            name => Self(name.into()),
        }
    }
}

impl FromStr for ConnectorName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let nearest = Self::nearest(name);
        if nearest.as_str() == name {
            return Ok(nearest);
        }
        Err(Error::ConnectorName { name: name.to_owned(), suggestion: nearest.to_string() })
    }
}

checked_name! {
    /// The name of an environment variable.
    VariableName
}

impl FromStr for VariableName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let valid = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
        if name.is_empty() || !name.bytes().all(valid) {
            return Err(Error::VariableName);
        }
        Ok(Self(name.into()))
    }
}
