//! Talks to the person: results to standard output, everything else to standard error.

mod table;

use std::io::{self, IsTerminal, Read, Write};
use std::time::Duration;

pub(crate) use ferrule_gateway::display::{line, text, word};
use ferrule_gateway::operations::Secret;
use ferrule_gateway::{Fault, display};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rustix::event::{PollFd, PollFlags, poll};
use serde::Serialize;

pub(crate) use self::table::{headed, indented, row, table};
use crate::error::{Error, Result};

/// Writes to standard output exactly.
pub(crate) fn write(bytes: &[u8]) -> Result {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Error::OutputClosed,
        _ => Error::doing("write the result")(error),
    })
}

pub(crate) fn print(lines: &str) -> Result {
    write(format!("{}\n", text(lines.trim_end())).as_bytes())
}

pub(crate) fn print_json(value: &impl Serialize) -> Result {
    let json = serde_json::to_string_pretty(value).map_err(Fault::from)?;
    write(format!("{}\n", display::json(&json)).as_bytes())
}

pub(crate) fn note(lines: &str) {
    let _nowhere_left_to_say_so = writeln!(io::stderr(), "{}", text(lines));
}

/// A spinner with the time so far, on a terminal, until it is dropped.
pub(crate) fn working(message: String) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_spinner());
    let spinner = ProgressBar::new_spinner()
        .with_style(style)
        .with_finish(ProgressFinish::AndClear)
        .with_message(message);
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    spinner
}

/// Whether there is a person to ask.
pub(crate) fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// A line from the person at the terminal, as it was typed. There is none in a script.
pub(crate) fn ask(question: &str) -> Result<Option<String>> {
    if !is_interactive() {
        return Ok(None);
    }
    let mut answer = String::new();
    write!(io::stderr(), "{question} ")
        .and_then(|()| io::stdin().read_line(&mut answer))
        .map_err(Error::doing("ask"))?;
    Ok(Some(answer.trim().to_owned()))
}

/// The same, in lower case.
pub(crate) fn prompt(question: &str) -> Result<Option<String>> {
    Ok(ask(question)?.map(|answer| answer.to_lowercase()))
}

/// Whether a person says yes to what they have not asked for. A script does not.
pub(crate) fn agrees(question: &str) -> Result<bool> {
    Ok(matches!(prompt(&format!("{question} [y/N]"))?.as_deref(), Some("y" | "yes")))
}

/// The next line of standard input, unless by the time that it is typed it `is_unwanted`.
pub(crate) fn line_unless(is_unwanted: impl Fn() -> bool) -> Option<String> {
    let stdin = io::stdin();
    if stdin.is_terminal() {
        poll(&mut [PollFd::new(&stdin, PollFlags::IN)], None).ok()?;
    }
    if is_unwanted() { None } else { stdin.lines().next()?.ok() }
}

/// Asks on a terminal. A script has said what it wants by running the command.
pub(crate) fn confirm(question: &str) -> Result {
    if !is_interactive() || agrees(question)? {
        return Ok(());
    }
    Err(Fault::new("nothing was changed").into())
}

/// One value on one line, for output that goes on.
pub(crate) fn print_json_line(value: &impl Serialize) -> Result {
    write(
        format!("{}\n", display::json(&serde_json::to_string(value).map_err(Fault::from)?))
            .as_bytes(),
    )
}

/// `text` less the one line break that a file or `echo` ends it with.
pub(crate) fn chomp(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}');
    text.strip_suffix("\r\n").or_else(|| text.strip_suffix('\n')).unwrap_or(text)
}

/// Reads standard input as text, up to one byte past `limit`. The hub is what refuses too much.
pub(crate) fn read_input(limit: usize) -> Result<String> {
    let input = io::read_to_string(io::stdin().take(limit as u64 + 1))
        .map_err(Error::doing("read standard input as UTF-8"))?;
    Ok(input.trim_start_matches('\u{feff}').to_owned())
}

/// Reads a secret from a hidden prompt, or else from standard input less its last line break.
pub(crate) fn read_secret(what: &str) -> Result<Secret> {
    let value = if io::stdin().is_terminal() {
        rpassword::prompt_password(format!("{what}: "))
            .map_err(Error::doing("read from the terminal"))?
    } else {
        // Room for a byte order mark and a line break, so that cutting those never hides an excess.
        chomp(&read_input(ferrule_connector_core::limits::SECRET_BYTES + 8)?).to_owned()
    };
    if value.is_empty() {
        return Err(Error::usage(format!(
            "{what} is empty; type it at the prompt, or pipe it to standard input"
        )));
    }
    Ok(value.into())
}

/// `1 tool`, `2 tools`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first line of `text`, cut to `length` characters.
pub(crate) fn clip(text: &str, length: usize) -> String {
    let line = text.trim().lines().next().unwrap_or_default();
    match line.chars().nth(length) {
        Some(_) => format!("{line:.0$}…", length.saturating_sub(1)),
        None => line.to_owned(),
    }
}

/// `parts` with `separator` between them, or `empty` if there are none.
pub(crate) fn joined(
    parts: impl IntoIterator<Item = String>,
    separator: &str,
    empty: &str,
) -> String {
    let parts: Vec<_> = parts.into_iter().collect();
    if parts.is_empty() { empty.to_owned() } else { parts.join(separator) }
}

/// `a, b`, or `-` for nothing.
pub(crate) fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    joined(items.into_iter().map(|item| item.to_string()), ", ", "-")
}
