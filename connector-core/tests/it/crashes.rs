//! A crash on either side of the store's commit leaves a connector with its own secrets.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use ferrule_connector_core::catalog::Launch;
use ferrule_connector_core::store::{Row, Write};
use ferrule_connector_core::vault::{SecretStore, SledSecrets};
use ferrule_connector_core::{BoxError, Error, Identity, Store};
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::support::*;

/// A store whose next commit can be made to wait, so that a test sees what a crash would leave.
#[derive(Default)]
struct Pausing {
    rows: MemoryStore,
    resume: Mutex<Option<Arc<Notify>>>,
    /// The rows before that commit, and after it.
    sides: Mutex<Vec<Arc<MemoryStore>>>,
    paused: Notify,
}

#[async_trait]
impl Store for Pausing {
    async fn load(&self) -> Result<Vec<Row>, BoxError> {
        self.rows.load().await
    }

    async fn commit(&self, tenant: &str, writes: Vec<Write>) -> Result<(), BoxError> {
        let (before, resume) = (self.rows.copy(), self.resume.lock().take());
        self.rows.commit(tenant, writes).await?;
        if let Some(resume) = resume {
            *self.sides.lock() = vec![before, self.rows.copy()];
            self.paused.notify_one();
            resume.notified().await;
        }
        Ok(())
    }
}

/// What a restart finds if the hub dies just before `change` is stored, and just after.
async fn around(change: impl AsyncFnOnce(&World)) -> Vec<String> {
    let (store, resume) = (Arc::new(Pausing::default()), Arc::new(Notify::new()));
    let world = World::with(|builder| builder.store(store.clone())).await;
    world.add(fixture(FIXTURE, &[]).env("COLOUR", "red")).await.unwrap();
    *store.resume.lock() = Some(resume.clone());
    let copy_files = async {
        store.paused.notified().await;
        let mut files = world.folder.files("state/vault");
        files.extend(world.folder.files("state/master.key"));
        resume.notify_one();
        let inside = |path: PathBuf| path.strip_prefix(world.folder.path("")).unwrap().to_owned();
        files.into_iter().map(|(path, bytes)| (inside(path), bytes)).collect::<BTreeMap<_, _>>()
    };
    let ((), files) = tokio::join!(change(&world), copy_files);
    let (sides, mut found) = (store.sides.lock().clone(), Vec::new());
    for rows in sides {
        found.push(restart(&files, rows).await);
    }
    found
}

/// The fixture's arguments, its variables as it sees them, and every name that the vault keeps.
async fn restart(files: &BTreeMap<PathBuf, Vec<u8>>, rows: Arc<MemoryStore>) -> String {
    let folder = World::new().await.close().await;
    fs::remove_dir_all(folder.path("state/vault")).unwrap();
    for (path, bytes) in files {
        let path = folder.path("").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    let secrets = Arc::new(SledSecrets::open(folder.path("state/vault")).await.unwrap());
    let world = folder.into_world(|it| it.store(rows.clone()).secret_store(secrets.clone())).await;
    let mut words = Vec::new();
    if let Ok(info) = world.connector(FIXTURE)
        && let Launch::Command(command) = &info.definition.launch
    {
        world.accept_all().await;
        words.extend(command.args.iter().map(ToString::to_string));
        for name in command.env.keys() {
            let value = variable(&world.run(Identity::Owner), name.as_str()).await;
            words.push(format!("{name}={value}"));
        }
    }
    let kept = secrets.list(None).await.unwrap().into_iter().filter(|it| it.scope.contains('/'));
    let kept: Vec<_> = kept.map(|record| record.name).collect();
    world.close().await;
    format!("{} {kept:?}", words.join(" "))
}

const UNCHANGED: &str = r#"COLOUR=red ["COLOUR"]"#;

#[tokio::test]
async fn a_command_is_replaced_with_its_secrets_or_not_at_all() {
    let new = fixture(FIXTURE, &["--reach"]).env("COLOUR", "blue");
    let found = around(async |world| drop(world.replace(new).await.unwrap())).await;
    assert_eq!(found, [UNCHANGED, r#"--reach COLOUR=blue ["COLOUR"]"#]);
}

#[tokio::test]
async fn a_secret_comes_and_goes_with_its_variable() {
    let set =
        async |world: &World| world.set_secret(FIXTURE, "SHAPE", &"round".into()).await.unwrap();
    assert_eq!(around(set).await, [UNCHANGED, r#"COLOUR=red SHAPE=round ["COLOUR", "SHAPE"]"#]);
    let remove = async |world: &World| world.remove_secret(FIXTURE, "COLOUR").await.unwrap();
    assert_eq!(around(remove).await, [UNCHANGED, " []"]);
}

#[tokio::test]
async fn no_secret_is_left_without_its_connector() {
    let remove = async |world: &World| world.remove(FIXTURE).await.unwrap();
    assert_eq!(around(remove).await, [UNCHANGED, " []"]);
    let other = fixture("other", &[]).env("SHAPE", "round");
    let found = around(async |world| drop(world.register(other).await.unwrap())).await;
    assert_eq!(found, [UNCHANGED, r#"COLOUR=red ["COLOUR", "SHAPE"]"#]);
}

#[tokio::test]
async fn a_home_that_cannot_be_deleted_keeps_no_secret_alive() {
    let world = World::new().await;
    world.add(fixture(FIXTURE, &[]).env("COLOUR", "red").env("SHAPE", "round")).await.unwrap();
    let homes = world.folder.path("state/homes");
    let own = home(&world.run(Identity::Owner)).await;
    let own = own.ancestors().find(|it| it.parent() == Some(&homes)).unwrap();
    fs::remove_dir_all(own).unwrap();
    fs::write(own, "not a folder").unwrap();

    assert_like!(world.remove(FIXTURE).await, Err(Error::Folder { .. }));
    let folder = world.close().await;
    let secrets = SledSecrets::open(folder.path("state/vault")).await.unwrap();
    let kept = secrets.list(None).await.unwrap();
    assert!(kept.iter().all(|record| !["COLOUR", "SHAPE"].contains(&&*record.name)));
}
