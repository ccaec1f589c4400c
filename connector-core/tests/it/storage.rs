//! State that cannot be used is reported, and left as it was.

use std::fs;
use std::sync::Arc;

use async_trait::async_trait;
use ferrule_connector_core::store::{self, Row, Write};
use ferrule_connector_core::vault::disk::Database;
use ferrule_connector_core::vault::{self, ExposeSecret, MasterKey};
use ferrule_connector_core::{Audience, BoxError, Error, Hub, Store};

use crate::support::*;

async fn used_state() -> Folder {
    let world = World::new().await;
    share(&world, world.fixture(&[]).env("API_KEY", "value")).await;
    world.close().await
}

/// The error from opening, which must leave every file as it was.
async fn refused(folder: &Folder) -> Error {
    let before = folder.files("state");
    let error = folder.open(|builder| builder).await.unwrap_err();
    assert!(folder.files("state") == before, "files changed after: {error}");
    error
}

#[tokio::test]
async fn a_wrong_or_missing_key_changes_nothing() {
    let folder = used_state().await;
    let file = folder.path("state/master.key");
    let key = fs::read(&file).unwrap();

    fs::write(&file, MasterKey::generate().to_hex().expose_secret()).unwrap();
    assert_like!(refused(&folder).await, Error::Vault(vault::Error::WrongKey { .. }));
    fs::rename(&file, folder.path("wrong.key")).unwrap();
    assert_like!(refused(&folder).await, Error::Vault(vault::Error::MissingKey { .. }));

    fs::rename(folder.path("wrong.key"), &file).unwrap();
    fs::write(&file, key).unwrap();
    let world = folder.into_world(|builder| builder).await;
    assert_eq!(variable(&world.run(Audience::TEAM), "API_KEY").await, "value");
}

#[tokio::test]
async fn a_damaged_store_is_left_for_repair() {
    let folder = used_state().await;
    for file in folder.files("state/store").keys().filter(|file| file.ends_with("db")) {
        fs::write(file, "").unwrap();
    }

    assert_says(&refused(&folder).await, "is damaged");
}

#[tokio::test]
async fn a_store_of_a_newer_format_is_left_for_a_newer_program() {
    let folder = used_state().await;
    fs::remove_dir_all(folder.path("state/store")).unwrap();
    Database::open(&folder.path("state/store"), store::FORMAT + 1).await.unwrap();

    assert_says(&refused(&folder).await, "upgrade the program");
}

#[tokio::test]
async fn a_second_hub_on_one_folder_is_refused() {
    let world = World::with_fixture().await;

    assert!(Hub::builder(world.folder.path("state")).open().await.unwrap_err().is_in_use());
    world.grant(auto(Audience::TEAM, &["pid"])).await.unwrap();
}

/// Holds some rows, and takes no more.
struct ReadOnly(Vec<Row>);

#[async_trait]
impl Store for ReadOnly {
    async fn load(&self) -> Result<Vec<Row>, BoxError> {
        Ok(self.0.clone())
    }

    async fn commit(&self, _: &str, _: Vec<Write>) -> Result<(), BoxError> {
        Err("the store is read-only".into())
    }
}

#[tokio::test]
async fn a_row_that_cannot_be_read_is_named_and_never_skipped() {
    let folder = World::new().await.close().await;
    let row = Row { tenant: String::new(), key: "grant/x".into(), value: "{".into() };

    let opened = folder.open(|builder| builder.store(Arc::new(ReadOnly(vec![row.clone()])))).await;
    assert_like!(opened, Err(Error::Damaged { key, .. }) if key == "grant/x");
}

#[tokio::test]
async fn a_change_that_cannot_be_stored_is_neither_applied_nor_audited() {
    let world = World::with(|builder| builder.store(Arc::new(ReadOnly(Vec::new())))).await;

    assert_says(&world.add(world.fixture(&[])).await.unwrap_err(), "read-only");
    assert!(world.connectors().is_empty() && world.audited("").is_empty());
}
