//! Names with wildcards.

use std::fmt::{self, Write};
use std::mem;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Other glob dialects give these a meaning. Reading them literally would make a denial that
/// silently matches nothing.
const RESERVED: [char; 5] = ['?', '[', ']', '{', '}'];

/// A name in which `*` stands for any run of characters, and `\` makes the next one literal.
///
/// ```
/// use ferrule_grants::Pattern;
///
/// let pattern: Pattern = "read_*".parse()?;
/// assert!(pattern.matches("read_file"));
/// assert!(!Pattern::exact("read_*").matches("read_file"));
/// # Ok::<(), ferrule_grants::PatternError>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    /// The text before the first `*`.
    head: String,
    /// The text after each `*`.
    rest: Vec<String>,
}

/// Why text is not a [`Pattern`]. Positions count characters from 1.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PatternError {
    /// There is no text.
    #[error("a pattern cannot be empty; `*` matches every name")]
    Empty,
    /// The text ends in the middle of an escape.
    #[error("the `\\` at position {position} escapes nothing; write `\\\\` for a backslash")]
    DanglingEscape {
        /// Where the backslash is.
        position: usize,
    },
    /// The text uses a wildcard that patterns lack.
    #[error(
        "`{found}` at position {position} is not supported: `*` is the only wildcard; \
         write `\\{found}` for the character itself"
    )]
    Reserved {
        /// The character.
        found: char,
        /// Where it is.
        position: usize,
    },
}

impl Pattern {
    /// Matches this name alone, whatever characters it has.
    pub fn exact(name: impl Into<String>) -> Self {
        Self { head: name.into(), rest: Vec::new() }
    }

    /// Matches every name.
    pub fn any() -> Self {
        Self { head: String::new(), rest: vec![String::new()] }
    }

    /// The one name that this matches, unless it has a wildcard.
    pub fn as_exact(&self) -> Option<&str> {
        self.rest.is_empty().then_some(&self.head)
    }

    /// Whether the whole of `name` fits.
    pub fn matches(&self, name: &str) -> bool {
        let Some((tail, middle)) = self.rest.split_last() else {
            return name == self.head;
        };
        name.strip_prefix(&self.head)
            .and_then(|name| name.strip_suffix(tail))
            .and_then(|name| {
                middle.iter().try_fold(name, |name, part| Some(name.split_once(part)?.1))
            })
            .is_some()
    }

    /// Whether every name that fits `other` fits this too.
    pub(crate) fn includes(&self, other: &Self) -> bool {
        // Only a star can match a character that the pattern lacks, and that star matches anything.
        let foreign = ('\0'..=char::MAX).find(|c| self.parts().all(|part| !part.contains(*c)));
        let parts: Vec<_> = other.parts().collect();
        foreign.is_some_and(|foreign| self.matches(&parts.join(&foreign.to_string())))
    }

    /// Whether some name fits both.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let Some((tail, other_tail)) = self.rest.last().zip(other.rest.last()) else {
            return self.includes(other) || other.includes(self);
        };
        // Between the ends, the stars of each can take in whatever the other asks for.
        (self.head.starts_with(&other.head) || other.head.starts_with(&self.head))
            && (tail.ends_with(other_tail) || other_tail.ends_with(tail))
    }

    /// The same stars, with the text around them rewritten.
    pub(crate) fn map_text(&self, map: impl Fn(&str) -> String) -> Self {
        Self { head: map(&self.head), rest: self.rest.iter().map(|part| map(part)).collect() }
    }

    /// The text before its first `*`.
    pub(crate) fn head(&self) -> &str {
        &self.head
    }

    /// The text around the stars.
    fn parts(&self) -> impl Iterator<Item = &str> {
        [&self.head].into_iter().chain(&self.rest).map(String::as_str)
    }
}

/// Whether `name` is spelled the same as a pattern.
pub(crate) fn is_plain(name: &str) -> bool {
    !name.contains(needs_escape)
}

fn needs_escape(character: char) -> bool {
    matches!(character, '*' | '\\') || RESERVED.contains(&character)
}

impl FromStr for Pattern {
    type Err = PatternError;

    fn from_str(text: &str) -> Result<Self, PatternError> {
        if text.is_empty() {
            return Err(PatternError::Empty);
        }
        let (mut parts, mut part) = (Vec::new(), String::new());
        let mut characters = text.chars().zip(1..);
        while let Some((found, position)) = characters.next() {
            match found {
                '*' => parts.push(mem::take(&mut part)),
                '\\' => {
                    part.push(
                        characters.next().ok_or(PatternError::DanglingEscape { position })?.0,
                    );
                }
                _ if RESERVED.contains(&found) => {
                    return Err(PatternError::Reserved { found, position });
                }
                _ => part.push(found),
            }
        }
        parts.push(part);
        Ok(Self { head: parts.remove(0), rest: parts })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, part) in self.parts().enumerate() {
            if index > 0 {
                f.write_char('*')?;
            }
            for character in part.chars() {
                if needs_escape(character) {
                    f.write_char('\\')?;
                }
                f.write_char(character)?;
            }
        }
        Ok(())
    }
}

impl TryFrom<String> for Pattern {
    type Error = PatternError;

    fn try_from(text: String) -> Result<Self, PatternError> {
        if !text.is_empty() && is_plain(&text) { Ok(Self::exact(text)) } else { text.parse() }
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.to_string()
    }
}
