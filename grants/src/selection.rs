//! Which tools, resources or prompts a grant covers.

use std::collections::BTreeSet;

use foldhash::HashSet;
use serde::ser::SerializeSeq;
use serde::{Deserialize, Serialize, Serializer};

use crate::Pattern;
use crate::pattern::is_plain;

/// Allowed and denied patterns. The default covers nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    allowed: Patterns,
    denied: Patterns,
}

impl Selection {
    /// Whether an allowed pattern fits `name`, and no denied one does.
    pub fn covers(&self, name: &str) -> bool {
        self.allowed.matches(name) && !self.denies(name)
    }

    /// Whether a denied pattern fits `name`.
    pub fn denies(&self, name: &str) -> bool {
        self.denied.matches(name)
    }

    /// Whether `name` itself is allowed or denied, and not just through a wildcard.
    pub fn mentions(&self, name: &str) -> bool {
        self.allowed.names.contains(name) || self.denied.names.contains(name)
    }

    /// Allows what fits `pattern`, and lifts a denial of that same pattern.
    pub fn allow(&mut self, pattern: Pattern) {
        self.denied.remove(&pattern);
        self.allowed.insert(pattern);
    }

    /// Denies what fits `pattern`, whatever this grant or a more specific one allows.
    pub fn deny(&mut self, pattern: Pattern) {
        self.denied.insert(pattern);
    }

    /// Removes that very denial, and says whether there was one.
    pub fn lift(&mut self, denial: &Pattern) -> bool {
        self.denied.remove(denial)
    }

    /// Stops covering what fits `pattern`. It becomes a denial only where a wildcard that stays
    /// allowed could still cover it.
    pub fn withdraw(&mut self, pattern: Pattern) {
        let allowed = &mut self.allowed;
        match pattern.as_exact() {
            Some(name) => drop(allowed.names.remove(name)),
            None => allowed.names.retain(|name| !pattern.matches(name)),
        }
        allowed.wildcards.retain(|other| !pattern.includes(other));
        if allowed.wildcards.iter().any(|other| pattern.overlaps(other)) {
            self.deny(pattern);
        }
    }

    /// Allows nothing any more. Denials stay.
    pub fn allow_nothing(&mut self) {
        self.allowed = Patterns::default();
    }

    /// Whether no pattern is allowed.
    pub fn allows_nothing(&self) -> bool {
        self.allowed.names.is_empty() && self.allowed.wildcards.is_empty()
    }

    /// The allowed patterns, in order.
    pub fn allowed(&self) -> BTreeSet<Pattern> {
        self.allowed.clone().into()
    }

    /// The denied patterns, in order.
    pub fn denied(&self) -> BTreeSet<Pattern> {
        self.denied.clone().into()
    }

    /// Adds the allowances and the denials of `other`.
    pub(crate) fn merge(&mut self, other: &Self) {
        other.allowed().into_iter().for_each(|pattern| self.allowed.insert(pattern));
        other.denied().into_iter().for_each(|pattern| self.denied.insert(pattern));
    }
}

/// Exact names are kept apart, so that a grant of a thousand tools costs one lookup.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "Vec<Pattern>")]
struct Patterns {
    names: HashSet<String>,
    wildcards: BTreeSet<Pattern>,
}

impl Patterns {
    fn matches(&self, name: &str) -> bool {
        self.names.contains(name) || self.wildcards.iter().any(|pattern| pattern.matches(name))
    }

    fn insert(&mut self, pattern: Pattern) {
        match pattern.as_exact() {
            // Nothing has an empty name, and an empty pattern would not parse again.
            Some("") => false,
            Some(name) => self.names.insert(name.to_owned()),
            None => self.wildcards.insert(pattern),
        };
    }

    fn remove(&mut self, pattern: &Pattern) -> bool {
        match pattern.as_exact() {
            Some(name) => self.names.remove(name),
            None => self.wildcards.remove(pattern),
        }
    }
}

/// In order, and without a copy of each name.
impl Serialize for Patterns {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let names = self.names.iter().map(|name| (name.as_str(), None));
        let wildcards = self.wildcards.iter().map(|pattern| (pattern.head(), Some(pattern)));
        let mut all: Vec<_> = names.chain(wildcards).collect();
        all.sort_unstable();
        let mut list = serializer.serialize_seq(Some(all.len()))?;
        for (name, wildcard) in all {
            match wildcard {
                Some(pattern) => list.serialize_element(pattern),
                None if is_plain(name) => list.serialize_element(name),
                None => list.serialize_element(&Pattern::exact(name)),
            }?;
        }
        list.end()
    }
}

impl From<Vec<Pattern>> for Patterns {
    fn from(all: Vec<Pattern>) -> Self {
        let mut patterns = Self::default();
        for pattern in all {
            patterns.insert(pattern);
        }
        patterns
    }
}

impl From<Patterns> for BTreeSet<Pattern> {
    fn from(patterns: Patterns) -> Self {
        patterns.names.into_iter().map(Pattern::exact).chain(patterns.wildcards).collect()
    }
}
