//! Puts a hub together from its parts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fmt};

use ferrule_catalog::{CatalogSource, Curated};
use ferrule_grants::Audience;
use ferrule_isolation::{Environment, Launcher, ProcessLauncher, Shortfall};
use ferrule_vault::{
    KeyFile, KeySource, MASTER_KEY_VARIABLE, SecretStore, SledSecrets, Vault, default_key_sources,
};

use crate::audit::{Audit, AuditArchive, Shipper, chain_key};
use crate::catalogs::Catalogs;
use crate::clock::SystemClock;
use crate::health::Load;
use crate::hub::Parts;
use crate::replica::{Home, Replica};
use crate::sandbox::Acceptance;
use crate::store::{SharedStore, SledStore};
use crate::supervisor::Homes;
use crate::{
    Approver, AuditSink, Clock, Error, Hub, Integration, Observer, Store, folders, keys, limits,
};

/// The master key's file, in the state folder.
const KEY_FILE: &str = "master.key";

/// Takes the parts of a [`Hub`]. Whatever is not given lives in the state folder, and only
/// [`HubBuilder::inherit`] reads the process's environment.
#[must_use]
pub struct HubBuilder {
    folder: PathBuf,
    store: Option<Arc<dyn Store>>,
    shared: Option<(Arc<dyn SharedStore>, Arc<dyn AuditArchive>)>,
    secret_store: Option<Arc<dyn SecretStore>>,
    key_sources: Option<Vec<Arc<dyn KeySource>>>,
    audit: Option<Arc<dyn AuditSink>>,
    observers: Vec<Arc<dyn Observer>>,
    catalog: Vec<Arc<dyn CatalogSource>>,
    integrations: BTreeMap<&'static str, Arc<dyn Integration>>,
    launcher: Arc<dyn Launcher>,
    clock: Arc<dyn Clock>,
    environment: Environment,
    working_dir: Option<PathBuf>,
    audiences: BTreeSet<Audience>,
    max_message: usize,
    approver: Option<Arc<dyn Approver>>,
    run_idle: Duration,
    accepted: BTreeSet<Shortfall>,
    protected: BTreeSet<PathBuf>,
}

impl HubBuilder {
    pub(crate) fn new(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            store: None,
            shared: None,
            secret_store: None,
            key_sources: None,
            audit: None,
            observers: Vec::new(),
            catalog: vec![Arc::new(Curated)],
            integrations: BTreeMap::new(),
            launcher: Arc::new(ProcessLauncher::default()),
            clock: Arc::new(SystemClock),
            environment: Environment::default(),
            working_dir: None,
            audiences: Audience::BUILT_IN.into(),
            max_message: ferrule_wire::limits::MESSAGE_BYTES,
            approver: None,
            run_idle: limits::RUN_IDLE,
            accepted: BTreeSet::new(),
            protected: BTreeSet::new(),
        }
    }

    /// Takes the key sources and the environment from this process.
    ///
    /// The master key comes from `FERRULE_MASTER_KEY`, else the keychain (with that feature), else
    /// a file in the folder. New connectors record the allowlisted variables and the working folder.
    pub fn inherit(self) -> Result<Self, Error> {
        let given = env::var_os(MASTER_KEY_VARIABLE).filter(|key| !key.is_empty());
        let given = given.map(|key| key.to_string_lossy().parse()).transpose()?;
        let sources = default_key_sources(&self.folder.join(KEY_FILE), given);
        let environment = Environment::inherit(env::vars_os());
        Ok(self.key_sources(sources).environment(environment, env::current_dir().ok()))
    }

    /// Where connectors, grants and agents are kept.
    pub fn store(self, store: Arc<dyn Store>) -> Self {
        Self { store: Some(store), ..self }
    }

    /// Makes the hub one of several replicas, which share these three and the master key. Each has a
    /// state folder of its own, for its connectors' homes and its audit log's spool.
    pub fn replica(
        self,
        store: Arc<dyn SharedStore>,
        secrets: Arc<dyn SecretStore>,
        archive: Arc<dyn AuditArchive>,
    ) -> Self {
        Self { shared: Some((store.clone(), archive)), ..self }.store(store).secret_store(secrets)
    }

    /// Where sealed secrets are kept.
    pub fn secret_store(self, store: Arc<dyn SecretStore>) -> Self {
        Self { secret_store: Some(store), ..self }
    }

    /// Where the master key may be, in order of preference. The default is a file in the folder.
    pub fn key_sources(self, sources: Vec<Arc<dyn KeySource>>) -> Self {
        Self { key_sources: Some(sources), ..self }
    }

    /// Where audit records go.
    pub fn audit(self, sink: Arc<dyn AuditSink>) -> Self {
        Self { audit: Some(sink), ..self }
    }

    /// Shows `observer` each call and change, whichever sink records them.
    pub fn observer(mut self, observer: Arc<dyn Observer>) -> Self {
        self.observers.push(observer);
        self
    }

    /// Where the catalog's entries come from, in place of [`Curated`] alone. A snapshot from
    /// [`Hub::set_snapshot`] takes the place of their community band.
    pub fn catalog(self, sources: Vec<Arc<dyn CatalogSource>>) -> Self {
        Self { catalog: sources, ..self }
    }

    /// Adds an integration's entries to the catalog, and lets it serve the connectors made of them.
    pub fn integration(mut self, integration: impl Integration + 'static) -> Self {
        self.integrations.insert(integration.name(), Arc::new(integration));
        self
    }

    /// What starts local connectors.
    pub fn launcher(self, launcher: Arc<dyn Launcher>) -> Self {
        Self { launcher, ..self }
    }

    /// Lets connectors start on a machine that cannot enforce these, without
    /// [`Hub::accept_shortfalls`].
    pub fn accept(mut self, shortfalls: impl IntoIterator<Item = Shortfall>) -> Self {
        self.accepted.extend(shortfalls);
        self
    }

    /// Keeps `path` from every connector that is granted a folder above it, as the
    /// state folder and the [environment's](Environment::protected) credentials are kept.
    pub fn protect(mut self, path: impl Into<PathBuf>) -> Self {
        self.protected.insert(path.into());
        self
    }

    /// What tells the time.
    pub fn clock(self, clock: Arc<dyn Clock>) -> Self {
        Self { clock, ..self }
    }

    /// The variables, `PATH` among them, and the working folder that a new connector records if its
    /// draft has none. By default there are none, and programs need absolute paths.
    pub fn environment(self, environment: Environment, working_dir: Option<PathBuf>) -> Self {
        Self { environment, working_dir, ..self }
    }

    /// What puts questions to a person. Without one, a call that needs approval waits only while
    /// someone [attends](crate::Tenant::attend).
    pub fn approver(self, approver: Arc<dyn Approver>) -> Self {
        Self { approver: Some(approver), ..self }
    }

    /// How long a run may go without a call before it is [reset](crate::Run::reset).
    pub fn run_idle(self, run_idle: Duration) -> Self {
        Self { run_idle, ..self }
    }

    /// Adds an audience to the built-in three.
    pub fn audience(mut self, audience: impl Into<Audience>) -> Self {
        self.audiences.insert(audience.into());
        self
    }

    /// The size of the largest message to or from a program, in bytes. The default is 64 MiB.
    pub fn max_message(self, max_message: usize) -> Self {
        Self { max_message, ..self }
    }

    /// Opens the state, or makes it. It starts no connector. After a wrong key, damage or a newer
    /// format, what is stored is unchanged.
    pub async fn open(self) -> Result<Hub, Error> {
        let Self {
            launcher,
            clock,
            environment,
            working_dir,
            audiences,
            max_message,
            approver,
            run_idle,
            ..
        } = self;
        folders::create(&self.folder).await?;
        let folder = self.folder.canonicalize().map_err(Error::folder(&self.folder))?;

        let secret_store = match self.secret_store {
            Some(store) => store,
            None => Arc::new(SledSecrets::open(folder.join("vault")).await?),
        };
        let key_file = || vec![Arc::new(KeyFile::new(folder.join(KEY_FILE))) as _];
        // Replicas that start together on an empty store must not each make a vault and a key.
        let starting = match &self.shared {
            Some((store, _)) => Some(store.lock(keys::LOCK).await.map_err(Error::Store)?),
            None => None,
        };
        let vault = Vault::open(secret_store, self.key_sources.unwrap_or_else(key_file)).await?;
        let store = match self.store {
            Some(store) => store,
            None => Arc::new(SledStore::open(folder.join("store")).await?),
        };
        let rows = match self.shared {
            Some(_) => Vec::new(),
            None => store.load().await.map_err(Error::Store)?,
        };
        let (audit, replica) = open_audit(&folder, &vault, self.audit, self.shared).await?;
        drop(starting);
        let homes = Homes::open(folder.join("homes")).await?;
        let acceptance = Acceptance::open(folder.join("shortfalls.json"), self.accepted).await;
        let mut protected = environment.protected().clone();
        for path in self.protected.iter().chain([&folder]) {
            protected.insert(path::absolute(path).map_err(Error::folder(path))?);
        }
        let mut sources = self.catalog;
        sources.extend(self.integrations.values().map(|it| it.clone() as Arc<dyn CatalogSource>));
        let parts = Parts {
            catalogs: Catalogs::new(sources, folder.join("catalog.json")).into(),
            integrations: self.integrations,
            folder,
            protected,
            acceptance,
            store,
            vault,
            making_key: tokio::sync::Mutex::default(),
            audit,
            replica,
            observers: self.observers,
            load: Load::default(),
            launcher,
            clock,
            homes,
            environment,
            working_dir,
            audiences,
            max_message,
            approver,
            run_idle,
        };
        Hub::load(parts, rows).await
    }
}

/// The chain's key is a secret in the vault, so it outlives a rotation of the master key.
async fn open_audit(
    folder: &Path,
    vault: &Vault,
    sink: Option<Arc<dyn AuditSink>>,
    shared: Option<(Arc<dyn SharedStore>, Arc<dyn AuditArchive>)>,
) -> Result<(Audit, Option<Replica>), Error> {
    let key = async || keys::own(vault, "audit").await;
    let Some((store, archive)) = shared else {
        return match sink {
            Some(sink) => Ok((Audit::new(sink), None)),
            None => Ok((Audit::in_folder(folder.join("audit"), &key().await?)?, None)),
        };
    };
    let key = key().await?;
    let home = Home::open(folder, &key).await?;
    let audit = match sink {
        Some(sink) => Audit::new(sink),
        None => Audit::in_folder(home.spool.clone(), &chain_key(&key, &home.id))?,
    };
    let shipper =
        audit.file.clone().map(|spool| Shipper::new(archive, spool, home.id.clone(), key));
    Ok((audit, Some(Replica::new(home, store, shipper))))
}

impl fmt::Debug for HubBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HubBuilder").field("folder", &self.folder).finish_non_exhaustive()
    }
}
