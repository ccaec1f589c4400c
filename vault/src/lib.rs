//! Secrets under AES-256-GCM.
//!
//! A [`Vault`] seals each secret under one [`MasterKey`] and binds it to its scope and name. The
//! sealed records live in a [`SecretStore`] and the key in a [`KeySource`], so neither reveals a
//! secret without the other.
//!
//! ```
//! use std::sync::Arc;
//!
//! use ferrule_vault::{ExposeSecret, KeyFile, SledSecrets, Vault};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let temporary = tempfile::tempdir()?;
//! # let state = temporary.path();
//! let store = SledSecrets::open(state.join("vault")).await?;
//! let key_file = KeyFile::new(state.join("master.key"));
//! let vault = Vault::open(Arc::new(store), vec![Arc::new(key_file)]).await?;
//!
//! vault.set("github", "TOKEN", &"hunter2".into()).await?;
//! assert_eq!(vault.rotate_key(None).await?, 1);
//!
//! let token = vault.get("github", "TOKEN").await?.ok_or("no token")?;
//! assert_eq!(token.expose_secret(), "hunter2");
//! # Ok(())
//! # }
//! ```
//!
//! `None` always means that nothing is stored. A wrong key, a damaged store and a newer format are
//! each an [`Error`] of their own, and leave the store as it was.
//!
//! The crate runs on Unix, inside a tokio runtime. The `keychain` feature adds `Keychain`, a key
//! source backed by the operating system.

mod checksum;
mod cipher;
pub mod disk;
mod error;
mod files;
mod header;
mod key;
mod sled_secrets;
mod source;
mod store;
mod vault;

pub use secrecy::{ExposeSecret, SecretString};

pub use self::error::{BoxError, Error};
pub use self::header::VaultId;
pub use self::key::MasterKey;
pub use self::sled_secrets::SledSecrets;
#[cfg(feature = "keychain")]
pub use self::source::Keychain;
pub use self::source::{GivenKey, KeyFile, KeySource, MASTER_KEY_VARIABLE, default_key_sources};
pub use self::store::{Record, SecretStore};
pub use self::vault::Vault;
