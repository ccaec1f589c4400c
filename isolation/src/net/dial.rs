//! From an allowed host to a connection: resolve once, check the addresses, and dial those.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use futures::stream::{FuturesUnordered, StreamExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::address::Zone;
use super::greeting::Greeting;
use super::host::{HTTP_PORT, HTTPS_PORT, Host};
use super::proxy::{Proxies, Proxy};
use super::request::{Request, SingleRequest};
use super::{Refusal, Uplink, relay};
use crate::limits;

/// How long the direct way may take if a proxy is left to try. A firewall may never answer.
const DIRECT_LIMIT: Duration = Duration::from_secs(10);
/// How long a lookup may take whose only use is to check a name that a proxy will resolve.
const CHECK_LIMIT: Duration = Duration::from_secs(2);
/// The head start of each address over the next (RFC 8305).
const STAGGER: Duration = Duration::from_millis(250);

/// An allowed host and port, and the nearest zone that it may be in.
pub(super) struct Target {
    pub(super) host: Host,
    pub(super) port: u16,
    pub(super) zone: Zone,
}

/// A connection to the outside.
pub(super) struct Dialled {
    pub(super) stream: TcpStream,
    /// Set if it must get this one request and no other.
    pub(super) single: Option<SingleRequest>,
}

#[derive(Debug)]
pub(super) struct Dialler {
    pub(super) uplink: Arc<dyn Uplink>,
    pub(super) proxies: Proxies,
}

impl Dialler {
    pub(super) async fn dial(&self, to: &Target, greeting: &Greeting) -> Result<Dialled, Refusal> {
        within(limits::DIAL_WAIT, self.route(to, greeting)).await
    }

    pub(super) fn may_use_proxy(&self, to: &Target) -> bool {
        !self.proxies.is_empty() && !self.proxies.bypass(&to.host, to.port)
    }

    /// Goes as the program would have gone by itself, and failing that through any proxy.
    async fn route(&self, to: &Target, greeting: &Greeting) -> Result<Dialled, Refusal> {
        if !self.may_use_proxy(to) {
            return self.direct(to).await;
        }
        let Proxies { http, https, all, .. } = &self.proxies;
        let meant = match (greeting, to.port) {
            (Greeting::Tls(_), _) | (_, HTTPS_PORT) => https.as_ref(),
            (Greeting::Http(_), _) | (_, HTTP_PORT) => http.as_ref(),
            _ => None,
        };
        if let Some(proxy) = meant.or(all.as_ref()) {
            return self.through(proxy, to, greeting).await;
        }
        match (within(DIRECT_LIMIT, self.direct(to)).await, https.as_ref().or(http.as_ref())) {
            (Err(Refusal::Unreachable(why)), Some(proxy)) => {
                self.through(proxy, to, greeting).await.map_err(|refusal| match refusal {
                    Refusal::Unreachable(next) => Refusal::Unreachable(format!("{why}; {next}")),
                    refusal => refusal,
                })
            }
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
        let dialled = self.ask_proxy(url, to, hello).await;
        dialled.map_err(|error| Refusal::Unreachable(format!("through the proxy: {error}")))
    }

    async fn ask_proxy(&self, url: &str, to: &Target, hello: &Greeting) -> io::Result<Dialled> {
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
            return Err(error);
        };
        let single = Some(for_proxy(request, &target, &proxy).ok_or(error)?);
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

    /// Starts on each address once the one before has failed or had its head start.
    async fn connect(&self, addresses: &[IpAddr], port: u16) -> io::Result<TcpStream> {
        let mut untried = addresses.iter().take(limits::ADDRESSES);
        let (mut attempts, mut first_error) = (FuturesUnordered::new(), None);
        loop {
            let next = untried.next().map(|&address| SocketAddr::new(address, port));
            attempts.extend(next.map(|address| self.uplink.connect(address)));
            match timeout(STAGGER, attempts.next()).await {
                Ok(Some(Ok(stream))) => return relay::tune(&stream).map(|()| stream),
                Ok(Some(Err(error))) => first_error = first_error.or(Some(error)),
                Ok(None) => break,
                Err(_still_trying) => {}
            }
        }
        Err(first_error.unwrap_or_else(|| io::Error::other("the name has no address")))
    }
}

async fn within(
    limit: Duration,
    dial: impl Future<Output = Result<Dialled, Refusal>>,
) -> Result<Dialled, Refusal> {
    let too_slow = |_| Refusal::Unreachable(format!("no answer within {limit:?}"));
    timeout(limit, dial).await.map_err(too_slow)?
}

fn for_proxy(request: &Request, target: &str, proxy: &Proxy) -> Option<SingleRequest> {
    // Anything else, such as `@other.example/`, could change the URL's host.
    let is_path = request.target.starts_with('/');
    // A proxy may answer that itself, by repeating the request with the operator's login.
    let is_echo = request.method.eq_ignore_ascii_case("TRACE");
    let url = format!("http://{target}{}", request.target);
    request.single(&url, &proxy.authorization()).filter(|_| is_path && !is_echo && !proxy.is_socks)
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Unreachable(error.to_string())
    }
}
