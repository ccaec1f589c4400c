//! The gate as an HTTP proxy, for machines that have no network namespaces.

use std::io;
use std::net::{Ipv4Addr, TcpListener};

use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::Refusal;
use super::gate::Gate;
use super::greeting::{self, Greeting};
use super::host::{HTTP_PORT, HTTPS_PORT, Host, Url, split_port};
use super::passage::Passage;
use super::request::Request;
use crate::limits;

const CONNECTED: &[u8] = b"HTTP/1.1 200 Connection established\r\n\r\n";
const BAD_REQUEST: &str = "400 Not a request for a proxy";
const FORBIDDEN: &str = "403 Not allowed by the sandbox";
const BAD_GATEWAY: &str = "502 Not reached from the sandbox";
const UNAUTHORIZED: &str =
    "407 Not from the sandbox\r\nProxy-Authenticate: Basic realm=\"sandbox\"";

/// Where a gate listens as a proxy. Any process of this machine can connect, so it takes a login.
#[derive(Debug)]
pub(crate) struct Front {
    pub(super) listener: TcpListener,
    pub(crate) port: u16,
    pub(super) login: String,
}

impl Front {
    pub(crate) fn bind() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let login = format!("sandbox:{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?);
        Ok(Self { port: listener.local_addr()?.port(), listener, login })
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}@127.0.0.1:{}", self.login, self.port)
    }
}

pub(super) async fn serve(gate: &Gate, client: &mut TcpStream, login: &str) -> io::Result<()> {
    let mut bytes = Vec::new();
    let greeting =
        timeout(limits::HEAD_WAIT, greeting::read(client, &mut bytes, HTTP_PORT)).await??;
    match greeting {
        Greeting::Http(request) if !request.logs_in_as(login) => {
            decline(client, UNAUTHORIZED).await
        }
        Greeting::Http(request) if request.method == "CONNECT" => {
            bytes.drain(..request.bytes);
            tunnel(gate, client, &request.target, bytes).await
        }
        Greeting::Http(request) => forward(gate, client, request, bytes).await,
        _ => decline(client, BAD_REQUEST).await,
    }
}

async fn tunnel(gate: &Gate, client: &mut TcpStream, to: &str, first: Vec<u8>) -> io::Result<()> {
    let Some((host, port)) = split_port(to).and_then(|(host, port)| Host::parse(host).zip(port))
    else {
        return decline(client, BAD_REQUEST).await;
    };
    let Some(target) = gate.admit(host, port) else { return decline(client, FORBIDDEN).await };
    client.write_all(CONNECTED).await?;
    Passage { gate, target, first }.serve(client).await
}

/// Passes on one request. A client may send its next, for any host, on the same connection.
async fn forward(
    gate: &Gate,
    client: &mut TcpStream,
    mut request: Request,
    first: Vec<u8>,
) -> io::Result<()> {
    let url = Url::parse(&request.target);
    let wanted = url.as_ref().and_then(|url| url.hosts().next());
    let Some((url, (host, port))) = url.zip(wanted) else {
        return decline(client, BAD_REQUEST).await;
    };
    // The gate speaks no TLS, and what was meant to be secret must not leave in the clear.
    if !url.scheme.eq_ignore_ascii_case("http") {
        let why = "the program must use CONNECT for anything but http://".to_owned();
        gate.refuse(&host, port.unwrap_or(HTTPS_PORT), Refusal::Unreachable(why));
        return decline(client, BAD_REQUEST).await;
    }
    let Some(target) = gate.admit(host, port.unwrap_or(HTTP_PORT)) else {
        return decline(client, FORBIDDEN).await;
    };
    request.target = format!("/{}", url.rest.strip_prefix('/').unwrap_or(url.rest));
    let Some(single) = request.single(&request.target, "") else {
        return decline(client, BAD_REQUEST).await;
    };

    let passage = Passage { gate, target, first };
    match passage.dial(&Greeting::Http(request)).await {
        Ok(mut dialled) => {
            dialled.single.get_or_insert(single);
            passage.carry(client, dialled, true).await;
            Ok(())
        }
        Err(Refusal::Unreachable(_)) => decline(client, BAD_GATEWAY).await,
        Err(_) => decline(client, FORBIDDEN).await,
    }
}

async fn decline(client: &mut TcpStream, status: &str) -> io::Result<()> {
    let answer = format!("HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
    client.write_all(answer.as_bytes()).await?;
    client.shutdown().await?;
    // To close on a body that is still coming would reset the connection (RFC 9112, 9.6).
    let _answered =
        timeout(limits::HEAD_WAIT, tokio::io::copy(client, &mut tokio::io::sink())).await;
    Ok(())
}
