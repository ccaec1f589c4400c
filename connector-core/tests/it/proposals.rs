//! A proposal runs only when a person approves it, and at most once.

use std::pin::pin;
use std::sync::Arc;

use ferrule_connector_core::{
    Agent, Answer, Approval, Audience, Error, GrantEdit, Identity, Mark, QuestionState, Run, limits,
};
use ferrule_testkit::eventually;
use futures::StreamExt;
use futures::future::join_all;
use serde_json::json;

use crate::support::*;

const LOOK_UP: &str = "ferrule_proposal_outcome";

async fn proposing() -> World {
    World::granting(team(Approval::Propose)).await
}

async fn outcome(run: &Run, id: &str) -> String {
    run.call(LOOK_UP, json!({"id": id})).await.unwrap().texts().concat()
}

async fn approve(world: &World, id: &str) -> QuestionState {
    world.answer(id, Answer::Once).await.unwrap().state
}

fn can_look_up(run: &Run) -> bool {
    names(run).iter().any(|name| name == LOOK_UP)
}

#[tokio::test]
async fn a_proposal_and_its_outcome_survive_restarts() {
    let world = proposing().await;
    let id = proposed(&world.run(bot()), "echo", json!({"n": 1})).await;

    let world = world.reopen().await;
    assert_eq!(proposed(&world.run(bot()), "echo", json!({"n": 1})).await, id);
    assert_says(&outcome(&world.run(bot()), &id).await, "It has not run.");
    assert!(world.ran().is_empty());
    assert_eq!(approve(&world, &id).await, QuestionState::Ran);

    let world = world.reopen().await;
    assert_says(&outcome(&world.run(bot()), &id).await, r#"{"n":1}"#);
    assert_like!(world.answer(&id, Answer::Once).await, Err(Error::Answered { .. }));
    assert_eq!(world.ran(), ["echo"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn racing_answers_run_it_once() {
    let world = proposing().await;
    let id = proposed(&world.run(bot()), "a", json!({})).await;

    let answers = join_all((0..16).map(|_| world.answer(&id, Answer::Once))).await;
    assert_eq!((answers.iter().flatten().count(), world.ran().len()), (1, 1));
}

#[tokio::test]
async fn one_that_was_running_at_a_crash_is_unknown_and_never_runs_again() {
    let store = Arc::new(MemoryStore::default());
    let world = World::granting_with(team(Approval::Propose), |hub| hub.store(store.clone())).await;
    let id = proposed(&world.run(bot()), "sleep", forever()).await;

    let left = tokio::select! {
        ended = approve(&world, &id) => panic!("{ended:?}"),
        () = world.until_called() => store.copy(),
    };
    let world = world.close().await.into_world(|hub| hub.store(left.clone())).await;
    let again = world.answer(&id, Answer::Once).await;
    assert_like!(again, Err(Error::Answered { state: QuestionState::Unknown, .. }));
    assert_says(&outcome(&world.run(bot()), &id).await, "may or may not");
    assert_eq!(world.ran(), ["sleep"]);
}

#[tokio::test]
async fn it_does_not_run_after_a_no_a_revocation_or_a_change_to_its_tool() {
    let world = proposing().await;
    let run = world.run(bot());
    let [a, b, pid] = ["a", "b", "pid"].map(|tool| proposed(&run, tool, json!({})));
    let (changed, revoked, declined) = tokio::join!(a, b, pid);

    world.answer(&declined, Answer::Deny).await.unwrap();
    world.describe_a("Changed.").await;
    world.accept_all().await;
    assert_eq!(approve(&world, &changed).await, QuestionState::Refused);
    world.edit(Audience::TEAM, GrantEdit::Revoke).await;
    assert_eq!(approve(&world, &revoked).await, QuestionState::Refused);

    for id in [changed, revoked, declined] {
        assert_says(&outcome(&run, &id).await, "will not");
    }
    assert!(world.ran().is_empty());
}

#[tokio::test]
async fn it_stays_pending_while_its_connector_cannot_start() {
    let world = proposing().await;
    let id = proposed(&world.run(bot()), "pid", json!({})).await;
    world.offer(&"not JSON");
    world.stop_fixture().await;

    assert_like!(world.answer(&id, Answer::Once).await, Err(Error::NotSent(_)));
    world.relist(json!([])).await;
    assert_eq!(approve(&world, &id).await, QuestionState::Ran);
}

#[tokio::test]
async fn an_approver_s_yes_runs_it_after_the_call_has_returned() {
    let person = Person::saying(Answer::Once);
    let world =
        World::granting_with(team(Approval::Propose), |hub| hub.approver(person.clone())).await;

    let id = proposed(&world.run(bot()), "a", json!({})).await;
    eventually("it has run", || world.question(&id).unwrap().state == QuestionState::Ran).await;
    assert_eq!(world.ran(), ["a"]);
}

#[tokio::test]
async fn only_its_own_caller_sees_the_result_and_only_while_it_has_the_tool() {
    let world = proposing().await;
    let (run, other) = (world.run(bot()), world.run(Agent::new("other", Audience::TEAM)));
    let id = proposed(&run, "echo", json!({"private": "words"})).await;
    approve(&world, &id).await;

    assert_eq!(outcome(&other, &id).await, outcome(&other, "no such id").await);
    assert_says(&outcome(&run, &id).await, "words");
    world.edit(Audience::TEAM, GrantEdit::Suspend).await;
    assert_says(&outcome(&run, &id).await, "no longer available");
}

#[tokio::test]
async fn the_tool_that_looks_outcomes_up_exists_only_where_proposals_are_in_use() {
    let (clock, store) = (TestClock::new(), Arc::new(MemoryStore::default()));
    let world = World::granting_with(team(Approval::Ask), |hub| {
        hub.clock(clock.clone()).store(store.clone())
    })
    .await;
    let run = world.run(bot());
    assert!(!can_look_up(&run));
    assert_says(&run.call(LOOK_UP, json!({})).await.unwrap_err(), "Unknown tool");

    world.edit(Audience::TEAM, GrantEdit::Mode(Approval::Propose)).await;
    assert!(can_look_up(&run) && !can_look_up(&world.run(Identity::Owner)));
    proposed(&run, "a", json!({})).await;
    world.edit(Audience::TEAM, GrantEdit::Mode(Approval::Ask)).await;
    assert!(can_look_up(&run));

    let mut changes = pin!(run.changes());
    tokio::time::pause();
    tokio::time::timeout(limits::PROPOSAL_LIFETIME + HOUR, changes.next()).await.unwrap();
    assert!(!can_look_up(&run));
}

#[tokio::test]
async fn a_red_line_is_only_ever_proposed_whatever_was_allowed_before() {
    let world = World::granting(team(Approval::Auto).approval_for("b", Approval::Ask)).await;
    let run = world.run(bot());
    world.answer(&asked(&run, "b", json!({})).await, Answer::Always(HOUR)).await.unwrap();
    world.mark(FIXTURE, &[], &[Mark::RedLine(true)]).await.unwrap();

    for tool in ["a", "b"] {
        let id = proposed(&run, tool, json!({})).await;
        for lasting in [Answer::ForRun, Answer::Always(HOUR)] {
            assert_like!(world.answer(&id, lasting).await, Err(Error::Scope(_)));
        }
        approve(&world, &id).await;
        assert_ne!(proposed(&run, tool, json!({})).await, id);
    }
    runs(&world.run(Identity::Owner), "pid").await;
    assert_eq!(world.ran(), ["a", "b", "pid"]);
}

#[tokio::test]
async fn nothing_that_a_model_reads_tells_it_how_to_approve() {
    let world = World::granting(team(Approval::Ask).approval_for("b", Approval::Propose)).await;
    let run = world.run(bot());
    let id = proposed(&run, "b", json!({})).await;
    let mut read = vec![outcome(&run, &id).await, serde_json::to_string(&run.tools()).unwrap()];
    read.extend([refusal(&run, "a").await.to_string(), refusal(&run, "b").await.to_string()]);

    let (_attendance, (waiting, notices)) = (world.attend(), followed(json!({})));
    let (declined, ()) = tokio::join!(run.call_with("mcp__fixture__a", waiting), async {
        eventually("it waits", || !notices().is_empty()).await;
        let question = world.questions().into_iter().find(|question| question.tool == "a");
        world.answer(&question.unwrap().id, Answer::Deny).await.unwrap();
    });
    read.extend([declined.unwrap_err().to_string(), notices().remove(0).1]);

    for text in read {
        let rest = text.replace(LOOK_UP, "").to_lowercase();
        assert!(
            ["ferrule", "command", "terminal", "http"].iter().all(|hint| !rest.contains(hint)),
            "{text}"
        );
    }
}

#[tokio::test]
async fn a_result_that_is_too_large_is_not_kept() {
    let world = proposing().await;
    let id = proposed(&world.run(bot()), "blob", json!({"bytes": limits::QUESTION_BYTES})).await;

    assert_eq!(approve(&world, &id).await, QuestionState::Ran);
    assert_says(&outcome(&world.run(bot()), &id).await, "too large to keep");
}

#[tokio::test]
async fn a_fresh_yes_outlasts_older_answers_when_too_many_are_kept() {
    let store = Arc::new(MemoryStore::default());
    let world = World::granting_with(team(Approval::Propose), |hub| hub.store(store.clone())).await;
    let run = world.run(bot());
    for n in 0..500 {
        let id = proposed(&run, "a", json!({ "n": n })).await;
        world.answer(&id, Answer::Deny).await.unwrap();
    }
    world.grant(team(Approval::Ask)).await.unwrap();
    world.answer(&asked(&run, "a", json!({})).await, Answer::Once).await.unwrap();

    asked(&run, "a", json!({"other": true})).await;
    call(&run, "a", json!({})).await.unwrap();
}
