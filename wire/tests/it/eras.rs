//! How a client finds a server's era, and how `serve` greets a client of each.

use ferrule_wire::{Client, ClientError, Closed, Era};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::support::{LEGACY, MODERN, Peer, SECOND, Tools, VERSION, meta, trying, unstuck};

/// The era that a client settles on with a server that follows `script`.
async fn probe(first: Era, script: impl AsyncFnOnce(&mut Peer)) -> Result<Era, ClientError> {
    let (mut server, pipe) = Peer::new();
    let connecting = tokio::spawn(Client::connect(pipe, trying(first)));
    let ((), client) = tokio::join!(script(&mut server), unstuck(connecting));
    client.unwrap().map(|client| client.era())
}

async fn be_initialized(server: &mut Peer) {
    let hello = server.answer("initialize", json!({ "protocolVersion": "2024-11-05" })).await;
    assert_eq!(hello["params"]["protocolVersion"], LEGACY);
    server.expect("notifications/initialized").await;
}

async fn support_only(server: &mut Peer, version: &str) {
    let id = server.expect("server/discover").await["id"].take();
    let data = json!({ "supported": [version], "requested": MODERN });
    server
        .send(json!({ "id": id, "error": { "code": -32022, "message": "No", "data": data } }))
        .await;
}

#[tokio::test(start_paused = true)]
async fn a_server_that_is_discovered_is_modern() {
    let era = probe(Era::Modern, async |server| {
        assert_eq!(server.be_discovered().await["params"]["_meta"][VERSION], MODERN);
    });
    assert_eq!(era.await.unwrap(), Era::Modern);
}

#[tokio::test(start_paused = true)]
async fn any_other_error_means_legacy_at_once() {
    let start = Instant::now();
    for code in [-32601, -32602, -32600, 0] {
        let era = probe(Era::Modern, async |server| {
            let request = server.expect("server/discover").await;
            server.refuse(&request, code).await;
            be_initialized(server).await;
        });
        assert_eq!(era.await.unwrap(), Era::Legacy);
    }
    assert!(start.elapsed().is_zero());
}

#[tokio::test(start_paused = true)]
async fn a_result_that_discovers_nothing_means_legacy() {
    for result in [json!({}), Value::Null, json!([]), json!("ok")] {
        let era = probe(Era::Modern, async |server| {
            server.answer("server/discover", result).await;
            be_initialized(server).await;
        });
        assert_eq!(era.await.unwrap(), Era::Legacy);
    }
}

#[tokio::test(start_paused = true)]
async fn silence_means_legacy_and_sooner_if_a_ping_is_answered() {
    for (answers_ping, seconds) in [(true, 2), (false, 32)] {
        let start = Instant::now();
        let era = probe(Era::Modern, async |server| {
            server.expect("server/discover").await;
            let ping = server.expect("ping").await;
            if answers_ping {
                server.refuse(&ping, -32601).await;
            }
            be_initialized(server).await;
        });
        assert_eq!(era.await.unwrap(), Era::Legacy);
        assert_eq!(start.elapsed().as_secs(), seconds);
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_modern_start_is_not_taken_for_legacy() {
    for (seconds, also_asked) in [(13, &["ping"][..]), (45, &["ping", "initialize"])] {
        let era = probe(Era::Modern, async |server| {
            sleep(seconds * SECOND).await;
            server.be_discovered().await;
            for method in also_asked {
                let request = server.expect(method).await;
                server.refuse(&request, -32601).await;
            }
        });
        assert_eq!(era.await.unwrap(), Era::Modern);
    }
}

#[tokio::test(start_paused = true)]
async fn an_unsupported_version_falls_back_only_to_one_that_is_offered() {
    let era = probe(Era::Modern, async |server| {
        support_only(server, "2025-06-18").await;
        be_initialized(server).await;
    });
    assert_eq!(era.await.unwrap(), Era::Legacy);

    let era = probe(Era::Modern, async |server| {
        support_only(server, "2099-01-01").await;
        assert_eq!(server.line().await, "");
    });
    assert_eq!(era.await.unwrap_err().to_string(), "the server speaks only protocol 2099-01-01");
}

#[tokio::test(start_paused = true)]
async fn an_unknown_legacy_version_is_named() {
    let era = probe(Era::Legacy, async |server| {
        server.answer("initialize", json!({ "protocolVersion": "2020-01-01" })).await;
    });
    assert!(matches!(era.await, Err(ClientError::Version(version)) if version == "2020-01-01"));
}

#[tokio::test(start_paused = true)]
async fn a_remembered_legacy_server_is_not_probed() {
    assert_eq!(probe(Era::Legacy, be_initialized).await.unwrap(), Era::Legacy);
}

#[tokio::test(start_paused = true)]
async fn a_remembered_legacy_server_may_have_been_upgraded() {
    let era = probe(Era::Legacy, async |server| {
        let hello = server.expect("initialize").await;
        server.refuse(&hello, -32601).await;
        server.be_discovered().await;
    });
    assert_eq!(era.await.unwrap(), Era::Modern);
}

#[tokio::test(start_paused = true)]
async fn an_exit_during_the_probe_is_reported_at_once() {
    let start = Instant::now();
    let era = probe(Era::Modern, async |server| {
        server.expect("server/discover").await;
        server.finish().await;
    });
    assert!(matches!(era.await, Err(ClientError::Lost(Closed::ByServer))));
    assert!(start.elapsed().is_zero());
}

#[tokio::test(start_paused = true)]
async fn serve_agrees_to_a_known_legacy_version_and_otherwise_offers_the_latest() {
    for (asked, agreed) in [("2024-11-05", "2024-11-05"), ("2020-01-01", LEGACY), (MODERN, LEGACY)]
    {
        let mut client = Peer::client_of(Tools::default());
        let response = client.ask("initialize", json!({ "protocolVersion": asked })).await;
        assert_eq!(response["result"]["protocolVersion"], agreed);
    }
}

#[tokio::test(start_paused = true)]
async fn serve_needs_a_handshake_or_complete_metadata() {
    let mut client = Peer::client_of(Tools::default());
    assert_eq!(client.ask("ping", json!({})).await["result"], json!({}));
    for meta in [json!({}), json!({ VERSION: MODERN }), json!(7)] {
        let response = client.ask("tools/list", json!({ "_meta": meta })).await;
        assert_eq!(response["error"]["code"], -32602);
    }

    let future = client.ask("tools/list", json!({ "_meta": { VERSION: "2099-01-01" } })).await;
    assert_eq!(future["error"]["code"], -32022);
    assert!(future["error"]["data"]["supported"].as_array().unwrap().contains(&MODERN.into()));

    let list = client.ask("tools/list", json!({ "_meta": meta() })).await;
    assert_eq!(list["result"]["resultType"], "complete");
    assert_eq!(list["result"]["cacheScope"], "private");
}
