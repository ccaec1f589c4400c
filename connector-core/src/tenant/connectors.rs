//! Adding, starting, stopping and removing connectors.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ferrule_catalog::{Command, ConnectorName, Definition, Draft, Launch, Secrets};
use ferrule_grants::{Approval, Grant, Pattern, Subject};
use ferrule_vault::ExposeSecret;
use ferrule_wire::{Era, MalformedTool};
use serde::{Deserialize, Serialize};

use super::Tenant;
use crate::audit::Change;
use crate::inventory::{Discovery, Inventory};
use crate::state::{ConnectorRecord, Entry, Key, Record};
use crate::{Connector, Error, Failure, Identity, Output, Status};

/// A connector, as the operator sees it. It holds no secret.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ConnectorInfo {
    /// Its name.
    pub name: ConnectorName,
    /// Whether it may run.
    pub enabled: bool,
    /// What it is doing.
    pub status: Status,
    /// How many tools it had when it was last asked.
    pub tools: usize,
    /// The tools that no agent is shown, and why.
    pub withheld: Vec<MalformedTool>,
    /// The era that it spoke, if it has ever connected.
    pub era: Option<Era>,
    /// The ids of its running processes.
    pub pids: Vec<u32>,
    /// Why it is unreachable.
    pub failure: Option<Failure>,
    /// Its definition.
    pub definition: Arc<Definition>,
}

impl Tenant {
    /// Stores a connector, starts it and lists its tools. It gives agents nothing.
    ///
    /// After [`Error::Connect`] the connector is stored, so that its output can be read and its
    /// secrets mended; adding it again replaces it.
    pub async fn add(&self, draft: Draft) -> Result<ConnectorInfo, Error> {
        let name = self.register(draft).await?;
        self.connect(name.as_str()).await
    }

    /// Stores a connector without starting it. No tool is listed before it has first connected.
    pub async fn register(&self, draft: Draft) -> Result<ConnectorName, Error> {
        let parts = self.parts();
        let (mut definition, secrets) =
            draft.added_from(parts.environment.iter(), parts.working_dir.as_deref()).finish()?;
        if let Launch::Command(command) = &mut definition.launch {
            command.program = find_program(command, &secrets)?;
        }
        let name = definition.name.clone();

        let _provisioning = self.0.provisioning.lock().await;
        if let Some(entry) = self.snapshot().connectors.get(&name) {
            if entry.inventory.is_some() || info(entry).status != Status::Unreachable {
                return Err(Error::ConnectorExists(name));
            }
            self.delete(entry).await?;
        }
        // A removal that a crash cut short may have left a home or secrets under this name.
        parts.homes.remove(self.id(), &name).await?;
        parts.vault.replace_all(&self.scope(&name), &secrets).await?;
        self.edit(|_, edit| {
            let owner = Grant::to(Subject::Owner).on(name.as_str()).tools_matching(Pattern::any());
            edit.put(Record::Connector(ConnectorRecord {
                definition: definition.clone().into(),
                enabled: true,
            }))
            .put(Record::Grant(name.clone(), owner.approval(Approval::Auto).into()))
            .audit(Change::ConnectorAdded {
                connector: name.clone(),
                definition: definition.into(),
            });
            Ok(name)
        })
        .await
    }

    /// Supplies the code of a [`Definition::hosted`] connector, and connects it. A host does this
    /// each time it runs; from the second time on, the stored definition and grants are kept.
    pub async fn attach(
        &self,
        draft: Draft,
        connector: impl Connector + 'static,
    ) -> Result<ConnectorInfo, Error> {
        let name = match self.snapshot().connectors.get(draft.name()) {
            Some(entry) if entry.definition.launch == Launch::Hosted => entry.name().clone(),
            _ => self.register(draft).await?,
        };
        let entry = self.snapshot().connector(name.as_str())?.clone();
        entry.supervisor.attach(Arc::new(connector)).await;
        if entry.enabled { self.connect(name.as_str()).await } else { Ok(info(&entry)) }
    }

    /// Starts a connector for the operator, unless it is running, without waiting out a backoff.
    pub async fn connect(&self, name: &str) -> Result<ConnectorInfo, Error> {
        let entry = self.snapshot().connector(name)?.clone();
        if !entry.enabled {
            return Err(Error::Disabled(entry.name().clone()));
        }
        entry.supervisor.forget_failures().await;
        let started = self.run(Identity::Owner).start(&entry).await;
        started.map_err(|failure| Error::Connect { connector: entry.name().clone(), failure })?;
        self.connector(name)
    }

    /// Lets a connector run again. It starts on its next use.
    pub async fn enable(&self, name: &str) -> Result<(), Error> {
        self.set_enabled(name, true).await
    }

    /// Hides a connector's tools, and stops it or ends its start. Its grants and secrets stay.
    pub async fn disable(&self, name: &str) -> Result<(), Error> {
        let changed = self.set_enabled(name, false).await;
        // Also when only the audit record failed.
        if let Some(entry) = self.snapshot().connectors.get(name).filter(|entry| !entry.enabled) {
            entry.supervisor.stop().await;
        }
        changed
    }

    /// Stops a connector, and deletes it with its grants, secrets and private homes.
    pub async fn remove(&self, name: &str) -> Result<(), Error> {
        let _provisioning = self.0.provisioning.lock().await;
        self.delete(self.snapshot().connector(name)?).await
    }

    /// Every connector, in order of name.
    pub fn connectors(&self) -> Vec<ConnectorInfo> {
        self.snapshot().connectors.values().map(|entry| info(entry)).collect()
    }

    /// One connector.
    pub fn connector(&self, name: &str) -> Result<ConnectorInfo, Error> {
        Ok(info(self.snapshot().connector(name)?))
    }

    /// What a connector's latest processes wrote, oldest first, with its secrets masked.
    pub fn logs(&self, name: &str) -> Result<Vec<Output>, Error> {
        Ok(self.snapshot().connector(name)?.supervisor.outputs())
    }

    /// Keeps what a connector listed, if that is news.
    pub(crate) async fn discovered(
        &self,
        connector: &ConnectorName,
        discovery: Discovery,
    ) -> Result<(), Error> {
        let new = Inventory::new(connector, &discovery);
        self.edit(|snapshot, edit| {
            let old = &snapshot.connector(connector.as_str())?.inventory;
            if !old.as_ref().is_some_and(|old| old.same_as(&new)) {
                let (tools, withheld) = (new.tools.len(), new.withheld.len());
                edit.put(Record::Tools(connector.clone(), discovery)).audit(
                    Change::ToolsDiscovered { connector: connector.clone(), tools, withheld },
                );
            }
            Ok(())
        })
        .await
    }

    async fn set_enabled(&self, name: &str, enabled: bool) -> Result<(), Error> {
        self.edit(|snapshot, edit| {
            let entry = snapshot.connector(name)?;
            if entry.enabled != enabled {
                let connector = entry.name().clone();
                let change = if enabled {
                    Change::ConnectorEnabled { connector }
                } else {
                    Change::ConnectorDisabled { connector }
                };
                edit.put(Record::Connector(ConnectorRecord {
                    definition: entry.definition.clone(),
                    enabled,
                }))
                .audit(change);
            }
            Ok(())
        })
        .await
    }

    async fn delete(&self, entry: &Entry) -> Result<(), Error> {
        let name = entry.name();
        let deleted = self.edit(|snapshot, edit| {
            for grant in snapshot.connector(name.as_str())?.grants.iter() {
                edit.delete(Key::Grant(name.clone(), grant.subject.clone()));
            }
            edit.delete(Key::Tools(name.clone()))
                .delete(Key::Connector(name.clone()))
                .audit(Change::ConnectorRemoved { connector: name.clone() });
            Ok(())
        });
        let deleted = deleted.await;
        if !self.snapshot().connectors.contains_key(name) {
            entry.supervisor.retire().await;
            self.parts().vault.replace_all(&self.scope(name), &Secrets::new()).await?;
            self.parts().homes.remove(self.id(), name).await?;
        }
        deleted
    }
}

/// Looks the program up now, since whoever starts it later may have another `PATH`.
fn find_program(command: &Command, secrets: &Secrets) -> Result<PathBuf, Error> {
    let path = command.env.get("PATH").or_else(|| command.inherited.get("PATH"));
    let path = path.map(|path| path.fill(secrets)).transpose()?;
    let working_dir = command.working_dir.as_deref().unwrap_or(Path::new("/"));
    Ok(ferrule_isolation::resolve(
        &command.program.to_string_lossy(),
        path.as_ref().map(ExposeSecret::expose_secret),
        working_dir,
    )?)
}

fn info(entry: &Entry) -> ConnectorInfo {
    let health = entry.supervisor.health();
    let inventory = entry.inventory.as_deref();
    let status = match health.status {
        _ if !entry.enabled => Status::Disabled,
        Status::Idle if inventory.is_none() => Status::Unreachable,
        status => status,
    };
    ConnectorInfo {
        name: entry.name().clone(),
        enabled: entry.enabled,
        status,
        tools: entry.tools().len(),
        withheld: inventory.map(|inventory| inventory.withheld.clone()).unwrap_or_default(),
        era: inventory.map(|inventory| inventory.era),
        pids: health.pids,
        failure: health.failure,
        definition: entry.definition.clone(),
    }
}
