//! Finds a connector's secrets in text.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, AhoCorasickBuilder, BuildError, MatchKind};
use ferrule_catalog::{Secrets, credential};
use ferrule_isolation::HostPattern;
use ferrule_vault::ExposeSecret;
use ferrule_wire::Json;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

pub(crate) const MASK: &str = "***";
/// Shorter credentials, and shorter settings, are too likely to be ordinary text.
const SHORTEST_CREDENTIAL: usize = 4;
const SHORTEST_SETTING: usize = 8;
/// The lines of a credential that has several are credentials too, unless they are this short.
const SHORTEST_LINE: usize = 32;
/// How the name of a variable that holds a host ends.
const HOST_LABELS: [&str; 7] =
    ["HOST", "HOSTNAME", "SERVER", "ADDR", "ADDRESS", "DOMAIN", "ENDPOINT"];
/// What a URL encoder leaves as it is (RFC 3986, section 2.3).
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The parts of `secrets` that are credentials, and not settings.
pub(crate) fn credentials(secrets: &Secrets) -> impl Iterator<Item = &str> {
    let whole = secrets.iter().flat_map(|(name, value)| {
        let value = value.expose_secret();
        // What was lifted out of an argument or a variable is a credential already.
        let label = if name.contains(':') { "secret" } else { name };
        credential::find(label, value).into_iter().filter_map(|range| value.get(range))
    });
    let is_key_material = |line: &&str| line.len() >= SHORTEST_LINE && !line.starts_with("-----");
    whole.flat_map(move |value| value.lines().filter(is_key_material).chain([value]))
}

pub(crate) struct Mask(AhoCorasick);

impl Mask {
    pub(crate) fn new<'a>(
        values: impl IntoIterator<Item = &'a String>,
    ) -> Result<Self, BuildError> {
        Self::builder().build(values).map(Self)
    }

    /// Hides every stored value, as is right for a log.
    pub(crate) fn for_logs(secrets: &Secrets) -> Result<Self, BuildError> {
        Self::new(&Self::stored(secrets))
    }

    /// Hides the same in a host's name, whose case a URL's parser may have changed. A variable such as
    /// `PGHOST` is left out, or the operator could not be told which host to allow.
    pub(crate) fn for_hosts(secrets: &Secrets) -> Result<Self, BuildError> {
        let mut secrets = secrets.clone();
        secrets.retain(|name, value| {
            let name = name.to_ascii_uppercase();
            let is_labelled = HOST_LABELS.iter().any(|label| name.ends_with(label));
            !is_labelled || value.expose_secret().parse::<HostPattern>().is_err()
        });
        Self::builder().ascii_case_insensitive(true).build(Self::stored(&secrets)).map(Self)
    }

    fn builder() -> AhoCorasickBuilder {
        AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).clone()
    }

    fn stored(secrets: &Secrets) -> BTreeSet<String> {
        let values = secrets
            .values()
            .map(ExposeSecret::expose_secret)
            .flat_map(|value| value.lines().chain([value]));
        let settings = values.filter(|value| value.len() >= SHORTEST_SETTING);
        let credentials = credentials(secrets).filter(|value| value.len() >= SHORTEST_CREDENTIAL);
        settings.chain(credentials).flat_map(Self::spellings).collect()
    }

    /// `value` as a server may repeat it: plain, in a URL or out of one, and in JSON within JSON.
    pub(crate) fn spellings(value: &str) -> BTreeSet<String> {
        let escape = |text: &String| {
            let quoted = Json::string(text).to_string();
            quoted.get(1..quoted.len() - 1).unwrap_or_default().to_owned()
        };
        let decoded = percent_decode_str(value).decode_utf8_lossy().into_owned();
        let mut spellings = BTreeSet::from([
            value.to_owned(),
            decoded,
            utf8_percent_encode(value, RESERVED).to_string(),
        ]);
        let escaped: Vec<_> = spellings.iter().map(escape).collect();
        // PHP also escapes a slash.
        spellings.extend(escaped.into_iter().flat_map(|text| [text.replace('/', r"\/"), text]));
        spellings.extend(spellings.iter().map(escape).collect::<Vec<_>>());
        spellings
    }

    pub(crate) fn is_match(&self, bytes: &[u8]) -> bool {
        self.0.is_match(bytes)
    }

    pub(crate) fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.find_iter(text).filter_map(|found| text.get(found.range()))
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
