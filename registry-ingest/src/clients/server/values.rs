//! Filling placeholders, in each client's own syntax.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ferrule_catalog::credential;
use serde_json::Value;

use crate::clients::Client::{ClaudeCode, Cursor, Devin, Gemini, Opencode, VsCode, Windsurf};
use crate::clients::{Listed, Note, Problem, Surroundings, disk};
use crate::limits;

/// A value that an entry needs and only a person has: an input's, or an unset variable's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Question<'a> {
    /// The input or the variable.
    pub name: &'a str,
    /// What the file says of it. A stranger may have written that.
    pub description: Option<&'a str>,
    /// Whether it is to be typed unseen.
    pub is_secret: bool,
    /// What an empty answer means.
    pub default: Option<&'a str>,
}

/// Who else reads the `${NAME}`s in a text, once the client is done with it.
#[derive(Clone, Copy)]
pub(super) enum Reader<'a> {
    Nobody,
    /// A shell that has these variables.
    Shell(&'a BTreeMap<String, String>),
    /// `mcp-remote`, which has these and is about to be left out.
    Bridge(&'a BTreeMap<String, String>),
}

pub(super) struct Values<'a> {
    listed: &'a Listed<'a>,
    around: &'a Surroundings,
    ask: &'a mut dyn FnMut(&Question<'_>) -> Option<String>,
    answers: BTreeMap<String, Option<String>>,
    notes: Vec<Note>,
    concealed: Vec<String>,
    placeholders: usize,
    file_bytes: u64,
}

impl<'a> Values<'a> {
    pub(super) fn new(
        listed: &'a Listed<'a>,
        around: &'a Surroundings,
        ask: &'a mut dyn FnMut(&Question<'_>) -> Option<String>,
    ) -> Self {
        let (answers, notes, concealed) = Default::default();
        Self { listed, around, ask, answers, notes, concealed, placeholders: 0, file_bytes: 0 }
    }

    /// The notes, and the credentials that were filled in.
    pub(super) fn finish(self) -> (Vec<Note>, Vec<String>) {
        (self.notes, self.concealed)
    }

    pub(super) fn note(&mut self, note: Note) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub(super) fn fill(&mut self, text: &str) -> Result<String, Problem> {
        self.fill_for(Reader::Nobody, text)
    }

    /// What is filled in is not read again.
    pub(super) fn fill_for(&mut self, reader: Reader<'_>, text: &str) -> Result<String, Problem> {
        let (mut filled, mut rest) = (String::new(), text);
        while let Some((before, from)) = rest.find(['$', '{']).map(|at| rest.split_at(at)) {
            filled.push_str(before);
            let is_in_word = filled.ends_with(char::is_alphanumeric);
            let (mark, after) = from.split_at(1);
            let found = self.placeholder(reader, from, is_in_word)?;
            self.placeholders += usize::from(found.is_some());
            if self.placeholders > limits::PLACEHOLDERS {
                return Err(Problem::Placeholders);
            }
            let (value, after) = found.unwrap_or((mark.to_owned(), after));
            filled.push_str(&value);
            rest = after;
        }
        Ok(filled + rest)
    }

    /// A connector has a home of its own, so a `~` at the start of a path is written out.
    pub(super) fn with_home(&self, word: String) -> String {
        let start = word.find('=').filter(|_| word.starts_with('-')).map_or(0, |at| at + 1);
        let (option, path) = word.split_at(start);
        match path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            Some(rest) => format!("{option}{}{rest}", self.around.home.display()),
            None => word,
        }
    }

    pub(super) fn variable(&mut self, name: &str) -> Result<String, Problem> {
        let question = Question { name, description: None, is_secret: true, default: None };
        let value = self.set(name).or_else(|| self.answer(&question));
        value.ok_or_else(|| Problem::Unset(name.to_owned()))
    }

    /// The entry's project. One that is for every project gets the working folder.
    pub(super) fn project(&mut self) -> Result<&'a Path, Problem> {
        let Surroundings { home, folder, .. } = self.around;
        if let Some(own) = self.listed.folder() {
            return Ok(own);
        } else if home.starts_with(folder) {
            return Err(Problem::NoProject);
        }
        self.note(Note::Folder(folder.clone()));
        Ok(folder)
    }

    /// Whether `word` is a path that starts in the working folder.
    pub(super) fn is_relative(&self, word: &str) -> bool {
        let path = word.split_once('=').map_or(word, |(_, value)| value);
        let is_there = || self.around.folder.join(path).exists();
        matches!(path.split('/').next(), Some("." | ".."))
            || (!path.starts_with('/') && path.contains(['/', '.']) && is_there())
    }

    /// A path whose placeholders are filled. A relative one starts in the entry's project.
    pub(super) fn path(&mut self, path: String) -> Result<PathBuf, Problem> {
        let path = PathBuf::from(self.with_home(path));
        let path = if path.is_absolute() { path } else { self.project()?.join(path) };
        Ok(path.components().collect())
    }

    pub(super) fn read(&mut self, path: PathBuf) -> Result<String, Problem> {
        self.note(Note::File(path.clone()));
        let room = limits::NAMED_FILE_BYTES - self.file_bytes;
        let text = disk::read(&path, room, limits::NAMED_FILE_BYTES);
        let text = text.map_err(|cause| Problem::File { path, cause })?;
        self.file_bytes += text.len() as u64;
        Ok(text.trim_start_matches('\u{feff}').trim().to_owned())
    }

    /// The value of the placeholder that `text` starts with, and the text after it.
    fn placeholder<'t>(
        &mut self,
        reader: Reader<'_>,
        text: &'t str,
        is_in_word: bool,
    ) -> Result<Option<(String, &'t str)>, Problem> {
        let braced = |start| {
            let inside = text.strip_prefix(start)?;
            let end =
                inside.bytes().take(limits::PLACEHOLDER_BYTES).position(|byte| byte == b'}')?;
            Some((inside.get(..end)?, inside.get(end + 1..)?))
        };
        let (value, after) = match (self.listed.client(), text.strip_prefix('$')) {
            _ if let Some((inside, after)) = braced("${") => (self.braced(reader, inside)?, after),
            (Opencode, _) if let Some((name, after)) = braced("{env:") => {
                (Some(self.variable(name)?), after)
            }
            (Opencode, _) if let Some((path, after)) = braced("{file:") => {
                (Some(self.file(path)?), after)
            }
            (Gemini, Some(rest)) => {
                let (name, after) = rest.split_at(rest.find(ends_name).unwrap_or(rest.len()));
                // Gemini CLI leaves an unset one as it is, and passwords have dollars in them.
                let is_meant = !is_in_word && is_name(name) && name == name.to_uppercase();
                let is_needed = is_meant && !matches!(reader, Reader::Shell(_));
                let value =
                    if is_needed { self.named(reader, name, None)? } else { self.set(name) };
                (value, after)
            }
            _ => return Ok(None),
        };
        Ok(value.map(|value| (value, after)))
    }

    fn braced(&mut self, reader: Reader<'_>, inside: &str) -> Result<Option<String>, Problem> {
        let client = self.listed.client();
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let (head, tail) = inside.split_once(':').unwrap_or((inside, ""));
        let default = tail.strip_prefix('-');
        let is_variable = is_name(head) && (head == inside || default.is_some());
        Ok(Some(match (client, head) {
            (Cursor | VsCode | Windsurf | Devin, "env") if is_name(tail) => self.variable(tail)?,
            (Windsurf | Devin, "file") => self.file(tail)?,
            (VsCode, "input") => self.input(tail)?,
            (Cursor | VsCode, "userHome") => text(&self.around.home),
            (Cursor | VsCode, "pathSeparator" | "/") => "/".to_owned(),
            (Cursor | VsCode, "workspaceFolder" | "workspaceRoot") if is_variable => {
                text(self.project()?)
            }
            (Cursor | VsCode, "workspaceFolderBasename") => {
                text(self.project()?.file_name().unwrap_or_default().as_ref())
            }
            (ClaudeCode | Gemini, _) if is_variable => return self.named(reader, head, default),
            _ => match reader {
                Reader::Bridge(_) if is_variable => return self.named(reader, head, default),
                Reader::Nobody | Reader::Bridge(_) if is_name(head) => {
                    // A default may be a secret.
                    let name = if default.is_some() { head } else { inside }.to_owned();
                    return Err(Problem::Placeholder { name, client });
                }
                _ => return Ok(None),
            },
        }))
    }

    /// The value of `$NAME`, unless it is left to a shell.
    fn named(
        &mut self,
        reader: Reader<'_>,
        name: &str,
        default: Option<&str>,
    ) -> Result<Option<String>, Problem> {
        let is_empty = self.around.variable(name).is_none_or(str::is_empty);
        Ok(Some(match (reader, default) {
            (Reader::Bridge(own), _) if let Some(value) = own.get(name) => self.kept(name, value),
            (Reader::Shell(own), _) if own.contains_key(name) => return Ok(None),
            _ if matches!(name, "PWD" | "CLAUDE_PROJECT_DIR") => {
                self.project()?.to_string_lossy().into_owned()
            }
            (_, Some(default)) if is_empty => self.kept(name, default),
            _ => self.variable(name)?,
        }))
    }

    fn set(&mut self, name: &str) -> Option<String> {
        let value = self.around.variable(name)?;
        self.note(Note::Variable(name.to_owned()));
        Some(self.kept(name, value))
    }

    /// Conceals what the name of a variable, or the look of its value, shows to be a credential.
    fn kept(&mut self, name: &str, value: &str) -> String {
        let found = credential::find(name, value).into_iter().filter_map(|at| value.get(at));
        self.concealed.extend(found.map(str::to_owned));
        value.to_owned()
    }

    fn file(&mut self, path: &str) -> Result<String, Problem> {
        let path = self.with_home(path.to_owned());
        let value = self.read(self.listed.settings.location.path.with_file_name("").join(path))?;
        self.concealed.extend((!value.is_empty()).then(|| value.clone()));
        Ok(value)
    }

    fn input(&mut self, name: &str) -> Result<String, Problem> {
        let document = &self.listed.settings.document;
        let inputs = document.get("mcp").unwrap_or(document).get("inputs");
        let mut inputs = inputs.and_then(Value::as_array).into_iter().flatten();
        let input = inputs.find(|input| input.get("id").is_some_and(|id| id == name));
        let field = |key| input?.get(key);
        let question = Question {
            name,
            description: field("description").and_then(Value::as_str),
            is_secret: input.is_none() || field("password").is_some_and(|it| it == true),
            default: field("default").and_then(Value::as_str),
        };
        let value = self.answer(&question).ok_or_else(|| Problem::Unanswered(name.to_owned()))?;
        self.concealed.extend(question.is_secret.then(|| value.clone()));
        Ok(value)
    }

    fn answer(&mut self, question: &Question<'_>) -> Option<String> {
        let asked = self.answers.entry(question.name.to_owned());
        let answer = asked.or_insert_with(|| (self.ask)(question)).clone()?;
        let answer = Some(answer.trim()).filter(|it| !it.is_empty()).or(question.default)?;
        Some(self.kept(question.name, answer))
    }
}

fn ends_name(letter: char) -> bool {
    !letter.is_ascii_alphanumeric() && letter != '_'
}

fn is_name(text: &str) -> bool {
    text.starts_with(|letter: char| !letter.is_ascii_digit()) && !text.contains(ends_name)
}
