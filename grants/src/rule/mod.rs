//! Rules on the values of a call's arguments.

mod number;
mod parse;
mod pointer;

use std::fmt;

use serde::{Deserialize, Serialize};

use self::number::Number;
pub use self::parse::RuleError;
use self::pointer::Pointer;
use crate::Pattern;
use crate::path::{is_under, stays_put};

/// A condition on one argument of some tools, written `TOOLS POINTER TEST VALUE`.
///
/// | Test | Example | Holds for |
/// | --- | --- | --- |
/// | `equals` | `push /branch equals main` | That string, number, boolean or null. Quotes force a string. |
/// | `one-of` | `* /repo one-of api,web` | Any of those. A JSON array can hold commas. |
/// | `glob` | `send /to glob *@example.com` | A string that fits, and has no `..` segment. |
/// | `range` | `refund /amount range 0..100` | A number within both ends. One end may be left out. |
/// | `under` | `read* /paths/* under /srv` | That path or one below it, with no `..` segment. |
///
/// In the JSON pointer, `*` stands for every element of an array that is not empty. A value that is
/// missing or of another type fails the rule. So does one whose key is repeated, even in another
/// case, since servers disagree on which counts.
///
/// ```
/// let rule: ferrule_grants::ArgumentRule = "refund /amount range 0..100".parse()?;
/// assert!(rule.holds(br#"{"amount": 99.5}"#));
/// assert!(!rule.holds(br#"{"amount": "99.5"}"#));
/// # Ok::<(), ferrule_grants::RuleError>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ArgumentRule {
    text: String,
    tools: Pattern,
    pointer: Pointer,
    test: Test,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Test {
    OneOf(Vec<Scalar>),
    Glob(Pattern),
    Range(Option<Number>, Option<Number>),
    Under(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Scalar {
    Text(String),
    Number(Number),
    /// A boolean, or null.
    Flag(Option<bool>),
}

impl ArgumentRule {
    /// The tools that it applies to.
    pub fn tools(&self) -> &Pattern {
        &self.tools
    }

    /// Whether `arguments`, which is JSON text, keeps the rule.
    pub fn holds(&self, arguments: &[u8]) -> bool {
        let passes = |json: &str| Scalar::read(json).is_some_and(|value| self.test.passes(&value));
        str::from_utf8(arguments).is_ok_and(|json| self.pointer.all(json, &passes))
    }

    /// Whether the argument that it reads is one of `parameters`.
    pub fn reads_one_of(&self, parameters: &[String]) -> bool {
        self.pointer.0.first().is_some_and(|first| parameters.contains(first))
    }
}

impl Test {
    fn passes(&self, value: &Scalar) -> bool {
        match (self, value) {
            (Self::OneOf(allowed), value) => allowed.contains(value),
            (Self::Glob(pattern), Scalar::Text(text)) => pattern.matches(text) && stays_put(text),
            (Self::Range(low, high), Scalar::Number(number)) => {
                low.as_ref().is_none_or(|low| low <= number)
                    && high.as_ref().is_none_or(|high| number <= high)
            }
            (Self::Under(folder), Scalar::Text(path)) => is_under(path, folder),
            _ => false,
        }
    }
}

impl Scalar {
    fn read(text: &str) -> Option<Self> {
        let number = || Number::parse(text).map(Self::Number);
        let flag = || serde_json::from_str(text).ok().map(Self::Flag);
        serde_json::from_str(text).ok().map(Self::Text).or_else(number).or_else(flag)
    }
}

impl fmt::Display for ArgumentRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl TryFrom<String> for ArgumentRule {
    type Error = RuleError;

    fn try_from(text: String) -> Result<Self, RuleError> {
        text.parse()
    }
}

impl From<ArgumentRule> for String {
    fn from(rule: ArgumentRule) -> Self {
        rule.text
    }
}
