//! What a network mode allows. No I/O.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use super::address::Zone;
use super::dial::Target;
use super::host::Host;
use super::names::{Names, is_stand_in};
use super::pattern::{HostPattern, Hosts};
use crate::Network;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Rules {
    patterns: Vec<HostPattern>,
    /// How near a wildcard reaches. Anyone may own a name that fits it, and point that anywhere.
    wildcards: Zone,
}

impl Rules {
    /// An open network has none.
    pub(crate) fn of(network: &Network) -> Option<Self> {
        let any = [HostPattern { hosts: Hosts::Any, port: None }];
        let (patterns, wildcards) = match network {
            Network::None => (Vec::new(), Zone::Public),
            Network::Listed(hosts) => (hosts.clone(), Zone::Public),
            Network::Public(hosts) => ([hosts, &any[..]].concat(), Zone::Public),
            Network::Offsite(hosts) => ([hosts, &any[..]].concat(), Zone::Private),
            Network::Open => return None,
        };
        Some(Self { patterns, wildcards })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// The nearest zone that `host` may turn out to be in, if it may be reached on `port` at all.
    pub(super) fn admit(&self, host: &Host, port: u16) -> Option<Zone> {
        let fitting = self.fitting(host).filter(|pattern| pattern.ports().contains(&port));
        let zones = fitting.map(|pattern| match pattern.hosts {
            Hosts::One(Host::Address(_)) => Zone::Special,
            Hosts::One(Host::Name(_)) => Zone::ThisMachine,
            _ if host.is_loopback_name() => Zone::ThisMachine,
            _ => self.wildcards,
        });
        zones.max()
    }

    /// Whether `name` may be asked for on a connection to `target`. A wildcard does not vouch for a
    /// name on a host that it could not have reached itself.
    pub(super) fn vouch_for(&self, name: &Host, target: &Target) -> bool {
        let needed = target.zone.min(Zone::ThisMachine);
        name.is(&target.host) || self.admit(name, target.port).is_some_and(|zone| zone >= needed)
    }

    /// Whether `host` may be reached on some port.
    pub(super) fn knows(&self, host: &Host) -> bool {
        self.fitting(host).next().is_some()
    }

    /// The names that are listed one by one, each with its address.
    pub(super) fn names(&self) -> Names {
        let mut names = Names::default();
        for pattern in &self.patterns {
            if let Hosts::One(Host::Name(name)) = &pattern.hosts {
                names.address_of(name);
            }
        }
        names
    }

    /// Where the gate must listen inside a network namespace. Anywhere else, the kernel refuses.
    pub(crate) fn posts(&self) -> BTreeSet<SocketAddr> {
        let (mut names, mut posts) = (self.names(), BTreeSet::new());
        for pattern in &self.patterns {
            let addresses: Vec<IpAddr> = match &pattern.hosts {
                Hosts::One(host) if host.is_localhost() => {
                    vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]
                }
                Hosts::One(Host::Name(name)) => vec![names.address_of(name).into()],
                Hosts::One(Host::Address(address)) => vec![*address],
                _ => vec![Ipv4Addr::UNSPECIFIED.into(), Ipv6Addr::UNSPECIFIED.into()],
            };
            for port in pattern.ports() {
                posts.extend(addresses.iter().map(|&address| SocketAddr::new(address, port)));
            }
        }
        let whole_ports = posts.iter().filter(|post| post.ip().is_unspecified());
        let whole_ports: BTreeSet<_> = whole_ports.map(SocketAddr::port).collect();
        posts.retain(|post| post.ip().is_unspecified() || !whole_ports.contains(&post.port()));
        posts
    }

    /// The ports that are listed for this machine, whose clients seldom know of proxies.
    pub(crate) fn local_ports(&self) -> impl Iterator<Item = u16> {
        let is_local = |hosts: &Hosts| matches!(hosts, Hosts::One(host) if host.is_localhost());
        self.patterns.iter().filter_map(move |one| one.port.filter(|_| is_local(&one.hosts)))
    }

    fn fitting(&self, host: &Host) -> impl Iterator<Item = &HostPattern> {
        let is_beyond_any = match host {
            // Such a name means something only on a private network, where a proxy may look it up.
            Host::Name(name) => !name.contains('.') && self.wildcards == Zone::Public,
            Host::Address(address) => is_stand_in(*address),
        };
        self.patterns.iter().filter(move |pattern| match pattern.hosts {
            Hosts::Any if is_beyond_any => false,
            _ => pattern.fits(host),
        })
    }
}
