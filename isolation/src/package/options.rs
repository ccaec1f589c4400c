//! The options of `npx` and `uvx`, which end at the package's name.

use std::path::Path;

/// The options that a tool is known to have. Of two names with a `|` between them, the second is kept.
pub(super) struct Grammar {
    /// Those that change nothing about what is installed.
    pub(super) ignored: &'static [&'static str],
    pub(super) switches: &'static [&'static str],
    pub(super) with_value: &'static [&'static str],
}

pub(super) struct Parsed<'a> {
    pub(super) options: Vec<(&'static str, Option<&'a str>)>,
    pub(super) name: &'a str,
    /// The place of the word after `name`.
    pub(super) rest: usize,
}

impl Grammar {
    /// Reads from `start` on. Returns `None` at an option that is not known.
    pub(super) fn parse<'a>(&self, args: &[&'a str], start: usize) -> Option<Parsed<'a>> {
        let mut options = Vec::new();
        let mut words = args.iter().copied().zip(1..).skip(start);
        loop {
            let (word, rest) = words.next()?;
            if !word.starts_with('-') {
                return Some(Parsed { options, name: word, rest });
            }
            let (flag, inline) =
                word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
            let known = |names: &[&'static str]| {
                names
                    .iter()
                    .find(|names| names.split('|').any(|name| name == flag))?
                    .rsplit('|')
                    .next()
            };
            if let Some(name) = known(self.with_value) {
                options.push((name, Some(inline.or_else(|| Some(words.next()?.0))?)));
            } else if let Some(name) = known(self.switches) {
                options.push((name, inline));
            } else if flag != "--" {
                known(self.ignored)?;
            }
        }
    }
}

/// An option as one word. The installer starts elsewhere, so a relative path is made absolute.
pub(super) fn spelt(name: &str, value: Option<&str>, working_dir: &Path) -> String {
    value.map_or(name.to_owned(), |value| format!("{name}={}", anchored(value, working_dir)))
}

pub(super) fn anchored(value: &str, working_dir: &Path) -> String {
    let path = working_dir.join(value.strip_prefix("file:").unwrap_or(value));
    if (value.starts_with('.') || value.starts_with("file:") || is_file_name(value))
        && path.exists()
    {
        path.display().to_string()
    } else {
        value.to_owned()
    }
}

pub(super) fn is_file_name(value: &str) -> bool {
    [".tgz", ".gz", ".whl", ".txt"].iter().any(|end| value.ends_with(end))
}

/// The file or folder that an anchored value names.
pub(super) fn local_path(value: &str) -> Option<&Path> {
    Some(Path::new(value)).filter(|path| path.is_absolute())
}
