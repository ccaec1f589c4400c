//! A made-up internet, which records what is asked of it.

use std::collections::BTreeMap;
use std::future::pending;
use std::io;
use std::net::{IpAddr, SocketAddr};

use async_trait::async_trait;
use ferrule_isolation::Uplink;
use parking_lot::Mutex;
use tokio::net::TcpStream;

use crate::servers::Server;

/// Where a name leads unless a test says otherwise.
pub(crate) const PUBLIC: &str = "203.0.113.7";
/// A public address that this machine is said to have.
pub(crate) const OWN: &str = "203.0.113.99";
/// An address that refuses every connection.
pub(crate) const DOWN: &str = "203.0.113.1";
/// An address that never answers.
pub(crate) const SILENT: &str = "203.0.113.2";

#[derive(Debug)]
pub(crate) struct Outside {
    server: SocketAddr,
    names: Mutex<BTreeMap<String, Vec<IpAddr>>>,
    resolved: Mutex<Vec<String>>,
    dialled: Mutex<Vec<String>>,
}

impl Outside {
    pub(crate) fn leading_to(server: &Server) -> Self {
        let (names, resolved, dialled) = Default::default();
        Self { server: server.address, names, resolved, dialled }
    }

    pub(crate) fn point(&self, name: &str, addresses: &[&str]) {
        let addresses = addresses.iter().map(|address| address.parse().unwrap());
        self.names.lock().insert(name.to_owned(), addresses.collect());
    }

    pub(crate) fn resolved(&self) -> Vec<String> {
        self.resolved.lock().clone()
    }

    pub(crate) fn dialled(&self) -> Vec<String> {
        self.dialled.lock().clone()
    }
}

#[async_trait]
impl Uplink for Outside {
    async fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        self.resolved.lock().push(name.to_owned());
        match self.names.lock().get(name).cloned() {
            Some(addresses) if addresses.is_empty() => Err(io::Error::other("no such name")),
            known => Ok(known.unwrap_or_else(|| vec![PUBLIC.parse().unwrap()])),
        }
    }

    async fn connect(&self, address: SocketAddr) -> io::Result<TcpStream> {
        self.dialled.lock().push(address.to_string());
        match address.ip().to_string().as_str() {
            DOWN => Err(io::ErrorKind::ConnectionRefused.into()),
            SILENT => pending().await,
            _ => TcpStream::connect(self.server).await,
        }
    }

    fn is_own(&self, address: IpAddr) -> bool {
        address.to_canonical().to_string() == OWN
    }
}
