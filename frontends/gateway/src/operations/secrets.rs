//! Secrets, the master key and the passphrase.

use ferrule_connector_core::IntegrationInfo;
use ferrule_connector_core::vault::ExposeSecret;

use super::Access::{Anyone, Operator};
use super::Secret;

operations! { |hub, _progress|
    /// Lists the integrations, with the names of the secrets that their connectors share.
    Integrations {} -> Vec<IntegrationInfo>, Anyone => hub.integrations();
    /// Lists the names of a connector's secrets.
    SecretNames { connector: String } -> Vec<String>, Anyone => hub.secret_names(&connector).await?;
    /// Sets a secret.
    SetSecret { connector: String, name: String, value: Secret } -> (), Operator => hub.set_secret(&connector, &name, &value.0).await?;
    /// Removes a secret.
    RemoveSecret { connector: String, name: String } -> (), Operator => hub.remove_secret(&connector, &name).await?;
    /// Gives a digest of a text that tells nothing without the vault.
    KeyedDigest { text: Secret } -> String, Anyone => hub.keyed_digest(text.0.expose_secret()).await?;
    /// Says where the master key is.
    KeySource {} -> String, Anyone => hub.key_source();
    /// Seals every secret under a new master key, and counts them.
    RotateKey { key: Option<Secret> } -> usize, Operator =>
        hub.rotate_key(key.map(|key| key.0.expose_secret().parse()).transpose()?).await?;

    /// Says whether there is a passphrase.
    IsLocked {} -> bool, Anyone => hub.is_locked();
    /// Sets the passphrase.
    Lock { passphrase: Secret } -> (), Operator => hub.lock(&passphrase.0).await?;
    /// Removes the passphrase.
    Unlock {} -> (), Operator => hub.unlock().await?;
}
