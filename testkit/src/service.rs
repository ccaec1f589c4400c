//! Something for the fixture's `dial` to reach.
#![expect(clippy::expect_used, reason = "a panic is how a test fails")]

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::thread;

/// Answers each line with `answered`, on a loopback port of its own, until the tests end. It
/// returns `localhost:PORT`.
///
/// # Panics
///
/// If no port is free.
pub fn local_service() -> String {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a port is free");
    let port = listener.local_addr().expect("a listener has an address").port();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let asked = BufReader::new(&stream).read_line(&mut String::new());
            let _hung_up = asked.and_then(|_| stream.write_all(b"answered"));
        }
    });
    format!("localhost:{port}")
}
