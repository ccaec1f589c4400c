//! The hub, and what its tenants share.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ferrule_catalog::{self as catalog, snapshot::Diff};
use ferrule_grants::Audience;
use ferrule_isolation::{Environment, Launcher};
use ferrule_vault::{ExposeSecret, MasterKey, Vault};
use futures::future::join_all;
use hmac::{Hmac, KeyInit, Mac};
use parking_lot::Mutex;
use sha2::Sha256;

use crate::audit::{Audit, AuditFile, Change, Verification};
use crate::catalogs::Catalogs;
use crate::health::Load;
use crate::replica::Replica;
use crate::sandbox::Acceptance;
use crate::state::{Snapshot, Update};
use crate::store::{Row, Write};
use crate::supervisor::Homes;
use crate::{
    Approver, Clock, Error, HubBuilder, Integration, MachineInfo, Observer, Store, Tenant, keys,
};

/// Connectors, secrets, grants and processes, for any number of tenants.
///
/// It dereferences to the default [`Tenant`], which is all that a host with one user needs. Clones
/// share everything. When the last clone, tenant and run are dropped, every connector is stopped.
#[derive(Clone)]
pub struct Hub {
    default: Tenant,
    tenants: Arc<Tenants>,
}

pub(crate) struct Tenants {
    parts: Arc<Parts>,
    by_id: Mutex<BTreeMap<String, Tenant>>,
}

/// What the builder was given.
pub(crate) struct Parts {
    /// The real path of the state folder.
    pub(crate) folder: PathBuf,
    /// What no granted parent gives access to.
    pub(crate) protected: BTreeSet<PathBuf>,
    pub(crate) acceptance: Acceptance,
    pub(crate) catalogs: Arc<Catalogs>,
    pub(crate) integrations: BTreeMap<&'static str, Arc<dyn Integration>>,
    pub(crate) store: Arc<dyn Store>,
    pub(crate) vault: Vault,
    /// Held while one of the hub's own keys may be made.
    pub(crate) making_key: tokio::sync::Mutex<()>,
    pub(crate) audit: Audit,
    pub(crate) replica: Option<Replica>,
    pub(crate) observers: Vec<Arc<dyn Observer>>,
    pub(crate) load: Load,
    pub(crate) launcher: Arc<dyn Launcher>,
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) homes: Homes,
    pub(crate) environment: Environment,
    pub(crate) working_dir: Option<PathBuf>,
    pub(crate) audiences: BTreeSet<Audience>,
    pub(crate) max_message: usize,
    pub(crate) approver: Option<Arc<dyn Approver>>,
    pub(crate) run_idle: Duration,
}

impl Tenants {
    pub(crate) fn get(&self, id: &str) -> Tenant {
        let new = || Tenant::new(id, self.parts.clone(), Snapshot::default());
        self.by_id.lock().entry(id.to_owned()).or_insert_with(new).clone()
    }
}

impl Hub {
    /// The id of the tenant that the hub dereferences to, and that the CLI uses.
    pub const DEFAULT_TENANT: &str = "";

    /// The name of a folder that is in the state folder once a replica has used that.
    pub const REPLICA_FOLDER: &str = "replica";

    /// Opens the state in `folder`, or makes it, with settings from the process's environment:
    /// see [`HubBuilder::inherit`].
    pub async fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        Self::builder(folder).inherit()?.open().await
    }

    /// Starts a hub whose parts are given one by one. Private homes always go in `folder`.
    pub fn builder(folder: impl AsRef<Path>) -> HubBuilder {
        HubBuilder::new(folder.as_ref())
    }

    /// The tenant `id`, which is empty until something is added to it. Any text is an id.
    pub fn tenant(&self, id: &str) -> Tenant {
        self.tenants.get(id)
    }

    /// Checks the audit log that each replica has shipped, by its id. A lone hub has none.
    pub async fn verify_replicas(&self) -> Result<Vec<(String, Verification)>, Error> {
        match self.replica().and_then(|replica| replica.shipper.as_ref()) {
            Some(shipper) => shipper.verify().await.map_err(Error::Store),
            None => Ok(Vec::new()),
        }
    }

    /// Where the master key is: `environment`, `keychain`, `file`, or a host's own source.
    pub fn key_source(&self) -> String {
        self.parts().vault.key_source()
    }

    /// The audit log of every tenant, unless the builder was given another sink.
    pub fn audit_log(&self) -> Option<Arc<AuditFile>> {
        self.parts().audit.file.clone()
    }

    /// What this machine can enforce of a sandbox.
    pub fn isolation(&self) -> MachineInfo {
        let machine = self.parts().launcher.machine();
        MachineInfo::new(machine, machine.shortfalls(), self.parts())
    }

    /// Lets connectors start although this machine has the shortfalls that it has now. A new one,
    /// as after a change of kernel, must be accepted again.
    pub async fn accept_shortfalls(&self) -> Result<(), Error> {
        let MachineInfo { shortfalls, accepted: false, .. } = self.isolation() else {
            return Ok(());
        };
        self.parts().acceptance.accept(&shortfalls).await?;
        join_all(self.tenants().iter().map(Tenant::forget_failures)).await;
        self.record_changes([Change::ShortfallsAccepted { shortfalls }])
    }

    /// What a snapshot of the registry would change of the stored one.
    pub async fn compare_snapshot(&self, snapshot: Arc<catalog::Snapshot>) -> Result<Diff, Error> {
        self.parts().catalogs.compare(snapshot).await
    }

    /// Makes a snapshot of the registry every tenant's community band. No connector changes.
    pub async fn set_snapshot(
        &self,
        snapshot: impl Into<Arc<catalog::Snapshot>>,
    ) -> Result<(), Error> {
        let snapshot = snapshot.into();
        let digest = snapshot.digest().to_string();
        self.parts().catalogs.store(snapshot).await?;
        self.record_changes([Change::CatalogRefreshed { digest }])
    }

    /// Seals every tenant's secrets under a new master key, and says how many there are. Without
    /// `new`, one is generated. After a crash, the vault opens whole under one key or the other.
    pub async fn rotate_key(&self, new: Option<MasterKey>) -> Result<usize, Error> {
        let sealed = self.parts().vault.rotate_key(new).await?;
        let secrets = sealed.saturating_sub(keys::count(&self.parts().vault).await?);
        self.record_changes([Change::KeyRotated { secrets }])?;
        Ok(secrets)
    }

    /// An HMAC of `text` under a key in the vault. It lets a frontend recognize text with a secret
    /// in it later, and keep nothing on which guesses could be tested.
    pub async fn keyed_digest(&self, text: &str) -> Result<String, Error> {
        let key = keys::shared(self, keys::DIGESTS).await?;
        let mac = Hmac::<Sha256>::new_from_slice(key.expose_secret().as_bytes());
        let mac = mac.map_err(|error| Error::Store(error.to_string().into()))?;
        Ok(hex::encode(mac.chain_update(text).finalize().into_bytes()))
    }

    /// Stops every connector of every tenant for good, waits until nothing is left running, and stores
    /// the exact count of each ceiling.
    pub async fn shutdown(&self) {
        join_all(self.tenants().iter().map(Tenant::shut_down)).await;
        self.parts().homes.close().await;
        if let Some(replica) = self.replica() {
            replica.stop().await;
        }
    }

    pub(crate) fn tenants(&self) -> Vec<Tenant> {
        self.tenants.by_id.lock().values().cloned().collect()
    }

    pub(crate) fn all_tenants(&self) -> &Arc<Tenants> {
        &self.tenants
    }

    pub(crate) async fn load(parts: Parts, rows: Vec<Row>) -> Result<Self, Error> {
        let mut updates = BTreeMap::<_, Vec<_>>::new();
        for Row { tenant, key, value } in rows {
            let update = Update::read(&Write { key, value: Some(value) })?;
            updates.entry(tenant).or_default().push(update.after_stop());
        }
        let tenants = Arc::new(Tenants { parts: parts.into(), by_id: Mutex::default() });
        let hub = Self { default: tenants.get(Self::DEFAULT_TENANT), tenants };
        for (id, updates) in updates {
            hub.tenant(&id).follow(updates, true);
        }
        for tenant in hub.tenants() {
            tenant.guard_credentials(None).await?;
        }
        if let Some(replica) = hub.replica() {
            replica.start(&hub).await?;
        }
        hub.settle_interrupted().await;
        Ok(hub)
    }
}

impl Deref for Hub {
    type Target = Tenant;

    fn deref(&self) -> &Tenant {
        &self.default
    }
}

impl fmt::Debug for Hub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hub").finish_non_exhaustive()
    }
}
