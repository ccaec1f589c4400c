//! Learns of connections that the sandbox's own kernel refused, from the resets that it sends.

use std::io;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::os::fd::OwnedFd;

use tokio::io::Interest;
use tokio::net::UdpSocket;

/// An IPv4 header without options, and TCP's up to its flags.
const PACKET_BYTES: usize = 34;
const RESET: u8 = 0x04;
/// The packets that are read at one time, so that a flood cannot hold the host's thread.
const BATCH: usize = 256;

/// A raw socket inside the network namespace, which sees its TCP resets. It reads as UDP does.
#[derive(Debug)]
pub(super) struct Tripwire(UdpSocket);

impl Tripwire {
    pub(super) fn new(socket: OwnedFd) -> io::Result<Self> {
        UdpSocket::from_std(socket.into()).map(Self)
    }

    /// Returns when there may be news.
    pub(super) async fn touched(&self) -> io::Result<()> {
        self.0.readable().await?;
        let _readiness_is_cleared =
            self.0.try_io(Interest::READABLE, || Err::<(), _>(io::ErrorKind::WouldBlock.into()));
        Ok(())
    }

    /// Where connections have been refused since the last call. It asks the kernel, not the reactor.
    pub(super) fn refused(&self) -> impl Iterator<Item = SocketAddrV4> {
        let packets = std::iter::from_fn(|| {
            let mut packet = [0; PACKET_BYTES];
            rustix::io::read(&self.0, &mut packet).ok().map(|_| packet)
        });
        packets.take(BATCH).filter_map(|packet| {
            let source = Ipv4Addr::new(packet[12], packet[13], packet[14], packet[15]);
            let port = u16::from_be_bytes([packet[20], packet[21]]);
            // Only the answer to a SYN has the sequence number 0 (RFC 9293, 3.10.7.1).
            let is_refusal = packet[33] & RESET != 0 && packet[24..28] == [0; 4];
            is_refusal.then(|| SocketAddrV4::new(source, port))
        })
    }
}
