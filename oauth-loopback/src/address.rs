//! Which addresses a peer may send us to.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::Error;
use crate::error::origin;

/// Cloud metadata services that lie outside the link-local ranges.
const METADATA_SERVICES: [IpAddr; 5] = [
    IpAddr::V4(Ipv4Addr::new(100, 100, 100, 200)),
    IpAddr::V4(Ipv4Addr::new(168, 63, 129, 16)),
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254)),
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x23)),
    IpAddr::V6(Ipv6Addr::new(0xfd20, 0xce, 0, 0, 0, 0, 0, 0x254)),
];

/// Looks up names, for [`Account::with_resolver`](crate::Account::with_resolver).
#[async_trait]
pub trait Resolver: Send + Sync {
    /// Every address of `host`. They are checked, and a direct connection goes to no other.
    ///
    /// After an error, the request can succeed only through a proxy.
    async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>>;
}

pub(crate) struct SystemResolver;

#[async_trait]
impl Resolver for SystemResolver {
    async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>> {
        Ok(tokio::net::lookup_host((host, 0)).await?.map(|address| address.ip()).collect())
    }
}

/// How near an address is. A peer may point at its own zone or one further out, never further in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Zone {
    Public,
    Private,
    Loopback,
}

impl Zone {
    /// The reach of the operator, who may name a server anywhere.
    pub(crate) const ANY: Self = Self::Loopback;

    /// None for link-local, multicast, reserved and metadata addresses.
    fn of(address: IpAddr) -> Option<Self> {
        match address.to_canonical() {
            address if METADATA_SERVICES.contains(&address) => None,
            address if address.is_loopback() => Some(Self::Loopback),
            IpAddr::V4(address) => match address.octets() {
                [0 | 224.., ..] | [169, 254, ..] | [192, 0, 0, _] => None,
                [100, 64..128, ..] | [198, 18 | 19, ..] => Some(Self::Private),
                _ => Some(if address.is_private() { Self::Private } else { Self::Public }),
            },
            IpAddr::V6(address) => match address.octets() {
                // NAT64 and 6to4 carry an IPv4 address.
                [0, 0x64, 0xff, 0x9b, 0, 0, 0, 0, 0, 0, 0, 0, a, b, c, d]
                | [0x20, 0x02, a, b, c, d, ..] => Self::of([a, b, c, d].into()),
                // Teredo hides one.
                [0x20, 0x01, 0, 0, ..] => None,
                [0x20..0x40, ..] => Some(Self::Public),
                [0xfc | 0xfd, ..] => Some(Self::Private),
                _ => None,
            },
        }
    }

    /// Checks that a peer in this zone may point at `url`, which has `addresses`. Returns the
    /// zone that whatever answers there may be trusted with: the outermost that it could be in.
    pub(crate) fn admit(self, url: &Url, addresses: &[IpAddr]) -> Result<Self, Error> {
        let mut outermost = None;
        for &address in addresses {
            let zone = Self::of(address)
                .ok_or_else(|| forbidden(url, "it is a link-local or reserved address"))?;
            if zone > self {
                let reason = "it is on this machine or a private network, and was named by a \
                              server outside";
                return Err(forbidden(url, reason));
            }
            outermost = Some(zone.min(outermost.unwrap_or(zone)));
        }
        Ok(outermost.unwrap_or(Self::Public))
    }
}

/// The addresses of a host that needs no look-up. `localhost` is one, by RFC 6761.
pub(crate) fn fixed(url: &Url) -> Option<Vec<IpAddr>> {
    match url.host()? {
        Host::Ipv4(address) => Some(vec![address.into()]),
        Host::Ipv6(address) => Some(vec![address.into()]),
        Host::Domain(name) => (name.trim_end_matches('.').rsplit('.').next() == Some("localhost"))
            .then(|| vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]),
    }
}

pub(crate) fn check_scheme(url: &Url) -> Result<(), Error> {
    let is_loopback = || fixed(url).is_some_and(|all| all.iter().all(IpAddr::is_loopback));
    match url.scheme() {
        "https" => Ok(()),
        "http" if is_loopback() => Ok(()),
        _ => Err(forbidden(url, "OAuth needs https, or http on loopback")),
    }
}

pub(crate) fn has_login(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}

pub(crate) fn forbidden(url: &Url, reason: &'static str) -> Error {
    Error::ForbiddenAddress { origin: origin(url), reason }
}

/// These addresses are only classified, so that not even a broken check could dial one.
#[cfg(test)]
mod tests {
    use super::Zone;

    #[test]
    fn a_metadata_service_in_a_private_range_is_in_no_zone() {
        for address in ["100.100.100.200", "fd00:ec2::254", "fd00:ec2::23", "fd20:ce::254"] {
            assert_eq!(Zone::of(address.parse().unwrap()), None, "{address}");
        }
        assert_eq!(Zone::of("fd20:ce::7".parse().unwrap()), Some(Zone::Private));
    }
}
