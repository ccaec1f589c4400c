//! Approvals while a person is there: the call waits.

use ferrule_connector_core::{Answer, Approval, Audience, CallError, GrantEdit};
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn an_approver_is_asked_as_often_as_its_answer_requires() {
    // Two calls in one run and one in another: how many are put to the person, and how many run.
    let cases = [
        (Answer::Once, 3, 3),
        (Answer::ForRun, 2, 3),
        (Answer::Always(HOUR), 1, 3),
        (Answer::Deny, 3, 0),
        (Answer::Never(HOUR), 1, 0),
    ];
    for (answer, shown, ran) in cases {
        let person = Person::saying(answer);
        let world =
            World::granting_with(team(Approval::Ask), |hub| hub.approver(person.clone())).await;
        let (first, second) = (world.run(bot()), world.run(bot()));

        for run in [&first, &first, &second] {
            assert_eq!(call(run, "a", json!({"n": 1})).await.is_ok(), ran > 0, "{answer:?}");
        }
        assert_eq!((person.shown().len(), world.ran().len()), (shown, ran), "{answer:?}");
        let question = person.shown().remove(0);
        assert_eq!((question.agent, question.arguments), (Some(bot()), json!({"n": 1}).into()));
    }
}

#[tokio::test]
async fn a_call_waits_only_while_someone_attends() {
    let world = World::granting(team(Approval::Ask)).await;
    let (run, attendance) = (world.run(bot()), world.attend());

    tokio::join!(runs(&run, "a"), async {
        let question = world.until_asked().await;
        assert!(world.ran().is_empty());
        world.answer(&question.id, Answer::Once).await.unwrap();
    });
    drop(attendance);
    asked(&run, "a", json!({})).await;
}

#[tokio::test]
async fn a_revocation_ends_the_wait_and_a_yes_after_it_runs_nothing() {
    let world = World::granting(team(Approval::Ask)).await;
    let (run, _attendance) = (world.run(bot()), world.attend());

    let (reason, question) = tokio::join!(world.why_hidden(&run, "a"), async {
        let question = world.until_asked().await;
        world.edit(Audience::TEAM, GrantEdit::Revoke).await;
        question
    });
    world.answer(&question.id, Answer::Once).await.unwrap();
    assert_eq!([reason, world.why_hidden(&run, "a").await], ["revoked"; 2]);
    assert!(world.ran().is_empty());
}

#[tokio::test]
async fn drift_ends_the_wait() {
    let world =
        World::granting(team(Approval::Ask).approval_for("set_tools", Approval::Auto)).await;
    let (run, _attendance) = (world.run(bot()), world.attend());
    let mut changed = tool("a");
    changed["description"] = "Changed.".into();

    let (error, ()) = tokio::join!(refusal(&run, "a"), async {
        world.until_asked().await;
        text(&run, "set_tools", json!({"tools": [changed]})).await;
    });
    assert_like!(error, CallError::UnknownTool(_));
    assert!(world.audited("call").iter().any(|record| record["reason"] == "drift"));
    assert_eq!(world.ran(), ["set_tools"]);
}

#[tokio::test]
async fn a_call_that_is_dropped_while_it_waits_is_not_run_by_a_yes() {
    let world = World::granting(team(Approval::Ask)).await;
    let (run, _attendance) = (world.run(bot()), world.attend());

    let question = tokio::select! {
        ended = call(&run, "a", json!({})) => panic!("{ended:?}"),
        question = world.until_asked() => question,
    };
    world.answer(&question.id, Answer::Once).await.unwrap();
    assert_eq!(world.last_call()["outcome"], "not-sent");
    assert!(world.ran().is_empty());
}
