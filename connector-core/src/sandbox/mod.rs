//! From a connector's definition to the policy that it runs under.

mod acceptance;
mod advice;
mod info;
mod request;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ferrule_catalog::{Command, Definition, Launch, Network, Sandbox, Secrets};
use ferrule_grants::Reach;
use ferrule_isolation::{
    self as isolation, Access, HostPattern, Installed, Limits, Needs, Policy, Spec,
};
use serde::{Deserialize, Serialize};

pub(crate) use self::acceptance::Acceptance;
pub(crate) use self::advice::{
    Disclosure, how_to_accept, how_to_allow, how_to_widen, looks_denied,
};
pub use self::info::{Isolation, MachineInfo, SandboxInfo};
pub use self::request::SandboxError;
pub(crate) use self::request::{Request, container_engine};
use crate::hub::Parts;

/// What was found out about a connector on this machine, as opposed to stated.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Footprint {
    /// Read from its command when that was given.
    pub(crate) needs: Needs,
    /// The stated paths as they were written, where links lead from those to the real ones.
    pub(crate) links: BTreeSet<PathBuf>,
    /// The stated paths that are sockets or devices, through which anything can come and go.
    pub(crate) outlets: BTreeSet<PathBuf>,
    pub(crate) package: Option<Installed>,
    /// The command has been given again since `package` was installed.
    pub(crate) outdated: bool,
}

/// The command and the sandbox of a connector that has both.
pub(crate) fn of(definition: &Definition) -> Option<(&Command, &Sandbox)> {
    let Launch::Command(command) = &definition.launch else { return None };
    Some((command, command.sandbox.as_ref()?))
}

/// What to start, as yet with no sandbox.
pub(crate) fn spec(
    command: &Command,
    secrets: &Secrets,
    home: &Path,
) -> Result<Spec, ferrule_catalog::Error> {
    let variables: BTreeMap<_, _> = command.inherited.iter().chain(&command.env).collect();
    let env =
        variables.into_iter().map(|(name, value)| Ok((name.to_string(), value.fill(secrets)?)));
    Ok(Spec {
        program: command.program.clone(),
        args: command.args.iter().map(|arg| arg.fill(secrets)).collect::<Result<_, _>>()?,
        env: env.collect::<Result<_, _>>()?,
        working_dir: command.working_dir.as_deref().unwrap_or(home).to_owned(),
        home: home.to_owned(),
        sandbox: None,
    })
}

impl Footprint {
    pub(crate) fn policy(&self, sandbox: &Sandbox, parts: &Parts) -> Policy {
        let mut policy = Policy::default();
        policy.paths.extend(sandbox.read.iter().map(|path| (path.clone(), Access::Read)));
        policy.paths.extend(sandbox.write.iter().map(|path| (path.clone(), Access::Write)));
        self.needs.grant_paths(&mut policy);
        policy.paths.retain(|path, _| !path.starts_with(&parts.folder));
        policy.shown.extend(self.links.iter().cloned());
        policy.protected.clone_from(&parts.protected);

        let hosts = self.hosts(sandbox).into_iter().collect();
        policy.network = match sandbox.mode() {
            Network::None => isolation::Network::None,
            Network::Listed => isolation::Network::Listed(hosts),
            Network::Public => isolation::Network::Public(hosts),
            Network::Open => isolation::Network::Open,
        };
        let usual = Limits::default();
        policy.limits = Limits {
            memory_mib: sandbox.memory_mib.map_or(usual.memory_mib, Into::into),
            processes: sandbox.processes.map_or(usual.processes, Into::into),
        };
        policy.accepted = parts.acceptance.current();
        policy
    }

    /// What is assumed of a tool whose reach nobody has stated: all that the sandbox leaves possible.
    pub(crate) fn assumed_reach(&self, definition: &Definition) -> Reach {
        match of(definition) {
            Some((_, sandbox)) if sandbox.mode() == Network::None && self.outlets.is_empty() => {
                let has_files = [&sandbox.read, &sandbox.write, &self.needs.data]
                    .iter()
                    .any(|paths| !paths.is_empty());
                // Its own home may hold anything that it was told earlier.
                Reach { private_data: true, untrusted_content: has_files, sends_out: false }
            }
            _ => Reach::ALL,
        }
    }

    /// Adds `more` to `sandbox`. What the command names stays writable under a folder that is now
    /// to be read, as a stated path would.
    pub(crate) fn widen(&self, sandbox: &mut Sandbox, more: Sandbox) {
        let is_under = |paths: &BTreeSet<PathBuf>, path: &Path| {
            paths.iter().any(|above| path.starts_with(above))
        };
        for path in self.needs.data.iter().filter(|path| is_under(&more.read, path)) {
            if !is_under(&sandbox.read, path) {
                sandbox.write.insert(path.clone());
            }
        }
        sandbox.extend(more);
    }

    fn hosts(&self, sandbox: &Sandbox) -> BTreeSet<HostPattern> {
        if matches!(sandbox.mode(), Network::None | Network::Open) {
            return BTreeSet::new();
        }
        // Each was checked before it was stored.
        let stated = sandbox.hosts.iter().filter_map(|pattern| pattern.parse().ok());
        stated.chain(self.needs.hosts.iter().cloned()).collect()
    }
}
