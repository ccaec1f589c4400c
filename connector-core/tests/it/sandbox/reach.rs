//! What a sandbox rules out is not assumed of a connector's tools.

use std::os::unix::net::UnixListener;

use ferrule_connector_core::{CallError, Network};

use super::*;

/// Two connectors with files and no network.
async fn closed_pair() -> World {
    let world = World::new().await;
    let closed = Sandbox::default().network(Network::None).read(world.file("notes"));
    for name in [FIXTURE, "other"] {
        share(&world, fixture(name, &[]).sandbox(closed.clone())).await;
    }
    world
}

/// Whether a run that has used `other` needs a person before it uses the fixture.
async fn is_asked(world: &World) -> bool {
    let run = world.run(Audience::TEAM);
    run.call("mcp__other__echo", json!({})).await.unwrap();
    match call(&run, "echo", json!({})).await {
        Err(CallError::ApprovalRequired { .. }) => true,
        result => result.map(|_| false).unwrap(),
    }
}

#[tokio::test]
async fn a_connector_with_no_network_sends_nothing_out_until_it_has_a_host() {
    let world = closed_pair().await.reopen().await;
    assert!(!is_asked(&world).await);

    world.allow(FIXTURE, Sandbox::default().host("a.example")).await.unwrap();
    assert!(is_asked(&world).await);
}

#[tokio::test]
async fn a_granted_socket_is_a_way_out_for_as_long_as_it_is_granted() {
    let world = closed_pair().await;
    let socket = world.folder.path("socket");
    let _listener = UnixListener::bind(&socket).unwrap();

    world.allow(FIXTURE, Sandbox::default().read(&socket)).await.unwrap();
    assert!(is_asked(&world).await);
    world.replace(fixture(FIXTURE, &[])).await.unwrap();
    assert!(is_asked(&world).await);
    world.disallow(FIXTURE, &Sandbox::default().read(&socket)).await.unwrap();
    assert!(!is_asked(&world).await);
}

#[tokio::test]
async fn losing_the_sandbox_loses_the_assumption() {
    let world = closed_pair().await;

    world.replace(fixture(FIXTURE, &[]).unconfined()).await.unwrap();
    assert!(is_asked(&world).await);
}
