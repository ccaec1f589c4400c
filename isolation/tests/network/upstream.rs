//! The operator's own proxy. The mocks follow RFC 9110 (9.3.6), RFC 1928 and RFC 1929.

use std::time::Duration;

use ferrule_isolation::Network;

use crate::outside::{DOWN, PUBLIC, SILENT};
use crate::sandbox::{Sandbox, finish, patterns};
use crate::servers::{PAGE, Server};
use crate::wait::eventually;

const PROXY: &str = "http://me:p%40ss@10.0.0.9:3128";
const PROXY_ADDRESS: &str = "10.0.0.9:3128";
/// For `me:p@ss`.
const LOGIN: &str = "Proxy-Authorization: Basic bWU6cEBzcw==\r\n";

/// Wants a login, tunnels to any port but 80, and plays the server at the other end too.
fn http_proxy() -> Server {
    Server::new(|peer| {
        Box::pin(async {
            let head = peer.hear_head().await?;
            if !head.contains(LOGIN) {
                peer.say(b"HTTP/1.1 407 Who?\r\nProxy-Authenticate: Basic\r\n\r\n").await
            } else if !head.starts_with("CONNECT ") {
                peer.hear_rest().await?;
                peer.say(PAGE).await
            } else if head.contains(":80 ") {
                peer.say(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n").await
            } else {
                peer.say(b"HTTP/1.1 200 OK\r\nVia: 1.1 mock\r\n\r\ntunnel ").await?;
                peer.hear_out().await
            }
        })
    })
}

fn public(server: &Server) -> Sandbox {
    Sandbox::new(Network::Public(patterns(&["db.test:5432", "localhost"])), server)
}

#[tokio::test]
async fn a_tunnel_is_asked_for_by_name_with_the_login() {
    let proxy = http_proxy();
    let sandbox = public(&proxy).with("HTTPS_PROXY", PROXY);
    sandbox.outside.point("api.test", &[]);
    assert_eq!(sandbox.ask(&["api.test:443"]).await.lines, ["tunnel heard"]);
    assert_eq!(sandbox.outside.dialled(), [PROXY_ADDRESS]);
    let expected =
        format!("CONNECT api.test:443 HTTP/1.1\r\nHost: api.test:443\r\n{LOGIN}\r\nhi\n");
    assert_eq!(proxy.heard(1).await, [expected]);
}

#[tokio::test]
async fn the_rules_hold_behind_a_proxy() {
    let proxy = http_proxy();
    let sandbox = public(&proxy).with("HTTPS_PROXY", PROXY);
    sandbox.outside.point("lan.test", &["10.0.0.5"]);
    let outcome = sandbox.python("ask('lan.test', 443); ask('a.test', 443, hello('bare'))").await;
    assert_eq!(outcome.denied(), ["lan.test:443 NotPublic", "bare:443 OtherName"]);
    assert!(sandbox.outside.dialled().is_empty());
}

#[tokio::test]
async fn a_proxy_that_will_not_tunnel_to_port_80_gets_one_plain_request() {
    for (framing, sent, passed) in [
        ("Content-Length: 4", "body", "body"),
        (
            "Transfer-Encoding: chunked",
            "04;x\r\nbody\r\n0\r\nA: b\r\n\r\n",
            "4\r\nbody\r\n0\r\n\r\n",
        ),
    ] {
        let proxy = http_proxy();
        let headers = format!("Host: api.test\r\n{framing}\r\n");
        let request =
            format!("POST /a?b HTTP/1.1\r\n{headers}Proxy-Authorization: x\r\n\r\n{sent}");
        let code =
            format!(r"ask('api.test', 80, b{request:?} + b'GET http://lan/ HTTP/1.1\r\n\r\n')");
        let outcome = public(&proxy).with("http_proxy", PROXY).python(&code).await;
        assert_eq!(outcome.lines.last().unwrap(), "page");
        let line = "POST http://api.test:80/a?b HTTP/1.1\r\n";
        let expected = format!("{line}{LOGIN}{headers}Connection: close\r\n\r\n{passed}");
        assert_eq!(proxy.heard(2).await[1], expected);
    }
}

#[tokio::test]
async fn a_plain_request_that_could_mislead_the_proxy_or_echo_the_login_is_not_sent() {
    let proxy = http_proxy();
    let code = r"
        for head in [
            b'GET @lan/ HTTP/1.1',
            b'TRACE / HTTP/1.1\r\nMax-Forwards: 0',
            b'POST / HTTP/1.1\r\nContent-Length: +4',
            b'POST / HTTP/1.1\r\nContent-Length: 4\r\nContent-Length: 0',
            b'POST / HTTP/1.1\r\nContent-Length: 4\r\nTransfer-Encoding: chunked',
        ]:
            ask('api.test', 80, head + b'\r\n\r\n')";
    assert_eq!(public(&proxy).with("http_proxy", PROXY).python(code).await.lines, ["reset"; 5]);
    assert!(proxy.heard(5).await.iter().all(|heard| heard.starts_with("CONNECT api.test:80 ")));
}

#[tokio::test]
async fn a_socks_proxy_gets_the_login_and_the_name() {
    let proxy = Server::new(|peer| {
        Box::pin(async {
            let methods = peer.hear(2).await?[1];
            peer.hear(methods.into()).await?;
            peer.say(&[5, 2]).await?;
            peer.hear(b"\x01\x02me\x04p@ss".len()).await?;
            peer.say(&[1, 0]).await?;
            let name = peer.hear(5).await?[4];
            peer.hear(usize::from(name) + 2).await?;
            peer.say(b"\x05\0\0\x01\0\0\0\0\0\0tunnel ").await?;
            peer.hear_out().await
        })
    });
    let sandbox = public(&proxy).with("ALL_PROXY", "socks5h://me:p%40ss@socks.test");
    assert_eq!(sandbox.ask(&["db.test:5432"]).await.lines, ["tunnel heard"]);
    assert_eq!(sandbox.outside.dialled(), [format!("{PUBLIC}:1080")]);
    let heard = proxy.heard(1).await;
    assert!(heard[0].ends_with("\x01\x02me\x04p@ss\x05\x01\0\x03\x07db.test\x15\x38hi\n"));
}

#[tokio::test]
async fn no_proxy_is_read_in_its_usual_forms_and_this_machine_needs_none() {
    let server = Server::new(|_| Box::pin(async { Ok(()) }));
    for (no_proxy, target, is_direct) in [
        ("", "a.corp.test:443", false),
        ("*", "a.corp.test:443", true),
        ("x.test, CORP.test", "a.corp.test:443", true),
        (".corp.test.", "a.corp.test:443", true),
        ("*.corp.test:443", "a.corp.test:443", true),
        ("corp.test:8443,orp.test", "a.corp.test:443", false),
        ("192.0.2.0/24", "192.0.2.5:443", true),
        ("192.0.2.0/30", "192.0.2.5:443", false),
        ("2001:db8::5", "[2001:db8::5]:443", true),
        ("", "localhost:443", true),
    ] {
        let sandbox = public(&server).with("https_proxy", PROXY).with("NO_PROXY", no_proxy);
        sandbox.ask(&[target]).await;
        assert_eq!(sandbox.outside.dialled()[0] != PROXY_ADDRESS, is_direct, "{no_proxy}");
    }
}

#[tokio::test]
async fn another_protocol_goes_directly_and_failing_that_through_the_proxy() {
    let proxy = http_proxy();
    for address in [DOWN, SILENT] {
        let sandbox = public(&proxy).with("HTTPS_PROXY", PROXY);
        sandbox.outside.point("db.test", &[address]);
        let child = sandbox.start_python("print(dial('db.test', 5432).recv(6).decode())").await;
        assert!(eventually(|| !sandbox.outside.dialled().is_empty()).await);
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(11)).await;
        tokio::time::resume();
        assert_eq!(finish(child).await.lines, ["tunnel"]);
        assert_eq!(sandbox.outside.dialled(), [&format!("{address}:5432"), PROXY_ADDRESS]);
    }
}

#[tokio::test]
async fn a_proxy_that_fails_is_blamed_and_is_not_gone_around() {
    let proxy = http_proxy();
    for (url, why) in [
        (format!("http://me:hunter2@{DOWN}:3128"), "connection refused"),
        (format!("me:hunter2@{PROXY_ADDRESS}"), "it said 407"),
        ("ftp://me:hunter2@a.test".to_owned(), "its URL is not http://HOST or socks5://HOST"),
    ] {
        let sandbox = public(&proxy).with("HTTPS_PROXY", &url);
        let outcome = sandbox.ask(&["api.test:443"]).await;
        assert_eq!(outcome.lines, ["reset"]);
        let expected = format!("api.test:443: it could not be reached: through the proxy: {why}");
        assert_eq!(outcome.denials[0].to_string(), expected);
        assert!(sandbox.outside.dialled().iter().all(|address| address.ends_with(":3128")));
    }
}

#[tokio::test]
async fn only_a_program_with_an_open_network_is_told_of_the_proxy() {
    let proxy = http_proxy();
    let names = ["HTTP_PROXY", "https_proxy", "ALL_PROXY", "npm_config_proxy", "PIP_PROXY"];
    for network in [Network::None, Network::Public(Vec::new()), Network::Open] {
        let sandbox = || {
            let sandbox = Sandbox::new(network.clone(), &proxy);
            names.iter().fold(sandbox, |sandbox, name| sandbox.with(name, PROXY))
        };
        for sandbox in [sandbox(), sandbox().without_namespaces()] {
            let env = sandbox.bash("env").await.lines;
            let told = env.iter().filter(|line| line.contains("p%40") || line.contains("10.0.0.9"));
            let told = told.count();
            assert_eq!(told, if network == Network::Open { names.len() } else { 0 });
        }
    }
}

#[tokio::test]
async fn the_proxy_is_honoured_without_namespaces_too() {
    let proxy = http_proxy();
    let sandbox = public(&proxy).with("http_proxy", PROXY).without_namespaces();
    let code = r"
        ask('127.0.0.1', front(), logged_in(b'GET http://api.test/a'))";
    assert_eq!(sandbox.python(code).await.lines.last().unwrap(), "page");
    let expected = format!("GET http://api.test:80/a HTTP/1.1\r\n{LOGIN}Connection: close\r\n\r\n");
    assert_eq!(proxy.heard(2).await[1], expected);
}
