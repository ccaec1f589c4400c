//! What an agent is told of connectors, and how it asks for one.

use std::pin::pin;
use std::sync::Arc;

use ferrule_connector_core::catalog::{Entry, Origin};
use ferrule_connector_core::wire::Service;
use ferrule_connector_core::{
    Agent, Approval, Audience, CallError, Grant, Pattern, Run, ToolResult, limits,
};
use futures::{FutureExt, StreamExt};
use serde_json::json;

use crate::support::*;

const REQUEST: &str = "request_connector";

fn entry(id: &str, band: &str, input: Option<&str>, description: &str) -> Entry {
    let inputs = Vec::from_iter(input.map(|kind| json!({"name": "it", "kind": kind})));
    let recipe = json!({"package": {"runner": "npx", "name": id, "version": "1.0.0"}});
    let entry = json!({
        "id": id, "name": id, "title": id.to_uppercase(), "description": description,
        "band": band, "recipe": recipe, "inputs": inputs,
    });
    serde_json::from_value(entry).unwrap()
}

async fn with_entries(entries: Vec<Entry>) -> World {
    World::with(|hub| hub.catalog(vec![Arc::new(entries.clone())]).audience("guests")).await
}

async fn shop() -> World {
    with_entries(vec![
        entry("clock", "more", None, "Tells the time."),
        entry("tracker", "popular", Some("key"), "Files issues and tickets."),
        entry("helpdesk", "more", Some("key"), "Answers tickets."),
        entry("notes", "popular", None, "Keeps notes."),
        entry("stranger", "community", None, "Files issues about the weather."),
    ])
    .await
}

async fn ask(run: &Run, connector: &str) -> ToolResult {
    run.call(REQUEST, json!({"connector": connector, "reason": "To help."})).await.unwrap()
}

fn cards(world: &World) -> Vec<String> {
    world.offers(None).iter().map(|(offer, _)| offer.entry.clone()).collect()
}

async fn give(world: &World, connector: &str, audience: Audience) {
    let grant = Grant::to(audience).on(connector).tools_matching(Pattern::any());
    world.grant(grant.approval(Approval::Auto)).await.unwrap();
}

#[tokio::test]
async fn a_briefing_names_what_is_live_and_offers_the_popular_and_cheap_first() {
    let world = shop().await;
    let run = world.run(bot()).offering();
    let offers = "notes (needs only a yes), tracker (needs a key), clock (needs only a yes), helpdesk (needs a key).";
    for part in ["No connector is live", offers, REQUEST, "Never work around"] {
        assert_says(&run.briefing(), part);
    }
    assert!(!world.run(bot()).briefing().contains(REQUEST));

    world.add(fixture("notes", &[])).await.unwrap();
    world
        .add(fixture("work", &[]).origin(Origin::Curated { entry: "tracker".into() }))
        .await
        .unwrap();
    give(&world, "notes", Audience::TEAM).await;
    give(&world, "work", Audience::TEAM).await;
    assert_says(&run.briefing(), "live for you: notes, work.");
    assert_says(&run.briefing(), "such as: clock (needs only a yes), helpdesk (needs a key).");
    for wanted in ["tracker", "work", "keep notes"] {
        assert_says(&ask(&run, wanted).await.texts().concat(), "is live for you");
    }
    assert!(cards(&world).is_empty());
}

#[tokio::test]
async fn a_client_gets_the_briefing_and_hears_when_it_changes() {
    let world = shop().await;
    let run = world.run(bot()).offering();
    let searching = run.clone().searching();
    let mut changes = pin!(searching.changes());
    world.add(fixture("notes", &[])).await.unwrap();
    assert!(changes.next().now_or_never().is_none());

    give(&world, "notes", Audience::TEAM).await;
    assert!(changes.next().now_or_never().is_some());
    assert_eq!(run.instructions(), Some(run.briefing()));
    assert_says(&run.tools().last().unwrap().description().unwrap(), &run.briefing());
}

#[tokio::test]
async fn a_request_makes_one_card_connects_nothing_and_says_to_stop() {
    let world = shop().await;
    let run = world.run(bot()).offering();
    let result = ask(&run, "tracker").await;
    assert_eq!(ask(&run, " Tracker ").await, result);
    assert_eq!(ask(&run, "file an isue").await, result);

    let [(offer, _)] = &world.offers(None)[..] else { panic!("there is not one card") };
    assert_eq!((offer.reason.as_str(), offer.run.as_str()), ("To help.", run.id()));
    assert_eq!(json!(result)["_meta"]["ferrule/offer"], offer.id);
    let text = result.texts().concat();
    assert_says(&text, "Stop, and tell the user that you need TRACKER, which needs a key");
    assert!(!text.contains("ferrule") && !result.is_error() && world.connectors().is_empty());
    assert_eq!([&world.last_call()["tool"], &world.last_call()["reason"]], [REQUEST, "builtin"]);
}

#[tokio::test]
async fn an_unclear_or_malformed_request_makes_no_card() {
    let world = shop().await;
    let run = world.run(bot()).offering();
    let several = ask(&run, "tickets").await.texts().concat();
    assert!(
        several.contains("- tracker (needs a key)") && several.contains("- helpdesk"),
        "{several}"
    );
    assert_says(&ask(&run, "time travel").await.texts().concat(), "ask again with its id");
    for community in ["stranger", "weather"] {
        assert_says(&ask(&run, community).await.texts().concat(), "no connector fits");
    }
    let long = "é".repeat(limits::OFFER_REASON + 1);
    for reason in [json!(null), json!(" "), json!(long), json!(7)] {
        let result = run.call(REQUEST, json!({"connector": "notes", "reason": reason})).await;
        assert_says(&result.unwrap().texts().concat(), "Nothing was done");
    }
    assert!(cards(&world).is_empty());
}

#[tokio::test]
async fn an_agent_that_asks_for_too_many_is_told_so() {
    let ids = (0..=limits::OFFERS_PER_CALLER).map(|n| format!("e{n}")).collect::<Vec<_>>();
    let world = with_entries(ids.iter().map(|id| entry(id, "more", None, "")).collect()).await;
    let run = world.run(bot()).offering();
    assert_eq!(run.briefing().matches("needs only a yes").count(), limits::NAMED_OFFERS);
    for id in &ids[1..] {
        assert!(!ask(&run, id).await.is_error());
    }
    assert_says(&ask(&run, "e0").await.texts().concat(), "too many are waiting");
}

#[tokio::test]
async fn nothing_tells_whether_an_ungranted_connector_is_installed() {
    let world = shop().await;
    let run = world.run(bot()).offering();
    let view =
        async || (run.briefing(), run.tools(), ask(&run, "tracker").await, ask(&run, "own").await);
    let before = view().await;
    for name in ["tracker", "own"] {
        world.add(fixture(name, &[])).await.unwrap();
        give(&world, name, Audience::PERSONAL).await;
    }
    assert_eq!(view().await, before);
}

#[tokio::test]
async fn other_audiences_learn_of_no_connector_that_they_lack() {
    let world = shop().await;
    for audience in [Audience::PUBLIC, Audience::from("guests")] {
        let run = world.run(Agent::new("guest", audience)).offering();
        let told = run.briefing() + &run.instructions().unwrap();
        assert!(["notes", "tracker", REQUEST].iter().all(|name| !told.contains(name)), "{told}");
        assert!(run.tools().is_empty());
        let asked = run.call(REQUEST, json!({"connector": "notes", "reason": "Why not."})).await;
        assert_like!(asked, Err(CallError::UnknownTool(_)));
    }
    assert!(cards(&world).is_empty() && world.run(bot()).tools().is_empty());
}

#[tokio::test]
async fn a_tenant_s_cards_are_bounded_too() {
    let world = shop().await;
    let run = |n| world.run(Agent::new(format!("bot{n}"), Audience::PERSONAL)).offering();
    for n in 0..limits::OFFERS {
        assert!(!ask(&run(n), "notes").await.is_error());
    }
    assert_says(&ask(&run(limits::OFFERS), "notes").await.texts().concat(), "too many are waiting");
}
