//! Nothing is left running that is no longer wanted.

use std::time::Duration;

use ferrule_connector_core::catalog::Timeouts;
use ferrule_connector_core::{Audience, CallError, Definition, Draft, Error, Identity, Status};
use ferrule_testkit::eventually;
use serde_json::json;

use crate::support::*;

const UNUSED: Duration = Duration::from_millis(250);

fn soon_idle(draft: Draft) -> Draft {
    draft.timeouts(Timeouts { unused: UNUSED, ..Timeouts::default() })
}

/// Runs `interrupt` while a call waits for a start that never ends.
async fn during_a_slow_start(interrupt: impl AsyncFnOnce(&World)) {
    let world = World::new().await;
    world.register(world.fixture(&["--start-delay-ms", "600000"])).await.unwrap();
    let run = world.run(Identity::Owner);

    let (error, ()) = tokio::join!(refusal(&run, "pid"), async {
        eventually("the server starts", || !world.started().is_empty()).await;
        interrupt(&world).await;
        assert!(world.nothing_runs());
    });
    assert_says(&error, "stopped while it was starting");
}

#[tokio::test]
async fn disabling_ends_a_slow_start() {
    during_a_slow_start(async |world| world.disable(FIXTURE).await.unwrap()).await;
}

#[tokio::test]
async fn removing_ends_a_slow_start() {
    during_a_slow_start(async |world| world.remove(FIXTURE).await.unwrap()).await;
}

#[tokio::test]
async fn shutting_down_ends_a_slow_start() {
    during_a_slow_start(async |world| world.shutdown().await).await;
}

#[tokio::test]
async fn a_wrapper_s_child_that_ignores_eof_and_sigterm_is_killed() {
    let world = World::new().await;
    let program = ferrule_testkit::fixture().display().to_string();
    let script = r#"trap '' TERM; "$0" --ignore-eof; exit"#;
    let run = share(&world, Definition::command(FIXTURE, "sh", ["-c", script, &program])).await;
    let child = pid(&run).await;
    assert_ne!(world.connector(FIXTURE).unwrap().pids, [child.pid().unwrap()]);

    world.disable(FIXTURE).await.unwrap();
    assert!(!child.is_running());
}

#[tokio::test]
async fn a_disabled_connector_has_no_tools_and_keeps_its_grants() {
    let world = World::new().await;
    let run = share(&world, world.fixture(&[])).await;

    world.disable(FIXTURE).await.unwrap();
    assert!(world.nothing_runs() && run.tools().is_empty());
    assert_like!(refusal(&run, "pid").await, CallError::UnknownTool(_));
    assert_like!(world.connect(FIXTURE).await, Err(Error::Disabled(_)));

    world.enable(FIXTURE).await.unwrap();
    assert_eq!(world.status(), Status::Idle);
    pid(&run).await;
}

#[tokio::test]
async fn a_call_that_disabling_cuts_short_has_an_unknown_outcome() {
    let world = World::new().await;
    let run = share(&world, world.fixture(&[])).await;

    let (result, ()) = tokio::join!(call(&run, "sleep", forever()), async {
        world.until_called().await;
        world.disable(FIXTURE).await.unwrap();
    });
    assert_like!(result, Err(CallError::OutcomeUnknown { .. }));
}

#[tokio::test]
async fn nothing_starts_after_a_shutdown() {
    let world = World::new().await;
    let run = share(&world, world.fixture(&[])).await;

    world.shutdown().await;
    assert_like!(refusal(&run, "pid").await, CallError::Unavailable { .. });
    assert!(world.nothing_runs());
}

#[tokio::test]
async fn dropping_the_hub_stops_its_connectors() {
    let world = World::new().await;
    let server = pid(&share(&world, world.fixture(&["--ignore-eof"])).await).await;
    assert!(server.is_running());

    drop(world);
    eventually("the server stops", || !server.is_running()).await;
}

#[tokio::test]
async fn only_a_stateless_connector_stops_when_idle() {
    let world = World::new().await;
    let stateful = world.add(soon_idle(fixture("stateful", &[]))).await.unwrap();
    let run = share(&world, soon_idle(world.fixture(&[]).stateless())).await;
    let first = pid(&run).await;

    eventually("the idle server stops", || world.nothing_runs()).await;
    assert_eq!(world.status(), Status::Idle);
    assert_eq!(world.connector("stateful").unwrap().pids, stateful.pids);
    assert_ne!(pid(&run).await, first);
}

#[tokio::test]
async fn a_connector_is_not_idle_during_a_call() {
    let world = World::new().await;
    let run = share(&world, soon_idle(world.fixture(&[]).stateless())).await;

    assert_eq!(text(&run, "sleep", json!({"ms": 3 * UNUSED.as_millis()})).await, "slept");
}

#[tokio::test]
async fn a_connector_added_under_a_removed_one_s_name_inherits_nothing() {
    let world = World::new().await;
    let run = share(&world, world.fixture(&[]).env("API_KEY", "first-key")).await;
    let home = home(&run).await;

    world.remove(FIXTURE).await.unwrap();
    assert!(world.nothing_runs() && !home.exists());
    drop(run);

    let world = world.reopen().await;
    world.add(world.fixture(&[])).await.unwrap();
    assert!(world.run(Audience::PERSONAL).tools().is_empty());
    assert!(world.secret_names(FIXTURE).await.unwrap().is_empty());
}
