//! One agent's limits, which leave every other agent alone.

use std::convert::Infallible;
use std::time::Duration;

use ferrule_connector_core::wire::{Era, limits};
use ferrule_gateway::ControlSocket;
use futures::stream;
use http::Method;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, UnixStream};
use tokio::time::{Instant, timeout};

use crate::client::said;
use crate::world::{MAX_MESSAGE, World};

#[tokio::test]
async fn sessions_are_bounded_for_each_agent() {
    let world = World::new(Era::Modern).await;
    let client = world.agent("one").await;
    let first = client.speaking(Era::Legacy).await;
    for _ in 1..limits::SESSIONS {
        assert_eq!(client.greet().await.status, 200);
    }
    let refused = client.greet().await;
    assert_eq!(refused.status, 429);
    assert!(refused.headers.contains_key("retry-after"));
    assert_eq!(world.agent("other").await.greet().await.status, 200);

    assert_eq!(first.send(Method::DELETE, "").await.status, 200);
    assert_eq!(client.greet().await.status, 200);
}

#[tokio::test]
async fn calls_in_flight_are_bounded_for_each_agent_and_can_be_cancelled_at_the_limit() {
    let world = World::new(Era::Modern).await;
    let client = world.agent("one").await;
    let session = client.speaking(Era::Legacy).await;
    let first = session.hang().await;
    for _ in 1..limits::CALLS_PER_CLIENT {
        // A legacy call outlives its connection, which spares the test a thousand descriptors.
        session.hang().await;
    }
    assert_eq!((client.status().await, session.status().await), (429, 429));
    assert_eq!(world.agent("other").await.status().await, 200);

    session.cancel(&first).await;
    world.until("hanging", limits::CALLS_PER_CLIENT - 1).await;
    assert_eq!(client.status().await, 200);
    assert_eq!(session.send(Method::DELETE, "").await.status, 200);
    world.until("hanging", 0).await;
}

#[tokio::test]
async fn a_body_is_bounded_whether_or_not_its_length_is_announced() {
    let world = World::new(Era::Modern).await;
    let client = world.agent("bot").await;
    let large = "x".repeat(MAX_MESSAGE / 2);
    assert!(said(&client.call("request", json!({ "large": large })).await).contains(&large));

    let announced = client.with("content-length", &(MAX_MESSAGE + 1).to_string());
    let nothing = reqwest::Body::wrap_stream(stream::pending::<Result<String, Infallible>>());
    assert_eq!(announced.send(Method::POST, nothing).await.status, 413);
    let chunks = stream::iter([large.clone(), large, "x".into()].map(Ok::<_, Infallible>));
    assert_eq!(client.send(Method::POST, reqwest::Body::wrap_stream(chunks)).await.status, 413);
}

#[tokio::test]
async fn named_runs_are_bounded_for_each_agent() {
    let world = World::new(Era::Modern).await;
    let client = world.agent("one").await;
    let status = async |run: &str| {
        client.with("ferrule-run", run).request("server/discover", json!({})).await.status
    };
    assert_eq!(status(&"x".repeat(129)).await, 400);
    for run in 0..4096 {
        assert_eq!(status(&run.to_string()).await, 200);
    }
    assert_eq!(status("another").await, 429);
    assert_eq!(status("0").await, 200);
}

#[tokio::test]
async fn connections_past_the_limit_wait_and_a_silent_one_is_closed() {
    let most = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most }).unwrap();
    let world = World::new(Era::Modern).await;
    let (client, start, mut silent) = (world.agent("bot").await, Instant::now(), Vec::new());
    for _ in 0..4096 {
        silent.push(TcpStream::connect(world.address).await.unwrap());
    }
    assert!(timeout(Duration::from_millis(200), client.status()).await.is_err());
    silent.pop();
    assert_eq!(client.status().await, 200);

    tokio::time::pause();
    assert_eq!(silent[0].read(&mut [0]).await.unwrap(), 0);
    assert!(start.elapsed() >= Duration::from_mins(2));
}

#[tokio::test]
async fn a_control_request_past_the_limit_is_refused_before_it_ends() {
    let (world, folder) = (World::new(Era::Modern).await, tempfile::tempdir().unwrap());
    let socket = ControlSocket::bind(world.hub.clone(), folder.path()).unwrap();
    tokio::spawn(socket.serve(std::future::pending()));
    let mut stream = UnixStream::connect(folder.path().join("control.sock")).await.unwrap();
    let (_cut_off, mut said) = (stream.write_all(&vec![b'['; 2 * MAX_MESSAGE]).await, Vec::new());
    let _reset = stream.read_to_end(&mut said).await;
    assert!(String::from_utf8(said).unwrap().contains("over the message size limit"));
}
