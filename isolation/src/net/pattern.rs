//! The patterns that allow hosts.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::host::{Host, LOCALHOST, WEB_PORTS, split_port};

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
