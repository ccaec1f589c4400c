//! A ceiling is charged atomically and durably.

use std::sync::Arc;

use ferrule_connector_core::grants::Reason;
use ferrule_connector_core::{Agent, Approval, Audience, CallError, Cause, Grant, Run};
use futures::future::join_all;
use serde_json::json;
use tokio::sync::Barrier;

use crate::support::*;

fn limited(ceiling: &str) -> Grant {
    team(Approval::Auto).ceiling(ceiling.parse().unwrap())
}

fn calls_left(world: &World) -> Option<u32> {
    world.grant_infos(FIXTURE).unwrap().iter().find_map(|info| info.calls_left)
}

fn is_rate_limit(error: &CallError) -> bool {
    matches!(error, CallError::Denied { reason: Cause::Grant(Reason::RateLimit), .. })
}

async fn assert_used_up(run: &Run) {
    assert_like!(refusal(run, "a").await, error if is_rate_limit(error));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn sixty_four_racing_callers_against_a_ceiling_of_ten_give_exactly_ten() {
    let world = World::granting(limited("10/1h")).await;
    let start = Arc::new(Barrier::new(64));

    let callers = (0..64).map(|_| {
        let (run, start) = (world.run(bot()), start.clone());
        tokio::spawn(async move {
            start.wait().await;
            call(&run, "a", json!({})).await
        })
    });
    let ended = join_all(callers).await;
    let refused: Vec<_> = ended.into_iter().filter_map(|task| task.unwrap().err()).collect();
    assert_eq!((world.ran().len(), refused.len()), (10, 54));
    assert!(refused.iter().all(is_rate_limit), "{refused:?}");
    assert_eq!(calls_left(&world.reopen().await), Some(0));
}

#[tokio::test]
async fn the_count_survives_a_restart_and_a_grant_made_again() {
    let world = World::granting(limited("2/1h")).await;
    runs(&world.run(bot()), "a").await;

    let world = world.reopen().await;
    world.grant(limited("2/1h")).await.unwrap();
    let run = world.run(bot());
    runs(&run, "a").await;
    assert_used_up(&run).await;
    assert!(!run.tools().is_empty(), "a ceiling hides no tool");
}

#[tokio::test]
async fn a_new_window_has_a_new_count() {
    let clock = TestClock::new();
    let world = World::granting_with(limited("1/1h"), |hub| hub.clock(clock.clone())).await;
    let run = world.run(bot());
    runs(&run, "a").await;

    clock.skip(HOUR / 2);
    assert_used_up(&run).await;
    clock.skip(HOUR / 2);
    runs(&run, "a").await;
    assert_used_up(&run).await;
}

#[tokio::test]
async fn children_spend_the_parent_s_ceiling() {
    let world = World::granting(limited("2/1h")).await;
    world.delegate(FIXTURE, &bot().into(), &"child".into(), &[allow("a")]).await.unwrap();
    let (parent, child) = (world.run(bot()), world.run(Agent::new("child", Audience::PERSONAL)));

    runs(&child, "a").await;
    runs(&parent, "a").await;
    assert_used_up(&child).await;
    assert_used_up(&parent).await;
}

#[tokio::test]
async fn a_call_that_does_not_run_costs_nothing() {
    let grant = limited("1/1h").approval_for("a", Approval::Ask).approval_for("b", Approval::Deny);
    let world = World::granting(grant).await;
    let run = world.run(bot());

    asked(&run, "a", json!({})).await;
    refusal(&run, "b").await;
    world.explain(&bot().into(), FIXTURE, "pid").unwrap();
    assert_eq!(calls_left(&world), Some(1));
}

#[tokio::test]
async fn a_call_whose_charge_cannot_be_stored_does_not_run() {
    let store = Arc::new(MemoryStore::default());
    let world = World::granting_with(limited("5/1h"), |hub| hub.store(store.clone())).await;

    store.set_full(true);
    assert_like!(refusal(&world.run(bot()), "a").await, CallError::Unsaved);
    assert!(world.ran().is_empty());
}
