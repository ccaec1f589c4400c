//! Tells credentials from ordinary settings, by what they are called and how they look.

use std::ops::Range;

/// A name that ends in one of these words holds a credential: `--api-key`, `GITHUB_TOKEN`.
const WORDS: &[&str] = &["auth", "bearer", "cookie", "key", "pass", "pat", "pwd", "sig"];
/// These count at the end of a longer word too: `PGPASSWORD`.
const ENDINGS: &[&str] = &[
    "apikey",
    "authorization",
    "credential",
    "credentials",
    "passphrase",
    "passwd",
    "password",
    "secret",
    "signature",
    "token",
];
/// How vendors mark their tokens.
const PREFIXES: &[&str] = &[
    "AIza",
    "AKIA",
    "eyJ",
    "figd_",
    "gho_",
    "ghp_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "hf_",
    "lin_api_",
    "npm_",
    "ntn_",
    "rk_live_",
    "rk_test_",
    "sbp_",
    "sk-",
    "sk_live_",
    "sk_test_",
    "sntrys_",
    "sntryu_",
    "xapp-",
    "xoxb-",
    "xoxp-",
];
const SCHEMES: &[&str] = &["Bearer ", "Basic ", "bearer ", "token "];
/// Shorter text with a vendor's prefix is more likely a word, such as `sk-learn`.
const SHORTEST_TOKEN: usize = 20;

/// Where the credentials in `text` are, in order and without overlap. `label` is the flag or
/// variable that `text` is the value of, or empty.
///
/// ```
/// use ferrule_catalog::credential::find;
///
/// assert_eq!(find("API_KEY", "abc123"), [0..6]);
/// assert_eq!(find("", "https://example.com/mcp?token=abc123&v=2"), [30..36]);
/// assert!(find("REGION", "us-east-1").is_empty());
/// ```
pub fn find(label: &str, text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<&str> = Vec::new();
    if names_a_credential(label) && !is_setting(text) {
        found.push(without_scheme(text));
    } else {
        found.extend(url_passwords(text));
        found.extend(labelled_values(text));
        found.extend(text.split(|c| !is_token_character(c)).filter(|word| is_vendor_token(word)));
    }
    let range = |part: &str| {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        start..start + part.len()
    };
    let mut ranges: Vec<_> = found.into_iter().filter(|part| !part.is_empty()).map(range).collect();
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    ranges
}

fn names_a_credential(label: &str) -> bool {
    let word = label.rsplit(['-', '_', '.']).next().unwrap_or(label);
    let lower = word.to_ascii_lowercase();
    WORDS.contains(&lower.as_str())
        || word.ends_with("Key")
        || ENDINGS.iter().any(|ending| lower.ends_with(ending))
}

/// Text that follows a credential's name without being one: a switch, the next flag, a file.
fn is_setting(text: &str) -> bool {
    let is_file = ["/", "./", "../", "~/"].iter().any(|start| text.starts_with(start))
        // Base64 can start with a slash too, but has no dot.
        && text.contains('.');
    is_file || text.starts_with("--") || ["true", "false", "none"].contains(&text)
}

fn without_scheme(text: &str) -> &str {
    SCHEMES.iter().find_map(|scheme| text.strip_prefix(scheme)).unwrap_or(text)
}

/// The password of each `scheme://user:password@host`.
fn url_passwords(text: &str) -> impl Iterator<Item = &str> {
    text.split("://").skip(1).filter_map(|rest| {
        // People paste passwords without escaping them, so only a space ends the search.
        let (user_info, _host) = rest.split(' ').next()?.rsplit_once('@')?;
        let (user, password) = user_info.split_once(':')?;
        let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        (!user.contains('/') && !is_port).then_some(password)
    })
}

/// The value of each `name=value`, `Name: value` or `"name": "value"` with a credential's name.
fn labelled_values(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(['=', ':']).filter_map(|(at, separator)| {
        let (before, after) = text.split_at(at);
        let label =
            before.trim_end_matches(['"', '\\']).rsplit(|c| !is_token_character(c)).next()?;
        let value = after.strip_prefix(separator)?.trim_start();
        if !names_a_credential(label) || value.starts_with("//") {
            return None;
        }
        let value = match value.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next()?,
            // The only setting in the text takes all the rest, whatever characters it has.
            None if label.len() == before.len() => value,
            None => without_scheme(value).split(['&', ';', '"', ' ', '@']).next()?,
        };
        (!is_setting(value)).then(|| without_scheme(value))
    })
}

fn is_token_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_' | '.')
}

fn is_vendor_token(word: &str) -> bool {
    word.len() >= SHORTEST_TOKEN
        && PREFIXES.iter().any(|prefix| word.starts_with(prefix))
        && word.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
}
