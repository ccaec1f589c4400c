//! Reads `TOOLS POINTER TEST VALUE`.

use std::str::FromStr;

use serde_json::value::RawValue;

use super::number::Number;
use super::pointer::{MAX_STEPS, Pointer};
use super::{ArgumentRule, Scalar, Test};
use crate::path::{segments, stays_put};
use crate::{Pattern, PatternError};

/// Why text is not an [`ArgumentRule`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "expected {expected} at position {position}; a rule reads like `write_file /path under /srv/notes`"
)]
#[non_exhaustive]
pub struct RuleError {
    /// What should stand there.
    pub expected: &'static str,
    /// Where, counting characters from 1.
    pub position: usize,
}

impl FromStr for ArgumentRule {
    type Err = RuleError;

    fn from_str(text: &str) -> Result<Self, RuleError> {
        let (tools, rest) = Piece { text, position: 1 }.word();
        let (pointer, rest) = rest.word();
        let (verb, value) = rest.word();
        let (tools, pointer, value) = (tools.tools()?, pointer.pointer()?, value.trim());
        let check = match verb.text {
            "equals" | "=" | "==" => Test::OneOf(vec![value.scalar()?]),
            "one-of" => Test::OneOf(value.scalars()?),
            "glob" => Test::Glob(value.unquoted().pattern()?),
            "range" => value.range()?,
            "under" => Test::Under(value.unquoted().folder()?),
            _ => return Err(verb.expected("equals, one-of, glob, range or under")),
        };
        Ok(Self { text: text.trim().to_owned(), tools, pointer, test: check })
    }
}

/// Part of the text, and where it starts.
#[derive(Clone, Copy)]
struct Piece<'a> {
    text: &'a str,
    position: usize,
}

impl Piece<'_> {
    fn expected(self, expected: &'static str) -> RuleError {
        RuleError { expected, position: self.position }
    }

    fn split_at(self, index: usize) -> (Self, Self) {
        let (before, after) = self.text.split_at(index);
        (
            Self { text: before, ..self },
            Self { text: after, position: self.position + before.chars().count() },
        )
    }

    /// What comes before and after the first `separator`.
    fn split_once(self, separator: &str) -> Option<(Self, Self)> {
        let (before, rest) = self.split_at(self.text.find(separator)?);
        Some((before, rest.split_at(separator.len()).1))
    }

    fn trim(self) -> Self {
        let rest = self.split_at(self.text.len() - self.text.trim_start().len()).1;
        Self { text: rest.text.trim_end(), ..rest }
    }

    /// The first word, which double quotes let hold spaces, and the rest.
    fn word(self) -> (Self, Self) {
        let all = self.trim();
        let quoted =
            all.text.starts_with('"').then(|| all.split_at(1).1.split_once("\"")).flatten();
        quoted.unwrap_or_else(|| {
            all.split_at(all.text.find(char::is_whitespace).unwrap_or(all.text.len()))
        })
    }

    fn unquoted(self) -> Self {
        let inner = self.text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
        inner.map_or(self, |text| Self { text, position: self.position + 1 })
    }

    fn tools(self) -> Result<Pattern, RuleError> {
        if self.text.starts_with('/') {
            return Err(self.expected("a tool's name, or `*` for every tool,"));
        }
        self.pattern()
    }

    fn pattern(self) -> Result<Pattern, RuleError> {
        self.text.parse().map_err(|error| {
            let (expected, offset) = match error {
                PatternError::Empty => ("a pattern", 1),
                PatternError::DanglingEscape { position } => {
                    ("a character after the `\\`", position)
                }
                PatternError::Reserved { position, .. } => ("no other wildcard than `*`", position),
            };
            RuleError { expected, position: self.position + offset - 1 }
        })
    }

    fn pointer(self) -> Result<Pointer, RuleError> {
        let steps =
            self.text.strip_prefix('/').ok_or(self.expected("a JSON pointer, such as /path,"))?;
        let mut escapes = self.text.match_indices('~').map(|(index, _)| self.split_at(index).1);
        if let Some(bad) =
            escapes.find(|escape| !["~0", "~1"].iter().any(|good| escape.text.starts_with(good)))
        {
            return Err(bad.expected("`~0` for a tilde or `~1` for a slash"));
        }
        let steps: Vec<_> =
            steps.split('/').map(|step| step.replace("~1", "/").replace("~0", "~")).collect();
        if steps.len() > MAX_STEPS {
            return Err(self.expected("a pointer of at most 16 steps"));
        }
        Ok(Pointer(steps))
    }

    /// JSON, or else bare text. What starts like JSON must be it.
    fn scalar(self) -> Result<Scalar, RuleError> {
        let json = Scalar::read(self.text);
        let is_bare = !self.text.is_empty() && !self.text.starts_with(['"', '\'', '[', '{']);
        let bare = || is_bare.then(|| Scalar::Text(self.text.to_owned()));
        json.or_else(bare).ok_or(
            self.expected("a word, a string in double quotes, a number, true, false or null"),
        )
    }

    fn scalars(self) -> Result<Vec<Scalar>, RuleError> {
        if self.text.starts_with('[') {
            let elements = serde_json::from_str::<Vec<&RawValue>>(self.text)
                .ok()
                .filter(|all| !all.is_empty());
            let scalars = elements
                .and_then(|all| all.into_iter().map(RawValue::get).map(Scalar::read).collect());
            return scalars
                .ok_or(self.expected("a JSON array of strings, numbers, booleans or null"));
        }
        let (mut scalars, mut rest) = (Vec::new(), self);
        while let Some((first, after)) = rest.split_once(",") {
            scalars.push(first.trim().scalar()?);
            rest = after;
        }
        scalars.push(rest.trim().scalar()?);
        Ok(scalars)
    }

    fn range(self) -> Result<Test, RuleError> {
        let end = |piece: Self| match piece.text {
            "" => Ok(None),
            text => Number::parse(text).map(Some).ok_or(piece.expected("a number")),
        };
        let (low, high) = self.split_once("..").ok_or(self.expected("a range, such as 1..100,"))?;
        match (end(low.trim())?, end(high.trim())?) {
            (None, None) => Err(self.expected("a number on at least one side of `..`")),
            (Some(low), Some(high)) if low > high => Err(self.expected("the lower end first")),
            (low, high) => Ok(Test::Range(low, high)),
        }
    }

    fn folder(self) -> Result<String, RuleError> {
        let names_one = self.text.starts_with('/') || segments(self.text).next().is_some();
        if !names_one
            || !stays_put(self.text)
            || self.text.starts_with(['~', '"', '\''])
            || self.text.contains('*')
        {
            return Err(self.expected("a folder, written without `~`, `*` or `..`,"));
        }
        Ok(self.text.to_owned())
    }
}
