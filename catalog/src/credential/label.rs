//! What the name of a flag, variable or field says of its value.

use std::iter;

use super::shape;

/// These tell anywhere in a name, even as the end of a longer word: `TOKEN_PROD`, `PGPASSWORD`.
#[rustfmt::skip]
const TELLING: &[&str] = &[
    "apikey", "authorization", "credential", "credentials", "passphrase", "passwd", "password",
    "secret", "signature", "token",
];
/// These tell as the last word, and only hint elsewhere: `DB_PASS`, but `AUTH_STRATEGY`.
const TELLING_LAST: &[&str] = &["auth", "bearer", "cookie", "pass", "pat", "pwd", "sig"];
/// `key` tells after one of these, and by itself only hints.
#[rustfmt::skip]
const SECRET_KEYS: &[&str] = &[
    "access", "account", "admin", "api", "app", "auth", "client", "encryption", "license", "master",
    "private", "service", "signing", "ssh", "subscription",
];
/// `key` after one of these is a setting.
#[rustfmt::skip]
const PLAIN_KEYS: &[&str] = &[
    "cache", "foreign", "idempotency", "issue", "object", "partition", "project", "public",
    "routing", "row", "sort", "space",
];
/// A name that ends in one of these is a setting, whatever comes before: `TOKEN_FILE`.
#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    "address", "algorithm", "arn", "audience", "backend", "budget", "checksum", "command", "commit",
    "count", "digest", "dir", "disabled", "domain", "enabled", "encoding", "endpoint", "env",
    "expiry", "field", "file", "folder", "format", "hash", "helper", "host", "id", "ids",
    "interval", "issuer", "length", "lifetime", "limit", "location", "manager", "max", "method",
    "min", "mode", "model", "ms", "name", "path", "policy", "port", "prefix", "provider", "region",
    "required", "scheme", "scope", "scopes", "seconds", "sha", "size", "source", "stdin", "storage",
    "store", "timeout", "ttl", "type", "uri", "url", "usage", "user", "username", "uuid", "var",
    "version",
];
/// These flags take `user:password`.
const LOGINS: &[&str] = &["-u", "--user", "--proxy-user"];

/// What a name says of its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    /// A credential, whatever it looks like.
    Credential,
    /// A credential, if it looks like one.
    Hint,
    /// A user's name, and perhaps a password.
    Login,
    /// Not a credential, whatever it looks like.
    Setting,
    /// Nothing.
    Unremarkable,
}

impl Label {
    pub(super) fn of(name: &str) -> Self {
        if LOGINS.contains(&name) {
            return Self::Login;
        }
        let mut label = Self::Unremarkable;
        let mut previous = "";
        let mut words = words(name).peekable();
        while let Some(word) = words.next() {
            let is_last = words.peek().is_none();
            let is_key = word.eq_ignore_ascii_case("key");
            let is_short_form = is_among(word, TELLING_LAST);
            if is_last && (is_among(word, SETTINGS) || (is_key && is_among(previous, PLAIN_KEYS))) {
                return Self::Setting;
            }
            if TELLING.iter().any(|ending| ends_with(word, ending))
                || (is_key && is_among(previous, SECRET_KEYS))
                || (is_last && is_short_form)
            {
                label = Self::Credential;
            } else if (is_key || is_short_form) && label == Self::Unremarkable {
                label = Self::Hint;
            }
            previous = word;
        }
        label
    }

    /// The credential in a `value` with this label. An unremarkable one must be a variable's.
    pub(super) fn credential(self, value: &str) -> Option<&str> {
        let credential = match self {
            Self::Credential => Some(value),
            Self::Hint => shape::is_opaque(value).then_some(value),
            Self::Unremarkable => shape::is_random(value).then_some(value),
            Self::Login => {
                let (user, password) = value.split_once(':')?;
                // Docker's `--user` takes `uid:gid`.
                user.parse::<u32>().is_err().then_some(password)
            }
            Self::Setting => None,
        };
        credential.filter(|text| !shape::is_setting(text))
    }
}

/// The words of a name in `snake_case`, `kebab-case` or `camelCase`, without its numbers.
fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
        let capitals = rest.bytes().take_while(u8::is_ascii_uppercase).count();
        let small = rest.bytes().skip(capitals).take_while(u8::is_ascii_lowercase).count();
        let word;
        (word, rest) = rest.split_at(capitals + small);
        (!word.is_empty()).then_some(word)
    })
}

fn is_among(word: &str, table: &[&str]) -> bool {
    table.iter().any(|entry| word.eq_ignore_ascii_case(entry))
}

fn ends_with(word: &str, ending: &str) -> bool {
    let tail = word.get(word.len().saturating_sub(ending.len())..);
    tail.is_some_and(|tail| tail.eq_ignore_ascii_case(ending))
}
