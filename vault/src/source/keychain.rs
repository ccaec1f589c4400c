//! A key in the operating system's keychain.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

#[cfg(target_os = "macos")]
use apple_native_keyring_store::keychain::Store;
use async_trait::async_trait;
use keyring_core::Entry;
use keyring_core::api::CredentialStoreApi;
use tokio::sync::{Mutex, oneshot};
use tokio::time::timeout;
#[cfg(not(target_os = "macos"))]
use zbus_secret_service_keyring_store::Store;
use zeroize::Zeroizing;

use crate::{BoxError, KeySource, MasterKey, VaultId};

const SERVICE: &str = "ferrule-vault";

/// Long enough for a person to answer an unlock prompt.
const PATIENCE: Duration = Duration::from_secs(30);

/// Keeps the key in the Secret Service on Linux, or the login keychain on macOS. Recorded as
/// `keychain`.
///
/// Each vault has one entry, with the service `ferrule-vault` and its [`VaultId`] as the user.
/// A request fails after 30 seconds, for which the runtime needs its timer enabled.
#[derive(Debug, Default)]
pub struct Keychain {
    /// Held until a request really ends, so that an abandoned save cannot undo a later one.
    turn: Arc<Mutex<()>>,
}

impl Keychain {
    /// A source that connects to the keychain for each request, and not before.
    pub fn new() -> Self {
        Self::default()
    }

    async fn with_entry<T: Send + 'static>(
        &self,
        vault: VaultId,
        work: impl FnOnce(Entry) -> keyring_core::Result<T> + Send + 'static,
    ) -> Result<T, BoxError> {
        let request = async {
            let turn = Arc::clone(&self.turn).lock_owned().await;
            let (reply, answer) = oneshot::channel();
            // Not `spawn_blocking`: a runtime's shutdown would wait for an unanswered prompt.
            thread::Builder::new().name("keychain".into()).spawn(move || {
                let _turn = turn;
                let entry = Store::new().and_then(|it| it.build(SERVICE, &vault.to_string(), None));
                drop(reply.send(entry.and_then(work)));
            })?;
            Ok(answer.await??)
        };
        timeout(PATIENCE, request)
            .await
            .unwrap_or_else(|_| Err(BoxError::from(format!("no answer within {PATIENCE:?}"))))
            .map_err(|cause| format!("{cause}; check that it is running and unlocked").into())
    }
}

#[async_trait]
impl KeySource for Keychain {
    fn name(&self) -> &'static str {
        "keychain"
    }

    async fn load(&self, vault: VaultId) -> Result<Vec<MasterKey>, BoxError> {
        let text = self.with_entry(vault, |entry| match entry.get_password() {
            Err(keyring_core::Error::NoEntry) => Ok(Zeroizing::default()),
            other => other.map(Zeroizing::new),
        });
        MasterKey::split(&text.await?).map_err(|_| {
            format!("the entry {SERVICE}/{vault} does not hold a key; restore it from a backup")
                .into()
        })
    }

    async fn save(&self, vault: VaultId, keys: &[MasterKey]) -> Result<(), BoxError> {
        let text = MasterKey::join(keys);
        self.with_entry(vault, move |entry| entry.set_password(&text)).await
    }
}
