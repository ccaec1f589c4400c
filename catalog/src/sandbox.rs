//! What a person asks of a local connector's sandbox.

use std::collections::BTreeSet;
use std::fmt;
use std::num::NonZeroU32;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Error;

/// What a connector may reach besides what its command names. The default adds nothing.
///
/// ```
/// use ferrule_catalog::{Network, Sandbox};
///
/// let sandbox = Sandbox::default().read("/srv/docs").host("api.example.com");
/// assert_eq!(sandbox.mode(), Network::Listed);
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[must_use]
pub struct Sandbox {
    /// Files and folders that it may read.
    pub read: BTreeSet<PathBuf>,
    /// Those that it may also change. A file comes with its journals.
    pub write: BTreeSet<PathBuf>,
    /// Patterns of the hosts that it may reach, such as `*.example.com` or `localhost:5432`.
    pub hosts: BTreeSet<String>,
    /// Its network, if that is stated: see [`Sandbox::mode`].
    pub network: Option<Network>,
    /// The memory of each of its processes, in MiB, if not the default.
    pub memory_mib: Option<NonZeroU32>,
    /// Its processes and threads, if not the default.
    pub processes: Option<NonZeroU32>,
}

/// Where a connector may connect.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Network {
    /// Nowhere.
    None,
    /// To its listed hosts.
    Listed,
    /// To those, and to any public host on ports 80 and 443.
    Public,
    /// Anywhere that this machine can.
    Open,
}

impl Sandbox {
    /// Lets it read `path`.
    pub fn read(mut self, path: impl Into<PathBuf>) -> Self {
        self.read.insert(path.into());
        self
    }

    /// Lets it read and change `path`.
    pub fn write(mut self, path: impl Into<PathBuf>) -> Self {
        self.write.insert(path.into());
        self
    }

    /// Lets it reach the hosts that fit `pattern`.
    pub fn host(mut self, pattern: impl Into<String>) -> Self {
        self.hosts.insert(pattern.into());
        self
    }

    /// States its network.
    pub fn network(self, network: Network) -> Self {
        Self { network: Some(network), ..self }
    }

    /// Its network. Unless that is stated, it is the listed hosts if there are any, or else public.
    pub fn mode(&self) -> Network {
        self.network.unwrap_or(if self.hosts.is_empty() {
            Network::Public
        } else {
            Network::Listed
        })
    }

    /// Checks that it does not contradict itself.
    pub fn check(&self) -> Result<(), Error> {
        if let Some(path) = self.read.intersection(&self.write).next() {
            return Err(Error::ReadAndWrite(path.clone()));
        }
        match self.network {
            Some(network @ (Network::None | Network::Open)) if !self.hosts.is_empty() => {
                Err(Error::HostsWith(network))
            }
            _ => Ok(()),
        }
    }

    /// Adds `more`, which has the last word where both speak. A host that is added to a network of
    /// `none` makes it `listed`; otherwise the network changes only if `more` states one.
    pub fn extend(&mut self, more: Self) {
        self.network = match (more.network, self.mode()) {
            (None, Network::None) if !more.hosts.is_empty() => Some(Network::Listed),
            (stated, old) => stated.or(Some(old)),
        };
        self.read.retain(|path| !more.write.contains(path));
        self.write.retain(|path| !more.read.contains(path));
        self.read.extend(more.read);
        self.write.extend(more.write);
        self.hosts.extend(more.hosts);
        if matches!(self.network, Some(Network::None | Network::Open)) {
            self.hosts.clear();
        }
        self.memory_mib = more.memory_mib.or(self.memory_mib);
        self.processes = more.processes.or(self.processes);
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
