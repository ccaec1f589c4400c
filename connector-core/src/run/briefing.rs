//! What a model is told of the connectors that it has, and of those that it could have.
//!
//! The latter come from the catalog alone. Nothing here may depend on a connector of which the
//! caller has no tool, or it would learn that one is installed.

use ferrule_catalog::{self as catalog, Answers, Band, InputKind, Machine, Progress, Readiness};
use ferrule_grants::Audience;

use super::sight::Sight;
use super::{Builtin, Run};
use crate::limits;
use crate::state::Entry;

pub(super) const NO_WORKAROUND: &str = "Never work around a missing connector: do not reach its service another way, and do not ask for a password or a key.";

impl Run {
    /// A short text for the model's every turn: which connectors are live for it, a few that it
    /// could have with what each costs a person, and never to work around a missing one.
    ///
    /// An audience other than personal and team is told of no connector that it lacks.
    ///
    /// ```
    /// use ferrule_connector_core::{Audience, Hub};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let state = tempfile::tempdir()?;
    /// # let hub = Hub::builder(&state).open().await?;
    /// assert!(hub.run(Audience::TEAM).offering().briefing().contains("request_connector"));
    /// assert!(!hub.run(Audience::PUBLIC).offering().briefing().contains("request_connector"));
    /// # Ok(())
    /// # }
    /// ```
    pub fn briefing(&self) -> String {
        self.brief(true)
    }

    pub(super) fn brief(&self, with_offers: bool) -> String {
        let snapshot = self.tenant().snapshot();
        self.sight(&snapshot).map(|sight| sight.briefing(with_offers)).unwrap_or_default()
    }
}

impl<'a> Sight<'a> {
    pub(super) fn briefing(self, with_offers: bool) -> String {
        let live: Vec<&Entry> = self.live().map(AsRef::as_ref).collect();
        let mut lines = vec![name_live(&live)];
        if self.run.searches {
            lines.push(format!(
                "`{}` finds your tools, and has the current list of connectors.",
                Builtin::Find
            ));
        }
        if with_offers {
            lines.extend(self.name_offers(&live));
        }
        let ask = self.may_request().then(|| format!("call `{}`, then ", Builtin::Request));
        lines.push(format!(
            "If a task needs a connector that you lack, {}stop and tell the user. {NO_WORKAROUND}",
            ask.unwrap_or_default()
        ));
        lines.join("\n")
    }

    pub(super) fn may_request(self) -> bool {
        self.run.offers && self.may_hear_of_others()
    }

    /// Whether the caller may hear of connectors that it lacks.
    fn may_hear_of_others(self) -> bool {
        [Audience::PERSONAL, Audience::TEAM].contains(self.caller.audience())
    }

    /// The entries that the caller may hear of.
    pub(super) fn curated(self) -> impl Iterator<Item = &'a catalog::Entry> {
        let entries = self.run.tenant().curated().entries().iter().map(AsRef::as_ref);
        // The community's band is the last.
        entries.take_while(move |entry: &&catalog::Entry| {
            self.may_hear_of_others() && entry.band != Band::Community
        })
    }

    fn name_offers(self, live: &[&Entry]) -> Option<String> {
        let mut lacking: Vec<_> = self
            .curated()
            .filter(|entry| !live.iter().any(|live| is_behind(entry, live)))
            .collect();
        lacking.sort_by_key(|entry| (entry.band, readiness(entry).distance()));
        let named = lacking.iter().take(limits::NAMED_OFFERS);
        let named: Vec<_> = named.map(|entry| format!("{} ({})", entry.id, cost(entry))).collect();
        (!named.is_empty())
            .then(|| format!("A person could give you others, such as: {}.", named.join(", ")))
    }
}

fn name_live(live: &[&Entry]) -> String {
    let names: Vec<_> =
        live.iter().take(limits::NAMED_LIVE).map(|entry| entry.name().as_str()).collect();
    match live.len() - names.len() {
        _ if live.is_empty() => "No connector is live for you.".to_owned(),
        0 => format!("Connectors that are live for you: {}.", names.join(", ")),
        more => format!("Connectors that are live for you: {}, and {more} more.", names.join(", ")),
    }
}

/// Whether `connector` is `entry`'s server, by its origin or by its name.
pub(super) fn is_behind(entry: &catalog::Entry, connector: &Entry) -> bool {
    connector.catalog_entry() == Some(&entry.id)
        || connector.name().as_str().eq_ignore_ascii_case(entry.name.as_str())
}

/// What connecting `entry` costs a person.
pub(super) fn cost(entry: &catalog::Entry) -> &'static str {
    match readiness(entry) {
        Readiness::On | Readiness::Ready => "needs only a yes",
        Readiness::SignIn => "needs a sign-in",
        Readiness::Needs(InputKind::Key) => "needs a key",
        Readiness::Needs(InputKind::Folder) => "needs a folder",
        Readiness::Needs(InputKind::Database | InputKind::Path) => "needs a file",
        Readiness::Needs(InputKind::Text) | Readiness::Unreviewed | Readiness::Blocked(_) => {
            "needs setting up"
        }
    }
}

fn readiness(entry: &catalog::Entry) -> Readiness {
    catalog::readiness(entry, &Machine::default(), Progress::New, &Answers::default())
}
