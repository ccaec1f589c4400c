//! What can be wrong with a file, and with one server in it. No message quotes a value.

use std::io;
use std::path::PathBuf;

use super::Client;
use crate::limits;

/// What is wrong with a whole file. It has not been changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is out of reach, too large, or not text.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// It is not valid JSON or TOML.
    #[error("cannot parse {}, line {line}: {cause}", path.display())]
    Syntax {
        /// The file.
        path: PathBuf,
        /// Where, counting from 1.
        line: usize,
        /// What the parser said.
        cause: String,
    },
    /// Something else stands where servers belong.
    #[error("in {}, {place} is not an object with a key for each server", path.display())]
    Shape {
        /// The file.
        path: PathBuf,
        /// The key.
        place: String,
    },
    /// It lists more servers than anybody runs.
    #[error("{} lists more than {} servers", .0.display(), limits::SERVERS)]
    TooMany(PathBuf),
    /// Another program wrote to it after it was read.
    #[error("{} has changed since it was read", .0.display())]
    Changed(PathBuf),
    /// It, or its backup, cannot be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

impl Error {
    /// What to do about it.
    pub fn fix(&self) -> &'static str {
        match self {
            Self::Read { cause, .. } if cause.kind() == io::ErrorKind::InvalidData => {
                "save it as UTF-8"
            }
            Self::Read { .. } | Self::Write { .. } => "check the path and its permissions",
            Self::Syntax { .. } | Self::Shape { .. } => "mend the file, and try again",
            Self::TooMany(_) => "split the file",
            Self::Changed(_) => "quit the client, and try again",
        }
    }
}

/// Why one entry gives no connector.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// It is nothing to import, which is no failure.
    #[error("{0}")]
    Skipped(&'static str),
    /// A field is missing, or of the wrong type.
    #[error("`{field}` must be {expected}")]
    Field {
        /// The field.
        field: String,
        /// What it takes.
        expected: &'static str,
    },
    /// It says nothing of how the server is started or reached.
    #[error("it has neither a `command` nor a `url`")]
    NothingToRun,
    /// Its command has a pipe, a redirection or the like.
    #[error("its command line needs a shell")]
    NeedsShell,
    /// A variable is not set, and nobody gave its value.
    #[error("the variable {0} is not set")]
    Unset(String),
    /// Nobody answered one of the file's inputs.
    #[error("the input `{0}` needs an answer")]
    Unanswered(String),
    /// A placeholder is not one that the client fills, or has a value only inside the client.
    #[error("`${{{name}}}` is not a placeholder that can be filled for {client}")]
    Placeholder {
        /// What is between its braces.
        name: String,
        /// The client.
        client: Client,
    },
    /// It has more placeholders than any server needs.
    #[error("it has more than {} placeholders", limits::PLACEHOLDERS)]
    Placeholders,
    /// A placeholder puts a credential where it would be stored or shown as it is.
    #[error("it has a credential where none can be kept secret, such as in its program or a path")]
    Exposed,
    /// It works on whichever project the client has open, and the working folder is none.
    #[error("it works on the folder that the client has open, which would be your whole home here")]
    NoProject,
    /// A file that it takes values from cannot be read.
    #[error("cannot read {}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong.
        cause: io::Error,
    },
    /// It needs something that a connector does not have.
    #[error("Ferrule has nothing like {0}")]
    Unsupported(String),
    /// It would not make a valid connector.
    #[error(transparent)]
    Definition(#[from] ferrule_catalog::Error),
}

impl Problem {
    /// What to do about it, unless there is nothing to do.
    pub fn fix(&self) -> Option<String> {
        let fix = match self {
            Self::Skipped(_) => return None,
            Self::Unset(name) => &format!("export {name}, or import in a terminal to be asked"),
            Self::Unanswered(_) => "import in a terminal to be asked",
            Self::NeedsShell => "make `sh` its command, with `-c` and that line as its `args`",
            Self::Placeholder { .. } | Self::Placeholders => {
                "write its value in the entry, or use `ferrule add`"
            }
            Self::Exposed => "give the credential as a variable, an argument or a header",
            Self::NoProject => "import again from the project's folder",
            Self::Unsupported(_) => "leave it to the client, or use `ferrule add` without that",
            Self::Field { .. } | Self::NothingToRun | Self::File { .. } | Self::Definition(_) => {
                "mend the entry, and import again"
            }
        };
        Some(fix.to_owned())
    }

    pub(super) fn field(field: &str, expected: &'static str) -> Self {
        Self::Field { field: field.to_owned(), expected }
    }
}
