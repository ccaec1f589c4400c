//! The host's end of every connection that a program makes.

use std::io;
use std::net::Ipv4Addr;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::denial::Queue;
use super::dial::{Dialler, Target};
use super::names::{self, Names};
use super::passage::Passage;
use super::tripwire::Tripwire;
use super::{Denial, Denials, Front, Host, Proxies, Refusal, Rules, Uplink, front, relay};
use crate::limits;

/// The pause after a failure to accept, which is usually for want of descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// The non-blocking sockets on which a gate is reached.
#[derive(Debug, Default)]
pub(crate) struct Posts {
    /// Inside a network namespace, where the address that is dialled says what is wanted.
    pub(crate) listeners: Vec<OwnedFd>,
    pub(crate) dns: Option<OwnedFd>,
    pub(crate) tripwire: Option<OwnedFd>,
    /// On the host's own loopback, where a proxy request says it.
    pub(crate) proxy: Option<Front>,
}

#[derive(Debug)]
pub(crate) struct Gate {
    pub(super) rules: Rules,
    names: Mutex<Names>,
    pub(super) dialler: Dialler,
    /// Weak, since its socket keeps the namespace alive and [`Denials`] may be held for long.
    tripwire: Weak<Tripwire>,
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
        let tripwire = posts.tripwire.map(Tripwire::new).transpose()?.map(Arc::new);
        let gate = Arc::new(Self {
            names: Mutex::new(rules.names()),
            rules,
            dialler: Dialler { uplink, proxies },
            tripwire: tripwire.as_ref().map(Arc::downgrade).unwrap_or_default(),
            room: Arc::new(Semaphore::new(limits::CONNECTIONS)),
            queue: Queue::default(),
        });
        let mut tasks = JoinSet::new();
        let listeners = posts.listeners.into_iter().map(|socket| (socket.into(), None));
        let proxy = posts.proxy.map(|front| (front.listener, Some(front.login.into())));
        for (socket, login) in listeners.chain(proxy) {
            tasks.spawn(gate.clone().listen(TcpListener::from_std(socket)?, login));
        }
        if let Some(socket) = posts.dns {
            tasks.spawn(gate.clone().answer_lookups(UdpSocket::from_std(socket.into())?));
        }
        if let Some(tripwire) = tripwire {
            tasks.spawn(Sentry { gate: gate.clone(), tripwire }.watch());
        }
        Ok((Denials(Some(gate)), tasks))
    }

    /// Notes a denial unless the rules allow `host` on `port`.
    pub(super) fn admit(&self, host: Host, port: u16) -> Option<Target> {
        let Some(zone) = self.rules.admit(&host, port) else {
            self.refuse(&host, port, Refusal::NotListed);
            return None;
        };
        Some(Target { host, port, zone })
    }

    /// Notes a denial, and hands its reason back.
    pub(super) fn refuse(&self, host: &Host, port: u16, refusal: Refusal) -> Refusal {
        self.queue.push(Denial { host: host.clone(), port: Some(port), refusal: refusal.clone() });
        refusal
    }

    pub(super) fn check_tripwire(&self) {
        // Held throughout, so that no caller returns while another has news that is not yet noted.
        let names = self.names.lock();
        for refused in self.tripwire.upgrade().iter().flat_map(|tripwire| tripwire.refused()) {
            self.admit(names.host_at((*refused.ip()).into()), refused.port());
        }
    }

    async fn answer_lookups(self: Arc<Self>, socket: UdpSocket) {
        let mut query = Vec::with_capacity(limits::DNS_BYTES);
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

    /// With a `login`, it listens as a proxy.
    async fn listen(self: Arc<Self>, listener: TcpListener, login: Option<Arc<str>>) {
        let mut connections = JoinSet::new();
        loop {
            let Ok((mut client, _)) = listener.accept().await else {
                sleep(ACCEPT_PAUSE).await;
                continue;
            };
            let Ok(place) = self.room.clone().acquire_owned().await else { return };
            while connections.try_join_next().is_some() {}
            let (gate, login) = (self.clone(), login.clone());
            connections.spawn(async move {
                if gate.serve(&mut client, login.as_deref()).await.is_err() {
                    relay::abort(&client);
                }
                drop(place);
            });
        }
    }

    async fn serve(&self, client: &mut TcpStream, login: Option<&str>) -> io::Result<()> {
        relay::tune(client)?;
        if let Some(login) = login {
            return front::serve(self, client, login).await;
        }
        let dialled = client.local_addr()?;
        let host = self.names.lock().host_at(dialled.ip());
        let target = self.admit(host, dialled.port()).ok_or(io::ErrorKind::PermissionDenied)?;
        Passage { gate: self, target, first: Vec::new() }.serve(client).await
    }
}

/// Owns the tripwire, and checks it a last time before it goes.
struct Sentry {
    gate: Arc<Gate>,
    tripwire: Arc<Tripwire>,
}

impl Sentry {
    async fn watch(self) {
        while self.tripwire.touched().await.is_ok() {
            self.gate.check_tripwire();
            tokio::task::yield_now().await;
        }
    }
}

impl Drop for Sentry {
    fn drop(&mut self) {
        self.gate.check_tripwire();
    }
}
