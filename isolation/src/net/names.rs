//! The sandbox's own DNS. No query leaves it, and an address that it gives out stands for a name.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::net::{IpAddr, Ipv4Addr};

use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, RCODE, ResourceRecord, TYPE};

use super::Host;
use crate::limits;

/// The stand-in addresses must look public, since many servers refuse to fetch from any other.
/// 28.0.0.0/8 does, and serves nothing on the internet. They never leave the sandbox.
const FIRST: Ipv4Addr = Ipv4Addr::new(28, 0, 0, 1);
const ADDRESSES: u32 = (1 << 24) - 2;
const TTL_SECONDS: u32 = 60;

/// Which address stands for which name.
#[derive(Debug, Default)]
pub(super) struct Names {
    addresses: HashMap<String, Ipv4Addr>,
    owners: HashMap<Ipv4Addr, String>,
    /// Those that may be forgotten, oldest first.
    passing: VecDeque<Ipv4Addr>,
    given: u32,
}

impl Names {
    /// Gives `name` an address for good, unless it has one.
    pub(super) fn address_of(&mut self, name: &str) -> Ipv4Addr {
        *self.addresses.entry(name.to_ascii_lowercase()).or_insert_with(|| {
            loop {
                let address = Ipv4Addr::from_bits(FIRST.to_bits() + self.given);
                self.given = (self.given + 1) % ADDRESSES;
                if let Entry::Vacant(free) = self.owners.entry(address) {
                    free.insert(name.to_owned());
                    break address;
                }
            }
        })
    }

    /// Gives `name` an address until many others have been asked for.
    pub(super) fn lend(&mut self, name: &str) -> Ipv4Addr {
        let known = self.owners.len();
        let address = self.address_of(name);
        self.passing.extend((self.owners.len() > known).then_some(address));
        if self.passing.len() > limits::REMEMBERED_NAMES
            && let Some(oldest) = self.passing.pop_front().and_then(|old| self.owners.remove(&old))
        {
            self.addresses.remove(&oldest.to_ascii_lowercase());
        }
        address
    }

    /// What a program means by `address`.
    pub(super) fn host_at(&self, address: IpAddr) -> Host {
        let name = match address {
            IpAddr::V4(address) => self.owners.get(&address),
            IpAddr::V6(_) => None,
        };
        name.map_or(Host::Address(address), |name| Host::Name(name.clone()))
    }
}

/// Whether `address` is of the kind that stands for a name.
pub(super) fn is_stand_in(address: IpAddr) -> bool {
    let all = FIRST.to_bits()..FIRST.to_bits() + ADDRESSES;
    matches!(address, IpAddr::V4(address) if all.contains(&address.to_bits()))
}

/// Answers one query. `look_up` gives the address of a name that is allowed.
pub(super) fn answer(
    query: &[u8],
    look_up: impl FnOnce(&str) -> Option<Ipv4Addr>,
) -> Option<Vec<u8>> {
    let query = Packet::parse(query).ok()?;
    let question = query.questions.first()?;
    let mut reply = Packet::new_reply(query.id());
    reply.set_flags(PacketFlag::RECURSION_DESIRED | PacketFlag::RECURSION_AVAILABLE);
    reply.questions.push(question.clone());

    // A name has no record of any other type, and asking for one is no attempt to reach a host.
    if let QTYPE::TYPE(kind @ (TYPE::A | TYPE::AAAA)) = question.qtype {
        let address = match Host::parse(&question.qname.to_string()) {
            Some(Host::Name(name)) => look_up(&name),
            _ => None,
        };
        match address {
            Some(address) if kind == TYPE::A => {
                let (name, data) = (question.qname.clone(), RData::A(address.into()));
                reply.answers.push(ResourceRecord::new(name, CLASS::IN, TTL_SECONDS, data));
            }
            Some(_) => {}
            None => *reply.rcode_mut() = RCODE::NameError,
        }
    }
    reply.build_bytes_vec().ok()
}
