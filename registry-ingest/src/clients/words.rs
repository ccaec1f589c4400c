//! A command, from any of the ways in which people write one.

use std::path::Path;

use ferrule_catalog::VariableName;

use super::Problem;
use super::fields::Fields;

const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "fish"];
const OPERATORS: &[&str] =
    &["&&", "||", "|", ";", "&", ">", ">>", "<", "2>", "2>&1", "2>/dev/null"];
/// Windows has its own names for these.
const RUNNERS: &[&str] = &["npx", "node", "uvx", "uv", "python", "docker", "cmd"];

/// A program and its arguments, with their placeholders still in them.
#[derive(Default)]
pub(super) struct Words {
    /// What was set in front of the program.
    pub(super) variables: Vec<(String, String)>,
    pub(super) words: Vec<String>,
}

impl Words {
    /// `is_program` tells a path with spaces from a whole command in one string.
    pub(super) fn of(
        entry: Fields<'_>,
        mut is_program: impl FnMut(&str) -> bool,
    ) -> Result<Self, Problem> {
        let entry = command_fields(entry);
        let mut words = match entry.get(&["command", "path"]).and_then(|(_, it)| it.as_str()) {
            Some(line) if is_word(line) || is_program(line) => vec![line.trim().to_owned()],
            Some(line) => whole_command(line)?,
            None => entry.list(&["command"])?.unwrap_or_default(),
        };
        if let [line] = words.as_slice()
            && !is_word(line)
            && !is_program(line)
        {
            words = whole_command(line)?;
        }
        if !words.is_empty() {
            words.extend(entry.list(&["args"])?.into_iter().flatten());
        }
        let mut command = Self { variables: Vec::new(), words };
        command.leave_windows()?;
        command.take_variables();
        Ok(command)
    }

    pub(super) fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }

    pub(super) fn program(&self) -> &str {
        self.words.first().map_or("", |program| file_name(program))
    }

    /// Whether its arguments are a script, whose `$` are the shell's to read.
    pub(super) fn is_script(&self) -> bool {
        SHELLS.contains(&self.program())
    }

    /// Takes off `cmd /c`, and makes `npx.cmd` into `npx`.
    fn leave_windows(&mut self) -> Result<(), Problem> {
        self.rename_runner();
        let start = self.words.iter().position(|word| word.eq_ignore_ascii_case("/c"));
        if let Some(start) = start.filter(|_| self.program() == "cmd") {
            self.words = match self.words.split_off(start + 1).as_slice() {
                [line] => whole_command(line)?,
                words => without_operators(words.to_vec())?,
            };
            self.rename_runner();
        }
        Ok(())
    }

    fn rename_runner(&mut self) {
        if let Some(program) = self.words.first_mut()
            && let Some(runner) = windows_runner(program)
        {
            runner.clone_into(program);
        }
    }

    /// As in `env KEY=value server`, with or without the `env`.
    fn take_variables(&mut self) {
        let assignment = |word: &String| {
            let (name, value) = word.split_once('=').filter(|_| !word.starts_with('-'))?;
            name.parse::<VariableName>().ok().map(|_| (name.to_owned(), value.to_owned()))
        };
        let start = usize::from(self.program() == "env");
        let variables: Vec<_> = self.words.iter().skip(start).map_while(assignment).collect();
        let end = start + variables.len();
        if self.words.get(end).is_some_and(|program| !program.starts_with('-')) {
            self.words.drain(..end);
            self.variables = variables;
        }
    }
}

/// Zed once had the command's fields in an object of their own.
pub(super) fn command_fields(entry: Fields<'_>) -> Fields<'_> {
    Some(entry.inner(&["command"])).filter(|inner| inner.0.is_object()).unwrap_or(entry)
}

pub(super) fn split(field: &str, line: &str) -> Result<Vec<String>, Problem> {
    shlex::split(line).ok_or_else(|| Problem::field(field, "a line whose quotes are closed"))
}

/// Parts `--option=value`. Any other word has no value.
pub(super) fn split_option(word: &str) -> (&str, Option<&str>) {
    word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)))
}

pub(super) fn file_name(program: &str) -> &str {
    Path::new(program).file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn is_word(line: &str) -> bool {
    !line.trim().contains(char::is_whitespace) || windows_runner(line).is_some()
}

fn whole_command(line: &str) -> Result<Vec<String>, Problem> {
    without_operators(split("command", line)?)
}

fn without_operators(words: Vec<String>) -> Result<Vec<String>, Problem> {
    let has_operator = words.iter().any(|word| OPERATORS.contains(&word.as_str()));
    if has_operator { Err(Problem::NeedsShell) } else { Ok(words) }
}

fn windows_runner(program: &str) -> Option<&'static str> {
    let name = program.rsplit('\\').next()?.to_ascii_lowercase();
    let stem = name.strip_suffix(".cmd").or_else(|| name.strip_suffix(".exe"))?;
    RUNNERS.iter().copied().find(|runner| *runner == stem)
}
