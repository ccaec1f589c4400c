//! Whether an entry that a stranger wrote is safe to offer.
//!
//! [`Entry::vet`] is the whole rule. It makes sure that an entry runs the package that it shows,
//! and no more; it says nothing of what that package does. The parts of it that are public let an
//! ingest drop an optional piece and keep the rest.

mod endpoint;
mod package;
mod runner;
mod variables;

use std::collections::HashSet;

use serde::Serialize;

pub use self::endpoint::header;
pub use self::package::is_archive;
pub use self::variables::variable;
use crate::{Argument, Band, Check, Entry, Input, InputKind, Recipe};

/// The most bytes in an id, a title, a keyword, a version or any name.
pub const NAME_BYTES: usize = 255;
/// The most bytes in a description, a URL, a word of a command or a value.
pub const TEXT_BYTES: usize = 2048;
/// The most items in any one list: inputs, choices, words, variables or headers.
pub const ITEMS: usize = 256;

/// Why an entry is not safe to offer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(tag = "hazard", content = "subject", rename_all = "kebab-case")]
pub enum Hazard {
    /// It names an integration, whose keys are not a stranger's to use.
    #[error("it would run the host's own code")]
    Hosted,
    /// It has a curated band, statements about tools, a sandbox or a check.
    #[error("it claims what only a curated entry can")]
    Claims,
    /// Its id could be taken for a curated entry's, or for an option.
    #[error("its name is not of the form `namespace/name`")]
    Id,
    /// It is past [`NAME_BYTES`], [`TEXT_BYTES`] or [`ITEMS`].
    #[error("it has a text or a list that is too long")]
    Size,
    /// What a person would see is not what is there.
    #[error("it has a character that cannot be shown for what it is")]
    HiddenText,
    /// Its runner could read this as an option, a path, a URL or a repository.
    #[error("{0:?} is not a plain package name")]
    PackageName(String),
    /// This version could mean other code tomorrow.
    #[error("{0:?} is not an exact version")]
    Unpinned(String),
    /// This program may not be the package's own.
    #[error("{0:?} may not be the package's own program")]
    Program(String),
    /// This could change what is run, or widen a container.
    #[error("its runner may not be given {0:?}")]
    RunnerArgument(String),
    /// This variable steers a loader, a runtime, a runner or the network, or is no name at all.
    #[error("it may not set the variable {0:?}")]
    Variable(String),
    /// This is not HTTPS to a host with a public name.
    #[error("{0:?} is not an HTTPS URL with a public host's name")]
    Url(String),
    /// This header is the protocol's own, or is malformed.
    #[error("it may not set the header {0:?}")]
    Header(String),
    /// This input is malformed, is there twice, or chooses a key or a path for the person.
    #[error("its input {0:?} is malformed, or chooses a key or a path by itself")]
    Input(String),
}

impl Entry {
    /// Checks an entry from a source that nobody vouches for.
    pub fn vet(&self) -> Result<(), Hazard> {
        let is_modest = self.band == Band::Community && self.check == Check::None;
        require(is_modest && self.tools.is_empty(), || Hazard::Claims)?;
        name(&self.id)?;
        let parts = self.id.split_once('/');
        require(parts.is_some_and(|(space, name)| is_word(space) && is_word(name)), || Hazard::Id)?;

        each(self.keywords.iter(), |keyword| prose(keyword, NAME_BYTES))?;
        prose(&self.title, NAME_BYTES)?;
        prose(&self.description, TEXT_BYTES)?;
        self.updated.as_deref().map_or(Ok(()), name)?;
        self.homepage.as_deref().map_or(Ok(()), link)?;

        let mut names = HashSet::new();
        each(self.inputs.iter(), |it| {
            input(it)?;
            require(names.insert(&it.name), || Hazard::Input(it.name.clone()))
        })?;
        match &self.recipe {
            Recipe::Package(it) => package::vet(it, &self.inputs),
            Recipe::Remote(it) => endpoint::vet(it, &self.inputs),
            Recipe::Hosted(_) => Err(Hazard::Hosted),
        }
    }
}

/// Checks a piece of what would run. Only printable ASCII is sure to look like what it is.
pub fn value(text: &str) -> Result<(), Hazard> {
    require(text.len() <= TEXT_BYTES, || Hazard::Size)?;
    require(text.bytes().all(|byte| matches!(byte, b' '..=b'~')), || Hazard::HiddenText)
}

/// Checks a URL that a person may follow.
pub fn link(url: &str) -> Result<(), Hazard> {
    value(url)?;
    require(endpoint::is_public(url), || Hazard::Url(url.to_owned()))
}

/// Whether `character` has no place in prose: it controls a terminal, reorders its neighbours, or
/// is a tag, which a model reads and a person cannot.
pub fn is_hidden(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

/// Whether `text` is letters, digits, `.`, `_` and `-`, and starts as no option or path does.
pub fn is_word(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

fn input(input: &Input) -> Result<(), Hazard> {
    name(&input.name)?;
    prose(&input.description, TEXT_BYTES)?;
    each(input.choices.iter(), |choice| value(choice))?;
    input.default.as_deref().map_or(Ok(()), value)?;
    // A path would be opened to the server, and a key would be somebody else's account.
    let suggests = input.default.is_some() || !input.choices.is_empty();
    let is_sound = is_word(&input.name) && (input.kind == InputKind::Text || !suggests);
    require(is_sound, || Hazard::Input(input.name.clone()))
}

fn words(argument: &Argument) -> Result<(), Hazard> {
    each(argument.words().iter(), |word| value(&word.0))
}

fn name(text: &str) -> Result<(), Hazard> {
    require(text.len() <= NAME_BYTES, || Hazard::Size)?;
    value(text)
}

fn prose(text: &str, most: usize) -> Result<(), Hazard> {
    require(text.len() <= most, || Hazard::Size)?;
    require(!text.contains(is_hidden), || Hazard::HiddenText)
}

fn each<I: ExactSizeIterator>(
    mut items: I,
    vet: impl FnMut(I::Item) -> Result<(), Hazard>,
) -> Result<(), Hazard> {
    require(items.len() <= ITEMS, || Hazard::Size)?;
    items.try_for_each(vet)
}

fn require(holds: bool, otherwise: impl FnOnce() -> Hazard) -> Result<(), Hazard> {
    if holds { Ok(()) } else { Err(otherwise()) }
}
