//! Why a connector is not answering.

use std::error::Error;
use std::{fmt, iter};

use serde::{Deserialize, Serialize};

/// Why a connector is not answering, with its secrets masked. `{:#}` adds all the rest.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    /// What happened.
    pub cause: String,
    /// The end of what the process wrote to its standard error.
    pub last_words: String,
    /// What its sandbox may have to do with it, and what to do about that.
    pub advice: Option<String>,
}

impl Failure {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), last_words: String::new(), advice: None }
    }

    pub(super) fn advising(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    pub(crate) fn stopped() -> Self {
        Self::new("it was stopped while it was starting")
    }

    /// An error and its sources, on one line.
    pub(crate) fn from_error(error: &(dyn Error + 'static)) -> Self {
        let chain = iter::successors(Some(error), |error| (*error).source());
        Self::new(chain.map(ToString::to_string).collect::<Vec<_>>().join(": "))
    }
}

impl<E: Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::from_error(&error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        if !f.alternate() {
            return Ok(());
        }
        if !self.last_words.is_empty() {
            f.write_str("\nIts last words:")?;
            self.last_words.lines().try_for_each(|line| write!(f, "\n  {line}"))?;
        }
        self.advice.iter().try_for_each(|advice| write!(f, "\n{advice}"))
    }
}
