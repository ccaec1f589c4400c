//! How often a grant may be used.

use std::fmt;
use std::str::FromStr;

use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
use serde::{Deserialize, Serialize};

use crate::Subject;

/// At most `calls` in each window. A window opens with its first call.
///
/// ```
/// let ceiling: ferrule_grants::Ceiling = "100/1h".parse()?;
/// assert_eq!((ceiling.calls, ceiling.window.as_secs()), (100, 3600));
/// # Ok::<(), ferrule_grants::CeilingError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ceiling {
    /// How many.
    pub calls: u32,
    /// In how long.
    pub window: SignedDuration,
}

/// The calls charged to a grant in its latest window.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// When the window opened.
    pub since: Timestamp,
    /// The calls since then.
    pub calls: u32,
}

impl Usage {
    /// Of a grant that has never been used.
    pub const NONE: Self = Self { since: Timestamp::MIN, calls: 0 };
}

/// Gives the [`Usage`] of a subject's grant. Where it cannot, that grant's ceiling denies.
pub type Ledger<'a> = &'a dyn Fn(&Subject) -> Option<Usage>;

impl Ceiling {
    /// The usage after one more call at `now`, if there is room for one.
    pub fn charge(self, usage: Usage, now: Timestamp) -> Option<Usage> {
        // A clock that was set back stays in the window that it was in.
        let current = usage.calls > 0 && now.duration_since(usage.since) < self.window;
        let Usage { since, calls } = if current { usage } else { Usage { since: now, calls: 0 } };
        (calls < self.limit()).then(|| Usage { since, calls: calls + 1 })
    }

    /// A ceiling that allows no more than either.
    pub(crate) fn and(self, other: Self) -> Self {
        Self { calls: self.limit().min(other.limit()), window: self.window.max(other.window) }
    }

    /// A window of no length would open anew for each call, so it holds none.
    fn limit(self) -> u32 {
        if self.window.is_positive() { self.calls } else { 0 }
    }
}

/// Text that is not a [`Ceiling`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected} at position {position}; a ceiling is CALLS/WINDOW, such as 100/1h")]
pub struct CeilingError {
    expected: &'static str,
    position: usize,
}

impl FromStr for Ceiling {
    type Err = CeilingError;

    fn from_str(text: &str) -> Result<Self, CeilingError> {
        let (count, window) = text.split_once('/').unwrap_or((text, ""));
        let calls = count
            .trim()
            .parse()
            .map_err(|_| CeilingError { expected: "a number of calls", position: 1 })?;
        let position = text.chars().count() - window.trim_start().chars().count() + 1;
        // `10/hour` means `10/1hour`.
        let window = window.trim();
        let one = if window.chars().all(char::is_alphabetic) { "1" } else { "" };
        let span = format!("{one}{window}").parse::<Span>();
        let window = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        let no_window = CeilingError { expected: "a time such as 30s, 5m, 1h or 7d", position };
        Ok(Self {
            calls,
            window: window.ok().filter(SignedDuration::is_positive).ok_or(no_window)?,
        })
    }
}

impl fmt::Display for Ceiling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{:#}", self.calls, self.window)
    }
}
