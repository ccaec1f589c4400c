//! A host hears what the audit log records.

use std::pin::pin;

use ferrule_connector_core::audit::Missed;
use ferrule_connector_core::{Answer, Approval, limits};
use futures::{FutureExt, StreamExt};
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn a_tenant_s_events_come_in_order_and_no_other_s_with_them() {
    let world = World::granting(team(Approval::Propose)).await;
    let (mut events, mut foreign) = (pin!(world.events()), pin!(world.tenant("alice").events()));

    let id = proposed(&world.run(bot()), "a", json!({})).await;
    world.answer(&id, Answer::Once).await.unwrap();
    world.describe_a("Changed.").await;
    world.accept_all().await;

    let heard = std::iter::from_fn(|| events.next().now_or_never().flatten());
    let kinds: Value = heard.map(|event| json!(*event.unwrap())["event"].take()).collect();
    let expected = json!([
        "asked",
        "call",
        "answered",
        "call",
        "proposal-ended",
        "connector-disabled",
        "connector-enabled",
        "tools-discovered",
        "drifted",
        "drift-accepted",
    ]);
    assert_eq!(kinds, expected);
    assert!(foreign.next().now_or_never().is_none());
}

#[tokio::test]
async fn a_slow_reader_holds_up_no_call_and_is_told_what_it_missed() {
    let world = World::new().await;
    let (run, mut events) = (world.run(bot()), pin!(world.events()));

    for _ in 0..limits::EVENTS + 3 {
        refusal(&run, "a").await;
    }
    assert_like!(events.next().await, Some(Err(Missed(3))));
    assert_like!(events.next().await, Some(Ok(_)));
}
