//! How a database fails.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tokio::task::JoinError;

/// Why a [`Database`](super::Database) could not do what was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Another handle, in this process or another, has the folder open.
    #[error("{dir} is in use; stop the program that has it open, or use another folder")]
    InUse {
        /// The database's folder.
        dir: PathBuf,
    },

    /// Acknowledged data is missing or altered.
    #[error(
        "the store in {dir} is damaged: {reason}; \
         restore the folder from a backup, or move it away to start afresh"
    )]
    Damaged {
        /// The database's folder.
        dir: PathBuf,
        /// What gave the damage away.
        reason: String,
    },

    /// A later version wrote this database.
    #[error(
        "the store in {dir} has format {found}, and this program reads up to {supported}; \
         upgrade the program"
    )]
    Newer {
        /// The database's folder.
        dir: PathBuf,
        /// The recorded format.
        found: u32,
        /// The format that the caller named.
        supported: u32,
    },

    /// The runtime shut down before the work was done.
    #[error("work on {dir} was cut short; open the store again")]
    Interrupted {
        /// The database's folder.
        dir: PathBuf,
    },

    /// The operating system refused, which says nothing against the data.
    #[error("cannot use {dir}: {cause}; check its permissions and free space")]
    Io {
        /// The database's folder.
        dir: PathBuf,
        /// What the system reported.
        cause: io::Error,
    },
}

/// An [`Error`] that has yet to learn its folder, so that `?` can make one.
#[derive(Debug)]
pub(super) enum Fault {
    InUse,
    Damaged(String),
    Newer { found: u32, supported: u32 },
    Interrupted,
    Io(io::Error),
}

impl Fault {
    pub(super) fn damaged(reason: &str) -> Self {
        Self::Damaged(reason.into())
    }

    pub(super) fn at(self, dir: &Path) -> Error {
        let dir = dir.to_owned();
        match self {
            Self::InUse => Error::InUse { dir },
            Self::Damaged(reason) => Error::Damaged { dir, reason },
            Self::Newer { found, supported } => Error::Newer { dir, found, supported },
            Self::Interrupted => Error::Interrupted { dir },
            Self::Io(cause) => Error::Io { dir, cause },
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<sled::Error> for Fault {
    fn from(error: sled::Error) -> Self {
        match error {
            sled::Error::Io(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::UnexpectedEof | ErrorKind::InvalidData => {
                    Self::damaged("a file is missing or cut short")
                }
                _ => Self::Io(error),
            },
            other => Self::Damaged(format!("sled cannot read it ({other})")),
        }
    }
}

impl From<JoinError> for Fault {
    fn from(error: JoinError) -> Self {
        // sled meets some kinds of damage with an assertion.
        if error.is_panic() {
            Self::damaged("reading it made sled panic")
        } else {
            Self::Interrupted
        }
    }
}
