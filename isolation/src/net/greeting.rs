//! The first bytes that a program sends, which may name the host that it really wants.

use std::io;

use rustls::server::Acceptor;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::host::{HTTP_PORT, HTTPS_PORT, Host};
use super::request::Request;
use crate::limits;

/// What marks HTTP on a port where any protocol may be spoken.
const METHODS: [&str; 8] =
    ["GET ", "HEAD ", "POST ", "PUT ", "PATCH ", "DELETE ", "OPTIONS ", "CONNECT "];

pub(super) enum Greeting {
    /// With the server name, if there is one.
    Tls(Option<Host>),
    Http(Request),
    /// It starts as TLS, or as HTTP on that protocol's own port, and cannot be read.
    Malformed,
    /// Another protocol, or nothing.
    Other,
}

/// Reads until the greeting can be told, and leaves all that was read in `bytes`. It is cancel-safe.
pub(super) async fn read(
    client: &mut (impl AsyncRead + Unpin),
    bytes: &mut Vec<u8>,
    port: u16,
) -> io::Result<Greeting> {
    let (mut tls, mut fed) = (Acceptor::default(), 0);
    loop {
        let greeting = match bytes.as_slice() {
            [] => None,
            // Any kind of record, since a server may skip an alert that comes before the greeting.
            [0x14..=0x17] | [0x14..=0x17, 3, ..] => hello(&mut tls, bytes, &mut fed),
            [0x14..=0x17, ..] if port == HTTPS_PORT => Some(Greeting::Malformed),
            text if port == HTTP_PORT => head(text, Greeting::Malformed),
            text if METHODS.iter().any(|method| text.starts_with(method.as_bytes())) => {
                head(text, Greeting::Other)
            }
            _ => Some(Greeting::Other),
        };
        if let Some(greeting) = greeting {
            return Ok(greeting);
        }
        bytes.reserve(4 << 10);
        if bytes.len() >= limits::GREETING_BYTES || client.read_buf(bytes).await? == 0 {
            let is_cut_short = fed > 0 || (port == HTTP_PORT && !bytes.is_empty());
            return Ok(if is_cut_short { Greeting::Malformed } else { Greeting::Other });
        }
    }
}

/// Feeds `tls` what it has not seen. Returns `None` if more is needed.
fn hello(tls: &mut Acceptor, bytes: &[u8], fed: &mut usize) -> Option<Greeting> {
    while let Some(mut rest) = bytes.get(*fed..).filter(|rest| !rest.is_empty()) {
        let Ok(read @ 1..) = tls.read_tls(&mut rest) else { return Some(Greeting::Malformed) };
        *fed += read;
        match tls.accept() {
            Ok(None) => {}
            Ok(Some(accepted)) => {
                return Some(match accepted.client_hello().server_name().map(Host::parse) {
                    Some(None) => Greeting::Malformed,
                    name => Greeting::Tls(name.flatten()),
                });
            }
            Err(_) => return Some(Greeting::Malformed),
        }
    }
    None
}

/// Returns `None` if more is needed, and `faulty` if only the first line is HTTP/1.
fn head(bytes: &[u8], faulty: Greeting) -> Option<Greeting> {
    let mut headers = [httparse::EMPTY_HEADER; limits::HEADERS];
    let mut parsed = httparse::Request::new(&mut headers);
    match parsed.parse(bytes) {
        Ok(httparse::Status::Complete(length)) => {
            Some(Request::new(&parsed, length).map_or(faulty, Greeting::Http))
        }
        Ok(httparse::Status::Partial) => None,
        Err(_) if parsed.version.is_some() => Some(faulty),
        Err(_) => Some(Greeting::Other),
    }
}
