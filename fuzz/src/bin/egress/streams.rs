//! The first bytes of a connection, and the one request that is passed on from them.

use tokio::io::AsyncReadExt;

use crate::greeting::{self, Greeting};
use crate::host::{HTTP_PORT, HTTPS_PORT, Host};
use crate::request::Request;

pub async fn check(input: &[u8]) {
    let is_tls = matches!(input, [0x14..=0x17, ..]);
    let port = if is_tls { HTTPS_PORT } else { HTTP_PORT };
    let whole = greet(input, input.len(), port).await;
    // A program chooses where its packets end, so that must not change what it is taken to ask for.
    for cut in [1, 2, 5, input.len() / 2] {
        assert_eq!(verdict(&greet(input, cut, port).await), verdict(&whole), "cut at {cut}");
    }
    match whole {
        Greeting::Tls(Some(host)) => {
            let payload = String::from_utf8_lossy(&tls_payload(input)).to_ascii_lowercase();
            assert!(payload.contains(&host.to_string()), "{host} is not in the greeting");
        }
        Greeting::Http(request) => check_request(&request, input).await,
        _ => {}
    }
}

async fn greet(input: &[u8], cut: usize, port: u16) -> Greeting {
    let ((first, second), mut read) = (input.split_at(cut.min(input.len())), Vec::new());
    let greeting = greeting::read(&mut first.chain(second), &mut read, port).await.unwrap();
    assert!(input.starts_with(&read), "what was read is passed on, so it must be whole");
    greeting
}

fn verdict(greeting: &Greeting) -> (&'static str, Option<Vec<Host>>) {
    match greeting {
        Greeting::Tls(host) => ("TLS", Some(host.iter().cloned().collect())),
        Greeting::Http(request) => ("HTTP", request.hosts()),
        Greeting::Malformed => ("malformed", None),
        Greeting::Other => ("other", None),
    }
}

/// What the records hold, joined.
fn tls_payload(mut records: &[u8]) -> Vec<u8> {
    let mut payload = Vec::new();
    while let Some(([_, _, _, high, low], rest)) = records.split_first_chunk() {
        let own;
        (own, records) = rest.split_at(rest.len().min(u16::from_be_bytes([*high, *low]).into()));
        payload.extend(own);
    }
    payload
}

async fn check_request(request: &Request, input: &[u8]) {
    let Some(hosts) = request.hosts() else { return };
    // However loosely a server finds its `Host`, that one was checked.
    let head = String::from_utf8_lossy(&input[..request.bytes]).to_ascii_lowercase();
    let headers = head.trim_start().split(['\r', '\n']).skip(1);
    for (_, value) in
        headers.filter_map(|line| line.split_once(':')).filter(|it| it.0.trim() == "host")
    {
        let is_it = |host: &Host| match host {
            Host::Name(name) => value.trim().starts_with(&name.to_ascii_lowercase()),
            Host::Address(_) => true,
        };
        assert!(value.trim().is_empty() || hosts.iter().any(is_it), "{value} was not checked");
    }

    // The next hop gets one request, for the same hosts, that ends where a plain reader expects.
    let Some(sent) = passed_on(request, input).await else { return };
    let Greeting::Http(again) = greet(&sent, sent.len(), HTTP_PORT).await else {
        return assert!(sent.split(|byte| *byte == b'\n').count() > crate::limits::HEADERS);
    };
    assert_eq!(again.hosts(), Some(hosts));
    let (head, body) = sent.split_at(again.bytes);
    let head = String::from_utf8_lossy(head).to_ascii_lowercase();
    assert!(head.ends_with("\r\nconnection: close\r\n\r\n") && !head.contains("\nproxy-"));
    if head.contains("\ntransfer-encoding:") {
        assert!(!head.contains("\ncontent-length:"));
        assert_eq!(after_chunks(body), Some([].as_slice()));
    } else {
        let length = head.lines().find_map(|line| line.strip_prefix("content-length:"));
        assert!(body.len() <= length.map_or(0, |length| length.trim().parse().unwrap()));
    }
}

async fn passed_on(request: &Request, mut input: &[u8]) -> Option<Vec<u8>> {
    let mut sent = Vec::new();
    request.single(&request.target, "")?.send(&mut input, &mut sent).await.ok()?;
    Some(sent)
}

/// What follows a chunked body that has no extensions or trailers.
fn after_chunks(mut body: &[u8]) -> Option<&[u8]> {
    loop {
        let (digits, rest) = body.split_at(body.iter().position(|byte| *byte == b'\r')?);
        let size = usize::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
        body = rest.strip_prefix(b"\r\n")?.get(size..)?.strip_prefix(b"\r\n")?;
        if size == 0 {
            return Some(body);
        }
    }
}
