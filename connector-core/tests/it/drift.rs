//! What is not as it was granted is held until a person has reviewed it.

use ferrule_connector_core::{
    Approval, Audience, Error, GrantEdit, Identity, Level, Status, Subject,
};
use serde_json::json;

use crate::support::*;

/// The tool `a` has changed under the team's wildcard.
async fn drifted() -> World {
    let world = World::granting(team(Approval::Auto)).await;
    world.describe_a("Changed.").await;
    world
}

async fn assert_held(world: &World, tool: &str) {
    for run in [world.run(bot()), world.run(Identity::Owner)] {
        assert_eq!(world.why_hidden(&run, tool).await, "drift");
    }
}

#[tokio::test]
async fn a_changed_tool_is_held_alone_and_across_a_restart_until_it_is_accepted() {
    let world = drifted().await.reopen().await;
    assert_held(&world, "a").await;
    runs(&world.run(bot()), "b").await;
    assert_eq!((world.status(), world.connector(FIXTURE).unwrap().held), (Status::Drift, 1));

    let [drift] = world.review(FIXTURE).unwrap().try_into().unwrap();
    assert_eq!(drift.tool.as_deref(), Some("a"));
    assert_eq!(drift.subjects, [Subject::Owner, Audience::TEAM.into()].into());
    assert!(drift.after.contains("Changed.") && !drift.before.unwrap().contains("Changed."));

    world.accept(FIXTURE, &[drift.pin]).await.unwrap();
    runs(&world.run(bot()), "a").await;
    assert_eq!(world.status(), Status::Connected);
}

#[tokio::test]
async fn new_tools_under_a_wildcard_are_held_and_accepted_one_by_one() {
    let world = World::granting(team(Approval::Auto)).await;
    world.relist(json!([tool("c"), tool("d")])).await;

    let [c, _] = world.review(FIXTURE).unwrap().try_into().unwrap();
    assert_eq!(c.before, None);
    world.accept(FIXTURE, &[c.pin]).await.unwrap();
    runs(&world.run(bot()), "c").await;
    assert_held(&world, "d").await;
}

#[tokio::test]
async fn the_order_of_tools_and_of_keys_is_not_drift_and_nor_is_a_change_undone() {
    let world = drifted().await;

    world.offer(&format!(
        r#"[{}, {{"name": "a", "inputSchema": {{"type": "object"}}}}]"#,
        tool("b")
    ));
    world.stop_fixture().await;
    assert_eq!(world.connect(FIXTURE).await.unwrap().status, Status::Connected);
    runs(&world.run(bot()), "a").await;
}

#[tokio::test]
async fn a_grant_made_before_discovery_pins_what_that_finds() {
    let world = World::new().await;
    world.register(world.fixture_offering(&json!([tool("a")]))).await.unwrap();
    world.grant(team(Approval::Auto)).await.unwrap();

    runs(&world.run(bot()), "a").await;
    world.describe_a("Changed.").await;
    assert_held(&world, "a").await;
    assert_held(&world, "b").await;
}

#[tokio::test]
async fn another_command_holds_every_tool_and_accepting_it_accepts_no_changed_tool() {
    let world = drifted().await;
    let tools = world.folder.arg("tools.json");
    world.replace(world.fixture(&["--tools-file", &tools, "--banner", "v2"])).await.unwrap();
    assert!(world.run(bot()).tools().is_empty());

    let [command, _] = world.review(FIXTURE).unwrap().try_into().unwrap();
    assert!(command.tool.is_none() && command.after.contains("--banner"));
    assert_says(&command.before.unwrap(), "--tools-file");
    world.accept(FIXTURE, &[command.pin]).await.unwrap();
    runs(&world.run(bot()), "b").await;
    assert_held(&world, "a").await;
}

#[tokio::test]
async fn what_has_changed_again_since_its_review_is_not_accepted() {
    let world = drifted().await;
    let reviewed = world.review(FIXTURE).unwrap().remove(0);
    world.describe_a("Changed again.").await;

    assert_like!(world.accept(FIXTURE, &[reviewed.pin]).await, Err(Error::DriftedAgain(_)));
    assert_held(&world, "a").await;
    assert_eq!(world.review(FIXTURE).unwrap()[0].before, reviewed.before);
}

#[tokio::test]
async fn revoking_and_granting_again_clears_drift() {
    let world = drifted().await;

    world.edit(Audience::TEAM, GrantEdit::Revoke).await;
    world.edit(Audience::TEAM, allow("a")).await;
    runs(&world.run(bot()), "a").await;
    assert!(world.review(FIXTURE).unwrap().is_empty());
}

#[tokio::test]
async fn no_edit_accepts_drift_in_passing() {
    let world = drifted().await;
    world.add_agent(bot()).await.unwrap();
    let steps = [
        allow("a"),
        allow("*"),
        GrantEdit::AllowDiscovered,
        GrantEdit::Mode(Approval::Ask),
        GrantEdit::Suspend,
        GrantEdit::Resume,
    ];

    world.grant(team(Approval::Auto)).await.unwrap();
    for (subject, level) in
        [(Audience::TEAM.into(), Level::Admin), (Subject::agent("bot"), Level::Write)]
    {
        for step in [&GrantEdit::Level(level)].into_iter().chain(&steps) {
            world.edit(subject.clone(), step.clone()).await;
        }
        assert_held(&world, "a").await;
    }
    for step in [GrantEdit::Revoke, GrantEdit::Mode(Approval::Deny)] {
        world.edit(Audience::TEAM, step).await;
        assert_held(&world, "a").await;
    }
}

#[tokio::test]
async fn the_first_edit_for_an_agent_of_several_teams_accepts_no_drift() {
    let world = World::granting(auto(Subject::team("red"), &["a"])).await;
    world.grant(auto(Subject::team("blue"), &["b"])).await.unwrap();
    world.add_agent(bot().in_team("red").in_team("blue")).await.unwrap();
    world.describe_a("Changed.").await;

    world.edit(Subject::agent("bot"), allow("pid")).await;
    assert_held(&world, "a").await;
    runs(&world.run(bot()), "b").await;
}
