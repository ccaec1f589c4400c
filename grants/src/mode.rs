//! The closed vocabularies of a grant.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A word that is not in a vocabulary.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{word}` is not one of: {}", known.join(", "))]
pub struct UnknownWord {
    word: String,
    known: &'static [&'static str],
}

macro_rules! vocabulary {
    ($(#[$doc:meta])* $name:ident {
        $($(#[$variant_doc:meta])* $variant:ident = $word:literal $(| $alias:literal)?,)+
    }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            /// Every value, in ascending order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $word),+ })
            }
        }

        impl FromStr for $name {
            type Err = UnknownWord;

            fn from_str(word: &str) -> Result<Self, UnknownWord> {
                match word.to_ascii_lowercase().as_str() {
                    $($word $(| $alias)? => Ok(Self::$variant),)+
                    _ => Err(UnknownWord { word: word.to_owned(), known: &[$($word),+] }),
                }
            }
        }
    };
}

vocabulary! {
    /// What happens to a call that a grant covers. A greater mode is stricter.
    Approval {
        /// It runs.
        Auto = "auto",
        /// It runs if it needs only [`Level::Read`]; otherwise a person is asked.
        AskWrites = "ask-writes",
        /// A person is asked.
        Ask = "ask" | "approval",
        /// It is recorded, and runs only if a person later approves it.
        Propose = "propose",
        /// It is refused.
        Deny = "deny",
    }
}

vocabulary! {
    /// How much a tool can change, and how much a grant allows.
    Level {
        /// Changes nothing.
        Read = "read",
        /// Adds or updates.
        Write = "write",
        /// Destroys.
        Admin = "admin",
    }
}

vocabulary! {
    /// Whether a grant is in force. One that is not still decides, and denies.
    State {
        /// In force.
        Active = "active",
        /// Switched off until it is resumed.
        Suspended = "suspended",
        /// Switched off until it is replaced or removed.
        Revoked = "revoked",
    }
}
