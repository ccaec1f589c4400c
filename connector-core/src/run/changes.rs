//! Telling a run when its own lists change, and at no other time.

use std::collections::BTreeSet;
use std::time::Duration;

use ferrule_catalog::ConnectorName;
use ferrule_grants::{
    Caller, Grant, Kind, MAX_DELEGATIONS, Pattern, Pin, Reason, Selection, State,
};
use ferrule_wire::{Changed, ToolDefinition};
use futures::{Stream, StreamExt, stream};

use super::{Item, Run, builtin};
use crate::replica::Replica;
use crate::state::Entry;

/// All that a run's lists depend on.
#[derive(PartialEq)]
struct Fingerprint {
    tools: (Vec<(ConnectorName, Pin)>, Vec<ToolDefinition>),
    resources: Vec<Source>,
    prompts: Vec<Source>,
    /// A stale replica lists nothing, so each recovery changes every list.
    recoveries: u64,
}

/// A connector's resources or prompts, as far as a caller can tell without listing them.
#[derive(PartialEq)]
struct Source {
    connector: ConnectorName,
    /// How often its server has said that the list changed.
    edition: u64,
    /// Of the grants that decide for the caller and for those who delegated to it.
    allowed: BTreeSet<Pattern>,
    /// Of every grant that covers one of them, and of standing rules.
    denied: BTreeSet<Pattern>,
}

impl Run {
    /// Yields whenever [`Run::tools`] would answer differently, or [`Run::list`] may.
    pub fn changes(&self) -> impl Stream<Item = Changed> + Send + use<'_> {
        let start = (self.tenant().swaps(), self.fingerprint());
        let batches = stream::unfold(start, move |(mut swaps, seen)| async move {
            loop {
                // A client would only be refused the list. It is told on recovery.
                while self.tenant().parts().is_stale() {
                    swaps.changed().await.ok()?;
                }
                let until_expiry = self.until_next_expiry();
                let current = self.fingerprint();
                let is_back = current.recoveries != seen.recoveries;
                let changed = [
                    (is_back || current.tools != seen.tools).then_some(Changed::Tools),
                    (is_back || current.resources != seen.resources).then_some(Changed::Resources),
                    (is_back || current.prompts != seen.prompts).then_some(Changed::Prompts),
                ];
                if current != seen {
                    return Some((stream::iter(changed.into_iter().flatten()), (swaps, current)));
                }
                match until_expiry {
                    Some(wait) => drop(tokio::time::timeout(wait, swaps.changed()).await),
                    None => swaps.changed().await.ok()?,
                }
            }
        });
        batches.flatten()
    }

    fn fingerprint(&self) -> Fingerprint {
        let snapshot = self.tenant().snapshot();
        let sources = |kind, list| {
            let Some(caller) = snapshot.caller(&self.shared.identity) else { return Vec::new() };
            self.readable(kind).iter().map(|entry| self.source(entry, caller, kind, list)).collect()
        };
        Fingerprint {
            tools: self.listed(&snapshot, |entry, tool| (entry.name().clone(), tool.pin)),
            resources: sources(Kind::Resource, Changed::Resources),
            prompts: sources(Kind::Prompt, Changed::Prompts),
            recoveries: self.tenant().replica().map_or(0, Replica::recoveries),
        }
    }

    fn source(&self, entry: &Entry, caller: Caller<'_>, kind: Kind, list: Changed) -> Source {
        let (grants, now) = (&entry.grants, self.tenant().now());
        let patterns = |of: fn(&Selection) -> BTreeSet<Pattern>| {
            move |grant: &Grant| grant.selection(kind).map(of).unwrap_or_default()
        };
        let (mut allowed, mut denied) = (BTreeSet::new(), BTreeSet::new());
        let mut generation = vec![caller];
        for _ in 0..=MAX_DELEGATIONS {
            for caller in std::mem::take(&mut generation) {
                let in_force = || {
                    grants
                        .deciding(caller)
                        .filter(|grant| grant.state == State::Active && !grant.has_expired(now))
                };
                allowed.extend(in_force().flat_map(patterns(Selection::allowed)));
                denied.extend(grants.covering(caller).flat_map(patterns(Selection::denied)));
                generation.extend(
                    in_force().filter_map(|grant| grant.parent.as_ref()).map(Caller::Agent),
                );
            }
        }
        let never = grants.standing().filter(|rule| {
            let decision = || entry.decide_listing(caller, Item::Named(kind, &rule.tool), now);
            rule.kind == kind && decision().reason == Reason::StandingDeny
        });
        denied.extend(never.map(|rule| Pattern::exact(&rule.tool)));
        let edition = self.session(entry).map_or(0, |session| session.edition(list));
        Source { connector: entry.name().clone(), edition, allowed, denied }
    }

    fn until_next_expiry(&self) -> Option<Duration> {
        let (snapshot, now) = (self.tenant().snapshot(), self.tenant().now());
        // A parent's grant or a standing denial can end too, so every end counts.
        let ends = self.entries(&snapshot).flat_map(|entry| {
            let rules = entry.grants.standing().map(|rule| rule.expires);
            entry.grants.iter().filter_map(|grant| grant.expires).chain(rules)
        });
        let proposals = builtin::proposals(self, &snapshot).map(|proposal| proposal.expires);
        let next = ends.chain(proposals).filter(|end| *end > now).min()?;
        Some(next.duration_since(now).unsigned_abs())
    }
}
