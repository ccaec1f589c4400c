//! An HTTP server on loopback, which also plays an upstream proxy.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

pub(crate) struct Request {
    pub(crate) path: String,
    headers: Vec<String>,
    /// The `HOST:PORT` that it was tunnelled to.
    pub(crate) tunnel: Option<String>,
}

pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) kind: &'static str,
    pub(crate) body: Vec<u8>,
}

impl Request {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.headers.iter().filter_map(|line| line.split_once(": "));
        headers.find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }
}

impl Reply {
    pub(crate) fn ok(kind: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, kind, body: body.into() }
    }

    pub(crate) fn status(status: u16) -> Self {
        Self { status, kind: "text/plain", body: Vec::new() }
    }

    pub(crate) fn page(text: &str) -> Self {
        Self::ok(
            "text/html",
            format!("<html><title>A page</title><body><p>{text}</p></body></html>"),
        )
    }
}

/// Serves until the tests end, and returns `127.0.0.1:PORT`.
pub(crate) fn serve(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> String {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let (address, answer) = (listener.local_addr().unwrap().to_string(), Arc::new(answer));
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let answer = answer.clone();
            thread::spawn(move || converse(&stream, &*answer));
        }
    });
    address
}

/// Keeps the connection open, even when it is asked not to.
fn converse(mut stream: &TcpStream, answer: &dyn Fn(&Request) -> Reply) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (mut lines, mut tunnel) = (BufReader::new(stream).lines().map_while(Result::ok), None);
    while let Some(first) = lines.next() {
        let headers = lines.by_ref().take_while(|line| !line.is_empty()).collect();
        let path = first.split(' ').nth(1).unwrap_or_default().to_owned();
        if first.starts_with("CONNECT") {
            tunnel = Some(path);
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            continue;
        }
        let request = Request { path, headers, tunnel: tunnel.clone() };
        let Reply { status, kind, body } = answer(&request);
        let length = body.len();
        let head = format!(
            "HTTP/1.1 {status} -\r\nContent-Type: {kind}\r\nContent-Length: {length}\r\n\r\n"
        );
        stream.write_all(head.as_bytes())?;
        stream.write_all(if first.starts_with("HEAD") { &[] } else { &body })?;
    }
    Ok(())
}
