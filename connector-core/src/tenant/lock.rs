//! The operator's passphrase. The hub only keeps and checks it: a host is trusted, and a frontend
//! that other processes can reach is what asks for it.

use std::time::Duration;

use argon2::{Algorithm, Argon2, Params, Version};
use ferrule_vault::{ExposeSecret, SecretString};

use super::Tenant;
use super::edit::to_the_end;
use crate::audit::Change;
use crate::digest::{Digest, random};
use crate::state::{Key, Lock, Record};
use crate::{Error, limits};

/// OWASP's minimum for Argon2id.
const MEMORY_KIB: u32 = 19 << 10;
const PASSES: u32 = 2;
const AFTER_A_WRONG_GUESS: Duration = Duration::from_secs(1);

impl Tenant {
    /// Whether there is a passphrase.
    pub fn is_locked(&self) -> bool {
        self.snapshot().lock.is_some()
    }

    /// Sets the passphrase, in place of any other. Only a salted, slow hash of it is kept.
    pub async fn lock(&self, passphrase: &SecretString) -> Result<(), Error> {
        if passphrase.expose_secret().chars().count() < limits::SHORTEST_PASSPHRASE {
            return Err(Error::WeakPassphrase);
        }
        let mut lock = Lock {
            salt: random::<16>(),
            memory_kib: MEMORY_KIB,
            passes: PASSES,
            hash: Digest([0; 32]),
        };
        lock.hash = hash(passphrase.clone(), lock.clone()).await?;
        self.edit(|edit| {
            edit.put(Record::Lock(lock)).audit(Change::Locked);
            Ok(())
        })
        .await
    }

    /// Removes the passphrase.
    pub async fn unlock(&self) -> Result<(), Error> {
        self.edit(|edit| {
            if edit.lock.is_some() {
                edit.delete(Key::Lock).audit(Change::Unlocked);
            }
            Ok(())
        })
        .await
    }

    /// Checks a guess. A wrong one is audited, and holds up every other for a second.
    pub async fn check_passphrase(&self, guess: &SecretString) -> Result<(), Error> {
        let (tenant, guess) = (self.clone(), guess.clone());
        let guessing = self.0.guessing.clone().lock_owned().await;
        to_the_end(async move {
            let _guessing = guessing;
            let Some(lock) = tenant.snapshot().lock.clone() else { return Ok(()) };
            // The time that comparing hashes takes tells nothing about a passphrase.
            if hash(guess, lock.clone()).await? == lock.hash {
                return Ok(());
            }
            let recorded = tenant.record_changes([Change::PassphraseRefused]);
            tokio::time::sleep(AFTER_A_WRONG_GUESS).await;
            drop(recorded);
            Err(Error::WrongPassphrase)
        })
        .await
    }
}

async fn hash(passphrase: SecretString, lock: Lock) -> Result<Digest, Error> {
    let hashing = tokio::task::spawn_blocking(move || {
        let argon2 = Argon2::new(
            Algorithm::Argon2id,
            Version::V0x13,
            Params::new(lock.memory_kib, lock.passes, 1, None)?,
        );
        let mut hash = [0; 32];
        argon2
            .hash_password_into(
                passphrase.expose_secret().as_bytes(),
                lock.salt.as_bytes(),
                &mut hash,
            )
            .map(|()| Digest(hash))
    });
    let hashed = hashing.await.map_err(|error| Error::Store(error.into()))?;
    hashed.map_err(|error| Error::Damaged { key: Key::Lock.to_string(), cause: error.to_string() })
}
