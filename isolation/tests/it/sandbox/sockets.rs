//! Unix sockets, which Landlock guards only from ABI 9.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

use ferrule_isolation::Access::{Read, Write};
use ferrule_isolation::Network;

use super::site::{FULL, NO_NAMESPACES, Site, TYPICAL, python};

fn connect(address: &str) -> String {
    python(&format!("import socket; socket.socket(socket.AF_UNIX).connect('{address}')"))
}

fn listen(site: &Site, name: &str) -> (UnixListener, String) {
    let path = site.root.join(name);
    (UnixListener::bind(&path).unwrap(), connect(path.to_str().unwrap()))
}

#[tokio::test]
async fn those_of_the_host_are_out_of_reach_on_any_network() {
    for network in [Network::None, Network::Open] {
        for mut site in Site::each("") {
            let name = site.root.to_str().unwrap().to_owned();
            let _named = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap());
            let (_listener, by_path) = listen(&site, "stream");
            let _datagrams = UnixDatagram::bind(site.root.join("datagrams")).unwrap();
            let from_pair = python(&format!(
                "from socket import *; socketpair(type=SOCK_DGRAM)[0].sendto(b'', '{name}/datagrams')"
            ));
            site.with_python().policy.network = network.clone();
            site.ok(&python("import socket; socket.socketpair()")).await;
            site.refuses(&[&by_path, &connect(&format!(r"\0{name}")), &from_pair]).await;
        }
    }
}

#[tokio::test]
async fn a_granted_one_works_with_namespaces_and_is_reported_without() {
    for mut site in Site::each("") {
        let ((_granted, to_granted), (_other, to_other)) = (listen(&site, "a"), listen(&site, "b"));
        site.with_python().grant("a", Read).refuses(&[&to_other]).await;
        if site.level == NO_NAMESPACES {
            site.refuses(&[&to_granted]).await;
            assert_eq!(site.launch("true").await.ignored, [site.root.join("a")]);
        } else {
            site.ok(&to_granted).await;
        }
    }
}

#[tokio::test]
async fn with_namespaces_a_program_can_have_its_own() {
    let own = "from socket import *; s = socket(AF_UNIX); s.bind('/tmp/s'); s.listen()
socket(AF_UNIX).connect('/tmp/s')";
    for level in [FULL, TYPICAL] {
        let mut site = Site::new(level, "app/.mcp.json");
        site.with_python().grant("app", Write).ok(&python(own)).await;
    }
}

#[tokio::test]
async fn one_that_appears_later_in_a_shut_place_is_out_of_reach() {
    for (granted, socket) in [("me", "me/agent/socket"), ("me/db", "me/socket")] {
        for mut site in Site::each("me/db") {
            let mut shell =
                site.with_python().grant(granted, Write).protect("me/agent").shell().await;
            assert!(shell.can(&python("import socket")).await);
            site.put("me/agent/pid");
            let (_listener, connect) = listen(&site, socket);
            assert!(!shell.can(&connect).await, "{socket} at {:?}", site.level);
            site.outside(&connect).await;
        }
    }
}
