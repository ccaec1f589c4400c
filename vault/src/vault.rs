//! The vault: opening it, using it, and rotating its key.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::{fmt, mem};

use secrecy::SecretString;
use tokio::sync::RwLock;

use crate::cipher::Cipher;
use crate::header::Header;
use crate::{Error, KeySource, MasterKey, Record, SecretStore, VaultId, source};

/// Secrets, each under a scope and a name. Both are arbitrary strings, and neither is encrypted.
///
/// A change is atomic, and durable once it returns `Ok`.
pub struct Vault {
    store: Arc<dyn SecretStore>,
    source: Arc<dyn KeySource>,
    state: Arc<RwLock<State>>,
}

#[derive(Debug)]
enum State {
    Unlocked(Cipher),
    /// The store may be under the old key or the new one.
    Rotating,
}

impl Vault {
    /// Opens the vault in `store`, or makes one if the store is empty.
    ///
    /// A new vault takes the first of `sources` that works and records its name. An existing vault
    /// consults that source alone, and opening it writes to neither the store nor the source.
    pub async fn open(
        store: Arc<dyn SecretStore>,
        sources: Vec<Arc<dyn KeySource>>,
    ) -> Result<Self, Error> {
        let (source, cipher) = match store.header().await? {
            Some(header) => unlock(&Header::decode(&header)?, sources).await?,
            None if store.list(None).await?.is_empty() => create(&*store, sources).await?,
            None => return Err(Error::DamagedHeader),
        };
        Ok(Self { store, source, state: Arc::new(RwLock::new(State::Unlocked(cipher))) })
    }

    /// The [name](KeySource::name) of the source that holds the master key.
    pub fn key_source(&self) -> String {
        self.source.name().into()
    }

    /// One secret, or `None` if it is not set.
    pub async fn get(&self, scope: &str, name: &str) -> Result<Option<SecretString>, Error> {
        let state = self.state.read().await;
        let cipher = state.cipher()?;
        let sealed = self.store.get(scope, name).await?;
        sealed.map(|sealed| cipher.open_secret(scope, name, &sealed)).transpose()
    }

    /// Every secret in `scope`, by name.
    pub async fn all(&self, scope: &str) -> Result<BTreeMap<String, SecretString>, Error> {
        let state = self.state.read().await;
        let cipher = state.cipher()?;
        let open = |Record { name, sealed, .. }| {
            cipher.open_secret(scope, &name, &sealed).map(|secret| (name, secret))
        };
        self.store.list(Some(scope)).await?.into_iter().map(open).collect()
    }

    /// The scopes that have a secret.
    pub async fn scopes(&self) -> Result<BTreeSet<String>, Error> {
        let _state = self.state.read().await;
        Ok(self.store.list(None).await?.into_iter().map(|record| record.scope).collect())
    }

    /// Adds a secret or replaces it.
    pub async fn set(&self, scope: &str, name: &str, secret: &SecretString) -> Result<(), Error> {
        let state = self.state.write().await;
        let sealed = state.cipher()?.seal_secret(scope, name, secret)?;
        self.store.write(scope, [(name.into(), Some(sealed))].into()).await
    }

    /// Removes a secret, even a damaged one, and tells whether it was there.
    pub async fn remove(&self, scope: &str, name: &str) -> Result<bool, Error> {
        let _state = self.state.write().await;
        let present = self.store.get(scope, name).await?.is_some();
        if present {
            self.store.write(scope, [(name.into(), None)].into()).await?;
        }
        Ok(present)
    }

    /// Makes `secrets` the whole of `scope`. An empty map removes the scope.
    pub async fn replace_all(
        &self,
        scope: &str,
        secrets: &BTreeMap<String, SecretString>,
    ) -> Result<(), Error> {
        let state = self.state.write().await;
        let cipher = state.cipher()?;
        let old = self.store.list(Some(scope)).await?;
        let mut changes: BTreeMap<_, _> = old.into_iter().map(|old| (old.name, None)).collect();
        for (name, secret) in secrets {
            changes.insert(name.clone(), Some(cipher.seal_secret(scope, name, secret)?));
        }
        self.store.write(scope, changes).await
    }

    /// Seals every secret under `new`, or under a generated key, and returns how many there are.
    ///
    /// After a crash at any step, the vault opens whole under one key or the other. With a
    /// [read-only](KeySource::is_read_only) source, `new` is required, and the caller supplies it
    /// from the next [`open`](Self::open) on.
    pub async fn rotate_key(&self, new: Option<MasterKey>) -> Result<usize, Error> {
        if new.is_none() && self.source.is_read_only() {
            return Err(Error::KeyRequired { key_source: self.key_source() });
        }
        let key = new.unwrap_or_else(MasterKey::generate);
        let (store, source) = (Arc::clone(&self.store), Arc::clone(&self.source));
        let mut state = Arc::clone(&self.state).write_owned().await;
        // A task of its own finishes even if the caller stops waiting.
        let rotation = tokio::spawn(async move { state.rotate(&*store, &*source, key).await });
        rotation.await.unwrap_or(Err(Error::RotationInterrupted))
    }
}

impl fmt::Debug for Vault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A host's key source might print its key.
        f.debug_struct("Vault").field("key_source", &self.source.name()).finish_non_exhaustive()
    }
}

impl State {
    fn cipher(&self) -> Result<&Cipher, Error> {
        match self {
            Self::Unlocked(cipher) => Ok(cipher),
            Self::Rotating => Err(Error::RotationInterrupted),
        }
    }

    /// The source holds both keys while the store changes over, so it always has the one in force.
    async fn rotate(
        &mut self,
        store: &dyn SecretStore,
        source: &dyn KeySource,
        key: MasterKey,
    ) -> Result<usize, Error> {
        let old = self.cipher()?;
        let vault = old.vault;
        let new = Cipher { vault, key: key.clone() };
        let header = Header::encode(&new, source.name())?;
        let mut records = store.list(None).await?;
        for Record { scope, name, sealed } in &mut records {
            *sealed = new.seal_secret(scope, name, &old.open_secret(scope, name, sealed)?)?;
        }
        let count = records.len();

        source::save(source, vault, &[old.key.clone(), key.clone()]).await?;
        let (old_key, old) = (old.key.clone(), mem::replace(self, Self::Rotating));
        if let Err(error) = store.reset(header, records).await {
            if let Ok(Some(header)) = store.header().await
                && Header::decode(&header).is_ok_and(|it| it.unlock(vec![old_key]).is_some())
            {
                *self = old;
            }
            return Err(error);
        }
        *self = Self::Unlocked(new);
        source::save(source, vault, &[key]).await.map_err(|why| Error::OldKeyKept(why.into()))?;
        Ok(count)
    }
}

async fn unlock(
    header: &Header<'_>,
    sources: Vec<Arc<dyn KeySource>>,
) -> Result<(Arc<dyn KeySource>, Cipher), Error> {
    let missing = || Error::MissingKey { key_source: header.source.into() };
    let source = sources.into_iter().find(|it| it.name() == header.source).ok_or_else(missing)?;
    let keys = source::load(&*source, header.vault).await?;
    if keys.is_empty() {
        return Err(missing());
    }
    let wrong = || Error::WrongKey { key_source: header.source.into() };
    Ok((source, header.unlock(keys).ok_or_else(wrong)?))
}

async fn create(
    store: &dyn SecretStore,
    sources: Vec<Arc<dyn KeySource>>,
) -> Result<(Arc<dyn KeySource>, Cipher), Error> {
    let vault = VaultId::generate();
    let mut failures = Vec::new();
    for source in sources {
        match source::first_key(&*source, vault).await {
            Ok(key) => {
                let cipher = Cipher { vault, key };
                store.reset(Header::encode(&cipher, source.name())?, Vec::new()).await?;
                return Ok((source, cipher));
            }
            Err(error) => {
                tracing::info!(%error, "passing over a key source");
                failures.push(error);
            }
        }
    }
    Err(Error::NoKeySource { failures })
}
