//! A run that holds private data and untrusted content sends nothing out without a person.

use ferrule_connector_core::catalog::Reach;
use ferrule_connector_core::grants::Kind;
use ferrule_connector_core::grants::Reason;
use ferrule_connector_core::{
    Answer, Approval, Error, GrantEdit, Identity, Mark, Run, Scenario, Verdict, limits,
};
use serde_json::json;

use crate::support::*;

const NOTHING: Reach = Reach { private_data: false, untrusted_content: false, sends_out: false };

/// `a` reads private data, `b` brings in untrusted content, `echo` sends out, and the rest do none.
async fn declare(world: &World) {
    world.mark(FIXTURE, &[], &[Mark::Reach(NOTHING)]).await.unwrap();
    world.mark_tool("a", Mark::Reach(Reach { private_data: true, ..NOTHING })).await;
    world.mark_tool("b", Mark::Reach(Reach { untrusted_content: true, ..NOTHING })).await;
    world.mark_tool("echo", Mark::Reach(Reach { sends_out: true, ..NOTHING })).await;
}

async fn declared() -> World {
    let world = World::granting(team(Approval::Auto)).await;
    declare(&world).await;
    world
}

async fn exposed(world: &World, identity: impl Into<Identity>) -> Run {
    let run = world.run(identity);
    runs(&run, "a").await;
    runs(&run, "b").await;
    run
}

#[tokio::test]
async fn it_takes_all_three_in_one_agent_s_run() {
    let world = declared().await;
    for tool in ["a", "b"] {
        let run = world.run(bot());
        runs(&run, tool).await;
        runs(&run, "echo").await;
    }
    runs(&exposed(&world, Identity::Owner).await, "echo").await;

    let run = exposed(&world, bot()).await;
    runs(&run, "pid").await;
    let id = asked(&run, "echo", json!({})).await;
    assert_eq!(world.question(&id).unwrap().reason, Reason::DataFlow);
    let scenario = Scenario { run: Some(run.id().into()), arguments: None };
    let info = world.explain_use(&bot().into(), FIXTURE, Kind::Tool, "echo", &scenario).unwrap();
    assert_eq!(info.explanation.decision, Verdict::Ask);
}

#[tokio::test]
async fn an_undescribed_connector_is_not_asked_until_the_run_has_used_another() {
    let world = World::granting(team(Approval::Auto)).await;
    share(&world, fixture("other", &[])).await;
    let run = exposed(&world, bot()).await;
    runs(&run, "echo").await;

    let other = async || run.call("mcp__other__pid", json!({})).await;
    assert_says(&other().await.unwrap_err(), "Approval required");
    world.answer(&world.until_asked().await.id, Answer::ForRun).await.unwrap();
    other().await.unwrap();
    asked(&run, "echo", json!({})).await;
}

#[tokio::test]
async fn a_person_may_allow_it_once_or_for_the_run_but_not_for_ever() {
    let world = declared().await;
    let run = exposed(&world, bot()).await;
    let id = asked(&run, "echo", json!({})).await;

    assert_like!(world.answer(&id, Answer::Always(HOUR)).await, Err(Error::Scope(_)));
    world.answer(&id, Answer::Once).await.unwrap();
    runs(&run, "echo").await;
    world.answer(&asked(&run, "echo", json!({})).await, Answer::ForRun).await.unwrap();
    for n in 0..2 {
        call(&run, "echo", json!({"n": n})).await.unwrap();
    }
    assert_like!(*world.runs(), [info] if info.may_send.contains(FIXTURE));
    asked(&exposed(&world, bot()).await, "echo", json!({})).await;
}

#[tokio::test]
async fn a_yes_to_the_mode_s_question_does_not_answer_the_guard_s() {
    for answer in [Answer::Once, Answer::ForRun, Answer::Always(HOUR)] {
        let world = World::granting(team(Approval::Auto).approval_for("echo", Approval::Ask)).await;
        declare(&world).await;
        let run = world.run(bot());
        world.answer(&asked(&run, "echo", json!({})).await, answer).await.unwrap();

        runs(&run, "a").await;
        runs(&run, "b").await;
        asked(&run, "echo", json!({})).await;
    }
}

#[tokio::test]
async fn a_proposal_s_result_exposes_the_run_that_looks_it_up() {
    let world = declared().await;
    let proposing = GrantEdit::ToolMode("a".into(), Some(Approval::Propose));
    world.edit(bot().audience, proposing).await;
    let id = proposed(&world.run(bot()), "a", json!({})).await;
    world.answer(&id, Answer::Once).await.unwrap();

    let run = world.run(bot());
    runs(&run, "b").await;
    run.call("ferrule_proposal_outcome", json!({"id": id})).await.unwrap();
    asked(&run, "echo", json!({})).await;
}

#[tokio::test]
async fn a_run_starts_afresh_when_it_is_reset_or_has_been_idle() {
    let clock = TestClock::new();
    let world = World::granting_with(team(Approval::Auto), |hub| hub.clock(clock.clone())).await;
    declare(&world).await;
    let (reset, idle) = (exposed(&world, bot()).await, exposed(&world, bot()).await);

    world.reset_run(reset.id()).await.unwrap();
    runs(&reset, "echo").await;
    for _ in 0..3 {
        clock.skip(limits::RUN_IDLE / 2);
        asked(&idle, "echo", json!({})).await;
    }
    clock.skip(limits::RUN_IDLE);
    runs(&idle, "echo").await;

    drop((reset, idle));
    assert!(world.runs().is_empty());
}
