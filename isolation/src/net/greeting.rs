//! The first bytes that a program sends, which may name the host that it really wants.

use std::fmt::Write;
use std::io;

use rustls::server::Acceptor;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::host::{Host, split_port};

/// The bytes of a TLS greeting, or of an HTTP request's head.
const MAX_BYTES: usize = 64 << 10;
const MAX_HEADERS: usize = 128;
const METHODS: [&str; 8] =
    ["GET ", "HEAD ", "POST ", "PUT ", "PATCH ", "DELETE ", "OPTIONS ", "CONNECT "];

pub(super) enum Greeting {
    /// With the server name, if there is one.
    Tls(Option<Host>),
    Http(Request),
    /// It starts as TLS, and is not a greeting that can be read.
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
            [0x14..=0x17, ..] if port == 443 => Some(Greeting::Malformed),
            text if METHODS.iter().any(|method| text.starts_with(method.as_bytes())) => {
                Request::parse(text)
            }
            _ => Some(Greeting::Other),
        };
        if let Some(greeting) = greeting {
            return Ok(greeting);
        }
        bytes.reserve(4 << 10);
        if bytes.len() >= MAX_BYTES || client.read_buf(bytes).await? == 0 {
            return Ok(if fed > 0 { Greeting::Malformed } else { Greeting::Other });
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

/// The head of an HTTP/1 request.
pub(super) struct Request {
    pub(super) method: String,
    pub(super) target: String,
    headers: Vec<(String, String)>,
    /// Its length as it was sent.
    pub(super) bytes: usize,
}

impl Request {
    fn parse(bytes: &[u8]) -> Option<Greeting> {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        let length = match request.parse(bytes) {
            Ok(httparse::Status::Complete(length)) => length,
            Ok(httparse::Status::Partial) => return None,
            Err(_) => return Some(Greeting::Other),
        };
        let owned = |header: &httparse::Header<'_>| {
            (header.name.to_ascii_lowercase(), String::from_utf8_lossy(header.value).into_owned())
        };
        Some(Greeting::Http(Self {
            method: request.method?.to_owned(),
            target: request.path?.to_owned(),
            headers: request.headers.iter().map(owned).collect(),
            bytes: length,
        }))
    }

    pub(super) fn host(&self) -> Option<Host> {
        Host::parse(split_port(self.header("host")?)?.0)
    }

    /// The length of its body, unless that is chunked or unclear.
    pub(super) fn body_bytes(&self) -> Option<u64> {
        let lengths = self.headers.iter().filter(|(name, _)| name == "content-length");
        if self.header("transfer-encoding").is_some() || lengths.count() > 1 {
            return None;
        }
        self.header("content-length").map_or(Some(0), |length| length.parse().ok())
    }

    /// The same head for the next hop, as the last on its connection. `extra` is whole lines.
    pub(super) fn redirected(&self, target: &str, extra: &str) -> String {
        let mut head = format!("{} {target} HTTP/1.1\r\n{extra}", self.method);
        for (name, value) in &self.headers {
            if name != "connection" && !name.starts_with("proxy-") {
                let _infallible = write!(head, "{name}: {value}\r\n");
            }
        }
        head + "connection: close\r\n\r\n"
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(candidate, _)| candidate == name).map(|(_, value)| value.trim())
    }
}
