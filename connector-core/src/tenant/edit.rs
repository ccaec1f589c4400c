//! The one way in which a tenant's state changes.

use std::mem;
use std::ops::Deref;
use std::sync::Arc;

use ferrule_catalog::ConnectorName;

use super::Tenant;
use crate::Error;
use crate::audit::Change;
use crate::replica::{Writing, Written};
use crate::state::{Entry, Key, Record, Snapshot, Update};
use crate::store::{Position, Write};

/// A change in the making. It dereferences to the state as it would be so far.
pub(crate) struct Edit {
    state: Snapshot,
    writes: Vec<Result<Write, Error>>,
    /// Updates to what snapshots share, which must wait until the change is stored.
    deferred: Vec<Update>,
    effects: Vec<Box<dyn FnOnce() + Send>>,
    changes: Vec<Change>,
    is_urgent: bool,
}

impl Edit {
    pub(crate) fn put(&mut self, record: Record) -> &mut Self {
        self.update(Update::Put(record))
    }

    pub(crate) fn delete(&mut self, key: Key) -> &mut Self {
        self.update(Update::Delete(key))
    }

    pub(crate) fn audit(&mut self, change: Change) {
        self.changes.push(change);
    }

    /// Runs `effect` only if the change is stored, and before any call can see the change.
    pub(crate) fn once_stored(&mut self, effect: impl FnOnce() + Send + 'static) {
        self.effects.push(Box::new(effect));
    }

    /// Has a connector's processes stopped, on every replica, before any call can see the change.
    pub(crate) fn restart(&mut self, connector: &ConnectorName) -> Result<(), Error> {
        let entry = self.entry(connector.as_str())?;
        let mut record = entry.record();
        record.life.restarts += 1;
        self.put(Record::Connector(record)).once_stored(move || entry.supervisor.dismiss());
        Ok(())
    }

    /// A connector as it is so far. Later updates do not show in it.
    pub(crate) fn entry(&self, connector: &str) -> Result<Arc<Entry>, Error> {
        Ok(self.state.connector(connector)?.clone())
    }

    fn update(&mut self, update: Update) -> &mut Self {
        self.writes.push(update.to_write());
        self.is_urgent |= update.is_urgent();
        if update.is_aside() {
            self.deferred.push(update);
        } else {
            self.state.apply(update);
        }
        self
    }
}

impl Deref for Edit {
    type Target = Snapshot;

    fn deref(&self) -> &Snapshot {
        &self.state
    }
}

impl Tenant {
    /// Lets `plan` say what changes; then stores that, makes it current and audits it. If `plan`
    /// or the store fails, nothing changes.
    pub(crate) async fn edit<T>(
        &self,
        plan: impl FnOnce(&mut Edit) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let editing = self.0.editing.clone().lock_owned().await;
        let writing = self.take_turn().await?;
        let mut edit = self.rehearsal();
        let value = plan(&mut edit)?;
        let tenant = self.clone();
        to_the_end(async move {
            let changes = mem::take(&mut edit.changes);
            let awaited = tenant.commit(edit, writing).await?;
            let recorded = tenant.record_changes(changes);
            drop(editing);
            if let Some((replica, position)) = tenant.replica().zip(awaited) {
                replica.wait_for_others(position).await;
            }
            recorded
        })
        .await?;
        Ok(value)
    }

    /// An edit that goes nowhere unless [`Tenant::edit`] has made it.
    pub(super) fn rehearsal(&self) -> Edit {
        let (writes, deferred, effects, changes, is_urgent) = Default::default();
        Edit {
            state: Snapshot::clone(&self.snapshot()),
            writes,
            deferred,
            effects,
            changes,
            is_urgent,
        }
    }

    /// Returns once every charge made so far to the grants of `entry` is in the store. Calls that
    /// wait here together share a write.
    pub(crate) async fn save_charges(&self, entry: &Entry) -> Result<(), Error> {
        let (tenant, connector, meter) = (self.clone(), entry.name().clone(), entry.meter.clone());
        to_the_end(async move {
            let _editing = tenant.0.editing.lock().await;
            let snapshot = tenant.snapshot();
            let is_current = |entry: &&Arc<Entry>| Arc::ptr_eq(&entry.meter, &meter);
            let Some(entry) = snapshot.connectors.get(&connector).filter(is_current) else {
                return Ok(());
            };
            let unsaved = meter.lock().take_unsaved(&entry.grants);
            if unsaved.is_empty() {
                return Ok(());
            }
            let records = unsaved
                .iter()
                .map(|(subject, usage)| Record::Usage(connector.clone(), subject.clone(), *usage));
            let writes =
                records.map(|record| Update::Put(record).to_write()).collect::<Result<_, _>>()?;
            let saved = tenant.parts().store.commit(tenant.id(), writes).await;
            meter.lock().settle(unsaved, saved.is_ok());
            saved.map_err(Error::Store)
        })
        .await
    }

    /// Deletes the `old` rows, and makes the state what `plan` makes of the present one, in one commit.
    pub(crate) async fn overwrite(
        &self,
        old: impl Iterator<Item = String>,
        plan: impl FnOnce(&Snapshot) -> Vec<Update>,
    ) -> Result<(), Error> {
        let _editing = self.0.editing.lock().await;
        let turn = self.take_turn().await?;
        let (updates, gone) =
            (plan(&self.snapshot()), old.map(|key| Ok(Write { key, value: None })));
        let writes = gone.chain(updates.iter().map(Update::to_write)).collect::<Result<_, _>>()?;
        let _written = self.write(turn, writes, true).await?;
        self.follow(updates, true);
        Ok(())
    }

    /// The shared store's, if there is one.
    async fn take_turn(&self) -> Result<Option<Writing>, Error> {
        let Some(replica) = self.replica() else { return Ok(None) };
        replica.begin().await.map(Some)
    }

    async fn write(
        &self,
        turn: Option<Writing>,
        writes: Vec<Write>,
        urgent: bool,
    ) -> Result<Option<Written>, Error> {
        match turn {
            Some(turn) => turn.commit(self.id(), writes, urgent).await.map(Some),
            None => self
                .parts()
                .store
                .commit(self.id(), writes)
                .await
                .map(|()| None)
                .map_err(Error::Store),
        }
    }

    pub(super) fn swap(&self, state: Snapshot) {
        self.0.snapshot.store(state.into());
        self.0.swapped.send_replace(());
    }

    /// Returns once `holds` is false after some change, or the tenant is gone, which it does not prevent.
    pub(crate) fn wait_while<F>(&self, holds: F) -> impl Future<Output = ()> + Send + use<F>
    where
        F: Fn(&Self) -> bool + Send + Sync,
    {
        let (tenant, mut swaps) = (self.downgrade(), self.swaps());
        let still_holds = move || tenant.upgrade().is_some_and(|tenant| holds(&tenant));
        async move { while still_holds() && swaps.changed().await.is_ok() {} }
    }

    /// Returns the position that other replicas must reach before the change is acknowledged.
    async fn commit(
        &self,
        edit: Edit,
        writing: Option<Writing>,
    ) -> Result<Option<Position>, Error> {
        let Edit { mut state, writes, deferred, effects, is_urgent, .. } = edit;
        if writes.is_empty() {
            return Ok(None);
        }
        let is_all_aside = deferred.len() == writes.len();
        let writes = writes.into_iter().collect::<Result<_, _>>()?;
        let written = self.write(writing, writes, is_urgent).await?;
        for update in deferred {
            state.apply(update);
        }
        for effect in effects {
            effect();
        }
        if !is_all_aside {
            self.swap(state);
        }
        Ok(written.filter(|_| is_urgent).map(|written| written.position))
    }
}

/// Runs `work` on a task of its own, so that a caller who gives up cannot leave it half done.
pub(crate) async fn to_the_end<T: Send + 'static>(
    work: impl Future<Output = Result<T, Error>> + Send + 'static,
) -> Result<T, Error> {
    tokio::spawn(work).await.map_err(|error| Error::Store(error.into()))?
}
