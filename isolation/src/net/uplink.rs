//! The resolver and the network that connections go out by.

use std::fmt::Debug;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

use async_trait::async_trait;
use tokio::net::{TcpStream, lookup_host};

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
