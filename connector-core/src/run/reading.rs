//! Resources and prompts. They are listed live, since what a server holds differs by audience.

use std::sync::Arc;

use ferrule_catalog::ConnectorName;
use ferrule_grants::{Grant, Kind};
use ferrule_wire::{Call, Json, Listing, Object, OnUpdate, Subscription, Verb};
use futures::future::join_all;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::route::{Action, Item};
use super::{CallError, Run, broker};
use crate::state::Entry;
use crate::{Failure, inventory, limits};

impl Run {
    /// The granted entries of a list. Only connectors with such a grant are started for it, and of
    /// several, one that fails or is slow is left out.
    ///
    /// A prompt is named as a tool is. A resource keeps its URI, so that links to it work.
    pub async fn list(&self, listing: Listing) -> Result<Vec<Object>, CallError> {
        self.check_readiness()?;
        let entries = self.readable(kind_of(listing));
        if let ([entry], Some(_)) = (entries.as_slice(), &self.only) {
            return self.list_of(entry, listing).await;
        }
        let lists =
            entries.iter().map(|entry| timeout(limits::LIST_WAIT, self.list_of(entry, listing)));
        Ok(join_all(lists).await.into_iter().flatten().flatten().flatten().collect())
    }

    /// Reads a resource, gets a prompt, or completes an argument of either, and returns the result's
    /// members. It is decided, guarded and recorded as a tool's call is.
    pub async fn fetch(&self, verb: Verb, name: &str, call: Call) -> Result<Object, CallError> {
        let action = Action::Call(verb);
        let run = if action.kind() == Kind::Resource { &self.owner_of(name).await } else { self };
        Ok(broker::call(run, action, name, call, broker::Purpose::Use).await?.result.into())
    }

    /// Reports a resource's updates for as long as it is granted, also across restarts of its
    /// connector, until the subscription is dropped.
    pub async fn subscribe(
        &self,
        uri: &str,
        on_update: OnUpdate,
    ) -> Result<Subscription, CallError> {
        let (run, uri) = (self.owner_of(uri).await, uri.to_owned());
        let renew = async |run: &Run, uri: &str| {
            Ok::<_, CallError>(
                broker::call(run, Action::Subscribe, uri, Call::default(), broker::Purpose::Use)
                    .await?
                    .updates,
            )
        };
        let mut updates = renew(&run, &uri).await?;
        let follow = async move {
            let report = |updated: &str| {
                if !run.granting(updated).is_empty() {
                    on_update(&run.tenant().leak_guard().mask_text(updated));
                }
            };
            let mut pause = limits::FIRST_BACKOFF;
            loop {
                if let Some(mut updates) = updates.take() {
                    while let Some(updated) = updates.recv().await {
                        pause = limits::FIRST_BACKOFF;
                        // It is held until the replica knows whether it is still granted.
                        while run.tenant().parts().is_stale() {
                            sleep(limits::RETRY_STORE).await;
                        }
                        report(&updated);
                    }
                }
                sleep(pause).await;
                pause = limits::MAX_BACKOFF.min(pause * 2);
                if !run.granting(&uri).is_empty() {
                    updates = renew(&run, &uri).await.ok().flatten();
                    // It may have changed while nobody listened.
                    updates.as_ref().inspect(|_| report(&uri));
                }
            }
        };
        Ok(Box::new(AbortOnDropHandle::<()>::new(tokio::spawn(follow))))
    }

    /// The connectors of which the caller may be granted something of this kind.
    pub(super) fn readable(&self, kind: Kind) -> Vec<Arc<Entry>> {
        let (snapshot, now) = (self.tenant().snapshot(), self.tenant().now());
        let Some(caller) = self.viewer(&snapshot) else { return Vec::new() };
        self.entries(&snapshot)
            .filter(|entry| entry.could_list(caller, kind, now))
            .cloned()
            .collect()
    }

    /// Whether the grants of `entry` show the caller something other than a tool.
    pub(super) fn is_listed(&self, entry: &Entry, kind: Kind, name: &str) -> bool {
        let snapshot = self.tenant().snapshot();
        let caller = self.viewer(&snapshot);
        caller.is_some_and(|caller| {
            entry.decide_listing(caller, Item::Named(kind, name), self.tenant().now()).listed
        })
    }

    /// This run, narrowed to the connector that has `uri`. If that is unclear it is not narrowed,
    /// and finds nothing: a URI is never sent to a server on the chance that it is the one.
    pub(super) async fn owner_of(&self, uri: &str) -> Self {
        let (granting, mut entries) = (self.granting(uri), self.naming(uri));
        let is_among =
            |all: &[Arc<Entry>], entry: &Entry| all.iter().any(|one| one.name() == entry.name());
        if !granting.is_empty() {
            // One that denies it has a say, or what it has would be asked of another.
            let readable = self.readable(Kind::Resource);
            entries.retain(|entry| is_among(&readable, entry));
        }
        if !granting.is_empty() && entries.len() > 1 {
            let claim =
                async |entry| Some((self.claim(entry, uri).await?, is_among(&granting, entry)));
            let claims = join_all(entries.iter().map(|entry| claim(entry))).await;
            let best = claims.iter().max().copied().flatten();
            let mut claims = claims.into_iter();
            entries.retain(|_| claims.next().flatten().is_some_and(|claim| Some(claim) == best));
        }
        match entries.as_slice() {
            [owner] => self.narrowed(owner.name()),
            _ => self.clone(),
        }
    }

    /// The connectors whose grants show the caller `uri`.
    fn granting(&self, uri: &str) -> Vec<Arc<Entry>> {
        let mut entries = self.readable(Kind::Resource);
        entries.retain(|entry| self.is_listed(entry, Kind::Resource, uri));
        entries
    }

    /// The connectors on which a grant of the caller's names `uri`. If none of them allows it, the
    /// audit log should say why.
    fn naming(&self, uri: &str) -> Vec<Arc<Entry>> {
        let snapshot = self.tenant().snapshot();
        let Some(caller) = self.viewer(&snapshot) else { return Vec::new() };
        let names_it = |grant: &Grant| grant.resources.covers(uri) || grant.resources.denies(uri);
        let entries =
            self.entries(&snapshot).filter(|entry| entry.grants.covering(caller).any(names_it));
        entries.cloned().collect()
    }

    /// How well what `entry` lists fits `uri`, if at all.
    async fn claim(&self, entry: &Entry, uri: &str) -> Option<Claim> {
        let names = async |listing: Listing| {
            let list = timeout(limits::LIST_WAIT, self.all_of(entry, listing)).await;
            let list = list.into_iter().flatten().flatten();
            list.filter_map(move |one| one.field::<String>(listing.key())).collect::<Vec<_>>()
        };
        let (resources, templates) =
            tokio::join!(names(Listing::Resources), names(Listing::Templates));
        let scheme = |uri: &str| uri.split_once(':').map(|(scheme, _)| scheme.to_owned());
        let claim = |name: &String| match name.split_once('{') {
            _ if name == uri => Some(Claim::Listed),
            Some((fixed, _)) if fixed.contains(':') && uri.starts_with(fixed) => {
                Some(Claim::Template(fixed.len()))
            }
            _ => (scheme(name) == scheme(uri)).then_some(Claim::Scheme),
        };
        resources.iter().chain(&templates).filter_map(claim).max()
    }

    /// Also what the caller may not see.
    async fn all_of(&self, entry: &Entry, listing: Listing) -> Result<Vec<Object>, CallError> {
        self.check_readiness()?;
        let fail =
            |failure| self.failed(entry.name(), failure, false).masked(&self.tenant().leak_guard());
        self.start(entry).await.map_err(fail)?;
        let session = self.session(entry).ok_or_else(|| fail(Failure::stopped()))?;
        session.list(listing).await.map_err(fail)
    }

    async fn list_of(&self, entry: &Entry, listing: Listing) -> Result<Vec<Object>, CallError> {
        let listed = self.all_of(entry, listing).await?;
        // The grants may have changed while the server took its time.
        let (current, guard) = (self.readable(kind_of(listing)), self.tenant().leak_guard());
        let Some(entry) = current.iter().find(|current| current.name() == entry.name()) else {
            return Ok(Vec::new());
        };
        let shown = |mut one: Object| {
            let name = one
                .field::<String>(listing.key())
                .filter(|name| self.is_listed(entry, kind_of(listing), name))?;
            if listing == Listing::Prompts && self.only.is_none() {
                one.set(listing.key(), Json::string(&(inventory::prefix_of(entry.name()) + &name)));
            }
            Some(guard.mask_members(one))
        };
        Ok(listed.into_iter().filter_map(shown).collect())
    }

    pub(super) fn narrowed(&self, only: &ConnectorName) -> Self {
        self.only_or_nothing(only.as_str())
    }
}

/// From the weakest to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Scheme,
    /// With the length of what comes before its first variable.
    Template(usize),
    Listed,
}

fn kind_of(listing: Listing) -> Kind {
    if listing == Listing::Prompts { Kind::Prompt } else { Kind::Resource }
}
