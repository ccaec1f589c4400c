//! Finds a connector's secrets in text.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, BuildError, MatchKind};
use ferrule_catalog::{Secrets, credential};
use ferrule_vault::ExposeSecret;
use ferrule_wire::Json;

const MASK: &str = "***";
/// Shorter credentials, and shorter settings, are too likely to be ordinary text.
const SHORTEST_CREDENTIAL: usize = 4;
const SHORTEST_SETTING: usize = 8;

pub(crate) struct Mask(AhoCorasick);

impl Mask {
    /// Hides every stored value, as is right for a log.
    pub(crate) fn for_logs(secrets: &Secrets) -> Result<Self, BuildError> {
        let mut values = BTreeSet::new();
        for (name, value) in secrets {
            let value = value.expose_secret();
            // What was lifted out of an argument or a variable is a credential already.
            let label = if name.contains(':') { "secret" } else { name };
            let credentials =
                credential::find(label, value).into_iter().filter_map(|range| value.get(range));
            values.extend(credentials.filter(|part| part.len() >= SHORTEST_CREDENTIAL));
            values
                .extend(value.lines().chain([value]).filter(|part| part.len() >= SHORTEST_SETTING));
        }
        let quoted = values.iter().map(|value| Json::string(value).to_string());
        let escaped = quoted.filter_map(|quoted| Some(quoted.get(1..quoted.len() - 1)?.to_owned()));
        let patterns: BTreeSet<_> =
            escaped.chain(values.iter().map(|value| (*value).to_owned())).collect();
        AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(patterns).map(Self)
    }

    pub(crate) fn apply(&self, text: &str) -> String {
        self.apply_from(text.as_bytes(), 0)
    }

    /// Masks what follows `start`. A value that begins before it is still found.
    pub(crate) fn apply_from(&self, bytes: &[u8], start: usize) -> String {
        let (mut masked, mut next) = (Vec::new(), start);
        for found in self.0.find_iter(bytes).filter(|found| found.end() > start) {
            masked.extend(bytes.get(next..found.start()).unwrap_or_default());
            masked.extend(MASK.as_bytes());
            next = found.end();
        }
        masked.extend(bytes.get(next..).unwrap_or_default());
        String::from_utf8_lossy(&masked).into_owned()
    }

    /// The length of the longest value that it hides.
    pub(crate) fn longest(&self) -> usize {
        self.0.max_pattern_len()
    }
}
