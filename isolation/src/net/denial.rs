//! Connections that did not get through, for whoever must explain a failure.

use std::fmt;
use std::future::pending;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::gate::Gate;
use super::host::{Host, WEB_PORTS};
use super::pattern::HostPattern;
use crate::limits;

/// A connection that did not get through. Its host is the program's choice, but only ever a valid
/// name or address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Denial {
    pub(super) host: Host,
    /// Unknown where already the name's lookup was refused.
    pub(super) port: Option<u16>,
    /// Why.
    pub refusal: Refusal,
}

/// Why a connection did not get through.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// No pattern allows the host on that port.
    #[error("it is not an allowed host")]
    NotListed,
    /// It is at an address that its pattern does not reach.
    #[error("it is on this machine or a private network")]
    NotPublic,
    /// It was named, in TLS or in HTTP, on a connection to another host.
    #[error("it was named on a connection to another host")]
    OtherName,
    /// A name leads to a link-local or metadata address, which must be listed as an address.
    #[error("it leads to a link-local or metadata address")]
    Special,
    /// Its TLS handshake or HTTP request could not be read, so the host that it names is unknown.
    #[error("its TLS or HTTP greeting is malformed")]
    Malformed,
    /// It is allowed, but there was no way there.
    #[error("it could not be reached: {0}")]
    Unreachable(String),
}

impl Denial {
    /// `HOST`, or `HOST:PORT` where the port is known.
    pub fn target(&self) -> String {
        let port = self.port.map(|port| format!(":{port}"));
        format!("{}{}", self.host, port.unwrap_or_default())
    }

    /// The pattern that would have let it through, if any would.
    pub fn fix(&self) -> Option<HostPattern> {
        let port = self.port.filter(|port| !WEB_PORTS.contains(port));
        matches!(self.refusal, Refusal::NotListed | Refusal::NotPublic | Refusal::OtherName)
            .then(|| HostPattern::exactly(self.host.clone(), port))
    }
}

impl fmt::Display for Denial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.target(), self.refusal)
    }
}

/// The denials of one launch. Clones share them, and the default never has any.
#[derive(Clone, Debug, Default)]
pub struct Denials(pub(super) Option<Arc<Gate>>);

impl Denials {
    /// Those since the last call, each once, and of a flood only the latest. One that a program has
    /// just felt is sure to be among them.
    pub fn take(&self) -> Vec<Denial> {
        let Some(gate) = &self.0 else { return Vec::new() };
        gate.check_tripwire();
        std::mem::take(&mut gate.queue.waiting.lock())
    }

    /// Returns when there may be some to take. It is cancel-safe.
    pub async fn changed(&self) {
        match &self.0 {
            Some(gate) => gate.queue.arrived.notified().await,
            None => pending().await,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Queue {
    waiting: Mutex<Vec<Denial>>,
    arrived: Notify,
}

impl Queue {
    pub(super) fn push(&self, denial: Denial) {
        let mut waiting = self.waiting.lock();
        if !waiting.contains(&denial) {
            if waiting.len() == limits::DENIALS {
                waiting.remove(0);
            }
            waiting.push(denial);
            self.arrived.notify_one();
        }
    }
}
