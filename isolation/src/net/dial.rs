//! From an allowed host to a connection: resolve once, check the addresses, and dial those.

use std::fmt::Debug;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::select_ok;
use tokio::net::{TcpStream, lookup_host};
use tokio::time::{sleep, timeout};

use super::Refusal;
use super::address::Zone;
use super::greeting::{Greeting, Request};
use super::host::Host;
use super::proxy::{Proxies, Proxy};

/// How long a connection may take, with its lookup and its proxy.
const DIAL_LIMIT: Duration = Duration::from_secs(30);
/// How long a lookup may take whose only use is to check a name that a proxy will resolve.
const CHECK_LIMIT: Duration = Duration::from_secs(2);
/// The head start of each address over the next (RFC 8305).
const STAGGER: Duration = Duration::from_millis(250);
const MAX_ADDRESSES: usize = 8;

/// The network outside the sandbox. A test gives a launcher its own, to reach no real host.
#[async_trait]
pub trait Uplink: Debug + Send + Sync {
    /// The addresses of `name`.
    async fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>>;

    /// Connects to an address that has been checked.
    async fn connect(&self, address: SocketAddr) -> io::Result<TcpStream>;

    /// Whether one of this machine's own interfaces has `address`.
    fn is_own(&self, address: IpAddr) -> bool;
}

/// The system's resolver and network.
#[derive(Clone, Copy, Debug)]
pub struct SystemUplink;

#[async_trait]
impl Uplink for SystemUplink {
    async fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        Ok(lookup_host((name, 0)).await?.map(|address| address.ip()).collect())
    }

    async fn connect(&self, address: SocketAddr) -> io::Result<TcpStream> {
        TcpStream::connect(address).await
    }

    fn is_own(&self, address: IpAddr) -> bool {
        // The source of a route to one's own address is that address. No packet is sent.
        let any: IpAddr = if address.is_ipv4() {
            Ipv4Addr::UNSPECIFIED.into()
        } else {
            Ipv6Addr::UNSPECIFIED.into()
        };
        let source = UdpSocket::bind((any, 0))
            .and_then(|socket| socket.connect((address, 9)).and_then(|()| socket.local_addr()));
        source.is_ok_and(|source| source.ip() == address)
    }
}

/// An allowed host and port, and the nearest zone that it may be in.
pub(super) struct Target {
    pub(super) host: Host,
    pub(super) port: u16,
    pub(super) zone: Zone,
}

/// A connection to the outside.
pub(super) struct Dialled {
    pub(super) stream: TcpStream,
    /// Set if it leads to a proxy, which must get this one request and no other.
    pub(super) single: Option<SingleRequest>,
}

pub(super) struct SingleRequest {
    pub(super) head: String,
    /// The length of the head that it replaces.
    pub(super) replaces: usize,
    pub(super) body_bytes: u64,
}

#[derive(Debug)]
pub(super) struct Dialler {
    pub(super) uplink: Arc<dyn Uplink>,
    pub(super) proxies: Proxies,
}

impl Dialler {
    pub(super) async fn dial(&self, to: &Target, greeting: &Greeting) -> Result<Dialled, Refusal> {
        let too_slow = |_| Refusal::Unreachable(format!("no answer within {DIAL_LIMIT:?}"));
        timeout(DIAL_LIMIT, self.route(to, greeting)).await.map_err(too_slow)?
    }

    /// Goes as the program would have gone by itself, and failing that through any proxy.
    async fn route(&self, to: &Target, greeting: &Greeting) -> Result<Dialled, Refusal> {
        if self.proxies.bypass(&to.host, to.port) {
            return self.direct(to).await;
        }
        let Proxies { http, https, all, .. } = &self.proxies;
        let meant = match (greeting, to.port) {
            (Greeting::Tls(_), _) | (_, 443) => https.as_ref(),
            (Greeting::Http(_), _) | (_, 80) => http.as_ref(),
            _ => None,
        };
        if let Some(proxy) = meant.or(all.as_ref()) {
            return self.through(proxy, to, greeting).await;
        }
        match (self.direct(to).await, https.as_ref().or(http.as_ref())) {
            (Err(Refusal::Unreachable(_)), Some(proxy)) => self.through(proxy, to, greeting).await,
            (dialled, _) => dialled,
        }
    }

    async fn direct(&self, to: &Target) -> Result<Dialled, Refusal> {
        let addresses = self.addresses(&to.host).await?;
        self.check(&addresses, to.zone)?;
        Ok(Dialled { stream: self.connect(&addresses, to.port).await?, single: None })
    }

    async fn through(&self, url: &str, to: &Target, hello: &Greeting) -> Result<Dialled, Refusal> {
        // Behind a proxy there may be no resolver, and then the proxy's own rules must do.
        if to.zone < Zone::ThisMachine
            && let Ok(Ok(addresses)) = timeout(CHECK_LIMIT, self.addresses(&to.host)).await
        {
            self.check(&addresses, to.zone)?;
        }
        let proxy = Proxy::parse(url)?;
        let addresses = self.addresses(&proxy.host).await?;
        let mut stream = self.connect(&addresses, proxy.port).await?;
        let target = format!("{}:{}", to.host, to.port);
        let Err(error) = proxy.tunnel(&mut stream, &target).await else {
            return Ok(Dialled { stream, single: None });
        };
        // Many proxies tunnel only to port 443, and take plain requests for the rest.
        let (Greeting::Http(request), io::ErrorKind::PermissionDenied) = (hello, error.kind())
        else {
            return Err(error.into());
        };
        let single = Some(SingleRequest::new(request, &target, &proxy).ok_or(error)?);
        Ok(Dialled { stream: self.connect(&addresses, proxy.port).await?, single })
    }

    async fn addresses(&self, host: &Host) -> io::Result<Vec<IpAddr>> {
        match host {
            _ if host.is_loopback_name() => {
                Ok(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()])
            }
            Host::Name(name) => self.uplink.resolve(name).await,
            Host::Address(address) => Ok(vec![*address]),
        }
    }

    /// One address that is too near spoils them all.
    fn check(&self, addresses: &[IpAddr], allowed: Zone) -> Result<(), Refusal> {
        let zone = |&address: &IpAddr| match Zone::of(address) {
            Zone::Public | Zone::Private if self.uplink.is_own(address) => Zone::ThisMachine,
            zone => zone,
        };
        match addresses.iter().map(zone).max().filter(|nearest| *nearest > allowed) {
            Some(Zone::Special) => Err(Refusal::Special),
            Some(_) => Err(Refusal::NotPublic),
            None => Ok(()),
        }
    }

    async fn connect(&self, addresses: &[IpAddr], port: u16) -> io::Result<TcpStream> {
        if addresses.is_empty() {
            return Err(io::Error::other("the name has no address"));
        }
        let attempts = addresses.iter().take(MAX_ADDRESSES).zip(0..).map(|(&address, place)| {
            Box::pin(async move {
                if place > 0 {
                    sleep(STAGGER * place).await;
                }
                self.uplink.connect(SocketAddr::new(address, port)).await
            })
        });
        let (stream, _slower) = select_ok(attempts).await?;
        stream.set_nodelay(true)?;
        Ok(stream)
    }
}

impl SingleRequest {
    fn new(request: &Request, target: &str, proxy: &Proxy) -> Option<Self> {
        // Anything else, such as `@other.example/`, could change the URL's host.
        let path = Some(&request.target).filter(|path| path.starts_with('/') && !proxy.is_socks)?;
        let head = request.redirected(&format!("http://{target}{path}"), &proxy.authorization());
        Some(Self { head, replaces: request.bytes, body_bytes: request.body_bytes()? })
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Unreachable(error.to_string())
    }
}
