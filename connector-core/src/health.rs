//! Whether a hub takes calls, and letting those that it has taken end.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::{sleep, timeout};

use crate::audit::Shipper;
use crate::hub::Parts;
use crate::replica::Replica;
use crate::{Hub, Tenant};

const DRAIN_POLL: Duration = Duration::from_millis(20);

/// How a hub stands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Health {
    /// Why it refuses every call now, if it does.
    pub unready: Option<String>,
    /// The calls that have begun and not ended, those that wait for a person among them.
    pub calls: usize,
    /// How it stands as a replica, if it is one.
    pub replica: Option<ReplicaInfo>,
}

/// A hub that is one of several. See [`HubBuilder::replica`](crate::HubBuilder::replica).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ReplicaInfo {
    /// Names its chain of the audit log.
    pub id: String,
    /// How long ago it last confirmed its snapshots. After a shutdown there is no such time.
    pub confirmed: Option<Duration>,
    /// The audit records that it has yet to ship.
    pub unshipped: u64,
}

#[derive(Default)]
pub(crate) struct Load {
    calls: AtomicUsize,
    is_draining: AtomicBool,
}

impl Load {
    pub(crate) fn begin(&self) {
        self.calls.fetch_add(1, SeqCst);
    }

    pub(crate) fn end(&self) {
        self.calls.fetch_sub(1, SeqCst);
    }
}

impl Parts {
    /// Why no call may be sent now.
    pub(crate) fn unreadiness(&self) -> Option<&'static str> {
        if self.load.is_draining.load(SeqCst) {
            return Some("it is stopping");
        }
        self.is_stale().then_some("it cannot confirm that its grants are current")
    }

    /// Whether another replica may have taken back what its snapshots grant.
    pub(crate) fn is_stale(&self) -> bool {
        self.replica.as_ref().is_some_and(Replica::is_stale)
    }
}

impl Hub {
    /// How it stands now.
    pub fn health(&self) -> Health {
        let parts = self.parts();
        // The log is tried again only by a call, and none comes to a hub that says it is not ready.
        let is_unrecorded = || parts.audit.is_failing() && parts.audit.flush().is_err();
        let unready = parts
            .unreadiness()
            .or_else(|| is_unrecorded().then_some("it cannot write its audit log"));
        let info = |replica: &Replica| ReplicaInfo {
            id: replica.home.id.clone(),
            confirmed: replica.age(),
            unshipped: replica.shipper.as_ref().map_or(0, Shipper::backlog),
        };
        Health {
            unready: unready.map(Into::into),
            calls: parts.load.calls.load(SeqCst),
            replica: self.replica().map(info),
        }
    }

    /// Refuses, for good, each call that has not been sent, and waits for those that have. Says whether
    /// they all ended within `patience`. [`Hub::shutdown`] comes next.
    pub async fn drain(&self, patience: Duration) -> bool {
        let load = &self.parts().load;
        load.is_draining.store(true, SeqCst);
        // That wakes the calls which wait for a person.
        self.tenants().iter().for_each(Tenant::announce_change);
        let ended = async {
            while load.calls.load(SeqCst) > 0 {
                sleep(DRAIN_POLL).await;
            }
        };
        timeout(patience, ended).await.is_ok()
    }
}
