//! What can go wrong, and what to do about it.

use crate::{GivenKey, MASTER_KEY_VARIABLE, disk};

/// The failure of a host's own store or key source. It must not quote a key.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Why a vault could not do what was asked. Each message includes its cause, and never a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not a master key.
    #[error("a master key is 64 hex digits; make one with `openssl rand -hex 32`")]
    MalformedKey,

    /// The recorded source has a key, but not this vault's.
    #[error(
        "the master key from the {key_source} does not open this vault; {}",
        how_to_supply(key_source)
    )]
    WrongKey {
        /// The recorded source.
        key_source: String,
    },

    /// The recorded source has no key, or was not offered.
    #[error(
        "this vault takes its master key from the {key_source}, and none was found there; {}",
        how_to_supply(key_source)
    )]
    MissingKey {
        /// The recorded source.
        key_source: String,
    },

    /// The key source could not be read or written.
    #[error("the master key in the {key_source} is out of reach: {cause}")]
    KeySource {
        /// The source that failed.
        key_source: String,
        /// What it reported.
        cause: BoxError,
    },

    /// None of the sources offered to a new vault works.
    #[error(
        "a new vault has nowhere to keep its master key; {}set {MASTER_KEY_VARIABLE} to supply one",
        failures.iter().flat_map(|failure| [failure.to_string(), "; ".into()]).collect::<String>()
    )]
    NoKeySource {
        /// Why each source was passed over.
        failures: Vec<Error>,
    },

    /// A generated key would be lost, because the source cannot save it.
    #[error(
        "a generated master key cannot be saved in the {key_source}; \
         make one with `openssl rand -hex 32`, keep it, and rotate to that key"
    )]
    KeyRequired {
        /// The recorded source.
        key_source: String,
    },

    /// The rotation is complete, but the source still holds the old key beside the new one.
    #[error("the master key was rotated, but the old one was not erased; rotate again: {0}")]
    OldKeyKept(Box<Error>),

    /// The store failed during a rotation, so this handle cannot know which key is in force.
    #[error("a key rotation was interrupted; no secret is lost, but open the vault again")]
    RotationInterrupted,

    /// The header is corrupt, or is missing from a store that holds records.
    #[error("the vault's header is damaged; restore the vault from a backup")]
    DamagedHeader,

    /// The key is right, but a record was altered or moved.
    #[error("the secret {name:?} of {scope:?} is damaged; set it again or remove it")]
    DamagedRecord {
        /// The secret's scope.
        scope: String,
        /// The secret's name.
        name: String,
    },

    /// A later version wrote this vault.
    #[error(
        "the vault has format {found}, and this program reads up to {supported}; \
         upgrade the program"
    )]
    Newer {
        /// The vault's format.
        found: u32,
        /// The latest format that this version reads.
        supported: u32,
    },

    /// The secret exceeds what AES-GCM can seal.
    #[error("a secret cannot be longer than 64 GiB")]
    TooLong,

    /// The embedded store is in use, damaged, newer or out of reach.
    #[error(transparent)]
    Disk(#[from] disk::Error),

    /// Any other failure of a [`SecretStore`](crate::SecretStore).
    #[error("the secret store failed: {0}")]
    Store(BoxError),
}

fn how_to_supply(key_source: &str) -> String {
    if key_source == GivenKey::NAME {
        format!("set {MASTER_KEY_VARIABLE} to the key that the vault was made with or rotated to")
    } else {
        format!("make the {key_source} that holds its key available, or restore it from a backup")
    }
}
