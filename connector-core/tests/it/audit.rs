//! Every call and change is on record before its result returns.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ferrule_connector_core::audit::Record;
use ferrule_connector_core::{Agent, Approval, Audience, AuditSink, CallError, Error, Identity};
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn each_call_is_recorded_with_its_true_reason_when_it_returns() {
    let world = World::with_fixture().await;
    let grant = auto(Audience::TEAM, &["blob", "crash", "echo", "env"]);
    world.grant(grant.approval_for("env", Approval::Ask)).await.unwrap();
    let run = world.run(Agent::new("bot", Audience::TEAM));

    let calls = [
        ("echo", "echo", "mode-auto", "ok"),
        ("blob", "blob", "mode-auto", "error"),
        ("env", "env", "mode-ask", "approval-required"),
        ("pid", "pid", "out-of-scope", "denied"),
        ("nothing", "mcp__fixture__nothing", "unknown-tool", "denied"),
        ("crash", "crash", "mode-auto", "unknown"),
    ];
    for ((name, tool, reason, outcome), number) in calls.into_iter().zip(1..) {
        // Every tool but `echo` refuses this, and `crash` never looks.
        drop(call(&run, name, json!({"private": "words"})).await);
        let mut record = world.audited("call").pop().unwrap();
        let fields = record.as_object_mut().unwrap();
        for varying in ["time", "micros", "seq", "mac"] {
            assert!(fields.remove(varying).is_some(), "{varying}");
        }
        assert_eq!(fields.remove("approval").is_some(), outcome == "approval-required");
        let expected = json!({
            "event": "call", "tenant": "", "run": run.id(), "call": number,
            "agent": "bot", "audience": "team", "connector": FIXTURE,
            "tool": tool, "reason": reason, "outcome": outcome,
            "arguments": r#"{"private":"words"}"#,
        });
        assert_eq!(record, expected);
    }
    assert_eq!(world.audited("call").len(), calls.len());
}

#[tokio::test]
async fn calls_that_are_cancelled_unsent_or_to_a_disabled_connector_are_recorded() {
    let world = World::with_fixture().await;
    let run = world.run(Identity::Owner);

    tokio::select! {
        slow = call(&run, "sleep", forever()) => panic!("{slow:?}"),
        () = world.until_called() => {}
    }
    world.shutdown().await;
    refusal(&run, "pid").await;
    world.disable(FIXTURE).await.unwrap();
    refusal(&run, "pid").await;

    let [cancelled, unsent, disabled] = world.audited("call").try_into().unwrap();
    assert_eq!([&cancelled["outcome"], &unsent["outcome"]], ["cancelled", "not-sent"]);
    assert_eq!(disabled["reason"], "disabled");
}

#[tokio::test]
async fn a_malformed_call_is_recorded() {
    let world = World::with_fixture().await;

    call(&world.run(Identity::Owner), "echo", json!([1])).await.unwrap_err();
    let record = world.last_call();
    assert_eq!([&record["reason"], &record["outcome"]], ["malformed", "denied"]);
}

#[tokio::test]
async fn an_agent_cannot_flood_or_forge_a_record_with_a_tool_s_name() {
    let world = World::new().await;

    refusal(&world.run(Audience::PUBLIC), &"é\n{}".repeat(10_000)).await;
    let [record] = world.audited("").try_into().unwrap();
    assert!(record.to_string().len() < 1000);
}

#[tokio::test]
async fn each_change_is_recorded_when_it_returns() {
    let world = World::with_fixture().await;
    let mut seen = 0;
    let mut recorded = |events: &[&str]| {
        let new = world.audited("").split_off(seen);
        seen += new.len();
        assert_eq!(
            new.iter().map(|record| record["event"].clone()).collect::<Value>(),
            json!(events)
        );
    };
    recorded(&["connector-added", "tools-discovered"]);

    world.grant(auto(Audience::TEAM, &["pid"])).await.unwrap();
    recorded(&["grant-set"]);
    world.remove_grant(FIXTURE, &Audience::TEAM.into()).await.unwrap();
    recorded(&["grant-removed"]);
    world.stop_fixture().await;
    world.enable(FIXTURE).await.unwrap();
    recorded(&["connector-disabled", "connector-enabled"]);

    world.set_secret(FIXTURE, "API_KEY", &"value".into()).await.unwrap();
    world.rotate_key(None).await.unwrap();
    world.remove_secret(FIXTURE, "API_KEY").await.unwrap();
    recorded(&["secret-set", "key-rotated", "secret-removed"]);

    world.add_agent(Agent::new("bot", Audience::TEAM)).await.unwrap();
    world.edit_agent(&"bot".into(), |agent| agent.audience = Audience::PUBLIC).await.unwrap();
    world.rotate_token(&"bot".into()).await.unwrap();
    world.remove_agent(&"bot".into()).await.unwrap();
    recorded(&["agent-added", "agent-edited", "agent-token-rotated", "agent-removed"]);

    world.remove(FIXTURE).await.unwrap();
    recorded(&["connector-removed"]);
}

#[tokio::test]
async fn a_line_that_a_crash_tore_does_not_spoil_the_next() {
    let folder = World::new().await.close().await;
    let log = folder.path("state/audit/audit.jsonl");
    std::fs::write(&log, r#"{"time":"#).unwrap();

    refusal(&folder.open(|builder| builder).await.unwrap().run(Audience::TEAM), "pid").await;
    let log = std::fs::read_to_string(log).unwrap();
    serde_json::from_str::<Value>(log.lines().nth(1).unwrap()).unwrap();
}

#[derive(Default)]
struct Disk {
    full: AtomicBool,
}

impl AuditSink for Disk {
    fn append(&self, _: &Record<'_>) -> io::Result<()> {
        Ok(())
    }

    fn flush(&self) -> io::Result<()> {
        if self.full.load(Ordering::Relaxed) {
            Err(io::ErrorKind::StorageFull.into())
        } else {
            Ok(())
        }
    }
}

/// The fixture with a secret, on a disk that has just filled up.
async fn with_a_full_disk() -> (World, Arc<Disk>) {
    let disk = Arc::new(Disk::default());
    let world = World::with(|builder| builder.audit(disk.clone())).await;
    share(&world, world.fixture(&[]).env("API_KEY", "value")).await;
    disk.full.store(true, Ordering::Relaxed);
    (world, disk)
}

#[tokio::test]
async fn while_nothing_can_be_recorded_no_result_is_given_and_no_more_tools_run() {
    let (world, disk) = with_a_full_disk().await;
    let run = world.run(Audience::PERSONAL);

    assert_like!(refusal(&run, "echo").await, CallError::Unrecorded { ran: true });
    assert_like!(refusal(&run, "pid").await, CallError::Unrecorded { ran: false });

    disk.full.store(false, Ordering::Relaxed);
    // This refusal's own record is what shows that the log works again.
    assert_like!(refusal(&run, "pid").await, CallError::Unrecorded { ran: false });
    pid(&run).await;
    assert_eq!(world.journal("tools/call"), ["echo", "pid"]);
}

#[tokio::test]
async fn a_connector_is_disabled_and_removed_even_if_that_cannot_be_recorded() {
    let (world, _) = with_a_full_disk().await;

    assert_like!(world.disable(FIXTURE).await, Err(Error::Audit(_)));
    assert!(world.nothing_runs());
    assert_like!(world.remove(FIXTURE).await, Err(Error::Audit(_)));
    assert!(world.connectors().is_empty());
}

#[tokio::test]
async fn a_secret_is_taken_away_even_if_that_cannot_be_recorded() {
    let (world, _) = with_a_full_disk().await;

    assert_like!(world.remove_secret(FIXTURE, "API_KEY").await, Err(Error::Audit(_)));
    assert!(world.secret_names(FIXTURE).await.unwrap().is_empty());
    assert!(world.nothing_runs());
}
