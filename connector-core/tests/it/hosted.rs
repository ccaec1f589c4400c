//! An rmcp `ServerHandler` as a connector.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use ferrule_connector_core::wire::Era;
use ferrule_connector_core::{
    Answer, Approval, Audience, CallError, Definition, Error, Handler, Subject, limits,
};
use rmcp::tool_router;
use serde_json::json;
use tokio::time::Instant;

use crate::support::*;

#[derive(Default)]
struct Counter(AtomicU32);

#[tool_router(server_handler)]
impl Counter {
    /// Counts its calls.
    #[rmcp::tool]
    fn count(&self) -> String {
        (self.0.fetch_add(1, Ordering::Relaxed) + 1).to_string()
    }

    /// Starts again.
    #[rmcp::tool]
    fn reset(&self) {
        self.0.store(0, Ordering::Relaxed);
    }
}

async fn with_counter() -> World {
    let world = World::new().await;
    let info = world.attach(Definition::hosted(FIXTURE), Handler(Counter::default)).await.unwrap();
    assert_eq!((info.tools, info.era), (2, Some(Era::Modern)));
    world.grant(auto(Subject::Everyone, &["count"])).await.unwrap();
    world
}

#[tokio::test]
async fn a_handler_is_governed_and_each_audience_has_its_own() {
    let world = with_counter().await;
    let (team, public) = (world.run(Audience::TEAM), world.run(Audience::PUBLIC));

    for (run, count) in [(&team, "1"), (&team, "2"), (&public, "1")] {
        assert_eq!(text(run, "count", json!({})).await, count);
    }
    assert_like!(refusal(&team, "reset").await, CallError::UnknownTool(_));
    assert_eq!(world.audited("call").len(), 4);
}

#[tokio::test]
async fn after_reopening_a_handler_keeps_its_grants_and_works_once_attached() {
    let world = with_counter().await.reopen().await;
    let run = world.run(Audience::TEAM);
    assert_says(&refusal(&run, "count").await, "the host has not attached it");

    world.attach(Definition::hosted(FIXTURE), Handler(Counter::default)).await.unwrap();
    assert_eq!(text(&run, "count", json!({})).await, "1");
}

#[tokio::test]
async fn a_handler_cannot_take_a_program_s_name() {
    let world = World::with_fixture().await;

    let attached = world.attach(Definition::hosted(FIXTURE), Handler(Counter::default)).await;
    assert_like!(attached, Err(Error::ConnectorExists(_)));
}

/// Here, since a paused clock would run ahead of a process.
#[tokio::test]
async fn a_call_hears_progress_while_it_waits_for_a_person_and_gives_up_after_five_minutes() {
    let (person, store) = (Person::saying(None), Arc::new(MemoryStore::default()));
    let world = World::with(|hub| hub.approver(person.clone()).store(store.clone())).await;
    world.attach(Definition::hosted(FIXTURE), Handler(Counter::default)).await.unwrap();
    world.grant(team(Approval::Ask)).await.unwrap();
    let (run, (waiting, notices)) = (world.run(bot()), followed(json!({})));

    tokio::time::pause();
    let began = Instant::now();
    let ended = run.call_with("mcp__fixture__count", waiting).await;
    assert_eq!(began.elapsed().as_secs(), 5 * 60);
    tokio::time::resume();

    let Err(CallError::ApprovalTimedOut { id }) = ended else { panic!("{ended:?}") };
    let notices = notices();
    assert!(notices.len() >= 10 && notices.is_sorted_by(|a, b| a.0 < b.0), "{notices:?}");
    assert_says(&notices[0].1, &id);

    world.answer(&id, Answer::Once).await.unwrap();
    assert_eq!(text(&run, "count", json!({})).await, "1");
    assert_eq!(person.shown().len(), 1);
}

#[tokio::test]
async fn an_integration_s_document_is_bounded() {
    let (world, text) = (World::new().await, "x".repeat(limits::DOCUMENT_BYTES));
    let edit = world.edit_documents(|edit| edit.put("own/large", &text, None));
    assert_like!(edit.await, Err(Error::Document));
}
