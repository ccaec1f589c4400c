//! A network namespace in which every address is local, and every listener is the host's.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::os::fd::AsFd;

use socket2::{Domain, Protocol, SockFilter, Socket, Type};

use super::courier::{BATCH, Courier, Parcel};
use super::{During, Failed};
use crate::net::Rules;

const BACKLOG: i32 = 256;
/// The index of `lo` in a new namespace.
const LOOPBACK: u32 = 1;
/// A netlink acknowledgement's header, and the error number that follows it.
const ACK_BYTES: usize = 20;

/// Keeps the IPv4 packets whose TCP header has the reset flag.
const RESETS_ONLY: [SockFilter; 4] = [
    SockFilter::new(0x30, 0, 0, 33),   // ldb [33]
    SockFilter::new(0x45, 0, 1, 0x04), // jset RST
    SockFilter::new(0x06, 0, 0, 64),   // ret 64
    SockFilter::new(0x06, 0, 0, 0),    // ret 0
];

pub(super) struct Network {
    /// Requests of rtnetlink(7), and whether each is for IPv6, which a kernel may lack.
    requests: Vec<(Vec<u8>, bool)>,
    posts: Vec<SocketAddr>,
}

impl Network {
    pub(super) fn prepare(rules: &Rules) -> Self {
        let requests = vec![
            (link_up(), false),
            (second_address(), false),
            (everything_is_local(libc::AF_INET), false),
            (everything_is_local(libc::AF_INET6), true),
        ];
        Self { requests, posts: rules.posts().into_iter().collect() }
    }

    pub(super) fn build(&self, courier: &Courier) -> Result<(), Failed<'static>> {
        // Programs look their own host's name up, and this one needs no lookup.
        rustix::system::sethostname(b"localhost").during("naming the host")?;
        self.configure().during("setting up the network")?;

        let dns = socket(Domain::IPV4, Type::DGRAM, None).and_then(|socket| {
            // Any address, for when the host's own `resolv.conf` is replaced and shows through.
            socket.bind(&SocketAddr::from((Ipv4Addr::UNSPECIFIED, 53)).into()).map(|()| socket)
        });
        courier.send(Parcel::Dns, dns.during("listening for DNS")?.as_fd())?;

        let tripwire = socket(Domain::IPV4, Type::RAW, Some(Protocol::TCP));
        // Without it, fewer denials are reported, and nothing more is allowed.
        if let Ok(tripwire) = tripwire.and_then(|raw| raw.attach_filter(&RESETS_ONLY).map(|()| raw))
        {
            courier.send(Parcel::Tripwire, tripwire.as_fd())?;
        }

        for batch in self.posts.chunks(BATCH) {
            let mut listeners = [const { None }; BATCH];
            for (slot, post) in listeners.iter_mut().zip(batch) {
                *slot = match listen(*post) {
                    Err(_) if post.is_ipv6() => None,
                    listener => Some(listener.during("listening for the allowed hosts")?),
                };
            }
            let mut descriptors = [rustix::stdio::stdin(); BATCH];
            let pairs = descriptors.iter_mut().zip(listeners.iter().flatten());
            let count = pairs.map(|(slot, listener)| *slot = listener.as_fd()).count();
            courier.send_all(Parcel::Listeners, descriptors.split_at(count).0)?;
        }
        Ok(())
    }

    fn configure(&self) -> io::Result<()> {
        let netlink = Socket::new(libc::AF_NETLINK.into(), Type::RAW, None)?;
        for (request, is_optional) in &self.requests {
            netlink.send(request)?;
            let mut ack = [0; ACK_BYTES];
            rustix::io::read(&netlink, &mut ack)?;
            let error = i32::from_ne_bytes([ack[16], ack[17], ack[18], ack[19]]);
            if error != 0 && !is_optional {
                return Err(io::Error::from_raw_os_error(-error));
            }
        }
        Ok(())
    }
}

fn socket(domain: Domain, kind: Type, protocol: Option<Protocol>) -> io::Result<Socket> {
    Socket::new(domain, kind.nonblocking(), protocol)
}

fn listen(address: SocketAddr) -> io::Result<Socket> {
    let listener = socket(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        listener.set_only_v6(true)?;
        listener.set_freebind_v6(true)?;
    }
    listener.bind(&address.into())?;
    listener.listen(BACKLOG)?;
    Ok(listener)
}

/// `ip link set lo up`
fn link_up() -> Vec<u8> {
    let up = libc::IFF_UP.to_ne_bytes();
    request(libc::RTM_NEWLINK, 0, &[&[0; 4], &LOOPBACK.to_ne_bytes(), &up, &up])
}

/// `ip address add 127.0.0.53/32 dev lo`. With only 127.0.0.1, `AI_ADDRCONFIG` finds no IPv4. This
/// one is systemd-resolved's, so that a query sent there is also answered from there.
fn second_address() -> Vec<u8> {
    let head = [family(libc::AF_INET), 32, 0, libc::RT_SCOPE_HOST];
    let address = attribute(libc::IFA_LOCAL, [127, 0, 0, 53]);
    request(libc::RTM_NEWADDR, libc::NLM_F_CREATE, &[&head, &LOOPBACK.to_ne_bytes(), &address])
}

/// `ip route add local default dev lo`, so that a connection to any address stays here.
fn everything_is_local(of: i32) -> Vec<u8> {
    let (table, scope) = (libc::RT_TABLE_LOCAL, libc::RT_SCOPE_HOST);
    let head = [family(of), 0, 0, 0, table, libc::RTPROT_BOOT, scope, libc::RTN_LOCAL, 0, 0, 0, 0];
    let device = attribute(libc::RTA_OIF, LOOPBACK.to_ne_bytes());
    request(libc::RTM_NEWROUTE, libc::NLM_F_CREATE, &[&head, &device])
}

fn family(number: i32) -> u8 {
    number.try_into().unwrap_or_default()
}

fn attribute(kind: u16, value: [u8; 4]) -> Vec<u8> {
    [&8_u16.to_ne_bytes()[..], &kind.to_ne_bytes(), &value].concat()
}

fn request(kind: u16, flags: i32, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    let length = u32::try_from(size_of::<libc::nlmsghdr>() + body.len()).unwrap_or_default();
    let flags = u16::try_from(libc::NLM_F_REQUEST | libc::NLM_F_ACK | flags).unwrap_or_default();
    [&length.to_ne_bytes()[..], &kind.to_ne_bytes(), &flags.to_ne_bytes(), &[0; 8], &body].concat()
}
