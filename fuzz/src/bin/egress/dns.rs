//! A DNS query and its answer, read by hand (RFC 1035, section 4.1).

use std::net::Ipv4Addr;

use crate::{limits, names};

const HEADER_BYTES: usize = 12;
const ADDRESS: Ipv4Addr = Ipv4Addr::new(28, 0, 0, 1);
const TYPE_A: [u8; 2] = [0, 1];

pub fn check(input: &[u8]) {
    let query = &input[..input.len().min(limits::DNS_BYTES)];
    for address in [None, Some(ADDRESS)] {
        let mut asked = None;
        let look_up = |name: &str| {
            asked = Some(name.as_bytes().to_vec());
            address
        };
        let Some(reply) = names::answer(query, look_up) else { return };
        assert_eq!(reply[..2], query[..2], "the id");
        assert!(reply[2] & 0x80 != 0, "it is marked as a reply");

        let (name, kind) = question(&reply).expect("the question is repeated");
        assert!(question(query).is_none_or(|own| own == (name.clone(), kind)));
        // What the rules were asked about is what the program is told of.
        let name = name.strip_suffix(b".").unwrap_or(&name);
        assert!(asked.as_ref().is_none_or(|asked| asked == name));
        let has_address = asked.is_some() && address.is_some() && kind == TYPE_A;
        assert_eq!(reply[6..12], [0, u8::from(has_address), 0, 0, 0, 0], "the counts of records");
        assert!(!has_address || reply.ends_with(&ADDRESS.octets()));
    }
}

/// The first question's name and type, unless the name is compressed.
fn question(packet: &[u8]) -> Option<(Vec<u8>, [u8; 2])> {
    let (mut labels, mut rest) = (Vec::new(), packet.get(HEADER_BYTES..)?);
    loop {
        let (&length, after) = rest.split_first().filter(|(length, _)| **length < 64)?;
        if length == 0 {
            return Some((labels.join(&b'.'), *after.first_chunk()?));
        }
        let label;
        (label, rest) = after.split_at_checked(length.into())?;
        labels.push(label);
    }
}
