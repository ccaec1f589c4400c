//! The names that a program gives in TLS and in HTTP.

use ferrule_isolation::Network;

use crate::sandbox::{Sandbox, patterns};
use crate::servers::Server;

/// Sends `parts` for the allowed name and then for another, and checks that only the first is dialled.
async fn assert_only_the_allowed_name_passes(port: u16, parts: &str) {
    let server = Server::polite();
    let sandbox = Sandbox::listing(&["api.test"], &server);
    let code = format!(
        r"
        def records(hello):
            halves = hello[5:60], hello[60:]
            return [hello[:3] + struct.pack('>H', len(half)) + half for half in halves]
        for name in 'API.test', 'other.test':
            tls, host = hello(name), name.encode()
            ask('api.test', {port}, {parts})"
    );
    let outcome = sandbox.python(&code).await;
    assert_eq!(outcome.lines, ["heard", "reset"], "{parts}");
    assert_eq!(outcome.denied(), [format!("other.test:{port} OtherName")], "{parts}");
    assert_eq!(sandbox.outside.dialled().len(), 1, "{parts}");
}

#[tokio::test]
async fn a_tls_server_name_must_be_allowed_however_the_greeting_is_split() {
    for parts in ["tls", "*records(tls)", "tls[:1], tls[1:4], tls[4:-1], tls[-1:]"] {
        assert_only_the_allowed_name_passes(443, parts).await;
    }
    assert_only_the_allowed_name_passes(80, "tls").await;
}

#[tokio::test]
async fn the_host_of_a_plain_request_must_be_allowed_however_it_is_put() {
    for parts in [
        r"b'GET /?u=http://x.test/ HTTP/1.1\r\nHost: %s:80\r\n\r\n' % host",
        r"b'G', b'ET / HTTP/1.1\r\nHo', b'st: %s\r\n\r\n' % host",
        r"b'\r\nPROPFIND / HTTP/1.0\nhOST:%s.\n\n' % host",
        r"b'GET / HTTP/1.1\r\nHost: api.test\r\nHost: %s\r\n\r\n' % host",
        r"b'GET http://%s/ HTTP/1.1\r\nHost: api.test\r\n\r\n' % host",
    ] {
        assert_only_the_allowed_name_passes(80, parts).await;
    }
}

#[tokio::test]
async fn a_greeting_that_comes_after_the_servers_is_checked_before_any_of_it_leaves() {
    let server = Server::with_banner();
    let sandbox = Sandbox::listing(&["db.test:5432"], &server);
    let code = "
        for name in 'other.test', 'db.test':
            stream, tls = dial('db.test', 5432), hello(name)
            print(stream.recv(5).decode(), finish(stream, tls[:-1], tls[-1:]))";
    let outcome = sandbox.python(code).await;
    assert_eq!(outcome.lines, ["ready reset", "ready heard"]);
    assert_eq!(outcome.denied(), ["other.test:5432 OtherName"]);
    assert!(server.heard(2).await.contains(&"<reset>".to_owned()));
}

#[tokio::test]
async fn a_greeting_that_cannot_be_read_is_refused() {
    let server = Server::polite();
    let sandbox = Sandbox::listing(&["api.test"], &server);
    let code = r"
        tls, line = hello('api.test'), b'GET / HTTP/1.1\r\n'
        for bad in tls[:-1], b'\x15\x03\x01\x00\x02\x01\x5a' + tls, b'\x16\x00' + tls[2:]:
            ask('api.test', 443, bad)
        for bad in b'Host: x.test:0', b'Host : x.test', b'A: b\r\n' * 200, b'A: ' + b'b' * 300000:
            ask('api.test', 80, line + bad + b'\r\n\r\n')";
    let outcome = sandbox.python(code).await;
    assert_eq!(outcome.lines, ["reset"; 7]);
    assert_eq!(outcome.denied(), ["api.test:443 Malformed", "api.test:80 Malformed"]);
    assert!(sandbox.outside.dialled().is_empty());
}

#[tokio::test]
async fn a_greeting_that_names_no_host_passes() {
    let server = Server::polite();
    let code = r"
        ask('api.test', 443, hello(None))
        ask('api.test', 443, b'SSH-2.0-test\r\n')
        ask('api.test', 80, b'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n')
        ask('api.test', 80, b'GET / HTTP/1.0\r\n\r\n')
        ask('api.test', 6379, b'GET key\r\n')
        ask('api.test', 6379, b'\x16\x00\x00\x00')";
    let outcome = Sandbox::listing(&["api.test", "api.test:6379"], &server).python(code).await;
    assert_eq!(outcome.lines, ["heard"; 6]);
}

#[tokio::test]
async fn a_wildcard_does_not_vouch_for_a_name_on_a_listed_host() {
    let server = Server::polite();
    let sandbox = Sandbox::new(Network::Public(patterns(&["lan.test", "alias.test"])), &server);
    let code = "
        ask('any.test', 443, hello('other.test'))
        ask('lan.test', 443, hello('alias.test'))
        ask('lan.test', 443, hello('other.test'))";
    assert_eq!(sandbox.python(code).await.lines, ["heard", "heard", "reset"]);
}
