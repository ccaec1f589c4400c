//! Without namespaces, where the gate is a program's HTTP proxy.

use std::time::Duration;

use ferrule_isolation::Network;
use futures::FutureExt;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;

use crate::outside::{DOWN, PUBLIC};
use crate::sandbox::Sandbox;
use crate::servers::Server;
use crate::wait::{read_line, soon};

fn listing(hosts: &[&str], server: &Server) -> Sandbox {
    Sandbox::listing(hosts, server).without_namespaces()
}

#[tokio::test]
async fn curl_and_urllib_reach_an_allowed_host() {
    let code = r#"
        curl -sS $URL
        python3 -c "import urllib.request as u; print(u.urlopen('$URL').read().decode(), end='')""#;
    let folder = tempfile::tempdir().unwrap();
    let (plain, tls) = (Server::web(), Server::tls(folder.path()).await);

    let sandbox = listing(&["api.test"], &plain).with("URL", "http://api.test/a?b");
    assert_eq!(sandbox.bash(code).await.lines, ["page"; 2]);
    assert_eq!(sandbox.outside.dialled(), vec![format!("{PUBLIC}:80"); 2]);
    for heard in plain.heard(2).await {
        assert!(heard.starts_with("GET /a?b HTTP/1.1\r\n") && !heard.contains("Proxy"), "{heard}");
    }
    let sandbox = listing(&["api.test"], &tls).with("URL", "https://api.test/").trusting(folder);
    assert_eq!(sandbox.bash(code).await.lines, ["secret page"; 2]);
}

#[tokio::test]
async fn what_does_not_get_through_has_a_status_and_a_denial() {
    let server = Server::web();
    let sandbox = listing(&["*.cdn.test"], &server);
    sandbox.outside.point("lan.cdn.test", &["10.0.0.5"]);
    sandbox.outside.point("down.cdn.test", &[DOWN]);
    let code = r"
        status() { curl -s -o /dev/null -w '%{http_connect} %{http_code}\n' $@; }
        status http://a.cdn.test/
        status http://b.test/
        status https://b.test/
        status http://a.cdn.test:81/
        status http://lan.cdn.test/
        status http://a.cdn.test/ -H Host:c.test
        status http://down.cdn.test/";
    let outcome = sandbox.bash(code).await;
    let statuses = ["000 200", "000 403", "403 000", "000 403", "000 403", "000 403", "000 502"];
    assert_eq!(outcome.lines, statuses);
    let denied = [
        "b.test:80 NotListed",
        "b.test:443 NotListed",
        "a.cdn.test:81 NotListed",
        "lan.cdn.test:80 NotPublic",
        "c.test:80 OtherName",
        r#"down.cdn.test:80 Unreachable("connection refused")"#,
    ];
    assert_eq!(outcome.denied(), denied);
    assert_eq!(sandbox.outside.dialled(), [format!("{PUBLIC}:80"), format!("{DOWN}:80")]);
}

#[tokio::test]
async fn the_server_name_in_a_tunnel_is_checked() {
    let server = Server::polite();
    let code = r"
        for name in 'api.test', 'other.test':
            stream = dial('127.0.0.1', front())
            stream.sendall(logged_in(b'CONNECT api.test:443'))
            print(stream.recv(99).split()[1].decode(), finish(stream, hello(name)))";
    let outcome = listing(&["api.test"], &server).python(code).await;
    assert_eq!(outcome.lines, ["200 heard", "200 reset"]);
    assert_eq!(outcome.denied(), ["other.test:443 OtherName"]);
}

#[tokio::test]
async fn a_server_that_keeps_its_connection_open_gets_no_request_for_another() {
    let server = Server::web();
    let sandbox = listing(&["a.test", "b.test"], &server);
    assert_eq!(sandbox.bash("curl -sS http://a.test/ http://b.test/").await.lines, ["page"; 2]);
    assert_eq!(sandbox.outside.resolved(), ["a.test", "b.test"]);
    assert!(server.heard(1).await.iter().all(|heard| heard.matches("GET ").count() == 1));
}

#[tokio::test]
async fn what_is_no_proxy_request_or_would_lose_its_tls_is_not_sent() {
    let server = Server::web();
    let sandbox = listing(&["api.test"], &server);
    let code = r"
        for line in b'GET https://api.test/', b'GET /', b'CONNECT api.test', b'GET http://$/', b'':
            print(finish(dial('127.0.0.1', front()), logged_in(line)).split()[1])";
    let outcome = sandbox.python(code).await;
    assert_eq!(outcome.lines, ["400"; 5]);
    assert!(outcome.denials[0].to_string().contains("must use CONNECT"));
    assert!(sandbox.outside.dialled().is_empty());
}

#[tokio::test]
async fn another_process_cannot_use_it_without_its_login() {
    let server = Server::web();
    let sandbox = listing(&["api.test"], &server);
    let code = r"
        guess = b'Proxy-Authorization: Basic c2FuZGJveDo=\r\n'
        for login in b'', guess:
            request = b'GET http://api.test/ HTTP/1.1\r\n' + login + b'\r\n'
            print(finish(dial('127.0.0.1', front()), request).split()[1])";
    assert_eq!(sandbox.python(code).await.lines, ["407"; 2]);
    assert!(sandbox.outside.dialled().is_empty());
}

#[tokio::test]
async fn a_connection_that_asks_for_nothing_is_closed() {
    let server = Server::web();
    let sandbox = listing(&["api.test"], &server);
    let mut child = sandbox.start_python("print(front()); sys.stdin.read()").await;
    let front = format!("127.0.0.1:{}", read_line(&mut child).await);
    let mut idle = TcpStream::connect(front).await.unwrap();
    tokio::time::pause();
    // The paused clock may leap ahead of the sockets, so it takes small steps.
    let mut steps = tokio::time::interval(Duration::from_millis(10));
    soon(async {
        while idle.read_u8().now_or_never().is_none() {
            steps.tick().await;
        }
    })
    .await;
    assert!(child.process.id().is_some());
}

#[tokio::test]
async fn only_tcp_sockets_can_be_made_and_with_no_network_none() {
    let server = Server::web();
    let code = "
        for family in socket.AF_INET, socket.AF_INET6:
            for kind in socket.SOCK_STREAM, socket.SOCK_DGRAM:
                try:
                    print(socket.socket(family, kind).type.name)
                except PermissionError:
                    pass";
    let made =
        async |network| Sandbox::new(network, &server).without_namespaces().python(code).await;
    assert_eq!(made(Network::Open).await.lines.len(), 4);
    assert_eq!(made(Network::Public(Vec::new())).await.lines, ["SOCK_STREAM"; 2]);
    assert!(made(Network::None).await.lines.is_empty());
}
