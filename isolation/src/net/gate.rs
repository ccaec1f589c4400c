//! The host's end of every connection that a program makes.

use std::io;
use std::net::Ipv4Addr;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use socket2::SockRef;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, copy_buf};
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::address::Zone;
use super::denial::Queue;
use super::dial::{Dialled, Dialler, Target};
use super::greeting::{self, Greeting};
use super::host::WEB_PORTS;
use super::names::{self, Names};
use super::tripwire::Tripwire;
use super::{Denial, Denials, Host, Proxies, Refusal, Rules, Uplink, front};

/// The connections of one program that are open at once. More wait their turn.
const CONNECTIONS: usize = 256;
/// How long the gate waits for a greeting before it dials, on a port where servers may speak first.
const GREETING_WAIT: Duration = Duration::from_millis(50);
/// The same, on the web's ports.
const WEB_GREETING_WAIT: Duration = Duration::from_secs(10);
/// The pause after a failure to accept, which is usually for want of descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
const RELAY_BYTES: usize = 32 << 10;
const DNS_BYTES: usize = 512;

/// The non-blocking sockets on which a gate is reached.
#[derive(Debug, Default)]
pub(crate) struct Posts {
    /// Inside a network namespace, where the address that is dialled says what is wanted.
    pub(crate) listeners: Vec<OwnedFd>,
    pub(crate) dns: Option<OwnedFd>,
    pub(crate) tripwire: Option<OwnedFd>,
    /// On the host's own loopback, where a proxy request says it.
    pub(crate) proxy: Option<OwnedFd>,
}

#[derive(Debug)]
pub(crate) struct Gate {
    rules: Rules,
    names: Mutex<Names>,
    dialler: Dialler,
    tripwire: Option<Tripwire>,
    room: Arc<Semaphore>,
    pub(super) queue: Queue,
}

impl Gate {
    /// Serves `posts` until the returned tasks are dropped.
    pub(crate) fn open(
        rules: Rules,
        posts: Posts,
        uplink: Arc<dyn Uplink>,
        proxies: Proxies,
    ) -> io::Result<(Denials, JoinSet<()>)> {
        let gate = Arc::new(Self {
            names: Mutex::new(rules.names()),
            rules,
            dialler: Dialler { uplink, proxies },
            tripwire: posts.tripwire.map(Tripwire::new).transpose()?,
            room: Arc::new(Semaphore::new(CONNECTIONS)),
            queue: Queue::default(),
        });
        let mut tasks = JoinSet::new();
        let listeners = posts.listeners.into_iter().map(|socket| (socket, false));
        for (socket, as_proxy) in listeners.chain(posts.proxy.map(|socket| (socket, true))) {
            tasks.spawn(gate.clone().listen(TcpListener::from_std(socket.into())?, as_proxy));
        }
        if let Some(socket) = posts.dns {
            tasks.spawn(gate.clone().answer_lookups(UdpSocket::from_std(socket.into())?));
        }
        tasks.spawn(gate.clone().watch_tripwire());
        Ok((Denials(Some(gate)), tasks))
    }

    /// Notes a denial unless the rules allow `host` on `port`.
    pub(super) fn admit(&self, host: Host, port: u16) -> Option<Target> {
        let Some(zone) = self.rules.admit(&host, port) else {
            self.queue.push(Denial { host, port: Some(port), refusal: Refusal::NotListed });
            return None;
        };
        Some(Target { host, port, zone })
    }

    pub(super) fn check_tripwire(&self) {
        for refused in self.tripwire.iter().flat_map(Tripwire::refused) {
            let host = self.names.lock().host_at((*refused.ip()).into());
            self.admit(host, refused.port());
        }
    }

    async fn watch_tripwire(self: Arc<Self>) {
        while let Some(tripwire) = &self.tripwire
            && tripwire.touched().await.is_ok()
        {
            self.check_tripwire();
        }
    }

    async fn answer_lookups(self: Arc<Self>, socket: UdpSocket) {
        let mut query = Vec::with_capacity(DNS_BYTES);
        while let Ok((_, asker)) = socket.recv_buf_from(&mut query).await {
            if let Some(reply) = names::answer(&query, |name| self.look_up(name)) {
                let _asker_gone = socket.send_to(&reply, asker).await;
            }
            query.clear();
        }
    }

    fn look_up(&self, name: &str) -> Option<Ipv4Addr> {
        let host = Host::Name(name.to_owned());
        if host.is_localhost() {
            Some(Ipv4Addr::LOCALHOST)
        } else if self.rules.knows(&host) {
            Some(self.names.lock().lend(name))
        } else {
            self.queue.push(Denial { host, port: None, refusal: Refusal::NotListed });
            None
        }
    }

    async fn listen(self: Arc<Self>, listener: TcpListener, as_proxy: bool) {
        let mut connections = JoinSet::new();
        loop {
            let Ok((mut client, _)) = listener.accept().await else {
                sleep(ACCEPT_PAUSE).await;
                continue;
            };
            let Ok(place) = self.room.clone().acquire_owned().await else { return };
            while connections.try_join_next().is_some() {}
            let gate = self.clone();
            connections.spawn(async move {
                if gate.serve(&mut client, as_proxy).await.is_err() && !as_proxy {
                    // A reset, so that the program cannot take a failure for an orderly end.
                    let _already_closed = SockRef::from(&client).set_linger(Some(Duration::ZERO));
                }
                drop(place);
            });
        }
    }

    async fn serve(&self, client: &mut TcpStream, as_proxy: bool) -> io::Result<()> {
        client.set_nodelay(true)?;
        let (target, mut first) = if as_proxy {
            front::receive(self, client).await?
        } else {
            let dialled = client.local_addr()?;
            let host = self.names.lock().host_at(dialled.ip());
            (self.admit(host, dialled.port()).ok_or(io::ErrorKind::PermissionDenied)?, Vec::new())
        };
        let (mut from_client, to_client) = client.split();

        let port = target.port;
        let wait = if WEB_PORTS.contains(&port) { WEB_GREETING_WAIT } else { GREETING_WAIT };
        let early = timeout(wait, greeting::read(&mut from_client, &mut first, port)).await;
        let early = early.ok().transpose()?;
        let greeting = early.as_ref().unwrap_or(&Greeting::Other);
        self.vet(&target, greeting)?;
        let dialled = self.dialler.dial(&target, greeting).await;
        let Dialled { mut stream, single } =
            dialled.map_err(|refusal| self.refuse(&target.host, port, refusal))?;
        let (from_server, mut to_server) = stream.split();

        let outward = async {
            if early.is_none() {
                self.vet(&target, &greeting::read(&mut from_client, &mut first, port).await?)?;
            }
            let Some(single) = single else {
                return relay(first.as_slice().chain(from_client), to_server).await;
            };
            let body = first.get(single.replaces..).unwrap_or_default().chain(from_client);
            let mut request = single.head.as_bytes().chain(body.take(single.body_bytes));
            tokio::io::copy(&mut request, &mut to_server).await.map(drop)
        };
        tokio::try_join!(outward, relay(from_server, to_client)).map(drop)
    }

    /// One address may serve many sites, so the name in a greeting must be allowed too.
    fn vet(&self, target: &Target, greeting: &Greeting) -> io::Result<()> {
        let Target { host, port, .. } = target;
        let named = match greeting {
            Greeting::Malformed => return Err(self.refuse(host, *port, Refusal::Malformed)),
            Greeting::Tls(name) => name.clone(),
            Greeting::Http(request) if *port == 80 => request.host(),
            Greeting::Http(_) | Greeting::Other => None,
        };
        // A wildcard does not vouch for a name on a host that it could not have reached itself.
        let is_allowed = |name: &Host| {
            let zone = self.rules.admit(name, *port);
            name.is(host) || zone.is_some_and(|zone| zone >= target.zone.min(Zone::ThisMachine))
        };
        match named {
            Some(name) if !is_allowed(&name) => Err(self.refuse(&name, *port, Refusal::OtherName)),
            _ => Ok(()),
        }
    }

    fn refuse(&self, host: &Host, port: u16, refusal: Refusal) -> io::Error {
        self.queue.push(Denial { host: host.clone(), port: Some(port), refusal });
        io::ErrorKind::PermissionDenied.into()
    }
}

async fn relay(from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin) -> io::Result<()> {
    copy_buf(&mut BufReader::with_capacity(RELAY_BYTES, from), &mut to).await?;
    to.shutdown().await
}
