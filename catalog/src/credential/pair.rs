//! Credentials that follow their names: `NAME=value`, `"name": "value"`, `--name value`.

use super::label::Label;
use super::shape::{split_first_word, split_last_word};
use super::{QUOTES, ends_word, head};

const SCHEMES: &[&str] = &["Bearer ", "Basic ", "bearer ", "token "];
/// These flags take one `NAME=value`, whose value may have spaces.
const ENV_FLAGS: &[&str] = &["-e", "--env"];

/// The credential after a `=` or a `:`. `outer` is the label of the whole text.
pub(super) fn assigned<'a>(outer: &str, before: &str, rest: &'a str) -> Option<&'a str> {
    let (separator, after) = rest.split_at_checked(1)?;
    let (lead, name) = split_last_word(before.trim_end_matches([' ', '"', '\'', '\\']));
    let is_field = separator == ":";
    let is_variable = !is_field && !name.starts_with('-') && !name.contains(char::is_lowercase);
    let label = Label::of(name);
    // After a slash or an `@`, this is a host and its port, or an image and its tag.
    if (label == Label::Unremarkable && !is_variable) || (is_field && lead.ends_with(['/', '@'])) {
        return None;
    }

    let after = if is_field || before.ends_with(' ') { after.trim_start() } else { after };
    let flag = match split_first_word(head(lead)) {
        ("", "") => Some(outer),
        (flag, "=") if flag.starts_with('-') => Some(flag),
        _ => None,
    };
    let ends: fn(char) -> bool = match flag {
        // A list or an object has names of its own.
        _ if before.ends_with(QUOTES) => |c| ends_word(c) || ",{}[]".contains(c),
        // The only setting in an argument takes all the rest, whatever characters it has.
        Some(flag) if is_field || name.starts_with('-') || ENV_FLAGS.contains(&flag) => |_| false,
        Some(_) => char::is_whitespace,
        None => |c| ends_word(c) || "&;".contains(c),
    };
    credential(label, after, ends)
}

/// The credential after the flag that `rest` starts with, in a command line or a JSON list.
pub(super) fn flagged<'a>(before: &str, rest: &'a str) -> Option<&'a str> {
    if !before.chars().next_back().is_none_or(ends_word) {
        return None;
    }
    let (flag, after) = split_first_word(rest);
    let after = after.trim_start_matches(['"', '\'', '\\']).strip_prefix([' ', '\t', ','])?;
    let after = after.trim_start();
    match Label::of(flag) {
        Label::Unremarkable => None,
        _ if after.starts_with('-') => None,
        label => credential(label, after, ends_word),
    }
}

/// `value` without the name of an HTTP authentication scheme.
pub(super) fn without_scheme(value: &str) -> &str {
    SCHEMES.iter().find_map(|scheme| value.strip_prefix(scheme)).unwrap_or(value)
}

fn credential(label: Label, text: &str, ends: fn(char) -> bool) -> Option<&str> {
    let read = |text| label.credential(value(text, ends));
    // A rejected value is searched again, so it must be rejected on its head alone.
    read(head(text))?;
    read(text)
}

/// The value that `text` starts with, without its quotes.
fn value(text: &str, ends: fn(char) -> bool) -> &str {
    let unescaped = text.trim_start_matches('\\');
    let mut characters = unescaped.chars();
    match characters.next() {
        Some(quote) if QUOTES.contains(&quote) => {
            without_scheme(quoted(characters.as_str(), quote, text.len() - unescaped.len()))
        }
        _ => without_scheme(text).split(ends).next().unwrap_or_default(),
    }
}

/// All of `text` before its closing quote, given the number of backslashes on the opening one.
fn quoted(text: &str, quote: char, escapes: usize) -> &str {
    // Each level of nesting doubles the backslashes, so one in the value is written as this many.
    let backslash = 2 * (escapes + 1);
    let closed = text.match_indices(quote).find_map(|(at, _)| {
        let run = text.get(..at)?.bytes().rev().take_while(|&byte| byte == b'\\').count();
        let on_quote = run % backslash;
        text.get(..at - on_quote).filter(|_| on_quote <= escapes)
    });
    closed.unwrap_or(text)
}
