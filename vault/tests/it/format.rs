//! Frozen bytes that every later version must read. Add to them, and never regenerate them.
//!
//! The hex vectors were made with Python's `cryptography` package, not with this crate.

use std::path::Path;

use ferrule_vault::disk::{self, Database};
use ferrule_vault::{Error, MasterKey, Record, SecretStore, SledSecrets, Vault};
use tempfile::{TempDir, tempdir};

use crate::support::{open_with_key, read_files, reveal, store, write_files};

const KEY: &str = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";

const HEADER: &str = concat!(
    "00000001",
    "a0a1a2a3a4a5a6a7a8a9aaabacadaeaf",
    "010101010101010101010101c802f19e026676300f5dfbf7e89df1c0",
    "656e7669726f6e6d656e74",
    "c9738bcb48220c63fdd095383ce446f9ab2be97783cb64d1ce6813b1c3cfc2eb",
);

const RECORDS: [(&str, &str, &str); 2] = [
    ("github", "TOKEN", "020202020202020202020202f35d77cfdcab037c10c865bc42be25f47250876b8fe2eb"),
    ("", "ü\0", "0303030303030303030303033bd37f8efd3ea6740258f35a4dbbbdbf"),
];

const HEADER_OF_FORMAT_2: &str = concat!(
    "00000002",
    "616e797468696e67",
    "6dd3f508e1dccaec7020de81deb980750d3f64d56079d9bb77a6687c0c937e16",
);

#[tokio::test]
async fn the_records_of_format_1_open() {
    let dir = folder_with(hex::decode(HEADER).unwrap()).await;
    assert_holds_the_records(&open(dir.path()).await.unwrap()).await;
}

#[tokio::test]
async fn a_folder_of_format_1_opens() {
    let dir = tempdir().unwrap();
    let frozen = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1");
    write_files(&dir.path().join("vault"), &read_files(&frozen));
    assert_holds_the_records(&open(dir.path()).await.unwrap()).await;
}

#[tokio::test]
async fn a_newer_header_is_refused_and_left_alone() {
    let dir = folder_with(hex::decode(HEADER_OF_FORMAT_2).unwrap()).await;
    let before = read_files(dir.path());
    assert!(matches!(open(dir.path()).await, Err(Error::Newer { found: 2, supported: 1 })));
    assert!(read_files(dir.path()) == before);
}

#[tokio::test]
async fn a_newer_folder_is_refused() {
    let dir = tempdir().unwrap();
    Database::open(dir.path(), 2).await.unwrap();
    let result = SledSecrets::open(dir.path()).await;
    assert!(matches!(result, Err(Error::Disk(disk::Error::Newer { found: 2, .. }))));
}

#[tokio::test]
async fn an_altered_header_is_neither_a_wrong_key_nor_a_newer_format() {
    // One byte in each field.
    for at in [3, 4, 20, 48, 59] {
        let mut header = hex::decode(HEADER).unwrap();
        header[at] ^= 2;
        let dir = folder_with(header).await;
        assert!(matches!(open(dir.path()).await, Err(Error::DamagedHeader)), "byte {at}");
    }
}

#[tokio::test]
async fn records_without_a_header_are_not_a_new_vault() {
    let dir = tempdir().unwrap();
    store(dir.path()).await.write("s", [("n".into(), Some(vec![0]))].into()).await.unwrap();
    assert!(matches!(open(dir.path()).await, Err(Error::DamagedHeader)));
}

async fn folder_with(header: Vec<u8>) -> TempDir {
    let records = RECORDS.map(|(scope, name, sealed)| Record {
        scope: scope.into(),
        name: name.into(),
        sealed: hex::decode(sealed).unwrap(),
    });
    let dir = tempdir().unwrap();
    store(dir.path()).await.reset(header, records.into()).await.unwrap();
    dir
}

async fn open(dir: &Path) -> Result<Vault, Error> {
    open_with_key(dir, KEY.parse::<MasterKey>()?).await
}

async fn assert_holds_the_records(vault: &Vault) {
    assert_eq!(reveal(vault, "github").await, ["TOKEN=hunter2"]);
    assert_eq!(reveal(vault, "").await, ["ü\0="]);
}
