//! Credentials in addresses.

use super::shape::{is_plain_word, split_first_word};
use super::{HEAD, QUOTES, ends_word};

/// A host with one of these in its name, or a path that starts with one of those, is a webhook's.
const WEBHOOK_HOSTS: &[&str] = &["hook", "hooks", "webhook", "webhooks"];
const WEBHOOK_PATHS: &[&str] = &["api/webhook/", "api/webhooks/", "hooks/", "webhook/"];
/// A shorter path could be guessed, so it is only a route.
const SHORTEST_WEBHOOK: usize = 16;

/// The credential in the URL whose scheme ends `before`, and whose `://` is followed by `after`.
pub(super) fn credential<'a>(before: &str, after: &'a str) -> Option<&'a str> {
    // People paste passwords without escaping them, so little but a space ends the search.
    let url = after.split("://").next()?.split(|c: char| c.is_whitespace() || c == '"').next()?;
    let is_web = before.ends_with("http") || before.ends_with("https");
    let is_cut_off = before.starts_with('{') && url.len() == after.len();
    let login = user_info(url, is_cut_off).and_then(|info| login(info, is_web));
    login.or_else(|| webhook(url).filter(|_| is_web))
}

/// The password in Go's `user:password@tcp(host)/db`, given the text on each side of the `@`.
pub(super) fn dsn_password<'a>(before: &'a str, after: &str) -> Option<&'a str> {
    if !after.starts_with("tcp(") && !after.starts_with("unix(") {
        return None;
    }
    let near = before.get(before.ceil_char_boundary(before.len().saturating_sub(HEAD))..)?;
    let info = near.rsplit(|c: char| c.is_whitespace() || QUOTES.contains(&c)).next()?;
    Some(info.split_once(':')?.1)
}

/// All before the last `@` that is not in the query.
fn user_info(url: &str, is_cut_off: bool) -> Option<&str> {
    let Some((first, rest)) = url.split_once('@') else {
        return (is_cut_off && url.contains(':') && !url.contains('/')).then_some(url);
    };
    let more = rest.split('?').next()?.rfind('@').map_or(0, |at| at + 1);
    url.get(..first.len() + more)
}

fn login(info: &str, is_web: bool) -> Option<&str> {
    let (user, password) = info.split_once(':').unwrap_or((info, ""));
    let (port, path) = split_first_word(password);
    let is_port = port.parse::<u16>().is_ok() && path.starts_with(['/', '?']);
    if is_port || user.contains(['/', '?', '[']) {
        None
    } else if password.is_empty() {
        // Web services take a token in the user's place. Elsewhere it is a name: `ssh://git@host`.
        (is_web && !is_plain_word(user)).then_some(user)
    } else {
        Some(password)
    }
}

fn webhook(url: &str) -> Option<&str> {
    let (host, path) = url.split(|c| ends_word(c) || c == '?').next()?.split_once('/')?;
    let is_hook_host = host.split('.').any(|name| WEBHOOK_HOSTS.contains(&name));
    let secret = WEBHOOK_PATHS.iter().find_map(|start| path.strip_prefix(start));
    secret
        .or(is_hook_host.then_some(path))
        .filter(|path| path.len() >= SHORTEST_WEBHOOK && !is_plain_word(path))
}
