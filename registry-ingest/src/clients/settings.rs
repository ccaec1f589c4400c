//! One file of a client's.

use std::fmt;
use std::io::ErrorKind;
use std::path::Path;

use serde_json::Value;

use super::document::{Format, Invalid, Keys, at};
use super::{Client, Error, Listed, Location, Surroundings, disk};
use crate::limits;

/// A client's file, as it was when it was read. `Debug` shows only where it is.
pub struct Settings {
    pub(super) location: Location,
    pub(super) text: Option<String>,
    pub(super) document: Value,
    /// The keys that lead to its servers.
    pub(super) root: Keys,
}

impl Settings {
    /// Reads a client's file. One that is missing has no servers.
    pub fn open(location: Location) -> Result<Self, Error> {
        let text = disk::read_if_there(&location.path)?;
        Self::parse(location, text)
    }

    pub(super) fn parse(location: Location, text: Option<String>) -> Result<Self, Error> {
        let document = format(location.client).read(text.as_deref().unwrap_or_default());
        let document = document.map_err(|invalid| syntax(&location.path, invalid))?;
        let root = root(location.client, &document);
        let settings = Self { location, text, document, root };
        settings.check().map(|()| settings)
    }

    /// Reads a file of whichever client's its name, or else its content, says it is.
    pub fn recognize(path: &Path, around: &Surroundings) -> Result<Self, Error> {
        let path = &around.folder.join(path);
        let missing = || Error::Read { path: path.clone(), cause: ErrorKind::NotFound.into() };
        let text = disk::read_if_there(path)?.ok_or_else(missing)?;
        let client = match (Client::naming(path, around), Format::Json.read(&text)) {
            (Some(client), _) => client,
            (None, Ok(document)) => Client::writing(&document),
            (None, Err(_)) if text.contains("mcp_servers") => Client::Codex,
            (None, Err(_)) if path.extension().is_some_and(|own| own == "toml") => Client::Codex,
            (None, Err(invalid)) => return Err(syntax(path, invalid)),
        };
        Self::open(client.file(path, around))
    }

    /// Whose file it is, and where.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// Whether there is such a file.
    pub fn exists(&self) -> bool {
        self.text.is_some()
    }

    /// Its entries by name, and then those that Claude Code keeps for single projects.
    pub fn servers(&self) -> Vec<Listed<'_>> {
        let members = |keys: &[String]| {
            at(&self.document, keys).and_then(Value::as_object).into_iter().flatten()
        };
        let projects = self
            .projects()
            .map(|(it, _)| (["projects", it, "mcpServers"].map(String::from).into(), Some(it)));
        let mut servers = Vec::new();
        for (root, project) in [(self.root.clone(), None)].into_iter().chain(projects) {
            servers.extend(members(&root).map(|(name, entry)| Listed {
                settings: self,
                root: root.clone(),
                project,
                name,
                entry,
            }));
        }
        servers
    }

    /// Claude Code's projects, each with its settings.
    pub(super) fn projects(&self) -> impl Iterator<Item = (&str, &Value)> {
        let all =
            self.document.get("projects").filter(|_| self.location.client == Client::ClaudeCode);
        all.and_then(Value::as_object).into_iter().flatten().map(|(path, own)| (path.as_str(), own))
    }

    fn check(&self) -> Result<(), Error> {
        let path = || self.location.path.clone();
        for depth in 0..=self.root.len() {
            let (keys, _) = self.root.split_at(depth);
            let is_other = at(&self.document, keys).is_some_and(|found| !found.is_object());
            if is_other || self.document.is_null() {
                let place = keys.last().map_or("the top level".into(), |key| format!("`{key}`"));
                return Err(Error::Shape { path: path(), place });
            }
        }
        if self.servers().len() > limits::SERVERS { Err(Error::TooMany(path())) } else { Ok(()) }
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Settings").field(&self.location).finish()
    }
}

pub(super) fn format(client: Client) -> Format {
    if client == Client::Codex { Format::Toml } else { Format::Json }
}

pub(super) fn syntax(path: &Path, Invalid { line, cause }: Invalid) -> Error {
    Error::Syntax { path: path.to_owned(), line, cause }
}

fn root(client: Client, document: &Value) -> Keys {
    let is_entry = |value: &Value| {
        let says = |key| value.get(key).is_some_and(|it| it.is_string() || it.is_array());
        says("command") || says("url")
    };
    let is_there = |keys: &&&[&str]| at(document, keys).is_some_and(|found| !is_entry(found));
    // A plugin's `.mcp.json` has its servers at the top.
    let is_bare = client == Client::ClaudeCode
        && document.as_object().is_some_and(|top| !top.is_empty() && top.values().all(is_entry));
    let roots = client.roots();
    let deepest = roots.iter().rev().filter(is_there).max_by_key(|keys| keys.len());
    let keys = deepest.or(roots.first().filter(|_| !is_bare)).copied().unwrap_or_default();
    keys.iter().map(ToString::to_string).collect()
}
