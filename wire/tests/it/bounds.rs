//! Peers that ask, list or subscribe without end.

use std::sync::Arc;

use bytes::Bytes;
use ferrule_wire::{Arrival, Call, Client, ClientOptions, Incoming, Outgoing, Transport, limits};
use futures::{StreamExt, TryStreamExt};
use serde_json::json;

use crate::support::{Gateway, Peer, Pipe, Tools, meta, start, tool};

/// Each message that is still in memory holds a clone of the counter.
struct Counted(Pipe, Arc<()>);

struct Held(Bytes, #[expect(dead_code, reason = "it is only counted")] Arc<()>);

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Transport for Counted {
    fn split(self: Box<Self>) -> (Incoming, Box<dyn Outgoing>) {
        let Self(pipe, counter) = *self;
        let (incoming, outgoing) = Box::new(pipe).split();
        let arrivals = incoming.map_ok(move |arrival| match arrival {
            Arrival::Message { bytes, .. } => {
                Bytes::from_owner(Held(bytes, counter.clone())).into()
            }
            other => other,
        });
        (arrivals.boxed(), outgoing)
    }
}

#[tokio::test(start_paused = true)]
async fn a_list_keeps_its_entries_and_not_the_pages_that_they_came_in() {
    let ((mut server, pipe), counter) = (Peer::new(), Arc::new(()));
    let connecting = Client::connect(Counted(pipe, counter.clone()), ClientOptions::default());
    let client = tokio::join!(connecting, server.be_discovered()).0.unwrap();
    let before = Arc::strong_count(&counter);
    let (list, ()) = tokio::join!(client.list_tools(), async {
        for page in ["a", "b", "c"] {
            server.answer("tools/list", json!({ "tools": [tool(page)], "nextCursor": page })).await;
        }
        let last = server.expect("tools/list").await;
        assert_eq!(Arc::strong_count(&counter), before);
        server.reply(&last, json!({ "tools": [] })).await;
    });
    assert_eq!(list.unwrap().tools.len(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_list_is_cut_off_at_its_limit_in_bytes() {
    let (mut server, client) = Peer::server().await;
    let (list, ()) = tokio::join!(client.list_tools(), async {
        let id = &server.expect("tools/list").await["id"];
        let (first, text) = (tool("first"), "x".repeat(limits::TOOL_LIST_BYTES));
        let result = format!(r#"{{"tools":[{first},"{text}"]}}"#);
        server.write(format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)).await;
    });
    let list = list.unwrap();
    assert_eq!(list.tools.len(), 1);
    assert!(list.malformed[0].reason.ends_with("past the limit of 33554432 bytes"));
}

#[tokio::test(start_paused = true)]
async fn a_server_that_asks_for_input_without_end_fails_its_call() {
    let (mut server, client) = Peer::server().await;
    let call = start(&client, Call::default());
    for _ in 0..limits::ROUNDS {
        server
            .answer("tools/call", json!({ "resultType": "input_required", "requestState": "s" }))
            .await;
    }
    assert!(call.await.unwrap().unwrap_err().to_string().contains("over 64 times"));
}

#[tokio::test(start_paused = true)]
async fn a_servers_open_questions_are_limited() {
    let (mut server, upstream) = Gateway::upstream().await;
    let mut client = Gateway::session(&upstream, 1, json!({ "sampling": {} })).await;
    client.request(1, "tools/call", json!({ "name": "work" })).await;
    server.expect("tools/call").await;
    for id in 0..limits::OPEN_QUESTIONS {
        server.request(id, "sampling/createMessage", json!({})).await;
        client.expect("sampling/createMessage").await;
    }
    let refused = server.ask("sampling/createMessage", json!({})).await;
    assert!(refused["error"]["message"].as_str().unwrap().contains("256 open questions"));
}

#[tokio::test(start_paused = true)]
async fn calls_that_wait_for_an_answer_are_limited_in_number_and_time() {
    let (mut server, upstream) = Peer::server().await;
    let (mut client, mut meta) = (Gateway::session(&upstream, 1, json!({})).await, meta());
    meta["io.modelcontextprotocol/clientCapabilities"] = json!({ "sampling": {} });
    let question = json!({ "method": "sampling/createMessage", "params": {} });
    let asking = json!({ "resultType": "input_required", "inputRequests": { "q": question } });
    let mut call = async || {
        let call = client.ask("tools/call", json!({ "name": "work", "_meta": meta }));
        tokio::join!(call, server.answer("tools/call", asking.clone())).0
    };
    for _ in 0..limits::PARKED_CALLS {
        assert!(call().await["result"]["requestState"].is_string());
    }
    assert!(call().await["error"]["message"].as_str().unwrap().contains("256 calls that wait"));
    tokio::time::sleep(limits::ANSWER_WAIT * 2).await;
    assert!(call().await["result"]["requestState"].is_string());
}

#[tokio::test(start_paused = true)]
async fn the_resources_of_one_stream_are_limited() {
    let uris: Vec<_> = (0..=limits::WATCHED_RESOURCES).map(|n| format!("test://{n}")).collect();
    let params = json!({ "notifications": { "resourceSubscriptions": uris }, "_meta": meta() });
    let refused = Peer::client_of(Tools::default()).ask("subscriptions/listen", params).await;
    assert!(refused["error"]["message"].as_str().unwrap().contains("256 subscribed resources"));
}
