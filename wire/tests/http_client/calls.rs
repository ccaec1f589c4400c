//! How a call ends, and whether it may have run.

use std::io;
use std::time::Duration;

use ferrule_wire::{Call, limits};
use futures::future::join_all;
use serde_json::json;
use tokio::net::{TcpListener, TcpSocket};
use tokio::time::timeout;

use crate::site::{
    CALL, Site, connect, event, events, message, plain, remote, soon, streaming, work,
};

#[tokio::test]
async fn a_stream_that_is_cut_or_ends_in_mid_call_leaves_the_outcome_unknown_and_is_not_sent_again()
{
    let (site, mut streams) = streaming(CALL).await;
    let client = site.client().await;
    for (calls, is_cut) in [(1, true), (2, false)] {
        let (outcome, ()) = tokio::join!(work(&client), async {
            let (_, feed) = streams.recv().await.unwrap();
            feed.send(if is_cut { Err(io::Error::other("cut")) } else { Ok("data: {".into()) })
                .unwrap();
        });
        assert!(outcome.unwrap_err().outcome_unknown());
        assert_eq!(site.count(CALL), calls);
    }
    assert!(client.is_alive(limits::KEEP_ALIVE).await);
}

#[tokio::test]
async fn a_stream_with_ids_is_taken_up_again_without_repeating_the_call() {
    let asked = std::sync::OnceLock::new();
    let site = Site::new(move |seen| match (seen.what.as_str(), seen.header("last-event-id")) {
        (CALL, _) => asked.set(seen.answer()).ok().map(|()| events("id: 7\nretry: 1\ndata:\n\n").0),
        ("GET", "7") => Some(events(&event(asked.get()?)).0),
        _ => None,
    })
    .await;
    assert_eq!(work(&site.client().await).await.unwrap(), "done");
    assert_eq!(site.count(CALL), 1);
}

#[tokio::test]
async fn only_a_client_error_says_that_a_call_has_not_run() {
    for (status, is_unknown) in [(413, false), (429, false), (500, true), (504, true), (200, true)]
    {
        let site = Site::new(move |seen| (seen.what == CALL).then(|| plain(status, "no"))).await;
        let error = work(&site.client().await).await.unwrap_err();
        assert_eq!((error.outcome_unknown(), site.count(CALL)), (is_unknown, 1), "{error}");
    }
}

#[tokio::test]
async fn a_port_where_nobody_listens_is_reported_without_the_rest_of_the_url() {
    let bound = TcpSocket::new_v4().unwrap();
    bound.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let remote = remote(&format!("http://{}/canary?key=canary", bound.local_addr().unwrap()));
    assert!(!format!("{remote:?}").contains("canary"));
    let error = connect(remote).await.unwrap_err();
    assert!(error.to_string().contains("cannot connect") && !error.outcome_unknown(), "{error}");
    assert!(!format!("{error:?}").contains("canary"));
}

#[tokio::test]
async fn an_error_is_quoted_in_whole_words() {
    let text = format!("{} token canary-{}", "no ".repeat(55), "7".repeat(40));
    let site = Site::new(move |_| Some(plain(500, &text))).await;
    let error = connect(site.remote()).await.unwrap_err().to_string();
    assert!(error.ends_with("no token…"), "{error}");
}

#[tokio::test]
async fn an_answer_over_the_limit_fails_only_its_call_and_names_the_limit() {
    let site = Site::new(|seen| {
        let mut large = seen.answer();
        large["result"]["padding"] = "x".repeat(3 << 20).into();
        match seen.body["params"]["name"].as_str()? {
            "json" => Some(message(200, &large)),
            "event" => Some(events(&event(&large)).0),
            _ => None,
        }
    })
    .await;
    let client = connect(site.remote().max_message(1 << 20)).await.unwrap();
    for tool in ["json", "event"] {
        let error = soon(client.call_tool(tool, Call::default())).await.unwrap_err();
        assert!(error.to_string().contains("limit of 1 MiB") && error.outcome_unknown(), "{error}");
        assert!(soon(site.client().await.call_tool(tool, Call::default())).await.is_ok());
    }
    let large = Call::new(json!({ "text": "x".repeat(1 << 20) }).into()).unwrap();
    assert!(!client.call_tool("work", large).await.unwrap_err().outcome_unknown());
    assert_eq!(work(&client).await.unwrap(), "done");
    assert_eq!(site.count(CALL), 5);
}

#[tokio::test]
async fn an_event_that_never_ends_is_given_up_at_the_limit() {
    let (site, mut streams) = streaming(CALL).await;
    let client = connect(site.remote().max_message(1 << 20)).await.unwrap();
    let (outcome, ()) = tokio::join!(work(&client), async {
        let (_, feed) = streams.recv().await.unwrap();
        feed.send(Ok(format!("data: {}", "x".repeat(8 << 20)))).unwrap();
        soon(feed.closed()).await;
    });
    assert!(outcome.unwrap_err().to_string().contains("limit of 1 MiB"));
}

#[tokio::test]
async fn a_cancelled_legacy_call_is_announced_and_gives_up_its_connection() {
    let (site, mut streams) = streaming(CALL).await;
    let client = site.client().await;
    // A server that is told of a cancellation sends no answer, and may leave the stream open.
    for number in 1..=limits::REQUESTS_PER_REMOTE + 1 {
        let (call, feed) = tokio::select! {
            outcome = work(&client) => panic!("{outcome:?}"),
            stream = streams.recv() => stream.unwrap(),
        };
        let notice = site.nth(number, "notifications/cancelled").await;
        assert_eq!(notice.body["params"]["requestId"], call.body["id"]);
        soon(feed.closed()).await;
    }
}

#[tokio::test]
async fn a_request_past_the_limit_waits_for_another_to_end() {
    let (site, mut streams) = streaming(CALL).await;
    let client = site.client().await;
    let serving = async {
        let mut open = Vec::new();
        while open.len() < limits::REQUESTS_PER_REMOTE {
            open.push(streams.recv().await.unwrap());
        }
        assert!(timeout(Duration::from_millis(200), streams.recv()).await.is_err());
        open.pop();
        streams.recv().await.unwrap();
    };
    tokio::join!(join_all((0..=limits::REQUESTS_PER_REMOTE).map(|_| work(&client))), serving);
}

#[tokio::test]
async fn a_server_that_never_finishes_its_handshake_is_given_up() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}/mcp", listener.local_addr().unwrap());
    let silent = async {
        let accepted = listener.accept().await;
        tokio::time::pause();
        accepted
    };
    let error = tokio::join!(connect(remote(&url)), silent).0.unwrap_err();
    assert!(error.to_string().contains("timed out") && !error.outcome_unknown(), "{error}");
}
