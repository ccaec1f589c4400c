//! The redirect that ends a sign-in, and a server's `WWW-Authenticate`.
//!
//! Only a sign-in over the network reaches these parsers, so their source is compiled in here.

#![no_main]

#[path = "../../../oauth-loopback/src/callback.rs"]
mod callback;
#[path = "../../../oauth-loopback/src/challenge.rs"]
mod challenge;
#[expect(dead_code, reason = "only the parsers are fuzzed")]
#[path = "../../../oauth-loopback/src/error.rs"]
mod error;
#[expect(dead_code, reason = "only the parsers are fuzzed")]
#[path = "../../../oauth-loopback/src/limits.rs"]
mod limits;
#[expect(dead_code, reason = "only the parsers are fuzzed")]
#[path = "../../../oauth-loopback/src/scopes.rs"]
mod scopes;

/// The real one's other items need an HTTP client.
mod answer {
    pub struct Refusal {
        pub error: String,
        pub error_description: Option<String>,
    }
}

use std::collections::{BTreeMap, BTreeSet};

use ferrule_fuzz::stretched;
use http::HeaderMap;
use http::header::WWW_AUTHENTICATE;
use oauth2::CsrfToken;

use self::callback::{Callback, Expected, pasted_query};
use self::challenge::Challenge;
use self::error::Error;

const STATE: &str = "st-8";
const ISSUER: &str = "https://id.example";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let input = stretched(input);
    check_challenge(&input);
    if let Ok(text) = str::from_utf8(&input) {
        check_redirect(text);
        check_quoting(text);
    }
});

#[derive(Debug, PartialEq)]
enum Outcome {
    Code(String),
    Refused(String, Option<String>),
    MixUp,
    Stray,
}

fn check_redirect(query: &str) {
    for needs_issuer in [false, true] {
        assert_eq!(read(query, needs_issuer), model(query, needs_issuer));
    }
    // An address that a terminal has wrapped, and a person quoted, means the same.
    if query.bytes().all(|byte| byte.is_ascii_graphic() && !b"#\"'<>".contains(&byte)) {
        let (first, second) = query.split_at(query.len() / 2);
        assert_eq!(pasted_query(&format!(" 'http://localhost/?{first}\n {second}#_'\n")), query);
    }
    assert!(!pasted_query(query).contains(|c: char| c == '#' || c.is_whitespace()));
}

fn read(query: &str, needs_issuer: bool) -> Outcome {
    let state = CsrfToken::new(STATE.to_owned());
    match (Expected { state, issuer: ISSUER.to_owned(), needs_issuer }).read(query) {
        Ok(Callback::Code(code)) => Outcome::Code(code.into_secret()),
        Ok(Callback::Refused(it)) => Outcome::Refused(it.error, it.error_description),
        Err(Error::WrongRedirect) => Outcome::Stray,
        Err(error) => {
            let shown = error.to_string();
            assert!(
                !shown.contains(char::is_control)
                    && shown.chars().count() < 2 * limits::QUOTED_CHARS
            );
            Outcome::MixUp
        }
    }
}

/// RFC 6749, section 4.1.2, and RFC 9207.
fn model(query: &str, needs_issuer: bool) -> Outcome {
    let pairs: Vec<_> = query.split('&').filter(|pair| !pair.is_empty()).collect();
    let split = pairs.iter().map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    let fields: BTreeMap<_, _> =
        split.map(|(name, value)| (decoded(name), decoded(value))).collect();
    let field = |name: &str| fields.get(name).cloned();
    let outcome = match (field("error"), field("code").filter(|code| !code.is_empty())) {
        _ if fields.len() < pairs.len() || field("state").as_deref() != Some(STATE) => None,
        (Some(error), _) => Some(Outcome::Refused(error, field("error_description"))),
        (None, code) => code.map(Outcome::Code),
    };
    let is_from_issuer = field("iss").map_or(!needs_issuer, |issuer| issuer == ISSUER);
    outcome.map_or(Outcome::Stray, |outcome| if is_from_issuer { outcome } else { Outcome::MixUp })
}

fn decoded(text: &str) -> String {
    let (text, mut bytes) = (text.replace('+', " "), Vec::new());
    let mut parts = text.split('%');
    bytes.extend(parts.next().unwrap_or_default().bytes());
    for part in parts {
        match part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(part.bytes().skip(2))),
            None => bytes.extend([b'%'].into_iter().chain(part.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn challenge_in(header: &[u8]) -> Option<Challenge> {
    Some(Challenge::of(&HeaderMap::from_iter([(WWW_AUTHENTICATE, header.try_into().ok()?)])))
}

fn check_challenge(header: &[u8]) {
    let Some(mut challenge) = challenge_in(header) else { return };
    let text = String::from_utf8_lossy(header).to_ascii_lowercase();
    assert!(
        challenge.metadata.is_none()
            || text.contains("bearer") && text.contains("resource_metadata")
    );
    // They are joined by spaces in a URL, and printed.
    let scopes = challenge.scopes.clone();
    assert!(scopes.iter().all(|scope| scope.bytes().all(|byte| byte.is_ascii_graphic())));
    assert_eq!(scopes.iter().collect::<BTreeSet<_>>().len(), scopes.len());
    assert!(scopes.len() <= limits::SCOPES);
    challenge.absorb(&challenge.clone());
    assert_eq!(challenge.scopes, scopes);
}

/// Whatever stands in quotes is a value, and is never read as a parameter or another challenge.
fn check_quoting(text: &str) {
    let quoted = format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    let header =
        format!("Basic realm={quoted}, Bearer error={quoted}, scope=\"a b\", resource_metadata=m");
    let Some(challenge) = challenge_in(header.as_bytes()) else { return };
    assert!(!text.is_ascii() || challenge.error.as_deref() == Some(text));
    assert_eq!(challenge.scopes, ["a", "b"]);
    assert_eq!(challenge.metadata.as_deref(), Some("m"));
}
