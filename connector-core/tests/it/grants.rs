//! What a grant lets an agent see and do, and how grants are edited.

use ferrule_connector_core::grants::Reason;
use ferrule_connector_core::{
    Agent, Approval, Audience, CallError, Cause, Error, GrantEdit, Hub, Identity, Level, Subject,
    Verdict,
};
use rmcp::model::CallToolRequestParams;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_new_connector_serves_its_owner_and_no_agent() {
    let world = World::with_fixture().await;

    pid(&world.run(Identity::Owner)).await;
    for audience in Audience::BUILT_IN {
        assert!(world.run(audience).tools().is_empty());
    }
}

#[tokio::test]
async fn an_ungranted_tool_reads_exactly_like_one_that_does_not_exist() {
    let (empty, world) = (World::new().await, World::with_fixture().await);
    let grant = auto(Audience::TEAM, &["echo", "env"]).approval_for("env", Approval::Deny);
    world.grant(grant).await.unwrap();

    for era in ERAS {
        for name in ["mcp__fixture__pid", "mcp__fixture__env", "mcp__fixture__ecko", "echo", ""] {
            let answer = async |world: &World| {
                let client = client((), world.run(Audience::TEAM), era).await;
                format!(
                    "{:?}",
                    client.call_tool(CallToolRequestParams::new(name)).await.unwrap_err()
                )
            };
            assert_eq!(answer(&world).await, answer(&empty).await);
        }
    }
    assert_eq!(world.started().len(), 1, "a refusal starts nothing");
    assert!(world.journal("tools/call").is_empty());
}

#[tokio::test]
async fn explain_gives_the_true_reason_and_whose_grant_holds_it() {
    let world = World::with_fixture().await;
    world.grant(auto(Subject::Everyone, &["echo"])).await.unwrap();

    let why = world.explain(&Audience::TEAM.into(), FIXTURE, "pid").unwrap().explanation;
    assert_eq!((why.decision, why.reason), (Verdict::Deny, Cause::Grant(Reason::OutOfScope)));
    assert_eq!(why.subject, Some(Subject::Everyone));
    assert!(world.audited("call").is_empty());
}

#[tokio::test]
async fn a_call_that_needs_approval_says_so_with_its_id_and_does_not_run() {
    let world = World::with_fixture().await;
    world.grant(auto(Audience::TEAM, &["echo"]).approval(Approval::Ask)).await.unwrap();

    for era in ERAS {
        let client = client((), world.run(Audience::TEAM), era).await;
        let result = client.call_tool(CallToolRequestParams::new("mcp__fixture__echo")).await;
        let result = serde_json::to_value(result.unwrap()).unwrap();
        let id = world.until_asked().await.id.clone();
        assert_eq!(result["isError"], true);
        assert_eq!(result["_meta"]["ferrule/approvalRequired"], id);
        assert_says(&result["content"], &format!("Approval required (id {id})"));
    }
    assert!(world.journal("tools/call").is_empty());
}

#[tokio::test]
async fn a_server_is_believed_to_be_dangerous_but_harmless_only_on_trust() {
    let (mut reads, mut wipes) = (tool("reads"), tool("wipes"));
    reads["annotations"] = json!({"readOnlyHint": true});
    wipes["annotations"] = json!({"destructiveHint": true});
    let world = World::new().await;
    let draft = world.fixture_offering(&json!([reads, wipes]));
    let trusting = world.tenant("trusting");
    world.add(draft.clone()).await.unwrap();
    trusting.add(draft.trust_annotations()).await.unwrap();

    let levels = [world.tenant(Hub::DEFAULT_TENANT), trusting].map(|tenant| {
        ["reads", "wipes"]
            .map(|tool| tenant.explain(&Identity::Owner, FIXTURE, tool).unwrap().level)
    });
    assert_eq!(levels, [[Level::Write, Level::Admin], [Level::Read, Level::Admin]]);
}

#[tokio::test]
async fn a_first_edit_starts_from_the_grant_that_applied_and_then_stands_alone() {
    let world = World::with_fixture().await;
    let bot = Agent::new("bot", Audience::TEAM);
    world.add_agent(bot.clone()).await.unwrap();
    world.grant(auto(Subject::Everyone, &["echo"])).await.unwrap();

    world.edit_grants(FIXTURE, &[Audience::TEAM.into()], &[allow("env")]).await.unwrap();
    world.edit_grants(FIXTURE, &[Subject::agent("bot")], &[allow("pid")]).await.unwrap();
    world.grant(auto(Subject::Everyone, &["blob"])).await.unwrap();

    let tools = |agent| names(&world.run(agent).only(FIXTURE).unwrap());
    assert_eq!(tools(Agent::anonymous(Audience::TEAM)), ["echo", "env"]);
    assert_eq!(tools(bot.clone()), ["echo", "env", "pid"]);
    pid(&world.run(bot.clone())).await;

    world.remove_grant(FIXTURE, &Subject::agent("bot")).await.unwrap();
    assert_eq!(tools(bot), ["echo", "env"]);
}

#[tokio::test]
async fn a_tool_granted_without_a_mode_asks_or_for_the_public_is_denied() {
    let world = World::with_fixture().await;
    world.edit_grants(FIXTURE, &[Subject::Everyone], &[allow("mcp__fixture__pid")]).await.unwrap();

    let (team, public) = (world.run(Audience::TEAM), world.run(Audience::PUBLIC));
    assert_like!(refusal(&team, "pid").await, CallError::ApprovalRequired { .. });
    assert_like!(refusal(&public, "pid").await, CallError::UnknownTool(_));
}

#[tokio::test]
async fn an_edit_with_one_mistake_changes_nothing_and_suggests_a_name() {
    let world = World::with_fixture().await;
    let before = (world.grants(FIXTURE).unwrap(), world.audited(""));
    let (team, typo) = (Subject::from(Audience::TEAM), Subject::from(Audience::from("pubilc")));

    let error = world.edit_grants(FIXTURE, &[team.clone(), typo], &[allow("pid")]).await;
    assert_says(&error.unwrap_err(), "did you mean `public`?");
    assert_like!(world.remove_grant(FIXTURE, &team).await, Err(Error::NoGrant { .. }));
    let error = world.edit_grants(FIXTURE, &[team], &[allow("pid"), allow("ecko")]).await;
    assert_says(&error.unwrap_err(), "did you mean `echo`?");
    assert_eq!((world.grants(FIXTURE).unwrap(), world.audited("")), before);
}

#[tokio::test]
async fn granting_what_is_discovered_does_not_cover_what_comes_later() {
    let world = World::with_fixture().await;
    let team = [Audience::TEAM.into()];
    world.edit_grants(FIXTURE, &team, &[GrantEdit::AllowDiscovered]).await.unwrap();
    let owner = world.run(Identity::Owner);
    let before = owner.tools();

    text(&owner, "set_tools", json!({"tools": [tool("new")]})).await;
    ferrule_testkit::eventually("the tool is found", || !world.review(FIXTURE).unwrap().is_empty())
        .await;
    world.accept_all().await;
    assert_ne!(owner.tools(), before);
    assert_eq!(world.run(Audience::TEAM).tools(), before);
}

#[tokio::test]
async fn edits_made_at_the_same_time_are_all_kept() {
    let world = World::with_fixture().await;
    let (team, tools) = ([Audience::TEAM.into()], ["blob", "echo", "env", "pid"]);

    let edit = async |tool| world.edit_grants(FIXTURE, &team, &[allow(tool)]).await.unwrap();
    futures::future::join_all(tools.map(edit)).await;
    let world = world.reopen().await;
    assert_eq!(names(&world.run(Audience::TEAM).only(FIXTURE).unwrap()), tools);
}
