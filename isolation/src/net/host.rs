//! Hosts, and the patterns that allow them.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::limits;

pub(super) const HTTP_PORT: u16 = 80;
pub(super) const HTTPS_PORT: u16 = 443;
/// The ports of a pattern that names none.
pub(super) const WEB_PORTS: [u16; 2] = [HTTP_PORT, HTTPS_PORT];
const LOCALHOST: &str = "localhost";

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

/// Hosts that a program may reach: `HOST` or `HOST:PORT`. Without a port, 80 and 443 are meant.
///
/// | `HOST` | Allows |
/// | --- | --- |
/// | `db.example.com` | That name, at a public or private address or on this machine |
/// | `*.example.com` | Names at any depth below that one, at public addresses |
/// | `*` | Any public host |
/// | `10.0.0.5`, `[fd00::5]` | That address |
/// | `localhost` | This machine, also as `127.0.0.1` and `[::1]` |
///
/// ```
/// # use ferrule_isolation::HostPattern;
/// assert!("*.example.com:8443".parse::<HostPattern>().is_ok());
/// assert!("https://example.com/".parse::<HostPattern>().is_err());
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct HostPattern {
    pub(super) hosts: Hosts,
    pub(super) port: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hosts {
    One(Host),
    Below(String),
    Any,
}

impl HostPattern {
    pub(crate) fn exactly(host: Host, port: Option<u16>) -> Self {
        let host = if host.is_localhost() { Host::Name(LOCALHOST.to_owned()) } else { host };
        Self { hosts: Hosts::One(host), port }
    }

    pub(super) fn ports(&self) -> Vec<u16> {
        self.port.map_or(WEB_PORTS.to_vec(), |port| vec![port])
    }

    pub(super) fn fits(&self, host: &Host) -> bool {
        match &self.hosts {
            Hosts::One(one) => one.is(host),
            Hosts::Below(domain) => host.is_below(domain),
            Hosts::Any => !host.is_loopback_name(),
        }
    }
}

impl FromStr for HostPattern {
    type Err = PatternError;

    fn from_str(text: &str) -> Result<Self, PatternError> {
        let text = text.trim().to_ascii_lowercase();
        if text.contains(['/', '@']) {
            return Err(PatternError::Url);
        }
        let (host, port) = split_port(&text).ok_or(PatternError::Port)?;
        let hosts = match (host, host.strip_prefix("*.").map(Host::parse)) {
            ("*", _) => Hosts::Any,
            (_, Some(Some(Host::Name(domain)))) => Hosts::Below(domain),
            _ => Hosts::One(Host::parse(host).ok_or(PatternError::Host)?),
        };
        Ok(Self { hosts, port })
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.hosts {
            Hosts::One(host) => host.fmt(f)?,
            Hosts::Below(domain) => write!(f, "*.{domain}")?,
            Hosts::Any => f.write_str("*")?,
        }
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

impl TryFrom<String> for HostPattern {
    type Error = PatternError;

    fn try_from(text: String) -> Result<Self, PatternError> {
        text.parse()
    }
}

impl From<HostPattern> for String {
    fn from(pattern: HostPattern) -> Self {
        pattern.to_string()
    }
}

/// Why a text is not a [`HostPattern`]. It is not repeated, since a URL may hold a password.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PatternError {
    /// It has a scheme, a user, a path or a prefix length.
    #[error("give only HOST or HOST:PORT, not a URL or a range of addresses")]
    Url,
    /// The port is not one.
    #[error("a port is one number from 1 to 65535")]
    Port,
    /// The host is not one.
    #[error("a host is one address, one name in ASCII (`xn--` for others), `*.DOMAIN` or `*`")]
    Host,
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
