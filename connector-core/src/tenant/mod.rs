//! One user's part of a hub.

mod adopt;
mod agents;
mod answers;
mod browse;
mod connectors;
mod delegation;
mod documents;
mod drift;
mod edit;
mod explain;
mod fate;
mod grant_edit;
mod grants;
mod grid;
mod integrations;
mod lock;
mod marks;
mod offers;
mod peers;
mod preview;
mod provision;
mod queue;
mod replicated;
mod sandboxes;
mod secrets;
mod shares;
mod staging;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, OnceLock, Weak};
use std::{fmt, io};

use arc_swap::ArcSwap;
use ferrule_catalog::ConnectorName;
use ferrule_grants::Audience;
use futures::{Stream, stream};
use jiff::Timestamp;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{Mutex, broadcast, watch};

pub use self::adopt::Setup;
pub use self::browse::{Listing, Shelves};
pub use self::connectors::ConnectorInfo;
pub(crate) use self::documents::Document;
pub use self::documents::{Documents, DocumentsEdit};
pub use self::drift::Drift;
pub(crate) use self::edit::to_the_end;
pub use self::explain::{Explanation, Scenario, ToolInfo};
pub use self::fate::Fate;
pub use self::grant_edit::{GrantEdit, SelectionEdit};
pub use self::grants::GrantInfo;
pub use self::grid::{Grid, GridEdit, GridRow};
pub use self::integrations::IntegrationInfo;
use self::integrations::SharedNames;
pub use self::marks::Mark;
pub use self::offers::Offer;
pub use self::preview::{Effect, Plan, Preview};
pub use self::queue::Attendance;
use self::queue::Desk;
pub(crate) use self::queue::Enquiry;
use self::replicated::Till;
pub use self::shares::{Holding, Share};
use crate::audit::{self, Change, Event, Missed};
use crate::hub::Parts;
use crate::leak::LeakGuard;
use crate::run::Runs;
use crate::state::{Key, Snapshot};
use crate::{Error, Identity, Run, RunInfo, Unknown, limits};

/// One user's connectors, secrets, grants, agents and processes. Nothing is shared with another.
///
/// Each change is durable and audited when its method returns, and applies from the next call on.
#[derive(Clone)]
pub struct Tenant(Arc<Inner>);

struct Inner {
    id: String,
    parts: Arc<Parts>,
    snapshot: ArcSwap<Snapshot>,
    swapped: watch::Sender<()>,
    leak_guard: ArcSwap<LeakGuard>,
    /// Held while the leak guard is rebuilt. It remembers a connector that is not stored yet.
    guarded: Mutex<BTreeSet<ConnectorName>>,
    /// Set with the leak guard.
    shared: ArcSwap<SharedNames>,
    runs: Runs,
    desk: Desk,
    till: Till,
    events: OnceLock<broadcast::Sender<Result<Arc<Event>, Missed>>>,
    /// Held from reading the snapshot to swapping it.
    editing: Arc<Mutex<()>>,
    /// Held across work that spans the store, the vault and processes, which can take seconds. A
    /// change to a grant never waits for it.
    provisioning: Mutex<()>,
    /// Held while a passphrase is checked, so that guesses go one at a time.
    guessing: Arc<Mutex<()>>,
}

/// A tenant that a background task does not keep alive.
#[derive(Clone)]
pub(crate) struct WeakTenant(Weak<Inner>);

impl WeakTenant {
    pub(crate) fn upgrade(&self) -> Option<Tenant> {
        self.0.upgrade().map(Tenant)
    }
}

impl Tenant {
    /// Its id.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// Starts a run: one conversation of an agent's, or the operator's own calls.
    pub fn run(&self, identity: impl Into<Identity>) -> Run {
        self.0.runs.start(self.clone(), identity.into())
    }

    /// The run that `identity` calls `name`, which is started unless it is open. On a
    /// [shared store](crate::store::SharedStore), what it has taken in holds on every replica.
    pub fn named_run(&self, identity: impl Into<Identity>, name: &[u8]) -> Run {
        self.0.runs.find_or_start(self.clone(), identity.into(), name)
    }

    /// The runs that are open, oldest first.
    pub fn runs(&self) -> Vec<RunInfo> {
        self.0.runs.describe()
    }

    /// Has a run forget what it has taken in, and what a person allowed it. Do so only once its
    /// model has forgotten too.
    pub async fn reset_run(&self, id: &str) -> Result<(), Error> {
        self.edit(|edit| {
            let run = self.open_run(id);
            if edit.aside.run(id, self.now()).is_some() {
                edit.delete(Key::Run(id.to_owned()))
                    .once_stored(move || run.iter().for_each(Run::reset));
            } else {
                run?.reset();
            }
            edit.audit(Change::RunReset { run: id.to_owned() });
            Ok(())
        })
        .await
    }

    /// Every call and change from now on, as the audit log has them. A reader that falls behind by
    /// [`limits::EVENTS`] is told how many it missed, and so is each reader of another replica's changes.
    pub fn events(&self) -> impl Stream<Item = Result<Arc<Event>, Missed>> + Send + use<> {
        let receiver =
            self.0.events.get_or_init(|| broadcast::Sender::new(limits::EVENTS)).subscribe();
        stream::unfold(receiver, |mut receiver| async move {
            match receiver.recv().await {
                Ok(event) => Some((event, receiver)),
                Err(RecvError::Lagged(count)) => Some((Err(Missed(count)), receiver)),
                Err(RecvError::Closed) => None,
            }
        })
    }

    /// Checks that `identity` names an audience or a registered agent that exists. A run needs no
    /// such check to be safe, but one with a mistyped name just finds no tools.
    pub fn check(&self, identity: &Identity) -> Result<(), Error> {
        match identity {
            Identity::Owner => Ok(()),
            Identity::Agent(agent) => self.check_audience(&agent.audience),
            Identity::Registered(name) => Ok(self.snapshot().agent(name).map(|_| ())?),
        }
    }

    /// The audiences that grants can name.
    pub fn audiences(&self) -> Vec<Audience> {
        self.parts().audiences.iter().cloned().collect()
    }

    /// The home folder of the hub's user, if its environment has one.
    pub fn user_home(&self) -> Option<&Path> {
        self.parts().environment.home()
    }

    /// The size of the largest message that the hub accepts, in bytes.
    pub fn max_message(&self) -> usize {
        self.parts().max_message
    }

    pub(crate) fn new(id: &str, parts: Arc<Parts>, snapshot: Snapshot) -> Self {
        let (swapped, leak_guard, guarded, runs, desk, events, editing, provisioning, guessing) =
            Default::default();
        let (id, snapshot) = (id.to_owned(), ArcSwap::from_pointee(snapshot));
        let tenant = Self(Arc::new(Inner {
            id,
            parts,
            snapshot,
            swapped,
            leak_guard,
            guarded,
            shared: ArcSwap::default(),
            runs,
            desk,
            events,
            editing,
            provisioning,
            guessing,
            till: Till::default(),
        }));
        tenant.replica().inspect(|replica| replica.enrol(tenant.id(), tenant.downgrade()));
        tenant
    }

    pub(crate) fn parts(&self) -> &Arc<Parts> {
        &self.0.parts
    }

    /// The time by the hub's clock.
    pub fn now(&self) -> Timestamp {
        self.parts().clock.now()
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        self.0.snapshot.load_full()
    }

    pub(crate) fn swaps(&self) -> watch::Receiver<()> {
        self.0.swapped.subscribe()
    }

    /// Has each run look at its lists again, although the snapshot is the same.
    pub(crate) fn announce_change(&self) {
        self.0.swapped.send_replace(());
    }

    pub(crate) fn leak_guard(&self) -> Arc<LeakGuard> {
        self.0.leak_guard.load_full()
    }

    pub(crate) fn open_run(&self, id: &str) -> Result<Run, Unknown> {
        self.0.runs.find(id)
    }

    pub(crate) fn end_run(&self, id: &str) {
        self.0.runs.forget(id);
    }

    pub(crate) fn downgrade(&self) -> WeakTenant {
        WeakTenant(Arc::downgrade(&self.0))
    }

    /// Appends to the audit log, without flushing it.
    pub(crate) fn record(&self, event: Event) -> io::Result<()> {
        let record = audit::Record { time: self.now(), tenant: self.id(), event: &event };
        let appended = self.parts().audit.append(&record);
        self.parts().observers.iter().for_each(|observer| observer.observe(&record));
        if self.is_followed() {
            self.announce(Ok(event.into()));
        }
        appended
    }

    fn is_followed(&self) -> bool {
        self.0.events.get().is_some_and(|events| events.receiver_count() > 0)
    }

    fn announce(&self, event: Result<Arc<Event>, Missed>) {
        let _nobody_listens = self.0.events.get().map(|events| events.send(event));
    }

    pub(crate) fn record_changes(
        &self,
        changes: impl IntoIterator<Item = Change>,
    ) -> Result<(), Error> {
        let mut changes = changes.into_iter().peekable();
        if changes.peek().is_none() {
            return Ok(());
        }
        let appended =
            changes.map(|change| self.record(Event::Change(change))).fold(Ok(()), io::Result::and);
        appended.and_then(|()| self.parts().audit.flush()).map_err(Error::Audit)
    }

    fn check_audience(&self, audience: &Audience) -> Result<(), Error> {
        let known = &self.parts().audiences;
        if known.contains(audience) {
            return Ok(());
        }
        Err(Unknown::new("audience", audience.as_str(), known.iter().map(Audience::as_str)).into())
    }
}

impl fmt::Debug for Tenant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tenant").field(&self.id()).finish()
    }
}
