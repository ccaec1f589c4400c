//! What `serve` answers a scripted client.

use ferrule_wire::{limits, serve};
use serde_json::{Value, json};

use crate::support::{Peer, Tools, meta, progress, unstuck};

async fn call(client: &mut Peer, id: impl Into<Value>, name: &str) {
    client.request(id, "tools/call", json!({ "name": name, "_meta": meta() })).await;
}

async fn cancel(client: &mut Peer, id: impl Into<Value>) {
    client.notify("notifications/cancelled", json!({ "requestId": id.into() })).await;
}

#[tokio::test(start_paused = true)]
async fn a_slow_call_holds_up_no_other() {
    let mut client = Peer::client_of(Tools::default());
    call(&mut client, 1, "slow").await;
    call(&mut client, "1", "echo").await;
    assert_eq!(client.read().await["id"], "1");
    assert_eq!(client.read().await["id"], 1);
}

#[tokio::test(start_paused = true)]
async fn progress_carries_the_clients_token_and_stops_with_the_call() {
    let tools = Tools::default();
    let mut client = Peer::session_with(tools.clone()).await;
    let params = json!({ "name": "slow", "_meta": { "progressToken": "mine" } });
    client.request(1, "tools/call", params).await;

    for done in [1.0, 2.0] {
        let notice = client.expect("notifications/progress").await;
        assert_eq!(notice["params"], json!({ "progressToken": "mine", "progress": done }));
    }
    assert_eq!(client.read().await["id"], 1);
    tools.kept.lock()[0].report(&progress(3.0));
    client.expect_silence().await;
}

#[tokio::test(start_paused = true)]
async fn a_null_token_asks_for_no_progress() {
    let mut client = Peer::session_with(Tools::default()).await;
    let params = json!({ "name": "slow", "_meta": { "progressToken": null } });
    assert!(client.ask("tools/call", params).await["result"].is_object());
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_call_is_dropped_and_never_answered() {
    let tools = Tools::default();
    let mut client = Peer::client_of(tools.clone());
    call(&mut client, 1, "hang").await;
    cancel(&mut client, "1").await;
    assert_eq!(tools.hanging().await, 1);

    cancel(&mut client, 1).await;
    assert_eq!(tools.hanging().await, 0);
    client.expect_silence().await;
}

#[tokio::test(start_paused = true)]
async fn an_id_in_flight_cannot_be_used_again() {
    let mut client = Peer::client_of(Tools::default());
    call(&mut client, 1, "hang").await;
    call(&mut client, 1, "echo").await;
    assert_eq!(client.read().await["error"]["code"], -32600);
}

#[tokio::test(start_paused = true)]
async fn calls_past_the_limit_are_refused_until_one_ends() {
    let mut client = Peer::client_of(Tools::default());
    for id in 0..limits::CALLS_PER_CLIENT {
        call(&mut client, id, "hang").await;
    }
    call(&mut client, "over", "echo").await;
    assert!(client.line().await.contains("limit of 1024 calls"));

    cancel(&mut client, 0).await;
    call(&mut client, "within", "echo").await;
    assert!(client.read().await["result"].is_object());
}

#[tokio::test(start_paused = true)]
async fn a_call_that_two_parsers_could_read_differently_is_refused() {
    let mut client = Peer::session_with(Tools::default()).await;
    for (rest, cause) in [
        (r#""params":{"name":"echo","name":"fail"}"#, "repeated"),
        (r#""params":{"name":"echo","n\u0061me":"fail"}"#, "repeated"),
        (r#""params":{"name":"echo","arguments":{},"arguments":{}}"#, "repeated"),
        (r#""params":{"name":"echo","_meta":{"a":1,"a":2}}"#, "repeated"),
        (r#""params":{"name":"echo"},"params":{"name":"fail"}"#, "repeated"),
        (r#""params":{"name":"echo"},"method":"tools/call""#, "repeated"),
        (r#""params":{"name":"echo","Name":"fail"}"#, "mistaken"),
        (r#""params":{"name":"echo","_META":{}}"#, "mistaken"),
        (r#""params":{"name":"echo","InputResponses":{}}"#, "mistaken"),
        (r#""params":{"name":"echo","argumentſ":{}}"#, "mistaken"),
        (r#""params":{"name":"echo","arguments":[]}"#, "must be a JSON object"),
        (r#""params":{"name":7}"#, "`name`"),
        (r#""params":["echo"]"#, "an object belongs"),
    ] {
        client.write(format!(r#"{{"jsonrpc":"2.0","method":"tools/call",{rest},"id":1}}"#)).await;
        let response = client.read().await;
        assert_eq!(response["id"], 1, "{rest}");
        assert!(response["error"]["message"].as_str().unwrap().contains(cause), "{response}");
    }
}

#[tokio::test(start_paused = true)]
async fn params_with_too_many_members_are_refused() {
    let mut client = Peer::session_with(Tools::default()).await;
    let params = (0..=limits::MEMBERS).map(|key| (key.to_string(), 0)).collect();
    assert_eq!(client.ask("ping", params).await["error"]["code"], -32600);
}

#[tokio::test(start_paused = true)]
async fn what_has_no_usable_id_gets_an_error_without_one() {
    let (mut client, pipe) = Peer::new();
    tokio::spawn(serve(pipe.max_message(100), Tools::default()));
    for (line, code) in [
        (&b"hello"[..], -32700),
        (b"\xff\xfe", -32700),
        (br#"[{"jsonrpc":"2.0","id":1,"method":"ping"}]"#, -32600),
        (br#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#, -32600),
        (br#"{"jsonrpc":"2.0","id":{}}"#, -32600),
        (&[b'x'; 101], -32600),
    ] {
        client.write(line).await;
        let response = client.read().await;
        assert_eq!((response.get("id"), &response["error"]["code"]), (None, &code.into()));
    }
    assert_eq!(client.ask("ping", json!({})).await["result"], json!({}));
}

#[tokio::test(start_paused = true)]
async fn responses_and_notifications_are_never_answered() {
    let mut client = Peer::session_with(Tools::default()).await;
    let error = json!({ "code": -32700, "message": "Parse error" });
    client.send(json!({ "id": 1, "result": {} })).await;
    client.send(json!({ "id": null, "error": error })).await;
    client.send(json!({ "error": error })).await;
    client.notify("tools/call", json!({ "name": "echo" })).await;
    client.expect_silence().await;
}

#[tokio::test(start_paused = true)]
async fn unknown_methods_and_cursors_are_errors() {
    let mut client = Peer::session_with(Tools::default()).await;
    assert_eq!(client.ask("tasks/list", json!({})).await["error"]["code"], -32601);
    assert_eq!(client.ask("tools/list", json!({ "cursor": "2" })).await["error"]["code"], -32602);
}

#[tokio::test(start_paused = true)]
async fn calls_in_flight_are_answered_after_the_input_ends() {
    let (mut client, pipe) = Peer::new();
    let serving = tokio::spawn(serve(pipe, Tools::default()));
    call(&mut client, 1, "slow").await;
    client.finish().await;

    assert_eq!(client.read().await["id"], 1);
    unstuck(serving).await.unwrap().unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_failed_write_drops_every_call() {
    let ((mut client, pipe), tools) = (Peer::new(), Tools::default());
    let serving = tokio::spawn(serve(pipe, tools.clone()));
    call(&mut client, 1, "hang").await;
    call(&mut client, 2, "slow").await;
    drop(client);

    unstuck(serving).await.unwrap().unwrap_err();
    assert_eq!(tools.hanging().await, 0);
}
