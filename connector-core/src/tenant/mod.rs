//! One user's part of a hub, and the one way in which it changes.

mod agents;
mod connectors;
mod explain;
mod grants;
mod secrets;

use std::fmt;
use std::sync::{Arc, Weak};

use arc_swap::ArcSwap;
use ferrule_grants::Audience;
use jiff::Timestamp;
use tokio::sync::{Mutex, watch};

pub use self::connectors::ConnectorInfo;
pub use self::explain::{Explanation, ToolInfo};
pub use self::grants::GrantEdit;
use crate::audit::{self, Change, Event};
use crate::hub::Parts;
use crate::state::{Key, Record, Snapshot, Update};
use crate::{Error, Identity, Run, Unknown};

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
    /// Held from reading the snapshot to swapping it.
    editing: Arc<Mutex<()>>,
    /// Held across work that spans the store, the vault and processes, which can take seconds. A
    /// change to a grant never waits for it.
    provisioning: Mutex<()>,
}

/// A tenant that a background task does not keep alive.
#[derive(Clone)]
pub(crate) struct WeakTenant(Weak<Inner>);

impl WeakTenant {
    pub(crate) fn upgrade(&self) -> Option<Tenant> {
        self.0.upgrade().map(Tenant)
    }
}

/// A change to the store, and what the audit log says of it.
#[derive(Default)]
pub(crate) struct Edit {
    updates: Vec<Update>,
    changes: Vec<Change>,
}

impl Edit {
    pub(crate) fn put(&mut self, record: Record) -> &mut Self {
        self.updates.push(Update::Put(record));
        self
    }

    pub(crate) fn delete(&mut self, key: Key) -> &mut Self {
        self.updates.push(Update::Delete(key));
        self
    }

    pub(crate) fn audit(&mut self, change: Change) {
        self.changes.push(change);
    }
}

impl Tenant {
    /// Its id.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// Starts a run: one conversation of an agent's, or the operator's own calls.
    pub fn run(&self, identity: impl Into<Identity>) -> Run {
        Run::new(self.clone(), identity.into())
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

    /// The size of the largest message that the hub accepts, in bytes.
    pub fn max_message(&self) -> usize {
        self.parts().max_message
    }

    pub(crate) fn new(id: &str, parts: Arc<Parts>, snapshot: Snapshot) -> Self {
        let (swapped, editing, provisioning) = Default::default();
        let snapshot = ArcSwap::from_pointee(snapshot);
        Self(Arc::new(Inner { id: id.to_owned(), parts, snapshot, swapped, editing, provisioning }))
    }

    pub(crate) fn parts(&self) -> &Arc<Parts> {
        &self.0.parts
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.parts().clock.now()
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        self.0.snapshot.load_full()
    }

    pub(crate) fn swaps(&self) -> watch::Receiver<()> {
        self.0.swapped.subscribe()
    }

    pub(crate) fn downgrade(&self) -> WeakTenant {
        WeakTenant(Arc::downgrade(&self.0))
    }

    pub(crate) fn record(&self, event: Event<'_>) -> std::io::Result<()> {
        self.parts().audit.append(&audit::Record { time: self.now(), tenant: self.id(), event })
    }

    pub(crate) fn record_change(&self, change: &Change) -> Result<(), Error> {
        self.record(Event::Change(change))
            .and_then(|()| self.parts().audit.flush())
            .map_err(Error::Audit)
    }

    /// Lets `plan` read the current state and say what changes; then stores that, makes it
    /// current and audits it. If `plan` fails, nothing changes.
    pub(crate) async fn edit<T>(
        &self,
        plan: impl FnOnce(&Snapshot, &mut Edit) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let editing = self.0.editing.clone().lock_owned().await;
        let mut edit = Edit::default();
        let value = plan(&self.snapshot(), &mut edit)?;
        let tenant = self.clone();
        // On a task of its own, so that a caller who gives up cannot part memory from the store.
        let commit = tokio::spawn(async move {
            let _editing = editing;
            tenant.commit(edit).await
        });
        commit.await.map_err(|error| Error::Store(error.into()))??;
        Ok(value)
    }

    async fn commit(&self, Edit { updates, changes }: Edit) -> Result<(), Error> {
        if !updates.is_empty() {
            let writes = updates.iter().map(Update::to_write).collect::<Result<_, _>>()?;
            self.parts().store.commit(self.id(), writes).await.map_err(Error::Store)?;
            let mut snapshot = Snapshot::clone(&self.snapshot());
            for update in updates {
                snapshot.apply(update);
            }
            self.0.snapshot.store(snapshot.into());
            self.0.swapped.send_replace(());
        }
        changes.iter().try_for_each(|change| self.record_change(change))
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
