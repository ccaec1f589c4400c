//! Hosts and ports, as programs and URLs write them.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::limits;

pub(super) const HTTP_PORT: u16 = 80;
pub(super) const HTTPS_PORT: u16 = 443;
/// The ports of a pattern that names none.
pub(super) const WEB_PORTS: [u16; 2] = [HTTP_PORT, HTTPS_PORT];
pub(super) const LOCALHOST: &str = "localhost";

/// A name or an address, which is safe to print and to paste into a command.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Host {
    /// In the case that it was written in, so that a secret in it can still be found and masked.
    Name(String),
    Address(IpAddr),
}

impl Host {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let bare = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or(text);
        if let Ok(address) = bare.parse::<IpAddr>() {
            return Some(Self::Address(address.to_canonical()));
        }
        let name = text.strip_suffix('.').unwrap_or(text);
        let is_label = |label: &str| {
            label.starts_with(|first| first != '-')
                && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        // Resolvers and proxies read `127.1` and `0x7f.1` as addresses.
        let is_number = name.split('.').all(|label| match label.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => digits.bytes().all(|byte| byte.is_ascii_hexdigit()),
            _ => label.bytes().all(|byte| byte.is_ascii_digit()),
        });
        let is_name =
            name.len() <= limits::NAME_BYTES && name.split('.').all(is_label) && !is_number;
        is_name.then(|| Self::Name(name.to_owned()))
    }

    /// Whether it is one of the usual ways to write this machine.
    pub(super) fn is_localhost(&self) -> bool {
        match self {
            Self::Name(name) => name.eq_ignore_ascii_case(LOCALHOST),
            Self::Address(address) => {
                *address == Ipv4Addr::LOCALHOST
                    || *address == Ipv6Addr::LOCALHOST
                    || address.is_unspecified()
            }
        }
    }

    /// Whether it stands for this machine whatever a resolver says (RFC 6761).
    pub(super) fn is_loopback_name(&self) -> bool {
        self.is_localhost() || self.is_below(LOCALHOST)
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Name(one), Self::Name(other)) => one.eq_ignore_ascii_case(other),
            _ => self == other || (self.is_localhost() && other.is_localhost()),
        }
    }

    pub(super) fn is_below(&self, domain: &str) -> bool {
        let Self::Name(name) = self else { return false };
        let mut parents = name.match_indices('.').filter_map(|(dot, _)| name.get(dot + 1..));
        parents.any(|parent| parent.eq_ignore_ascii_case(domain))
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Address(IpAddr::V4(address)) => address.fmt(f),
            Self::Address(IpAddr::V6(address)) => write!(f, "[{address}]"),
        }
    }
}

/// Parts `HOST[:PORT]`. Returns `None` if there is a port and it is not valid.
pub(super) fn split_port(text: &str) -> Option<(&str, Option<u16>)> {
    match text.rsplit_once(':') {
        Some((host, port)) if host.ends_with(']') || !host.contains(':') => {
            let number = port.parse().ok().filter(|number| *number != 0 && !port.starts_with('+'));
            Some((host, Some(number?)))
        }
        _ => Some((text, None)),
    }
}

/// The parts of `SCHEME://USER@HOSTS/REST`. Databases' URLs list several hosts, which the usual
/// parsers refuse.
pub(crate) struct Url<'a> {
    pub(crate) scheme: &'a str,
    pub(crate) user: Option<&'a str>,
    hosts: &'a str,
    pub(crate) rest: &'a str,
}

impl<'a> Url<'a> {
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://")?;
        let (authority, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let (user, hosts) =
            authority.rsplit_once('@').map_or((None, authority), |(user, at)| (Some(user), at));
        Some(Self { scheme, user, hosts, rest })
    }

    pub(crate) fn hosts(&self) -> impl Iterator<Item = (Host, Option<u16>)> {
        let parts = self.hosts.split(',').filter_map(split_port);
        parts.filter_map(|(host, port)| Some((Host::parse(host)?, port)))
    }
}
