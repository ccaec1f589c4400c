//! Registered agents and their tokens.

use ferrule_connector_core::vault::ExposeSecret;
use ferrule_connector_core::{Agent, Audience, CallError, Error, Identity, Subject};

use crate::support::*;

fn bot() -> Agent {
    Agent::new("bot", Audience::TEAM)
}

fn registered() -> Identity {
    Identity::Registered("bot".into())
}

#[tokio::test]
async fn a_token_names_its_agent_until_it_is_rotated_or_the_agent_is_removed() {
    let world = World::new().await;
    let old = world.add_agent(bot()).await.unwrap();
    assert_eq!(world.authenticate(old.expose_secret()), Some(registered()));
    assert_eq!(world.authenticate(""), None);

    let new = world.rotate_token(&"bot".into()).await.unwrap();
    let world = world.reopen().await;
    assert_eq!(world.authenticate(old.expose_secret()), None);
    assert_eq!(world.authenticate(new.expose_secret()), Some(registered()));

    world.remove_agent(&"bot".into()).await.unwrap();
    assert_eq!(world.authenticate(new.expose_secret()), None);
}

#[tokio::test]
async fn an_open_run_follows_its_agent_to_another_audience_and_its_process() {
    let world = World::new().await;
    let personal = share(&world, world.fixture(&[])).await;
    world.add_agent(Agent::new("bot", Audience::PERSONAL)).await.unwrap();
    let run = world.run(registered());
    assert_eq!(pid(&run).await, pid(&personal).await);

    world.edit_agent(&"bot".into(), |agent| agent.audience = Audience::PUBLIC).await.unwrap();
    assert_ne!(pid(&run).await, pid(&personal).await);
}

#[tokio::test]
async fn a_removed_agent_s_run_has_no_tools_and_a_namesake_has_none_of_its_grants() {
    let world = World::with_fixture().await;
    world.add_agent(bot()).await.unwrap();
    world.grant(auto(Subject::Everyone, &["echo"])).await.unwrap();
    world.grant(auto(Subject::agent("bot"), &["pid"])).await.unwrap();
    let run = world.run(registered());

    world.remove_agent(&"bot".into()).await.unwrap();
    assert!(run.tools().is_empty());
    assert_like!(refusal(&run, "echo").await, CallError::UnknownTool(_));
    let record = &world.audited("call")[0];
    assert_eq!([&record["agent"], &record["reason"]], ["bot", "unknown-agent"]);

    world.add_agent(bot()).await.unwrap();
    assert_eq!(names(&world.run(registered())), ["mcp__fixture__echo"]);
}

#[tokio::test]
async fn a_bad_name_a_taken_name_or_an_unknown_audience_is_refused() {
    let world = World::with(|builder| builder.audience("customers")).await;
    let customer = Agent::new("bot", "customers".into());
    world.add_agent(customer.clone()).await.unwrap();

    assert_like!(world.add_agent(bot()).await, Err(Error::AgentExists(_)));
    assert_like!(world.add_agent(Agent::new("x", "staff".into())).await, Err(Error::Unknown(_)));
    let spaced = Agent::new("a b", Audience::TEAM);
    for agent in [Agent::anonymous(Audience::TEAM), spaced, bot().in_team("a/b")] {
        assert_like!(world.add_agent(agent).await, Err(Error::Name(_)));
    }
    assert_eq!(world.agents(), [customer]);
}
