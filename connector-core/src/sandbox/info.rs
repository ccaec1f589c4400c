//! Isolation, as the operator sees it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ferrule_catalog::{Launch, Network};
use ferrule_isolation::{Access, HostPattern, Machine, Shortfall};
use serde::{Deserialize, Serialize};

use super::{container_engine, plan};
use crate::hub::Parts;
use crate::state::Entry;

/// What keeps a connector from the rest of the machine.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Isolation {
    /// Ferrule's sandbox.
    Sandbox(Box<SandboxInfo>),
    /// A container engine, and not Ferrule.
    Container {
        /// `Docker` or `Podman`.
        engine: String,
    },
    /// Only an environment and a home of its own: it was added without a sandbox.
    Off,
    /// It runs elsewhere.
    Remote,
    /// Nothing: it is the host's own code.
    InProcess,
}

/// What is asked of one connector's sandbox, and how much of that this machine enforces.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SandboxInfo {
    /// The folder that it starts in, unless that is its private home.
    pub folder: Option<PathBuf>,
    /// What it may read, besides the system's folders.
    pub read: Vec<PathBuf>,
    /// What it may also change, besides its private home.
    pub write: Vec<PathBuf>,
    /// The protected paths that exist in those, and that it cannot open. Finding them reads the disk,
    /// so a list of connectors has `None`.
    pub hidden: Option<Vec<PathBuf>>,
    /// What its command names and it lacks: credentials, sockets, devices, and what was taken back.
    pub withheld: Vec<PathBuf>,
    /// Where it may connect.
    pub network: Network,
    /// Its listed hosts.
    pub hosts: BTreeSet<HostPattern>,
    /// The memory of each of its processes, in MiB.
    pub memory_mib: u32,
    /// Its processes and threads.
    pub processes: u32,
    /// What its `npx` or `uvx` command installed, as `NAME@VERSION`.
    pub package: Option<String>,
    /// What enforces all this.
    pub enforced: MachineInfo,
}

/// What this machine can enforce.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MachineInfo {
    /// Its means.
    pub machine: Machine,
    /// What it cannot.
    pub shortfalls: BTreeSet<Shortfall>,
    /// What each of those lets happen, in words.
    pub consequences: Vec<String>,
    /// Whether all of those are accepted. Until then, a connector with any does not start.
    pub accepted: bool,
}

impl Isolation {
    /// Only one that `finds_hidden` reads the disk.
    pub(crate) fn of(entry: &Entry, parts: &Parts, finds_hidden: bool) -> Self {
        let command = match &entry.definition.launch {
            Launch::Command(command) => command,
            Launch::Remote(_) => return Self::Remote,
            Launch::Hosted(_) => return Self::InProcess,
        };
        let Some(sandbox) = &command.sandbox else {
            return container_engine(command)
                .map_or(Self::Off, |engine| Self::Container { engine: engine.into() });
        };
        let (footprint, machine) = (&entry.footprint, parts.launcher.machine());
        let policy = footprint.policy(sandbox, parts);
        let plan = finds_hidden.then(|| plan(&policy, None, parts)).flatten();
        let with = |wanted| {
            policy
                .paths
                .iter()
                .filter(|(_, access)| **access == wanted)
                .map(|(path, _)| path.clone())
                .collect()
        };
        let withheld =
            footprint.needs.withheld.iter().filter(|path| !policy.paths.contains_key(*path));
        Self::Sandbox(Box::new(SandboxInfo {
            folder: footprint.folder.clone(),
            hidden: plan.map(|plan| plan.hidden().map(Path::to_owned).collect()),
            read: with(Access::Read),
            write: with(Access::Write),
            withheld: withheld.cloned().collect(),
            network: sandbox.mode(),
            hosts: footprint.hosts(sandbox),
            memory_mib: policy.limits.memory_mib,
            processes: policy.limits.processes,
            package: footprint.package.as_ref().map(|package| package.version.clone()),
            enforced: MachineInfo::new(machine, machine.shortfalls_for(&policy.network), parts),
        }))
    }
}

impl MachineInfo {
    pub(crate) fn new(machine: Machine, shortfalls: BTreeSet<Shortfall>, parts: &Parts) -> Self {
        let consequences = shortfalls.iter().map(ToString::to_string).collect();
        let accepted = shortfalls.is_subset(&parts.acceptance.current());
        Self { machine, shortfalls, consequences, accepted }
    }
}
