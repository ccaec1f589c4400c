//! Which records a reader wants.

use std::collections::BTreeMap;

use ferrule_wire::Json;
use jiff::Timestamp;
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// Selects the records that meet every condition given. The default selects all.
///
/// A text must equal the record's top-level string of the same name.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    /// Whose it is.
    pub tenant: Option<String>,
    /// What happened, such as `call` or `grant-set`.
    pub event: Option<String>,
    /// The connector's name.
    pub connector: Option<String>,
    /// The server's name for the tool.
    pub tool: Option<String>,
    /// The calling agent's name.
    pub agent: Option<String>,
    /// The agent's audience.
    pub audience: Option<String>,
    /// The run's id.
    pub run: Option<String>,
    /// How the call ended.
    pub outcome: Option<String>,
    /// The reason for the decision.
    pub reason: Option<String>,
    /// At this time or later.
    pub since: Option<Timestamp>,
    /// At this time or earlier.
    pub until: Option<Timestamp>,
}

/// A [`Filter`], ready for many lines.
pub(super) struct Matcher {
    /// Each field's name, and its value as the log spells it.
    texts: Vec<(&'static str, Finder<'static>)>,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
}

impl Matcher {
    pub(super) fn new(filter: &Filter) -> Self {
        let texts = [
            ("tenant", &filter.tenant),
            ("event", &filter.event),
            ("connector", &filter.connector),
            ("tool", &filter.tool),
            ("agent", &filter.agent),
            ("audience", &filter.audience),
            ("run", &filter.run),
            ("outcome", &filter.outcome),
            ("reason", &filter.reason),
        ];
        let texts = texts.into_iter().filter_map(|(name, text)| {
            Some((name, Finder::new(Json::string(text.as_ref()?).as_bytes()).into_owned()))
        });
        Self { texts: texts.collect(), since: filter.since, until: filter.until }
    }

    /// Rules out most lines that are not wanted, for far less than it costs to parse them.
    pub(super) fn might_select(&self, line: &[u8]) -> bool {
        let is_in_time = || {
            time_of(line).is_some_and(|time| {
                self.since.is_none_or(|since| time >= since)
                    && self.until.is_none_or(|until| time <= until)
            })
        };
        (self.since.or(self.until).is_none() || is_in_time())
            && self.texts.iter().rev().all(|(_, text)| text.find(line).is_some())
    }

    /// The record on a `line` that it [might select](Self::might_select), if it is wanted.
    pub(super) fn select(&self, line: &[u8]) -> Option<Json> {
        let fields: BTreeMap<&str, &RawValue> = serde_json::from_slice(line).ok()?;
        let has = |(name, text): &(&str, Finder<'_>)| {
            fields.get(name).is_some_and(|value| value.get().as_bytes() == text.needle())
        };
        self.texts.iter().all(has).then(|| serde_json::from_slice(line).ok())?
    }
}

/// A record begins with its time.
fn time_of(line: &[u8]) -> Option<Timestamp> {
    let rest = line.strip_prefix(br#"{"time":""#)?;
    str::from_utf8(rest.get(..memchr::memchr(b'"', rest)?)?).ok()?.parse().ok()
}
