//! The gate as an HTTP proxy, for machines that have no network namespaces.

use std::io;

use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::dial::Target;
use super::gate::Gate;
use super::greeting::{self, Greeting};
use super::host::{Host, Url, split_port};

const CONNECTED: &[u8] = b"HTTP/1.1 200 Connection established\r\n\r\n";
const FORBIDDEN: &[u8] =
    b"HTTP/1.1 403 Not allowed by the sandbox\r\ncontent-length: 0\r\nconnection: close\r\n\r\n";

/// Reads a proxy request. If that is allowed, returns its target and the first bytes to send there.
pub(super) async fn receive(gate: &Gate, client: &mut TcpStream) -> io::Result<(Target, Vec<u8>)> {
    let mut bytes = Vec::new();
    let Greeting::Http(request) = greeting::read(client, &mut bytes, 0).await? else {
        return Err(io::ErrorKind::InvalidData.into());
    };
    let (wanted, head) = if let Some(url) = Url::parse(&request.target) {
        let wanted = url.hosts().next().map(|(host, port)| (host, port.unwrap_or(80)));
        let slash = if url.rest.starts_with('/') { "" } else { "/" };
        (wanted, request.redirected(&format!("{slash}{}", url.rest), ""))
    } else {
        let wanted = split_port(&request.target);
        (wanted.and_then(|(host, port)| Host::parse(host).zip(port)), String::new())
    };
    let Some(target) = wanted.and_then(|(host, port)| gate.admit(host, port)) else {
        client.write_all(FORBIDDEN).await?;
        return Err(io::ErrorKind::PermissionDenied.into());
    };
    if head.is_empty() {
        client.write_all(CONNECTED).await?;
    }
    bytes.splice(..request.bytes, head.into_bytes());
    Ok((target, bytes))
}
