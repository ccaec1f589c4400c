//! Names that nothing has, and what may have been meant.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A name that nothing has, and the nearest that something has.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unknown {
    /// What was looked for, such as `connector`, `tool` or `agent`.
    pub kind: String,
    /// The name.
    pub name: String,
    /// What may have been meant.
    pub suggestion: Option<String>,
}

impl Unknown {
    pub(crate) fn new<'a>(
        kind: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        /// The score from which clap suggests a flag.
        const SIMILAR: f64 = 0.7;
        let name = format!("{name:.100}");
        let typed = name.to_lowercase();
        let score = |known: &str| {
            let known = known.to_lowercase();
            // That score makes too much of one slip in a short name.
            let one_slip = strsim::osa_distance(&typed, &known) <= 1;
            strsim::jaro(&typed, &known) + f64::from(one_slip)
        };
        let scored = known.into_iter().map(|known| (score(known), known));
        let nearest =
            scored.filter(|(score, _)| *score > SIMILAR).max_by(|a, b| a.0.total_cmp(&b.0));
        Self { kind: kind.to_owned(), suggestion: nearest.map(|(_, known)| known.to_owned()), name }
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "there is no {} named `{}`", self.kind, self.name)?;
        self.suggestion.iter().try_for_each(|meant| write!(f, "; did you mean `{meant}`?"))
    }
}
