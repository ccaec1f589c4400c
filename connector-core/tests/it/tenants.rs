//! Nothing crosses between tenants, whatever their connectors are called.

use ferrule_connector_core::catalog::Sharing;
use ferrule_connector_core::vault::ExposeSecret;
use ferrule_connector_core::{Agent, Audience, CallError, Identity};

use crate::support::*;

/// Ids that a careless key or path would confuse.
const IDS: [&str; 4] = ["alice", "Alice", "../alice", "alice\0"];

#[tokio::test]
async fn tenants_with_one_connector_name_share_no_secret_process_or_home() {
    let world = World::new().await;
    for id in IDS {
        let draft = world.fixture(&[]).sharing(Sharing::All).env("ACCOUNT", format!("{id:?}"));
        world.tenant(id).add(draft).await.unwrap();
    }

    let world = world.reopen().await;
    let mut seen = Vec::new();
    for id in IDS {
        let run = world.tenant(id).run(Identity::Owner);
        assert_eq!(variable(&run, "ACCOUNT").await, format!("{id:?}"));
        let (pid, home) = (pid(&run).await, home(&run).await);
        assert!(seen.iter().all(|(other, its_home)| *other != pid && *its_home != home));
        seen.push((pid, home));
    }
    assert!(world.connectors().is_empty());

    world.tenant(IDS[0]).remove(FIXTURE).await.unwrap();
    for (id, (pid, home)) in IDS.into_iter().zip(seen).skip(1) {
        assert!(pid.is_running() && home.exists());
        assert_eq!(world.tenant(id).secret_names(FIXTURE).await.unwrap(), ["ACCOUNT"]);
    }
    world.shutdown().await;
    assert!(world.nothing_runs());
}

#[tokio::test]
async fn grants_agents_and_audit_records_belong_to_one_tenant() {
    let world = World::new().await;
    let (alice, bob) = (world.tenant("alice"), world.tenant("bob"));
    let granted = share(&alice, world.fixture(&[])).await;
    let token = alice.add_agent(Agent::new("bot", Audience::PERSONAL)).await.unwrap();
    bob.add(world.fixture(&[])).await.unwrap();

    pid(&granted).await;
    assert_like!(refusal(&bob.run(Audience::PERSONAL), "pid").await, CallError::UnknownTool(_));
    assert_eq!(bob.authenticate(token.expose_secret()), None);
    let [first, second] = world.audited("call").try_into().unwrap();
    assert_eq!([&first["tenant"], &second["tenant"]], ["alice", "bob"]);
}
