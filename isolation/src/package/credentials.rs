//! Registries' credentials, as npm's and uv's settings spell them.

use secrecy::{ExposeSecret, SecretString};

use crate::net::Url;

/// How the keys of npm's credentials end, in lower case.
const KEYS: [&str; 4] = ["_auth", "_authtoken", "_password", "keyfile"];

/// `settings` without the lines that set a credential, and without the logins in its URLs.
pub(super) fn removed(settings: &SecretString) -> SecretString {
    let lines = settings.expose_secret().split_inclusive('\n').filter(|line| !is_credential(line));
    let words = lines.flat_map(|line| line.split_inclusive([' ', ',']));
    words.map(without_login).collect::<String>().into()
}

/// Comments count too: people keep a second token in one.
fn is_credential(line: &str) -> bool {
    let Some((key, _)) = line.split_once('=') else { return false };
    let key = key.trim().to_ascii_lowercase();
    key == "key" || KEYS.iter().any(|end| key.ends_with(end))
}

fn without_login(word: &str) -> String {
    match Url::parse(word).and_then(|url| url.user) {
        Some(login) => word.replacen(&format!("://{login}@"), "://", 1),
        None => word.to_owned(),
    }
}
