//! Rotating the master key, with and without failures on the way.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
use ferrule_vault::{
    BoxError, Error, KeyFile, KeySource, MasterKey, Record, SecretStore, SledSecrets, Vault,
    VaultId,
};
use tempfile::{TempDir, tempdir};

use crate::support::{
    key, key_path, on_disk, open_with_file, open_with_key, read_files, reveal, store,
};

/// Before and after each of a rotation's three writes.
const FAILURE_POINTS: usize = 6;

#[tokio::test]
async fn rotation_erases_the_old_key_and_the_old_ciphertext() {
    let dir = one_secret().await;
    let old_key = fs::read(key_path(dir.path())).unwrap();
    let old_record = store(dir.path()).await.get("s", "n").await.unwrap().unwrap();
    assert!(on_disk(dir.path(), &old_record));

    let vault = open_with_file(dir.path()).await.unwrap();
    assert_eq!(vault.rotate_key(None).await.unwrap(), 1);
    assert_eq!(reveal(&vault, "s").await, ["n=v"]);
    assert!(!on_disk(dir.path(), &old_key));
    assert!(!on_disk(dir.path(), &old_record));
}

#[tokio::test]
async fn a_given_key_rotates_only_to_another_given_key() {
    let dir = tempdir().unwrap();
    let vault = open_with_key(dir.path(), key('a')).await.unwrap();
    assert!(matches!(vault.rotate_key(None).await, Err(Error::KeyRequired { .. })));
    assert_eq!(vault.rotate_key(Some(key('b'))).await.unwrap(), 0);
    drop(vault);

    assert!(matches!(open_with_key(dir.path(), key('a')).await, Err(Error::WrongKey { .. })));
    assert!(open_with_key(dir.path(), key('b')).await.is_ok());
}

#[tokio::test]
async fn a_damaged_record_stops_rotation_before_it_writes() {
    let dir = one_secret().await;
    store(dir.path()).await.write("s", [("bad".into(), Some(vec![0]))].into()).await.unwrap();
    let before = read_files(dir.path());
    let result = open_with_file(dir.path()).await.unwrap().rotate_key(None).await;
    assert!(matches!(result, Err(Error::DamagedRecord { .. })));
    assert!(read_files(dir.path()) == before);
}

#[tokio::test]
async fn an_abandoned_rotation_finishes() {
    let dir = one_secret().await;
    let old_key = fs::read(key_path(dir.path())).unwrap();
    let vault = open_with_file(dir.path()).await.unwrap();
    tokio::select! {
        biased;
        _ = vault.rotate_key(None) => panic!("the rotation did not have to wait"),
        () = async {} => {}
    }
    vault.set("s", "later", &"w".into()).await.unwrap();
    drop(vault);

    assert!(!on_disk(dir.path(), &old_key));
    assert_eq!(reveal(&open_with_file(dir.path()).await.unwrap(), "s").await, ["later=w", "n=v"]);
}

#[tokio::test]
async fn a_failure_at_any_step_loses_nothing() {
    for point in 0..FAILURE_POINTS {
        let dir = one_secret().await;
        let vault = Flaky::open(dir.path(), point).await;
        assert!(vault.rotate_key(None).await.is_err(), "point {point}");
        let expected: &[_] = match vault.set("s", "later", &"w".into()).await {
            Ok(()) => &["later=w", "n=v"],
            Err(Error::RotationInterrupted) => &["n=v"],
            Err(other) => panic!("point {point}: {other}"),
        };
        drop(vault);

        let vault = open_with_file(dir.path()).await.unwrap();
        assert_eq!(reveal(&vault, "s").await, expected, "point {point}");
    }
    let dir = one_secret().await;
    assert!(Flaky::open(dir.path(), FAILURE_POINTS).await.rotate_key(None).await.is_ok());
}

async fn one_secret() -> TempDir {
    let dir = tempdir().unwrap();
    open_with_file(dir.path()).await.unwrap().set("s", "n", &"v".into()).await.unwrap();
    dir
}

/// A real store and key file that fail once, just before a write or just after it.
#[derive(Debug)]
struct Flaky {
    store: Arc<SledSecrets>,
    file: KeyFile,
    fail_at: usize,
    passed: AtomicUsize,
}

impl Flaky {
    async fn open(dir: &Path, fail_at: usize) -> Vault {
        let (store, file) = (store(dir).await, KeyFile::new(key_path(dir)));
        let flaky = Arc::new(Self { store, file, fail_at, passed: AtomicUsize::new(0) });
        Vault::open(flaky.clone(), vec![flaky]).await.unwrap()
    }

    fn point(&self) -> Result<(), BoxError> {
        let fails = self.passed.fetch_add(1, Ordering::Relaxed) == self.fail_at;
        if fails { Err("planned failure".into()) } else { Ok(()) }
    }
}

#[async_trait]
impl KeySource for Flaky {
    fn name(&self) -> &'static str {
        self.file.name()
    }

    async fn load(&self, vault: VaultId) -> Result<Vec<MasterKey>, BoxError> {
        self.file.load(vault).await
    }

    async fn save(&self, vault: VaultId, keys: &[MasterKey]) -> Result<(), BoxError> {
        self.point()?;
        self.file.save(vault, keys).await?;
        self.point()
    }
}

#[async_trait]
impl SecretStore for Flaky {
    async fn header(&self) -> Result<Option<Vec<u8>>, Error> {
        self.store.header().await
    }

    async fn get(&self, scope: &str, name: &str) -> Result<Option<Vec<u8>>, Error> {
        self.store.get(scope, name).await
    }

    async fn list(&self, scope: Option<&str>) -> Result<Vec<Record>, Error> {
        self.store.list(scope).await
    }

    async fn write(
        &self,
        scope: &str,
        changes: BTreeMap<String, Option<Vec<u8>>>,
    ) -> Result<(), Error> {
        self.store.write(scope, changes).await
    }

    async fn reset(&self, header: Vec<u8>, records: Vec<Record>) -> Result<(), Error> {
        self.point().map_err(Error::Store)?;
        self.store.reset(header, records).await?;
        self.point().map_err(Error::Store)
    }
}
