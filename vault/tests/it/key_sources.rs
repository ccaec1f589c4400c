//! Choosing a key source, and keeping to it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use ferrule_vault::{
    BoxError, Error, ExposeSecret, KeyFile, KeySource, MasterKey, Vault, VaultId,
    default_key_sources,
};
use tempfile::tempdir;

use crate::support::{key, key_path, open_with_file, open_with_key, read_files, store};

#[test]
fn a_key_is_64_hex_digits() {
    let digits = "0123456789abcdef".repeat(4);
    let parsed: MasterKey = format!(" {}\r\n", digits.to_uppercase()).parse().unwrap();
    assert_eq!(parsed.to_hex().expose_secret(), digits);

    for bad in [String::new(), "a".repeat(63), "a".repeat(66), "g".repeat(64), "é".repeat(32)] {
        let message = bad.parse::<MasterKey>().unwrap_err().to_string();
        assert_eq!(message, "a master key is 64 hex digits; make one with `openssl rand -hex 32`");
    }
}

#[test]
fn the_default_order_is_given_key_then_keychain_then_file() {
    let names = |given| -> Vec<_> {
        default_key_sources(Path::new("unused"), given).iter().map(|it| it.name()).collect()
    };
    let rest: &[_] = if cfg!(feature = "keychain") { &["keychain", "file"] } else { &["file"] };
    assert_eq!(names(None), rest);
    assert_eq!(names(Some(key('a'))), [&["environment"], rest].concat());
}

#[tokio::test]
async fn a_new_vault_passes_over_a_source_that_does_not_keep_its_key() {
    let dir = tempdir().unwrap();
    let store = store(dir.path()).await;
    let error = Vault::open(store.clone(), vec![Arc::new(Forgetful)]).await.unwrap_err();
    assert!(matches!(error, Error::NoKeySource { .. }));
    assert!(error.to_string().contains("did not keep what was saved"), "{error}");

    let file = Arc::new(KeyFile::new(key_path(dir.path())));
    let vault = Vault::open(store, vec![Arc::new(Forgetful), file]).await.unwrap();
    assert_eq!(vault.key_source(), "file");
}

#[tokio::test]
async fn a_vault_ignores_a_better_source_that_comes_later() {
    let dir = tempdir().unwrap();
    open_with_file(dir.path()).await.unwrap();
    let mut sources = default_key_sources(&key_path(dir.path()), Some(key('a')));
    sources.retain(|source| source.name() != "keychain");
    let vault = Vault::open(store(dir.path()).await, sources).await.unwrap();
    assert_eq!(vault.key_source(), "file");
}

#[tokio::test]
async fn a_wrong_or_missing_key_is_named_and_changes_nothing() {
    let dir = tempdir().unwrap();
    open_with_key(dir.path(), key('a')).await.unwrap().set("s", "n", &"v".into()).await.unwrap();
    let before = read_files(dir.path());

    let wrong = open_with_key(dir.path(), key('b')).await.unwrap_err();
    assert!(matches!(wrong, Error::WrongKey { .. }), "{wrong}");
    let missing = open_with_file(dir.path()).await.unwrap_err();
    assert!(matches!(missing, Error::MissingKey { .. }), "{missing}");
    assert!(missing.to_string().contains("set FERRULE_MASTER_KEY"), "{missing}");
    assert!(read_files(dir.path()) == before);
}

#[tokio::test]
async fn a_lost_key_file_is_not_made_again() {
    let dir = tempdir().unwrap();
    open_with_file(dir.path()).await.unwrap();
    fs::remove_file(key_path(dir.path())).unwrap();
    assert!(matches!(open_with_file(dir.path()).await, Err(Error::MissingKey { .. })));
    assert!(!key_path(dir.path()).exists());
}

#[tokio::test]
async fn a_key_file_is_private() {
    let dir = tempdir().unwrap();
    open_with_file(dir.path()).await.unwrap();
    let path = key_path(dir.path());
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);

    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    let error = open_with_file(dir.path()).await.unwrap_err();
    assert!(error.to_string().contains("chmod 600"), "{error}");
}

#[tokio::test]
async fn a_new_vault_never_overwrites_a_key_file() {
    for (contents, usable) in [("a".repeat(64) + "\n", true), ("not a key".into(), false)] {
        let dir = tempdir().unwrap();
        let path = key_path(dir.path());
        fs::write(&path, &contents).unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
        assert_eq!(open_with_file(dir.path()).await.is_ok(), usable);
        assert_eq!(fs::read_to_string(&path).unwrap(), contents);
    }
}

#[derive(Debug)]
struct Forgetful;

#[async_trait]
impl KeySource for Forgetful {
    fn name(&self) -> &'static str {
        "sieve"
    }

    async fn load(&self, _: VaultId) -> Result<Vec<MasterKey>, BoxError> {
        Ok(Vec::new())
    }

    async fn save(&self, _: VaultId, _: &[MasterKey]) -> Result<(), BoxError> {
        Ok(())
    }
}
