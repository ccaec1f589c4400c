//! `ferrule daemon run --listen`.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::process::Child;

use crate::home::{Home, hello};

/// A daemon that serves HTTP on a port of its own.
pub(crate) struct Daemon {
    pub(crate) home: Home,
    pub(crate) address: SocketAddr,
    child: Child,
}

impl Daemon {
    pub(crate) fn start(options: &str) -> Self {
        let home = Home::new();
        let (child, address) = home.listen(options);
        Self { home, address, child }
    }

    /// Runs an `agent` command that gives a token.
    pub(crate) fn token(&self, command: &str) -> String {
        self.home.json(&format!("agent {command}"))["token"].as_str().unwrap().to_owned()
    }

    /// The status of an `initialize` with these lines in its head.
    fn greet(&self, headers: &[&str]) -> u16 {
        let (mut stream, body) = (TcpStream::connect(self.address).unwrap(), hello().to_string());
        let length = format!("Content-Length: {}", body.len());
        let fixed = ["POST /mcp HTTP/1.1", "Content-Type: application/json", &length];
        let request = [&fixed, headers, &["", &body]].concat().join("\r\n");
        stream.write_all(request.as_bytes()).unwrap();
        let line = BufReader::new(stream).lines().next().unwrap().unwrap();
        line.split(' ').nth(1).unwrap().parse().unwrap()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.home.pipe("", "daemon stop");
        let _gone = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn a_port_alone_is_on_loopback_and_needs_a_token_of_which_only_a_hash_is_kept() {
    let daemon = Daemon::start("");
    assert_eq!(daemon.address.ip(), Ipv4Addr::LOCALHOST);
    let status =
        |token: &str| daemon.greet(&["Host: localhost", &format!("Authorization: Bearer {token}")]);
    assert_eq!(daemon.greet(&["Host: localhost"]), 401);

    let first = daemon.token("add bot --audience team");
    assert_eq!(status(&first), 200);
    let second = daemon.token("rotate bot");
    assert_eq!((status(&first), status(&second)), (401, 200));
    daemon.home.ok("agent remove bot");
    assert_eq!(status(&second), 401);

    for (path, bytes) in daemon.home.files() {
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains(&first) && !text.contains(&second), "{}", path.display());
    }
}

#[test]
fn other_hosts_and_origins_are_answered_only_where_they_are_allowed() {
    let daemon = Daemon::start("--allow-host tools.test --allow-origin https://app.test/");
    let token = format!("Authorization: Bearer {}", daemon.token("add bot --audience team"));
    assert_eq!(daemon.greet(&[&token, "Host: tools.test", "Origin: https://app.test"]), 200);
    assert_eq!(daemon.greet(&[&token, "Host: other.test"]), 403);
    assert_eq!(daemon.greet(&[&token, "Host: tools.test", "Origin: https://other.test"]), 403);
}

#[test]
fn an_address_or_an_origin_that_cannot_be_used_is_refused_with_the_fix() {
    let (home, taken) = (Home::new(), TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap());
    let port = taken.local_addr().unwrap().port();
    home.fails(1, &format!("daemon run --listen {port}"), "another port");
    home.fails(2, "daemon run --listen nowhere", "give a port");
    home.fails(2, "daemon run --listen 0 --allow-origin app.test", "give a scheme and a host");
}
