//! Applying what other replicas have committed.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use tokio::time::{Instant, sleep, timeout};

use super::Replica;
use crate::hub::Parts;
use crate::state::Update;
use crate::store::{Changes, Position, SharedStore};
use crate::tenant::WeakTenant;
use crate::{Error, Tenant, limits};

pub(super) async fn follow(parts: Weak<Parts>, store: Arc<dyn SharedStore>) {
    let mut is_failing = false;
    loop {
        let caught_up = match parts.upgrade().as_deref().and_then(|it| it.replica.as_ref()) {
            Some(replica) => replica.catch_up().await,
            None => return,
        };
        match (&caught_up, std::mem::replace(&mut is_failing, caught_up.is_err())) {
            (Err(error), false) => tracing::warn!(%error, "cannot confirm the shared state"),
            (Ok(_), true) => tracing::info!("the shared state is confirmed again"),
            _ => {}
        }
        match caught_up {
            // At once, since the next round tells the writer that they have been applied.
            Ok(true) => {}
            Ok(false) => drop(timeout(limits::CONFIRM_EVERY, store.changed()).await),
            Err(_) => sleep(limits::RETRY_STORE).await,
        }
    }
}

impl Replica {
    /// Brings every snapshot up to date, and says whether a writer may be waiting to hear that.
    pub(crate) async fn catch_up(&self) -> Result<bool, Error> {
        let mut applied = self.applied.lock().await;
        self.guard_anew().await?;
        let asked = Instant::now();
        let changes = self.store.follow(&self.home.id, *applied).await.map_err(Error::Store)?;
        let is_awaited = self.apply(changes, &mut applied)?;
        self.guard_anew().await?;
        self.confirm(asked);
        Ok(is_awaited)
    }

    /// Applies all of `changes`, or none if one cannot be read. Says whether any was urgent.
    pub(super) fn apply(
        &self,
        changes: Changes,
        applied: &mut Option<Position>,
    ) -> Result<bool, Error> {
        let Changes { position, whole, writes } = changes;
        let mut by_tenant = BTreeMap::<_, Vec<_>>::new();
        if whole {
            by_tenant.extend(self.tenants.lock().keys().map(|id| (id.clone(), Vec::new())));
        }
        for (tenant, write) in writes {
            by_tenant.entry(tenant).or_default().push(Update::read(&write)?);
        }
        let is_urgent = whole || by_tenant.values().flatten().any(Update::is_urgent);
        for (id, updates) in by_tenant {
            if whole || updates.iter().any(Update::touches_secrets) {
                self.unguarded.lock().insert(id.clone());
            }
            self.tenant(&id).inspect(|tenant| tenant.follow(updates, whole));
        }
        *applied = Some(position);
        Ok(is_urgent)
    }

    pub(super) fn open_tenants(&self) -> Vec<Tenant> {
        self.tenants.lock().values().filter_map(WeakTenant::upgrade).collect()
    }

    /// There is none if nobody could ask for it any more.
    fn tenant(&self, id: &str) -> Option<Tenant> {
        let open = self.tenants.lock().get(id).and_then(WeakTenant::upgrade);
        open.or_else(|| Some(self.hub.get()?.upgrade()?.get(id)))
    }

    /// Runs are told when it is no longer stale, since their clients may have been refused a list.
    fn confirm(&self, asked: Instant) {
        let last = self.confirmed.lock().replace(asked);
        if last.is_none_or(|last| last.elapsed() >= limits::STALE_AFTER) {
            self.recoveries.fetch_add(1, Ordering::SeqCst);
            self.open_tenants().iter().for_each(Tenant::announce_change);
        }
    }

    async fn guard_anew(&self) -> Result<(), Error> {
        let behind = self.unguarded.lock().clone();
        for id in behind {
            if let Some(tenant) = self.tenant(&id) {
                tenant.guard_credentials(None).await?;
            }
            self.unguarded.lock().remove(&id);
        }
        Ok(())
    }
}
