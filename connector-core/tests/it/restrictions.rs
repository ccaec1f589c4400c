//! A grant's state, its level and its rules on arguments.

use ferrule_connector_core::grants::Kind;
use ferrule_connector_core::grants::Reason;
use ferrule_connector_core::{
    Approval, Audience, CallError, Cause, Error, GrantEdit, Level, Mark, Scenario, Subject, catalog,
};
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_suspended_grant_can_be_resumed_and_a_revoked_one_only_made_anew() {
    let world = World::granting(team(Approval::Auto)).await;
    world.grant(auto(Subject::Everyone, &["a", "b"])).await.unwrap();
    let run = world.run(bot());

    world.edit(Audience::TEAM, GrantEdit::Suspend).await;
    assert_eq!(world.why_hidden(&run, "a").await, "suspended");
    world.edit(Audience::TEAM, GrantEdit::Resume).await;
    runs(&run, "a").await;

    world.edit(Audience::TEAM, GrantEdit::Revoke).await;
    world.edit(Audience::TEAM, GrantEdit::Suspend).await;
    let resumed = world.edit_grants(FIXTURE, &[Audience::TEAM.into()], &[GrantEdit::Resume]).await;
    assert_like!(resumed, Err(Error::Revoked { .. }));
    assert_eq!(world.why_hidden(&run, "a").await, "revoked");

    world.edit(Audience::TEAM, allow("b")).await;
    assert_eq!(names(&run), ["mcp__fixture__b"]);
}

#[tokio::test]
async fn a_call_that_breaks_a_rule_is_told_the_rule_and_does_not_run() {
    let rule = "echo /path under /srv";
    let world =
        World::granting(team(Approval::Auto).rule(rule.parse().unwrap())).await.reopen().await;
    let run = world.run(bot());

    for arguments in
        [json!({"path": "/etc"}), json!({"path": "/srv/../etc"}), json!({"path": 1}), json!({})]
    {
        let scenario = Scenario { arguments: Some(arguments.clone().into()), run: None };
        let info =
            world.explain_use(&bot().into(), FIXTURE, Kind::Tool, "echo", &scenario).unwrap();
        assert_eq!(info.explanation.reason, Cause::Grant(Reason::ArgumentRule));
        let denied = call(&run, "echo", arguments).await;
        assert_like!(denied, Err(CallError::Denied { rule: Some(told), .. }) if told == rule);
    }
    call(&run, "echo", json!({"path": "/srv/a"})).await.unwrap();
    runs(&run, "a").await;
    assert_eq!(world.ran(), ["echo", "a"]);
}

#[tokio::test]
async fn a_rule_for_a_mistyped_tool_is_refused() {
    let world = World::with_fixture().await;

    let granted =
        world.grant(team(Approval::Auto).rule("ecoh /n range 0..1".parse().unwrap())).await;
    assert_says(&granted.unwrap_err(), "did you mean `echo`?");
}

#[tokio::test]
async fn a_read_grant_reaches_only_what_is_marked_as_reading() {
    let world = World::granting(team(Approval::AskWrites).level(Level::Read)).await;
    let run = world.run(bot());
    assert_eq!(world.why_hidden(&run, "a").await, "level-too-low");

    world.mark_tool("a", Mark::Level(catalog::Level::Read)).await;
    assert_eq!(names(&run), ["mcp__fixture__a"]);
    runs(&run, "a").await;
    world.mark_tool("a", Mark::Clear).await;
    assert!(run.tools().is_empty());
}

#[tokio::test]
async fn annotations_are_believed_once_accepted_and_until_the_tool_changes() {
    let world = World::granting(team(Approval::Auto)).await;
    let level = || world.explain(&bot().into(), FIXTURE, "a").unwrap().level;
    let mut reader = tool("a");
    reader["annotations"] = json!({"readOnlyHint": true});

    world.relist(json!([reader])).await;
    world.accept_all().await;
    assert_eq!(level(), Level::Write);
    world.mark_tool("a", Mark::AcceptAnnotations).await;
    assert_eq!(level(), Level::Read);

    reader["description"] = "Now it writes.".into();
    world.relist(json!([reader])).await;
    world.accept_all().await;
    assert_eq!(level(), Level::Write);
}
