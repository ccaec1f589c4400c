//! What each mode and each kind of pattern lets through.

use ferrule_isolation::Network;

use crate::sandbox::{Sandbox, patterns};
use crate::servers::Server;

#[tokio::test]
async fn each_mode_reaches_what_it_says() {
    let (server, listed) = (Server::polite(), patterns(&["listed.test"]));
    let targets = ["listed.test:443", "any.test:80", "any.test:22", "lan.test:443", "bare:443"];
    for (network, expected) in [
        (Network::None, ["no name"; 5]),
        (Network::Listed(listed.clone()), ["heard", "no name", "no name", "no name", "no name"]),
        (Network::Public(listed.clone()), ["heard", "heard", "refused", "reset", "no name"]),
        (Network::Offsite(listed), ["heard", "heard", "refused", "heard", "heard"]),
    ] {
        let sandbox = Sandbox::new(network, &server);
        for name in ["listed.test", "lan.test", "bare"] {
            sandbox.outside.point(name, &["10.0.0.5"]);
        }
        assert_eq!(sandbox.ask(&targets).await.lines, expected, "{:?}", sandbox.network);
    }
}

#[tokio::test]
async fn only_an_open_network_or_a_listing_reaches_a_listener_of_this_machine() {
    let server = Server::polite();
    let (target, port) = (server.address.to_string(), server.address.port());
    for (network, with, without) in [
        (Network::Open, "heard", "heard"),
        (Network::Listed(patterns(&[&format!("localhost:{port}")])), "heard", "heard"),
        (Network::Listed(patterns(&["localhost"])), "refused", "forbidden"),
        (Network::Public(Vec::new()), "refused", "forbidden"),
        (Network::Offsite(Vec::new()), "refused", "forbidden"),
        (Network::None, "refused", "forbidden"),
    ] {
        let sandbox = Sandbox::new(network.clone(), &server);
        assert_eq!(sandbox.ask(&[&target]).await.lines, [with], "{network:?}");
        let sandbox = sandbox.without_namespaces();
        assert_eq!(sandbox.ask(&[&target]).await.lines, [without], "{network:?}");
    }
}

async fn assert_reaches(hosts: &[&str], reached: &[&str], not_reached: &[(&str, &str)]) {
    let server = Server::polite();
    let sandbox = Sandbox::listing(hosts, &server);
    let (targets, answers): (Vec<_>, Vec<_>) =
        reached.iter().map(|&target| (target, "heard")).chain(not_reached.iter().copied()).unzip();
    assert_eq!(sandbox.ask(&targets).await.lines, answers);
    assert_eq!(sandbox.outside.dialled().len(), reached.len());
}

#[tokio::test]
async fn a_name_allows_itself_in_any_case_and_with_a_final_dot() {
    let others = ["sub.api.test:443", "xapi.test:443", "api.test.evil.test:443"];
    let reached = ["api.test:80", "API.Test:443", "api.test.:443"];
    assert_reaches(&["Api.test."], &reached, &others.map(|other| (other, "no name"))).await;
}

#[tokio::test]
async fn a_wildcard_allows_names_at_any_depth_but_not_its_own_domain() {
    let others = [("cdn.test:443", "no name"), ("xcdn.test:443", "no name")];
    assert_reaches(&["*.cdn.test"], &["a.cdn.test:80", "a.b.CDN.test.:443"], &others).await;
}

#[tokio::test]
async fn a_port_belongs_to_its_own_pattern() {
    let reached = ["db.test:5432", "web.test:443", "a.ssh.test:22"];
    let others =
        [("db.test:443", "refused"), ("web.test:5432", "refused"), ("db.test:22", "reset")];
    assert_reaches(&["db.test:5432", "web.test", "*.ssh.test:22"], &reached, &others).await;
}

#[tokio::test]
async fn an_address_allows_itself() {
    let reached = ["192.0.2.5:81", "[::ffff:192.0.2.5]:81", "[2001:db8::5]:443"];
    let others = ["192.0.2.6:81", "192.0.2.5:82", "[2001:db8::6]:443"];
    let hosts = ["192.0.2.5:81", "[2001:db8::5]"];
    assert_reaches(&hosts, &reached, &others.map(|other| (other, "refused"))).await;
}

#[tokio::test]
async fn a_star_allows_public_names_and_addresses_but_not_this_machine() {
    let reached = ["any.test:22", "192.0.2.5:22", "[2001:db8::5]:22"];
    let near = ["localhost:22", "127.0.0.2:22", "[::1]:22"].map(|near| (near, "reset"));
    let others = [&near[..], &[("a.localhost:22", "no name"), ("any.test:443", "refused")]];
    assert_reaches(&["*:22"], &reached, &others.concat()).await;
}

#[tokio::test]
async fn localhost_is_allowed_in_each_of_its_spellings() {
    let reached = ["localhost:5432", "127.0.0.1:5432", "[::1]:5432"];
    for host in reached {
        assert_reaches(&[host], &reached, &[("127.0.0.2:5432", "refused")]).await;
    }
}

#[tokio::test]
async fn hundreds_of_hosts_can_be_listed() {
    let hosts: Vec<_> = (0..150).map(|number| format!("h{number}.test")).collect();
    let hosts: Vec<_> = hosts.iter().map(String::as_str).collect();
    assert_reaches(&hosts, &["h0.test:80", "h149.test:443"], &[("h150.test:80", "no name")]).await;
}

#[tokio::test]
async fn a_program_can_serve_itself_on_a_port_of_its_own() {
    let server = Server::polite();
    let code = "
        own = socket.create_server(('127.0.0.1', 8080))
        client = dial('localhost', 8080)
        own.accept()[0].sendall(b'mine')
        print(finish(client))";
    let outcome = Sandbox::new(Network::None, &server).python(code).await;
    assert_eq!(outcome.lines, ["mine"]);
    assert_eq!(outcome.denials, []);
}
