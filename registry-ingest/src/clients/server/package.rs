//! Which package an `npx` or `uvx` command runs.

use ferrule_catalog::Runner;
use ferrule_catalog::snapshot::vet::is_archive;

use crate::clients::words::{file_name, split_option};

/// Options that have no say in which code runs. Any other may, as `--registry` does.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "-y", "--yes", "-q", "--quiet", "-s", "--silent", "--prefer-offline", "--prefer-online",
    "--refresh", "--isolated", "--no-cache", "--no-progress", "--native-tls", "--",
];

/// A package of the user's usual registry, and how it is run.
pub(super) struct Invocation<'a> {
    pub(super) runner: Runner,
    pub(super) name: String,
    /// What follows the name, less the `@` or `==`. It may be a range or a tag, or empty.
    pub(super) version: &'a str,
    /// The program, if it is named apart from the package.
    pub(super) command: Option<&'a str>,
    /// The packages that uv is to install beside it.
    pub(super) extras: Vec<&'a str>,
    /// The place of the word that names the package, and what that word has before the name.
    pub(super) place: (usize, &'a str),
    pub(super) args: &'a [String],
}

impl<'a> Invocation<'a> {
    pub(super) fn of(words: &'a [String]) -> Option<Self> {
        let (runner, from): (_, &[_]) = match file_name(words.first()?) {
            "npx" => (Runner::Npx, &["-p", "--package"]),
            "uvx" => (Runner::Uvx, &["--from"]),
            _ => return None,
        };
        let (mut named, mut extras) = (None, Vec::new());
        let mut rest = words.iter().map(String::as_str).enumerate().skip(1);
        let (last, word) = loop {
            let (place, word) = rest.next()?;
            if !word.starts_with('-') {
                break (place, word);
            } else if HARMLESS.contains(&word) {
                continue;
            }
            let (option, inline) = split_option(word);
            let (place, value) = inline.map(|value| (place, value)).or_else(|| rest.next())?;
            match (runner, option) {
                _ if from.contains(&option) && named.is_none() => named = Some((place, value)),
                (Runner::Uvx, "--with") => extras.push(value),
                (Runner::Uvx, "-p" | "--python") if !value.contains('/') => {}
                _ => return None,
            }
        };
        let (place, spec) = named.unwrap_or((last, word));
        let (name, version) = name_and_version(runner, spec)?;
        let place = (place, words.get(place)?.strip_suffix(spec)?);
        let (command, args) = (named.map(|_| word), words.get(last + 1..)?);
        Some(Self { runner, name, version, command, extras, place, args })
    }
}

/// Python's registry does not tell `Some_Name` from `some-name`.
pub(super) fn normalized(runner: Runner, name: &str) -> String {
    match runner {
        Runner::Uvx => name.to_ascii_lowercase().replace(['_', '.'], "-"),
        _ => name.to_owned(),
    }
}

/// Gives nothing for `name@npm:other`, `name@github:user/repo` and the like.
fn name_and_version(runner: Runner, spec: &str) -> Option<(String, &str)> {
    let ends_name = |(place, letter)| (place > 0 && "@=<>~!".contains(letter)).then_some(place);
    let (name, rest) = spec.split_at(spec.char_indices().find_map(ends_name).unwrap_or(spec.len()));
    let version = rest.trim_start_matches(['@', '=']);
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || ".+-^~*<>=!,".contains(letter);
    let is_file = version.starts_with('.') || is_archive(spec);
    (version.chars().all(is_plain) && !is_file).then(|| (normalized(runner, name), version))
}
