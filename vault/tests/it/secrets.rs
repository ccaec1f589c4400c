//! Storing and reading secrets.

use std::collections::BTreeMap;
use std::sync::Arc;

use ferrule_vault::{Error, ExposeSecret, GivenKey, SecretStore, SledSecrets, Vault};
use proptest::prelude::*;
use tempfile::{TempDir, tempdir};

use crate::support::{block_on, key, on_disk, open_with_key, reveal, seeded, store};

#[tokio::test]
async fn secrets_are_set_replaced_and_removed() {
    let (_dir, _, vault) = new_vault().await;
    assert!(vault.get("github", "TOKEN").await.unwrap().is_none());
    vault.set("github", "TOKEN", &"old".into()).await.unwrap();
    vault.set("github", "TOKEN", &"new".into()).await.unwrap();
    assert_eq!(vault.get("github", "TOKEN").await.unwrap().unwrap().expose_secret(), "new");
    assert!(vault.remove("github", "TOKEN").await.unwrap());
    assert!(!vault.remove("github", "TOKEN").await.unwrap());
}

#[tokio::test]
async fn replace_all_touches_one_scope() {
    let (_dir, _, vault) = new_vault().await;
    vault.set("git", "OLD", &"1".into()).await.unwrap();
    vault.set("github", "OTHER", &"2".into()).await.unwrap();

    vault.replace_all("git", &[("NEW".into(), "3".into())].into()).await.unwrap();
    assert_eq!(reveal(&vault, "git").await, ["NEW=3"]);
    vault.replace_all("git", &BTreeMap::new()).await.unwrap();
    assert!(reveal(&vault, "git").await.is_empty());
    assert_eq!(reveal(&vault, "github").await, ["OTHER=2"]);
}

#[tokio::test]
async fn neither_the_disk_nor_debug_output_shows_a_secret() {
    let (dir, store, vault) = new_vault().await;
    vault.set("github", "TOKEN", &"hunter2".into()).await.unwrap();
    assert!(!on_disk(dir.path(), b"hunter2"));
    assert!(!on_disk(dir.path(), &[0xaa; 32]));
    assert!(!format!("{store:?} {:?}", vault.all("github").await).contains("hunter2"));
    assert_eq!(format!("{vault:?}"), r#"Vault { key_source: "environment", .. }"#);
    assert_eq!(format!("{:?}", key('a')), "MasterKey([REDACTED])");
}

#[tokio::test]
async fn one_secret_never_seals_the_same_way_twice() {
    let (_dir, store, vault) = new_vault().await;
    vault.set("s", "n", &"same".into()).await.unwrap();
    let first = store.get("s", "n").await.unwrap();
    vault.set("s", "n", &"same".into()).await.unwrap();
    assert_ne!(store.get("s", "n").await.unwrap(), first);
}

#[tokio::test]
async fn a_record_opens_only_where_it_was_sealed() {
    let (_dir, store, vault) = new_vault().await;
    vault.set("ab", "c", &"secret".into()).await.unwrap();
    let sealed = store.get("ab", "c").await.unwrap().unwrap();
    for (scope, name) in [("a", "bc"), ("abc", ""), ("c", "ab"), ("ab", "d"), ("x", "c")] {
        assert_damaged(&store, &vault, scope, name, sealed.clone()).await;
    }
    let (_dir, other_store, other_vault) = new_vault().await;
    assert_damaged(&other_store, &other_vault, "ab", "c", sealed).await;
}

#[tokio::test]
async fn an_altered_record_is_damaged_and_can_be_removed() {
    let (_dir, store, vault) = new_vault().await;
    vault.set("s", "n", &"xy".into()).await.unwrap();
    let sealed = store.get("s", "n").await.unwrap().unwrap();
    for at in 0..sealed.len() {
        let mut flipped = sealed.clone();
        flipped[at] ^= 1;
        assert_damaged(&store, &vault, "s", "n", flipped).await;
        assert_damaged(&store, &vault, "s", "n", sealed[..at].to_vec()).await;
    }
    assert!(vault.remove("s", "n").await.unwrap());
}

proptest! {
    #![proptest_config(seeded(12))]

    /// The small alphabet makes scopes and names that are prefixes of each other.
    #[test]
    fn any_strings_survive_rotation_and_reopening(
        model in prop::collection::btree_map(
            "[a/\0ÿ]{0,2}",
            prop::collection::btree_map("[a/\0ÿ]{0,2}", any::<String>(), 0..4),
            1..6,
        ),
    ) {
        block_on(async {
            let (dir, _, vault) = new_vault().await;
            for (scope, secrets) in &model {
                for (name, value) in secrets {
                    vault.set(scope, name, &value.as_str().into()).await.unwrap();
                }
            }
            vault.rotate_key(Some(key('b'))).await.unwrap();
            drop(vault);

            let vault = open_with_key(dir.path(), key('b')).await.unwrap();
            for (scope, secrets) in &model {
                let expected: Vec<_> = secrets.iter().map(|(k, v)| format!("{k}={v}")).collect();
                assert_eq!(reveal(&vault, scope).await, expected);
            }
        });
    }
}

async fn new_vault() -> (TempDir, Arc<SledSecrets>, Vault) {
    let dir = tempdir().unwrap();
    let store = store(dir.path()).await;
    let vault = Vault::open(store.clone(), vec![Arc::new(GivenKey::new(key('a')))]).await.unwrap();
    (dir, store, vault)
}

async fn assert_damaged(
    store: &SledSecrets,
    vault: &Vault,
    scope: &str,
    name: &str,
    bytes: Vec<u8>,
) {
    store.write(scope, [(name.into(), Some(bytes))].into()).await.unwrap();
    assert!(matches!(vault.get(scope, name).await, Err(Error::DamagedRecord { .. })));
    assert!(matches!(vault.all(scope).await, Err(Error::DamagedRecord { .. })));
}
