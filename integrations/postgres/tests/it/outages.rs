//! A replica that is cut off, and a database that goes away.

use std::pin::pin;
use std::sync::Arc;

use async_trait::async_trait;
use ferrule_connector_core::wire::{Input, InputRequest, Object, Peer, RpcError};
use ferrule_connector_core::{
    Agent, Approval, Audience, Call, CallError, Definition, GrantEdit, Json, Subject,
};
use ferrule_testkit::{Guest, eventually};
use serde_json::json;
use tokio::sync::Notify;

use crate::cluster::{Cable, Cluster, all, bot, echo, says};

/// A client whose model answers only when it is told to.
#[derive(Default)]
struct Model {
    asked: Notify,
    may_answer: Notify,
}

impl Model {
    /// Has the notebook's tool `ask` use it.
    fn call(self: Arc<Self>) -> Call {
        let params = json!({ "messages": [], "maxTokens": 9 });
        let request = json!({ "method": "sampling/createMessage", "params": params });
        Call::new(json!({ "key": "q", "request": request }).into()).unwrap().answered_by(self)
    }
}

#[async_trait]
impl Peer for Model {
    fn offers(&self, _: Input) -> Option<Json> {
        Some(Json::EMPTY_OBJECT)
    }

    async fn ask(&self, requests: Vec<InputRequest>) -> Result<Object, RpcError> {
        self.asked.notify_one();
        self.may_answer.notified().await;
        let content = json!({ "type": "text", "text": "sampled" });
        let answer = json!({ "role": "assistant", "model": "test", "content": content });
        Ok(requests.into_iter().map(|request| (request.key, answer.clone().into())).collect())
    }
}

#[tokio::test]
async fn a_replica_that_is_cut_off_allows_nothing_once_a_revoke_has_returned_and_then_catches_up() {
    let (cluster, [one]) = Cluster::of().await;
    let cable = Cable::to(&cluster.database).await;
    let far = cluster.replica_at(1, cable.port).await;
    echo(&far).await.unwrap();
    one.add(Definition::command("notes", ferrule_testkit::notebook(), ["--legacy"])).await.unwrap();
    one.grant(all("notes", Approval::Auto).sampling()).await.unwrap();
    let (model, run) = (Arc::new(Model::default()), far.run(bot()));
    let sampling = run.call_with("mcp__notes__ask", model.clone().call());
    let sampling = async { sampling.await.map(|result| result.texts().concat()) };
    let mut sampling = pin!(sampling);
    tokio::select! {
        ended = &mut sampling => panic!("{ended:?}"),
        () = model.asked.notified() => {}
    }

    cable.set_cut(true);
    one.edit_grants("fx", &[Subject::agent("bot")], &[GrantEdit::Revoke]).await.unwrap();
    assert!(matches!(echo(&far).await, Err(CallError::NotReady(_))));
    assert!(far.health().unready.is_some() && one.health().unready.is_none());
    model.may_answer.notify_one();
    says(sampling.await, "the hub is not ready");

    // It also misses a deletion that the database has forgotten by the time that it is back.
    one.remove_grant("fx", &Subject::agent("bot")).await.unwrap();
    cluster.database.sql(
        "delete from ferrule.rows where value is null; update ferrule.head set horizon = revision",
    );
    let pids = far.connector("fx").unwrap().pids;
    cable.set_cut(false);
    eventually("it is ready", || far.health().unready.is_none()).await;
    says(echo(&far).await, "Unknown tool");
    assert_eq!((far.grants("fx").unwrap().len(), far.connector("fx").unwrap().pids), (1, pids));
}

#[tokio::test]
async fn without_the_database_nothing_changes_and_with_it_again_all_goes_on() {
    let (cluster, [one, other]) = Cluster::of().await;
    echo(&other).await.unwrap();
    let guest = Guest::connect(other.run(bot()).into_transport(), false).await;
    cluster.database.crash();
    says(one.add_agent(Agent::new("early", Audience::TEAM)).await, "PostgreSQL");
    eventually("it is not ready", || other.health().unready.is_some()).await;
    says(echo(&other).await, "cannot confirm that its grants are current");
    assert!(other.run(bot()).tools().is_empty());
    for list in ["tools/list", "resources/list", "prompts/list"] {
        says(guest.request(list, json!({})).await, "cannot confirm that its grants are current");
    }
    assert!(guest.heard("list_changed").is_empty());

    cluster.database.resume();
    guest.hears(1, "tools/list_changed").await;
    assert!(guest.request("tools/list", json!({})).await.unwrap().to_string().contains("fx__echo"));
    eventually("both are ready", || [&one, &other].iter().all(|it| it.health().unready.is_none()))
        .await;
    echo(&other).await.unwrap();
    one.add_agent(Agent::new("late", Audience::TEAM)).await.unwrap();
    assert_eq!(
        other.agents(),
        [Agent::new("bot", Audience::TEAM), Agent::new("late", Audience::TEAM)]
    );
}
