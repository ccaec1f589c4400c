//! A machine that cannot enforce everything starts a connector only once that is accepted.

use std::sync::Arc;

use ferrule_connector_core::isolation::{self, Launcher, Shortfall};
use ferrule_connector_core::{Network, Status};

use super::*;

fn held_to(landlock: u8) -> impl Fn(HubBuilder) -> HubBuilder {
    move |hub| hub.launcher(Arc::new(launcher().held_to(landlock, false)))
}

#[tokio::test]
async fn where_all_is_enforced_there_is_nothing_to_accept() {
    let (world, _) = confined(Sandbox::default()).await;

    assert!(world.isolation().accepted && world.sandbox().enforced.shortfalls.is_empty());
    world.accept_shortfalls().await.unwrap();
    assert!(world.audited("shortfalls-accepted").is_empty());
}

#[tokio::test]
async fn nothing_starts_until_it_is_accepted_and_once_is_enough() {
    let world = World::with(held_to(4)).await;
    let error = world.add(world.fixture(&[])).await.unwrap_err();
    assert_says(&error, "ferrule isolation --accept");
    assert_says(&error, &Shortfall::HostRules.to_string());
    assert!(world.started().is_empty() && !world.sandbox().enforced.accepted);

    world.accept_shortfalls().await.unwrap();
    assert!(world.connector(FIXTURE).unwrap().failure.is_none());
    pid(&world.run(Identity::Owner)).await;

    let world = world.close().await.into_world(held_to(4)).await;
    world.tenant("other").add(world.fixture(&[])).await.unwrap();
    world.accept_shortfalls().await.unwrap();
    assert_eq!(world.audited("shortfalls-accepted").len(), 1);
}

#[tokio::test]
async fn a_new_shortfall_or_a_damaged_record_must_be_accepted_again() {
    let world = World::with(held_to(4)).await;
    world.accept_shortfalls().await.unwrap();

    let world = world.close().await.into_world(held_to(3)).await;
    assert_says(&world.add(world.fixture(&[])).await.unwrap_err(), &Shortfall::Network.to_string());
    fs::write(world.folder.path("state/shortfalls.json"), "[\"meta").unwrap();
    assert!(!world.close().await.into_world(held_to(4)).await.isolation().accepted);
}

#[tokio::test]
async fn a_host_accepts_only_those_that_it_names_and_only_for_itself() {
    let some = launcher().held_to(4, false).machine().shortfalls_for(&isolation::Network::None);
    let world = World::with(|hub| held_to(4)(hub).accept(some.clone())).await;

    let closed = world.fixture(&[]).sandbox(Sandbox::default().network(Network::None));
    assert_eq!(world.add(closed).await.unwrap().status, Status::Connected);
    assert_says(&world.add(fixture("public", &[])).await.unwrap_err(), "cannot enforce");

    let world = world.close().await.into_world(held_to(4)).await;
    assert_says(&world.connect(FIXTURE).await.unwrap_err(), "cannot enforce");
}

#[tokio::test]
async fn a_connector_without_a_sandbox_needs_no_acceptance() {
    let world = World::with(held_to(4)).await;

    assert_eq!(world.add(world.fixture(&[]).unconfined()).await.unwrap().status, Status::Connected);
}

#[tokio::test]
async fn only_personal_agents_are_told_where_the_machine_is_weak() {
    let world = World::with(held_to(4)).await;
    world.register(world.fixture(&[])).await.unwrap();
    world.grant(auto(Subject::Everyone, &["pid"])).await.unwrap();

    for (audience, is_told) in [(Audience::PERSONAL, true), (Audience::PUBLIC, false)] {
        let error = refusal(&world.run(audience), "pid").await.to_string();
        assert_eq!(error.contains(&Shortfall::HostRules.to_string()), is_told, "{error}");
    }
}
