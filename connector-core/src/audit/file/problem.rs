//! What verification can find.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A sign that the log is not as it was written.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "problem", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Problem {
    /// A record does not match its seal.
    Edited {
        /// The line.
        at: Place,
        /// The record that belongs there.
        seq: u64,
    },
    /// Records were removed or moved, perhaps with their file.
    Missing {
        /// The line that they belong before.
        at: Place,
        /// The first of them.
        first: u64,
        /// The last of them.
        last: u64,
    },
    /// A record was inserted, repeated or moved, perhaps with its file.
    Misplaced {
        /// The line.
        at: Place,
        /// The number that it claims.
        seq: u64,
    },
    /// A line has no seal.
    Unsealed {
        /// The line.
        at: Place,
    },
    /// The log ends too soon.
    CutOff {
        /// The first record that is gone.
        first: u64,
        /// The last that is known to have been written.
        last: u64,
    },
    /// The records agree with each other, and are not the ones that were written here.
    Replaced {
        /// The record that differs from the one that is remembered.
        seq: u64,
    },
    /// The log was opened without its anchor, or with another key, so a cut may have gone unseen.
    AnchorLost {
        /// The last record at that time.
        after: u64,
    },
    /// There are more problems than are listed.
    More {
        /// How many more.
        count: u64,
    },
}

/// A line of the log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The file's name in the log's folder.
    pub file: String,
    /// The line's number in that file, from 1.
    pub line: u64,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let records = |first: &u64, last: &u64| {
            if first == last {
                format!("record {first} is")
            } else {
                format!("records {first} to {last} are")
            }
        };
        match self {
            Self::Edited { at, seq } => write!(f, "{at}: record {seq} was edited"),
            Self::Missing { at, first, last } => {
                write!(f, "{at}: {} missing before this line", records(first, last))
            }
            Self::Misplaced { at, seq } => write!(f, "{at}: record {seq} was inserted or moved"),
            Self::Unsealed { at } => write!(f, "{at}: this line is not a sealed record"),
            Self::CutOff { first, last } => {
                write!(f, "the end was cut off: {} missing", records(first, last))
            }
            Self::Replaced { seq } => {
                write!(f, "the log was replaced: record {seq} is not the one that was written")
            }
            Self::AnchorLost { after } => write!(
                f,
                "the anchor was missing, damaged or under another key: \
                 records may have been cut off after record {after}"
            ),
            Self::More { count } => write!(f, "and {count} more"),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
