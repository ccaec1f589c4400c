//! One of several hubs on a [`SharedStore`].
//!
//! Calls read the snapshot in memory, as ever. Three rules keep that safe:
//!
//! - A change is planned in the store's one turn, on a snapshot that has just caught up.
//! - A replica allows nothing once it has not caught up for [`limits::STALE_AFTER`].
//! - A change returns only when each other replica has applied it, or has passed that bound.

mod following;
mod home;
mod upkeep;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedMutexGuard};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

pub(crate) use self::home::Home;
use crate::audit::Shipper;
use crate::hub::Tenants;
use crate::store::{Held, Position, SharedStore, Turn, Write};
use crate::tenant::WeakTenant;
use crate::{Error, Hub, limits};

/// The first and the longest pause between two looks at who is behind.
const PAUSES: [Duration; 2] = [Duration::from_millis(1), Duration::from_millis(100)];

pub(crate) struct Replica {
    pub(crate) home: Home,
    store: Arc<dyn SharedStore>,
    pub(crate) shipper: Option<Shipper>,
    /// Held by whoever changes a snapshot.
    applied: Arc<tokio::sync::Mutex<Option<Position>>>,
    /// So that only one connection waits for the store's turn.
    writing: Arc<tokio::sync::Mutex<()>>,
    /// When the store was last asked a question whose answer has been applied.
    confirmed: Mutex<Option<Instant>>,
    /// How often it has caught up after being stale.
    recoveries: AtomicU64,
    /// A tenant can outlive its hub, and still needs following.
    tenants: Mutex<BTreeMap<String, WeakTenant>>,
    hub: OnceLock<Weak<Tenants>>,
    /// The tenants whose leak guards are behind the vault.
    unguarded: Mutex<BTreeSet<String>>,
    pub(crate) attention: Arc<Notify>,
    tasks: Mutex<Vec<AbortOnDropHandle<()>>>,
}

/// The store's turn, on snapshots that have caught up.
pub(crate) struct Writing {
    turn: Box<dyn Turn>,
    applied: OwnedMutexGuard<Option<Position>>,
    _alone: OwnedMutexGuard<()>,
}

/// A commit whose effects are yet to be made current. No other is applied meanwhile.
pub(crate) struct Written {
    pub(crate) position: Position,
    _applied: OwnedMutexGuard<Option<Position>>,
}

impl Replica {
    pub(crate) fn new(home: Home, store: Arc<dyn SharedStore>, shipper: Option<Shipper>) -> Self {
        let (applied, writing, confirmed, tenants, hub, unguarded, attention, tasks) =
            Default::default();
        Self {
            home,
            store,
            shipper,
            applied,
            writing,
            confirmed,
            recoveries: AtomicU64::new(0),
            tenants,
            hub,
            unguarded,
            attention,
            tasks,
        }
    }

    /// Loads the state into `hub`, and follows it from now on.
    pub(crate) async fn start(&self, hub: &Hub) -> Result<(), Error> {
        self.hub.get_or_init(|| Arc::downgrade(hub.all_tenants()));
        self.catch_up().await?;
        self.catch_up().await?;
        let parts = Arc::downgrade(hub.parts());
        *self.tasks.lock() = [
            tokio::spawn(following::follow(parts.clone(), self.store.clone())),
            tokio::spawn(upkeep::keep_up(parts.clone(), self.attention.clone())),
            tokio::spawn(upkeep::ship(parts)),
        ]
        .map(AbortOnDropHandle::new)
        .into();
        for tenant in self.open_tenants() {
            tenant.end_orphaned_proposals(Some(&self.home.id)).await?;
        }
        Ok(())
    }

    /// Allows nothing more, ships what is left of the audit log, and says goodbye.
    pub(crate) async fn stop(&self) {
        self.tasks.lock().clear();
        let _no_catching_up = self.applied.lock().await;
        *self.confirmed.lock() = None;
        if let Some(shipper) = &self.shipper
            && let Err(error) = shipper.ship().await
        {
            tracing::warn!(%error, "some of the audit log is left to ship at the next start");
        }
        let _forgotten_soon = self.store.leave(&self.home.id).await;
    }

    pub(crate) fn enrol(&self, id: &str, tenant: WeakTenant) {
        self.tenants.lock().insert(id.to_owned(), tenant);
    }

    /// How long ago its snapshots were known to be current.
    pub(crate) fn age(&self) -> Option<Duration> {
        self.confirmed.lock().map(|confirmed| confirmed.elapsed())
    }

    pub(crate) fn is_stale(&self) -> bool {
        self.age().is_none_or(|age| age >= limits::STALE_AFTER)
    }

    pub(crate) fn recoveries(&self) -> u64 {
        self.recoveries.load(Ordering::SeqCst)
    }

    pub(crate) async fn begin(&self) -> Result<Writing, Error> {
        let alone = self.writing.clone().lock_owned().await;
        // In this order, so that following goes on while another replica has the turn.
        let mut turn = self.store.begin().await.map_err(Error::Store)?;
        let mut applied = self.applied.clone().lock_owned().await;
        self.apply(turn.changes(*applied).await.map_err(Error::Store)?, &mut applied)?;
        Ok(Writing { turn, applied, _alone: alone })
    }

    /// Returns once no other replica can allow a call without having applied `position`.
    pub(crate) async fn wait_for_others(&self, position: Position) {
        let all_have = async {
            let [mut pause, longest] = PAUSES;
            while !matches!(self.store.laggards(&self.home.id, position).await, Ok(0)) {
                sleep(pause).await;
                pause = (pause + pause / 2).min(longest);
            }
        };
        let _or_are_stale = timeout(limits::STALE_AFTER, all_have).await;
    }

    pub(crate) async fn lock(&self, tenant: &str, what: &str) -> Result<Held, Error> {
        self.store.lock(&format!("{what}/{tenant}")).await.map_err(Error::Store)
    }
}

impl Writing {
    pub(crate) async fn commit(
        mut self,
        tenant: &str,
        writes: Vec<Write>,
        urgent: bool,
    ) -> Result<Written, Error> {
        let position = self.turn.commit(tenant, writes, urgent).await.map_err(Error::Store)?;
        *self.applied = Some(position);
        Ok(Written { position, _applied: self.applied })
    }
}
