//! Servers that start slowly, noisily or not at all.

use std::fs;
use std::time::{Duration, Instant};

use ferrule_connector_core::catalog::Timeouts;
use ferrule_connector_core::isolation::Environment;
use ferrule_connector_core::wire::Era;
use ferrule_connector_core::{
    Audience, CallError, Definition, Error, Identity, Status, Subject, limits,
};
use ferrule_testkit::eventually;
use serde_json::json;

use crate::support::*;

const HANG: [&str; 2] = ["--start-delay-ms", "600000"];

#[tokio::test]
async fn noise_on_stdout_is_skipped_and_kept_for_the_logs() {
    let world = World::new().await;
    let run = share(&world, world.fixture(&["--banner", "Welcome!"])).await;

    assert_eq!([pid(&run).await], *world.started());
    assert_says(&world.logs(FIXTURE).unwrap()[0].stdout, "Welcome!\n\u{fffd}");
}

#[tokio::test]
async fn a_megabyte_on_stderr_neither_blocks_the_start_nor_is_kept() {
    let world = World::new().await;
    world.add(world.fixture(&["--stderr-bytes", "1048576"])).await.unwrap();

    let kept = world.logs(FIXTURE).unwrap()[0].stderr.len();
    assert!((1..=limits::STDERR_BYTES).contains(&kept), "{kept} bytes");
}

#[tokio::test]
async fn an_exit_is_reported_with_its_status_and_last_words() {
    let world = World::new().await;
    let dying = world.fixture(&["--stderr-bytes", "1048576", "--exit-with", "no database"]);

    let error = world.add(dying).await.unwrap_err();
    assert_says(&error, "exited with status 1");
    assert_says(&error, "no database");
    assert!(error.to_string().len() < 2 * limits::LAST_WORDS_BYTES);
    assert_eq!(world.status(), Status::Unreachable);
}

#[tokio::test]
async fn only_a_connector_that_never_connected_is_replaced_by_adding_it_again() {
    let world = World::new().await;
    world.add(world.fixture(&["--exit-with", "typo"])).await.unwrap_err();

    assert_eq!(world.add(world.fixture(&[])).await.unwrap().status, Status::Connected);
    assert_like!(world.add(world.fixture(&[])).await, Err(Error::ConnectorExists(_)));
}

#[tokio::test]
async fn adding_it_again_keeps_its_grants_and_variables() {
    let world = World::new().await;
    world.add(world.fixture(&["--exit-with", "typo"]).env("REGION", "north")).await.unwrap_err();
    world.grant(auto(Audience::TEAM, &["env"])).await.unwrap();

    world.add(world.fixture(&[])).await.unwrap();
    assert_eq!(variable(&world.run(Audience::TEAM), "REGION").await, "north");
}

#[tokio::test]
async fn a_missing_working_folder_fails_the_start() {
    let world = World::new().await;
    let draft = world.fixture(&[]).added_from([("TZ", "UTC")], Some(&world.folder.path("gone")));

    assert_says(&world.add(draft).await.unwrap_err(), &world.folder.arg("gone"));
    assert!(world.started().is_empty());
}

#[tokio::test]
async fn a_slow_start_can_be_watched() {
    let world = World::new().await;
    world.register(world.fixture(&[HANG, ["--stderr-bytes", "3"]].concat())).await.unwrap();

    tokio::select! {
        connected = world.connect(FIXTURE) => panic!("{connected:?}"),
        () = world.until_logged("...") => assert_eq!(world.status(), Status::Starting),
    }
}

#[tokio::test]
async fn a_start_that_takes_too_long_is_ended() {
    let world = World::new().await;
    let timeouts = Timeouts { start: Duration::from_millis(200), ..Timeouts::default() };

    let error = world.add(world.fixture(&HANG).timeouts(timeouts)).await.unwrap_err();
    assert_says(&error, "did not start within 200ms");
    assert!(world.nothing_runs());
}

#[tokio::test]
async fn a_missing_program_is_refused_with_the_folders_searched() {
    let world = World::new().await;
    let draft = Definition::command(FIXTURE, "npx", ["-y"]).env("PATH", "/no/bin:/nor/this");

    assert_says(&world.add(draft).await.unwrap_err(), "/nor/this");
    assert!(world.connectors().is_empty());
}

#[tokio::test]
async fn the_shell_that_added_a_connector_outlives_the_hub_that_saw_it() {
    let bin = ferrule_testkit::fixture().parent().unwrap().display().to_string();
    let authorities = tempfile::NamedTempFile::new().unwrap();
    let authorities = authorities.path().to_str().unwrap();
    let allowed = [("PATH", &*bin), ("HTTPS_PROXY", "proxy:3128"), ("SSL_CERT_FILE", authorities)];
    let shell = allowed.iter().chain(&[("UNRELATED", "private")]);
    let shell = Environment::inherit(shell.map(|(name, value)| (name.into(), value.into())));
    let world = World::with(|builder| builder.environment(shell.clone(), None)).await;
    share(&world, Definition::command(FIXTURE, "ferrule-fixture", [""; 0]).sandbox(open_network()))
        .await;

    let bare = world.close().await.into_world(|hub| hub.environment(Environment::default(), None));
    let world = bare.await;
    let run = world.run(Audience::PERSONAL);
    for (name, value) in allowed {
        assert_eq!(variable(&run, name).await, value);
    }
    assert_eq!(variable(&run, "UNRELATED").await, "");
}

#[tokio::test]
async fn a_server_that_dies_of_the_modern_probe_is_never_probed_again() {
    let world = World::new().await;
    let info = world.add(world.fixture(&["--exit-on-discover"])).await.unwrap();
    assert_eq!(info.era, Some(Era::Legacy));

    let world = world.reopen().await;
    pid(&world.run(Identity::Owner)).await;
    assert_eq!(world.journal("server/discover").len(), 1);
}

#[tokio::test]
async fn after_reopening_tools_are_listed_from_the_store_and_a_call_starts_the_server() {
    let world = World::new().await;
    let listed = share(&world, world.fixture(&[])).await.tools();

    let world = world.reopen().await;
    let run = world.run(Audience::PERSONAL);
    assert_eq!(run.tools(), listed);
    assert_eq!((world.status(), world.started().len()), (Status::Idle, 1));

    let pids = futures::future::join_all((0..8).map(|_| pid(&run))).await;
    assert_eq!(world.started().len(), 2, "calls that arrive together share one start");
    assert_eq!(pids, vec![world.started()[1].clone(); 8]);
    assert_eq!(world.connector(FIXTURE).unwrap().pids, [pids[0].pid().unwrap()]);
}

#[tokio::test]
async fn a_connector_that_never_ran_starts_only_for_a_caller_with_a_grant() {
    let world = World::new().await;
    world.register(world.fixture(&[])).await.unwrap();
    world.grant(auto(Audience::TEAM, &["pid"])).await.unwrap();

    assert_like!(refusal(&world.run(Audience::PUBLIC), "pid").await, CallError::UnknownTool(_));
    assert!(world.started().is_empty());
    assert_eq!([pid(&world.run(Audience::TEAM)).await], *world.started());
}

#[tokio::test]
async fn a_good_server_is_served_beside_a_missing_and_a_hanging_one() {
    let world = World::new().await;
    let run = share(&world, world.fixture(&[])).await;
    let gone = world.folder.path("gone");
    std::os::unix::fs::symlink(ferrule_testkit::fixture(), &gone).unwrap();
    world.register(Definition::command("missing", &gone, [""; 0])).await.unwrap();
    fs::remove_file(gone).unwrap();
    world.register(fixture("hanging", &HANG)).await.unwrap();
    world.stop_fixture().await;

    let others = async {
        eventually("it starts", || world.connector("hanging").unwrap().status == Status::Starting)
            .await;
        assert_like!(world.connect("missing").await, Err(Error::Connect { .. }));
        assert!(!run.tools().is_empty());
        pid(&run).await;
    };
    tokio::select! {
        connected = world.connect("hanging") => panic!("{connected:?}"),
        () = others => {}
    }
}

#[tokio::test]
async fn a_server_that_keeps_failing_is_retried_ever_later_until_the_operator_connects() {
    let world = World::new().await;
    let run = share(&world, world.fixture_offering(&json!([]))).await;
    world.offer(&"not JSON");
    world.stop_fixture().await;

    let waits = (0..5).map(|failures| limits::FIRST_BACKOFF * (1 << failures));
    let began = Instant::now();
    for _ in 0..6 {
        assert_like!(refusal(&run, "pid").await, CallError::Unavailable { .. });
    }
    assert!(began.elapsed() >= waits.sum());

    world.offer(&json!([]));
    assert_eq!(world.connect(FIXTURE).await.unwrap().status, Status::Connected);
}

#[tokio::test]
async fn only_personal_agents_read_a_server_s_last_words() {
    let world = World::new().await;
    world.register(world.fixture(&["--exit-with", "internal detail"])).await.unwrap();
    world.grant(auto(Subject::Everyone, &["pid"])).await.unwrap();

    assert_says(&refusal(&world.run(Audience::PERSONAL), "pid").await, "internal detail");
    let public = refusal(&world.run(Audience::PUBLIC), "pid").await;
    assert_like!(public, CallError::Unavailable { failure, .. } if failure.last_words.is_empty());
}

#[tokio::test]
async fn only_the_end_of_long_noise_is_kept() {
    let world = World::new().await;
    world.add(world.fixture(&["--banner", &"noise ".repeat(limits::NOISE_BYTES)])).await.unwrap();

    let kept = world.logs(FIXTURE).unwrap()[0].stdout.chars().count();
    assert!((1..=limits::NOISE_BYTES).contains(&kept), "{kept} characters");
}
