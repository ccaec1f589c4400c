//! How far from this machine an address is. The ranges are IANA's special-purpose ones.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// In rising order of what it takes to be allowed there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Zone {
    Public,
    Private,
    ThisMachine,
    /// Link-local and multicast addresses, and where clouds hand out a machine's credentials.
    Special,
}

/// Those of Alibaba Cloud, Azure, AWS and Google Cloud that are not link-local.
const METADATA: [IpAddr; 5] = [
    IpAddr::V4(Ipv4Addr::new(100, 100, 100, 200)),
    IpAddr::V4(Ipv4Addr::new(168, 63, 129, 16)),
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254)),
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x23)),
    IpAddr::V6(Ipv6Addr::new(0xfd20, 0xce, 0, 0, 0, 0, 0, 0x254)),
];

impl Zone {
    pub(super) fn of(address: IpAddr) -> Self {
        match address.to_canonical() {
            address if METADATA.contains(&address) => Self::Special,
            IpAddr::V4(address) => match address.octets() {
                [0 | 127, ..] => Self::ThisMachine,
                [169, 254, ..] | [192, 0, 0, _] | [224..=255, ..] => Self::Special,
                [100, 64..128, ..] | [198, 18..20, ..] => Self::Private,
                _ if address.is_private() => Self::Private,
                _ => Self::Public,
            },
            IpAddr::V6(address) => match address.segments() {
                [0, 0, 0, 0, 0, 0, 0, 0 | 1] => Self::ThisMachine,
                // NAT64 and 6to4 lead to the IPv4 address inside them.
                [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                    Self::of(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
                }
                // So does Teredo.
                [0x2001, 0, ..] => Self::Special,
                [0x2000..0x4000, ..] => Self::Public,
                [0xfc00..0xfe00, ..] => Self::Private,
                _ => Self::Special,
            },
        }
    }
}
