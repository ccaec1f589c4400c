//! What is removed leaves no row for a namesake to inherit.

use std::sync::Arc;

use ferrule_connector_core::{Answer, Approval, Identity, Subject};
use serde_json::json;

use crate::support::*;

/// Has a row of every kind, and `bot` is behind each that an agent can be.
async fn well_used() -> (World, Arc<MemoryStore>) {
    let store = Arc::new(MemoryStore::default());
    let grant = auto(Subject::agent("bot"), &["a", "b"]).approval(Approval::Ask);
    let world = World::granting_with(grant.ceiling("9/1h".parse().unwrap()), |hub| {
        hub.store(store.clone())
    })
    .await;
    world.add_agent(bot()).await.unwrap();
    let run = world.run(Identity::Registered("bot".into()));
    world.answer(&asked(&run, "a", json!({})).await, Answer::Always(HOUR)).await.unwrap();
    runs(&run, "a").await;
    asked(&run, "b", json!({})).await;
    world.describe_a("Changed.").await;

    let all = [
        "agent",
        "connector",
        "grant",
        "grant",
        "question",
        "question",
        "standing",
        "superseded",
        "tools",
        "usage",
    ];
    assert_eq!(kinds(&store), all);
    (world, store)
}

fn kinds(store: &MemoryStore) -> Vec<String> {
    store.keys().iter().map(|key| key.split('/').next().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn a_connector_takes_all_of_its_rows_with_it() {
    let (world, store) = well_used().await;

    world.remove(FIXTURE).await.unwrap();
    assert_eq!(store.keys(), ["agent/bot"]);
}

#[tokio::test]
async fn an_agent_takes_its_grants_counts_rules_and_questions_with_it() {
    let (world, store) = well_used().await;

    world.remove_agent(&"bot".into()).await.unwrap();
    world.accept_all().await;
    assert_eq!(kinds(&store), ["connector", "grant", "tools"]);
}
