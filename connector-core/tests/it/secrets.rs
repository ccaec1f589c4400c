//! A secret reaches its connector, and nothing else.

use std::fs::{self, File};
use std::sync::Arc;

use ferrule_connector_core::vault::ExposeSecret;
use ferrule_connector_core::{Agent, Audience, Error, Identity, limits};
use ferrule_testkit::eventually;
use serde_json::json;

use crate::support::*;

/// Every secret here contains this, and nothing else does.
const MARK: &str = "hunter2";

#[track_caller]
fn assert_clean(place: &str, text: &str) {
    assert!(!text.contains(MARK), "a secret is in {place}: {text}");
}

#[tokio::test]
async fn no_secret_is_in_a_file_a_log_an_error_or_debug_output() {
    let world = World::new().await;
    // Global, because tracing caches for all threads whether anyone listens to an event.
    let trace = File::create(world.folder.path("trace")).unwrap();
    tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).with_writer(trace).init();

    let draft = fixture(FIXTURE, &["--banner", "postgres://app:hunter2-argument@db/app"])
        .env("API_KEY", "hunter2-variable")
        .sandbox(open_network())
        .added_from([("HTTPS_PROXY", "http://me:hunter2-proxy@proxy")], None);
    assert_clean("a draft", &format!("{draft:?}"));
    let run = share(&world, draft).await;
    world.set_secret(FIXTURE, "LATER", &"hunter2-later".into()).await.unwrap();
    let token = world.add_agent(Agent::new("bot", Audience::TEAM)).await.unwrap();

    // A result masks only credentials, and a log every stored value.
    for (name, result) in [("API_KEY", "***"), ("HTTPS_PROXY", "***"), ("LATER", MARK)] {
        assert_says(&text(&run, "env", json!({"name": name, "log": true})).await, result);
    }
    world.until_logged("LATER=***").await;
    let crash = refusal(&run, "crash").await;
    let dying = fixture("dying", &["--exit-with", "bad token=hunter2-dying"]);
    let failure = world.add(dying).await.unwrap_err();
    assert_says(&failure, "bad token=***");

    let logs = [FIXTURE, "dying"].map(|name| world.logs(name).unwrap());
    let shown = (&crash, &failure, logs, world.connectors(), &*world, &run);
    assert_clean("errors and Debug output", &format!("{crash} {failure} {shown:?}"));
    let trace = || fs::read_to_string(world.folder.path("trace")).unwrap();
    eventually("the failure is traced", || trace().contains("dying")).await;
    assert_clean("the trace", &trace());

    drop(run);
    for (path, bytes) in world.close().await.files("state") {
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains(MARK) && !text.contains(token.expose_secret()), "{path:?}");
    }
}

#[tokio::test]
async fn a_secret_that_the_log_s_bound_cuts_in_two_is_not_shown_in_part() {
    let world = World::new().await;
    let long = MARK.repeat(1000);
    let run = share(&world, world.fixture(&[]).env("API_KEY", long).env("END", "end")).await;

    for name in ["API_KEY"; 12].into_iter().chain(["END"]) {
        text(&run, "env", json!({"name": name, "log": true})).await;
    }
    world.until_logged("END=end").await;
    assert_clean("the logs", &format!("{:?}", world.logs(FIXTURE)));
}

#[tokio::test]
async fn a_changed_or_removed_secret_applies_to_the_next_call() {
    let world = World::new().await;
    let run = share(&world, world.fixture(&[]).env("API_KEY", "old")).await;
    assert_eq!(variable(&run, "API_KEY").await, "old");

    world.set_secret(FIXTURE, "API_KEY", &"new".into()).await.unwrap();
    assert_eq!(variable(&run, "API_KEY").await, "new");

    world.remove_secret(FIXTURE, "API_KEY").await.unwrap();
    assert_eq!(variable(&run, "API_KEY").await, "");
}

#[tokio::test]
async fn a_secret_that_cannot_be_passed_or_done_without_is_refused() {
    let world = World::new().await;
    world.add(fixture(FIXTURE, &["--banner", "token=hunter2"])).await.unwrap();
    let set = async |name, value: &str| world.set_secret(FIXTURE, name, &value.into()).await;

    assert_like!(set("API_KEY", "a\0b").await, Err(Error::SecretValue));
    assert_like!(set("API_KEY", &"x".repeat(limits::SECRET_BYTES)).await, Err(Error::SecretValue));
    assert_clean("an error", &set("API_KEY=hunter2", "").await.unwrap_err().to_string());
    assert_like!(world.remove_secret(FIXTURE, "arg:2").await, Err(Error::SecretInUse { .. }));
    assert_like!(world.remove_secret(FIXTURE, "API_KEY").await, Err(Error::Unknown(_)));
    assert_eq!(world.secret_names(FIXTURE).await.unwrap(), ["arg:2"]);
}

#[tokio::test]
async fn a_new_command_that_cannot_be_stored_leaves_the_old_one_its_secrets() {
    let store = Arc::new(MemoryStore::default());
    let world = World::with(|builder| builder.store(store.clone())).await;
    world.add(fixture(FIXTURE, &["--banner", "token=hunter2"])).await.unwrap();

    store.set_full(true);
    assert_like!(world.replace(fixture(FIXTURE, &[])).await, Err(Error::Store(_)));
    assert_eq!(world.secret_names(FIXTURE).await.unwrap(), ["arg:2"]);
}

#[tokio::test]
async fn every_tenant_s_secrets_survive_a_key_rotation() {
    let world = World::new().await;
    for id in ["", "alice"] {
        world.tenant(id).register(world.fixture(&[]).env("API_KEY", id)).await.unwrap();
    }

    assert_eq!(world.rotate_key(None).await.unwrap(), 2);
    let world = world.reopen().await;
    assert_eq!(variable(&world.tenant("alice").run(Identity::Owner), "API_KEY").await, "alice");
}
