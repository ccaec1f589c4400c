//! A child has what its parent has at the time of the call, and no more.

use ferrule_connector_core::grants::MAX_DELEGATIONS;
use ferrule_connector_core::{
    Agent, Answer, Approval, Audience, Error, Grant, GrantEdit, Identity, Subject,
};
use serde_json::json;

use crate::support::*;

/// Of an audience that has nothing of its own.
fn helper(name: &str) -> Agent {
    Agent::new(name.to_owned(), Audience::PERSONAL)
}

async fn delegate(
    world: &World,
    from: impl Into<Identity>,
    to: &str,
    tools: &str,
) -> Result<Grant, Error> {
    world.delegate(FIXTURE, &from.into(), &to.to_owned().into(), &[allow(tools)]).await
}

/// `bot` has `a` and `b`, and all that it has goes to `child` and on to `grandchild`.
async fn family() -> World {
    let world = World::granting(auto(Audience::TEAM, &["a", "b"])).await;
    delegate(&world, bot(), "child", "*").await.unwrap();
    delegate(&world, helper("child"), "grandchild", "*").await.unwrap();
    world
}

#[tokio::test]
async fn each_link_of_a_chain_can_only_narrow() {
    let world = family().await.reopen().await;
    let run = world.run(helper("grandchild"));
    assert_eq!(names(&run), ["mcp__fixture__a", "mcp__fixture__b"]);

    delegate(&world, bot(), "child", "a").await.unwrap();
    runs(&run, "a").await;
    for tool in ["b", "pid"] {
        assert_eq!(world.why_hidden(&run, tool).await, "out-of-scope");
    }
}

#[tokio::test]
async fn a_change_to_the_parent_reaches_every_descendant_at_once() {
    let world = family().await;
    let run = world.run(helper("grandchild"));

    world.edit(Audience::TEAM, GrantEdit::Withdraw("b".parse().unwrap())).await;
    assert_eq!(names(&run), ["mcp__fixture__a"]);
    world.edit(Audience::TEAM, GrantEdit::Suspend).await;
    assert_eq!(world.why_hidden(&run, "a").await, "suspended");
    world.edit(Audience::TEAM, GrantEdit::Resume).await;
    runs(&run, "a").await;
    world.edit(Audience::TEAM, GrantEdit::Mode(Approval::Ask)).await;
    world
        .answer(&asked(&world.run(bot()), "a", json!({})).await, Answer::Always(HOUR))
        .await
        .unwrap();
    asked(&run, "a", json!({})).await;
}

#[tokio::test]
async fn a_revocation_cascades_and_a_new_grant_to_the_parent_revives_nobody() {
    let world = family().await;

    world.edit(Audience::TEAM, GrantEdit::Revoke).await;
    world.edit(Audience::TEAM, allow("a")).await;
    runs(&world.run(bot()), "a").await;
    for name in ["child", "grandchild"] {
        assert_eq!(world.why_hidden(&world.run(helper(name)), "a").await, "revoked");
    }
    assert_like!(delegate(&world, bot(), "child", "a").await, Err(Error::GrantExists { .. }));
}

#[tokio::test]
async fn a_child_follows_its_registered_parent_and_ends_with_it() {
    let world = family().await;
    world.add_agent(bot()).await.unwrap();
    let run = world.run(helper("grandchild"));

    world.edit_agent(&"bot".into(), |agent| agent.audience = Audience::PUBLIC).await.unwrap();
    assert!(run.tools().is_empty());
    world.edit_agent(&"bot".into(), |agent| agent.audience = Audience::TEAM).await.unwrap();
    runs(&run, "a").await;
    world.remove_agent(&"bot".into()).await.unwrap();
    assert_eq!(world.why_hidden(&run, "a").await, "revoked");
}

#[tokio::test]
async fn a_cycle_or_a_parent_with_nothing_to_give_is_refused() {
    let world = family().await;

    let parents: [Identity; 4] =
        [bot().into(), helper("grandchild").into(), helper("stranger").into(), Identity::Owner];
    for parent in parents {
        assert_like!(delegate(&world, parent, "bot", "a").await, Err(Error::Delegation(_)));
    }
    world.grant(auto(Subject::agent("bot"), &["a"])).await.unwrap();
    let cycle = auto(Subject::agent("bot"), &["a"]).delegated_by(helper("child"));
    assert_like!(world.grant(cycle).await, Err(Error::Delegation(_)));
}

#[tokio::test]
async fn the_longest_chain_works_and_cannot_be_extended() {
    let world = World::granting(team(Approval::Auto)).await;
    let mut last = bot();
    for link in 0..MAX_DELEGATIONS {
        let name = format!("link{link}");
        delegate(&world, last, &name, "a").await.unwrap();
        last = helper(&name);
    }

    runs(&world.run(last.clone()), "a").await;
    assert_like!(delegate(&world, last, "more", "a").await, Err(Error::Delegation(_)));
}

#[tokio::test]
async fn delegating_a_drifted_tool_releases_it_to_nobody() {
    let world = World::granting(team(Approval::Auto)).await;
    world.describe_a("Changed.").await;

    delegate(&world, bot(), "child", "a").await.unwrap();
    for run in [world.run(helper("child")), world.run(Identity::Owner)] {
        assert_eq!(world.why_hidden(&run, "a").await, "drift");
    }
}
