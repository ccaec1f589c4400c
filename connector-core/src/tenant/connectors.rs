//! Starting, stopping and looking at connectors.

use std::path::PathBuf;
use std::sync::Arc;

use ferrule_catalog::{ConnectorName, Definition, Launch};
use ferrule_wire::{Era, MalformedTool, ToolDefinition};
use futures::future::join_all;
use serde::{Deserialize, Serialize};

use super::{Tenant, drift};
use crate::audit::Change;
use crate::hub::Parts;
use crate::inventory::{Discovery, Inventory};
use crate::state::{ConnectorRecord, Entry, Record};
use crate::{Auth, Error, Failure, Identity, Isolation, Output, Status};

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
    /// How many of those some grant holds back until they are reviewed.
    pub held: usize,
    /// The tools that no agent is shown, and why.
    pub withheld: Vec<MalformedTool>,
    /// The era that it spoke, if it has ever connected.
    pub era: Option<Era>,
    /// The ids of its running processes.
    pub pids: Vec<u32>,
    /// Why it is unreachable.
    pub failure: Option<Failure>,
    /// How it stands with its server's sign-in.
    pub auth: Auth,
    /// The command that ends [`Status::AwaitingAuth`] or [`Status::AuthFailed`].
    pub next_command: Option<String>,
    /// What confines it.
    pub isolation: Isolation,
    /// The first of the files that a package which it no longer runs has kept beside its code.
    pub stranded: Vec<PathBuf>,
    /// Its definition.
    pub definition: Arc<Definition>,
}

impl Tenant {
    /// Starts a connector for the operator, unless it is running, without waiting out a backoff.
    /// One that only lacks a sign-in is no error, and has [`Status::AwaitingAuth`].
    pub async fn connect(&self, name: &str) -> Result<ConnectorInfo, Error> {
        let entry = self.snapshot().connector(name)?.clone();
        if !entry.enabled {
            return Err(Error::Disabled(entry.name().clone()));
        }
        entry.supervisor.forget_failures().await;
        if matches!(entry.definition.launch, Launch::Hosted(_)) && entry.auth.status().is_some() {
            // Hosted code looks at its sign-in as it connects.
            entry.supervisor.stop().await;
        }
        let is_remote = matches!(entry.definition.launch, Launch::Remote(_));
        let is_up = is_remote && entry.supervisor.keep_responsive().await;
        // The server says so again if that still holds, unless it asks for a sign-in only on calls.
        if entry.auth == Auth::SecretRefused || (entry.auth == Auth::SignedOut && !is_up) {
            self.note_auth(entry.name(), Auth::None).await;
        }
        let started = self.run(Identity::Owner).start(&entry).await;
        let info = self.connector(name);
        match started {
            Err(failure)
                if !info.as_ref().is_ok_and(|info| info.status == Status::AwaitingAuth) =>
            {
                let next_command = info.ok().and_then(|info| info.next_command);
                Err(Error::Connect { connector: entry.name().clone(), failure, next_command })
            }
            _ => info,
        }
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

    /// Every connector, in order of name.
    pub fn connectors(&self) -> Vec<ConnectorInfo> {
        self.snapshot().connectors.values().map(|entry| summary(entry, self.parts())).collect()
    }

    /// One connector.
    pub fn connector(&self, name: &str) -> Result<ConnectorInfo, Error> {
        Ok(info(self.snapshot().connector(name)?, self.parts()))
    }

    /// What a connector's latest processes wrote, oldest first, with its secrets masked.
    pub fn logs(&self, name: &str) -> Result<Vec<Output>, Error> {
        Ok(self.snapshot().connector(name)?.supervisor.outputs())
    }

    /// Lets each connector that is down start on its next use.
    pub(crate) async fn forget_failures(&self) {
        let snapshot = self.snapshot();
        join_all(snapshot.connectors.values().map(|entry| entry.supervisor.forget_failures()))
            .await;
    }

    pub(crate) async fn shut_down(&self) {
        let snapshot = self.snapshot();
        let stopping = snapshot.connectors.values().map(|entry| async {
            entry.supervisor.retire().await;
            entry.meter.lock().give_back();
            if let Err(error) = self.save_charges(entry).await {
                tracing::warn!(%error, "cannot store a ceiling's exact count");
            }
        });
        join_all(stopping).await;
    }

    /// Keeps what a connector listed, if that is news.
    pub(crate) async fn discovered(
        &self,
        connector: &ConnectorName,
        mut discovery: Discovery,
    ) -> Result<(), Error> {
        // A server may quote its own credential in a description.
        let guard = self.leak_guard();
        let masked = |tool: ToolDefinition| {
            guard.mask(tool.json()).map_or(Ok(tool), |json| ToolDefinition::parse(&json)).ok()
        };
        discovery.tools = discovery.tools.into_iter().filter_map(masked).collect();
        for malformed in &mut discovery.malformed {
            malformed.name = malformed.name.as_deref().map(|name| guard.mask_text(name));
            malformed.reason = guard.mask_text(&malformed.reason);
        }
        let new = Inventory::new(connector, &discovery);
        self.edit(|edit| {
            let before = edit.entry(connector.as_str())?;
            if before.inventory.as_ref().is_some_and(|old| old.same_as(&new)) {
                return Ok(());
            }
            let (tools, withheld) = (new.tools.len(), new.withheld.len());
            edit.put(Record::Tools(connector.clone(), discovery)).audit(Change::ToolsDiscovered {
                connector: connector.clone(),
                tools,
                withheld,
            });
            drift::follow(edit, &before)
        })
        .await
    }

    /// Only the status depends on this, so a failure to store it fails nothing else.
    pub(crate) async fn note_auth(&self, connector: &ConnectorName, auth: Auth) {
        let noted = self.edit(|edit| {
            let entry = edit.entry(connector.as_str())?;
            if entry.auth != auth {
                edit.put(Record::Connector(ConnectorRecord { auth, ..entry.record() }));
            }
            Ok(())
        });
        if let Err(error) = noted.await {
            tracing::warn!(%connector, %error, "cannot store the state of a sign-in");
        }
    }

    async fn set_enabled(&self, name: &str, enabled: bool) -> Result<(), Error> {
        self.edit(|edit| {
            let entry = edit.entry(name)?;
            if entry.enabled != enabled {
                let connector = entry.name().clone();
                let change = if enabled {
                    Change::ConnectorEnabled { connector }
                } else {
                    Change::ConnectorDisabled { connector }
                };
                edit.put(Record::Connector(ConnectorRecord { enabled, ..entry.record() }))
                    .audit(change);
            }
            Ok(())
        })
        .await
    }
}

/// Its status, drift apart, given that of its processes.
pub(super) fn status(entry: &Entry, processes: Status) -> Status {
    match processes {
        _ if !entry.enabled => Status::Disabled,
        _ if let Some(stuck) = entry.auth.status() => stuck,
        Status::Idle if entry.inventory.is_none() => Status::Unreachable,
        status => status,
    }
}

pub(super) fn info(entry: &Entry, parts: &Parts) -> ConnectorInfo {
    describe(entry, Isolation::of(entry, parts, true))
}

/// As [`info`], without what takes a look at the disk.
pub(super) fn summary(entry: &Entry, parts: &Parts) -> ConnectorInfo {
    describe(entry, Isolation::of(entry, parts, false))
}

fn describe(entry: &Entry, isolation: Isolation) -> ConnectorInfo {
    let health = entry.supervisor.health();
    let inventory = entry.inventory.as_deref();
    let held = entry.held();
    let status = match status(entry, health.status) {
        Status::Idle | Status::Connected
            if held > 0 || drift::holding_the_rest(entry).next().is_some() =>
        {
            Status::Drift
        }
        status => status,
    };
    ConnectorInfo {
        name: entry.name().clone(),
        enabled: entry.enabled,
        status,
        tools: entry.tools().len(),
        held,
        withheld: inventory.map(|inventory| inventory.withheld.clone()).unwrap_or_default(),
        era: inventory.map(|inventory| inventory.era),
        pids: health.pids,
        failure: health.failure,
        auth: entry.auth,
        next_command: entry.auth.next_command(&entry.definition).filter(|_| entry.enabled),
        isolation,
        stranded: entry.footprint.stranded.clone(),
        definition: entry.definition.clone(),
    }
}
