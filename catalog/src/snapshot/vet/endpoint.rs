//! Where a remote entry may lead, and what it may send.

use super::{Hazard, each, is_word, name, require, value};
use crate::{Endpoint, Input, Remote};

/// Last labels that lead to this machine or to its own network.
const PRIVATE: [&str; 9] =
    ["arpa", "corp", "home", "internal", "intranet", "lan", "local", "localdomain", "localhost"];

pub(super) fn vet(endpoint: &Endpoint, inputs: &[Input]) -> Result<(), Hazard> {
    let url = &endpoint.url;
    value(&url.0)?;
    let asked =
        inputs.iter().filter(|it| url.holes().any(|hole| hole == it.name)).collect::<Vec<_>>();
    // Whatever the publisher suggests for a hole is held to the same rule as the rest.
    let rounds = asked.iter().map(|input| input.choices.len()).max().unwrap_or(0);
    let is_sound = asked.iter().all(|input| !input.optional || input.default.is_some())
        && (0..=rounds).all(|round| is_public(&suggested(&url.0, &asked, round)));
    require(is_sound, || Hazard::Url(url.to_string()))?;
    each(endpoint.headers.iter(), |(name, text)| {
        header(name.as_str())?;
        value(&text.0)?;
        require(!text.0.trim().is_empty(), || Hazard::Header(name.to_string()))
    })
}

/// Checks the name of a header that an entry would send.
pub fn header(header: &str) -> Result<(), Hazard> {
    name(header)?;
    Remote::header_name(header).map(drop).map_err(|_| Hazard::Header(header.to_owned()))
}

/// `url` with each input's choice for this round, or its default, or a harmless answer.
fn suggested(url: &str, inputs: &[&Input], round: usize) -> String {
    inputs.iter().fold(url.to_owned(), |url, input| {
        let hole = format!("{{{}}}", input.name);
        match input.choices.get(round).or(input.default.as_ref()) {
            Some(suggestion) => url.replace(&hole, suggestion),
            None => url.replace(&format!(":{hole}"), ":443").replace(&hole, "an.example"),
        }
    })
}

pub(super) fn is_public(url: &str) -> bool {
    let authority = url.strip_prefix("https://").and_then(|it| it.split(['/', '?', '#']).next());
    authority.is_some_and(is_public_host) && !url.contains(' ')
}

/// Whether `authority` is a public name, perhaps with a port. Every spelling of an address ends in
/// a label that starts with a digit, so none of them is.
pub(super) fn is_public_host(authority: &str) -> bool {
    let (host, port) = authority.split_once(':').unwrap_or((authority, "443"));
    let is_public = |last: &str| {
        last.starts_with(|first: char| first.is_ascii_alphabetic())
            && !PRIVATE.iter().any(|private| last.eq_ignore_ascii_case(private))
    };
    port.parse::<u16>().is_ok()
        && host.split('.').all(is_word)
        && host.rsplit_once('.').is_some_and(|(_, last)| is_public(last))
}
