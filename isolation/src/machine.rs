//! What a machine can enforce, and where that falls short.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Network;

/// The means of confinement that a machine has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "system", rename_all = "lowercase")]
pub enum Machine {
    /// Linux, with seccomp.
    Linux(Kernel),
    /// macOS, with Seatbelt.
    MacOs,
    /// Nothing can be confined here.
    Unsupported,
}

/// What a Linux kernel offers the host's user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kernel {
    /// Landlock's ABI version, or 0 without it.
    pub landlock: u8,
    /// User, mount, PID and network namespaces can be made and used.
    pub namespaces: bool,
    /// The user is root, whom file modes and `RLIMIT_NPROC` do not hold back.
    pub root: bool,
    /// Each PID namespace has its own `pid_max`, as from Linux 6.14.
    pub own_pid_max: bool,
}

impl Kernel {
    pub(crate) fn guards_truncation(self) -> bool {
        self.landlock >= 3
    }

    pub(crate) fn guards_ports(self) -> bool {
        self.landlock >= 4
    }

    /// Whether Landlock keeps signals and abstract sockets inside the sandbox.
    pub(crate) fn has_scopes(self) -> bool {
        self.landlock >= 6
    }

    pub(crate) fn guards_socket_files(self) -> bool {
        self.landlock >= 9
    }
}

impl Machine {
    /// Finds out by trying, which takes a few milliseconds.
    pub fn probe() -> Self {
        #[cfg(target_os = "linux")]
        return crate::linux::probe().map_or(Self::Unsupported, Self::Linux);
        #[cfg(not(target_os = "linux"))]
        if cfg!(target_os = "macos") { Self::MacOs } else { Self::Unsupported }
    }

    /// The same machine with less, for trying out what a weaker one does. It never adds anything.
    #[must_use]
    pub fn held_to(self, landlock: u8, namespaces: bool) -> Self {
        let Self::Linux(kernel) = self else { return self };
        Self::Linux(Kernel {
            landlock: kernel.landlock.min(landlock),
            namespaces: kernel.namespaces && namespaces,
            ..kernel
        })
    }

    /// What cannot be enforced here, for any policy.
    pub fn shortfalls(self) -> BTreeSet<Shortfall> {
        self.shortfalls_for(&Network::Public(Vec::new()))
    }

    /// What cannot be enforced here, for a policy with this network.
    pub fn shortfalls_for(self, network: &Network) -> BTreeSet<Shortfall> {
        let has_rules = !matches!(network, Network::None | Network::Open);
        let cases = match self {
            Self::Linux(kernel @ Kernel { namespaces: true, .. }) => vec![
                (Shortfall::ProtectedPaths, kernel.landlock == 0),
                (Shortfall::ProcessLimit, kernel.root && !kernel.own_pid_max),
            ],
            Self::Linux(kernel) => vec![
                (Shortfall::Files, kernel.landlock == 0),
                (Shortfall::Truncation, kernel.landlock > 0 && !kernel.guards_truncation()),
                (Shortfall::Metadata, true),
                (Shortfall::ProcessList, true),
                (Shortfall::ProcessLimit, true),
                (Shortfall::HostRules, has_rules && kernel.guards_ports()),
                (Shortfall::Network, has_rules && !kernel.guards_ports()),
            ],
            Self::MacOs => vec![
                (Shortfall::ProcessLimit, true),
                (Shortfall::MemoryLimit, true),
                (Shortfall::HostRules, has_rules),
                (Shortfall::Untested, true),
            ],
            Self::Unsupported => Vec::new(),
        };
        cases.into_iter().filter_map(|(shortfall, applies)| applies.then_some(shortfall)).collect()
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Linux(Kernel { landlock, namespaces, .. }) => {
                if *namespaces {
                    f.write_str("namespaces, ")?;
                }
                if *landlock > 0 {
                    write!(f, "Landlock ABI {landlock}, ")?;
                }
                f.write_str("seccomp, no capabilities")
            }
            Self::MacOs => f.write_str("Seatbelt"),
            Self::Unsupported => f.write_str("nothing"),
        }
    }
}

/// Something that a policy asks for and a machine cannot enforce. It displays as what can happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Shortfall {
    /// There are neither namespaces nor Landlock.
    Files,
    /// There are namespaces, but no Landlock.
    ProtectedPaths,
    /// There are no namespaces, and Landlock is older than ABI 3.
    Truncation,
    /// There is no mount namespace.
    Metadata,
    /// There is no PID namespace.
    ProcessList,
    /// Nothing counts the tree's processes apart from the user's others.
    ProcessLimit,
    /// The system ignores limits on memory.
    MemoryLimit,
    /// There is no network namespace.
    HostRules,
    /// There is no network namespace, and Landlock is older than ABI 4.
    Network,
    /// The system is macOS.
    Untested,
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Files => "it can read and change every file and process of yours",
            Self::ProtectedPaths => {
                "it can read the folder of a data file, and protected files below a granted folder"
            }
            Self::Truncation => "it can empty files that it may not write",
            Self::Metadata => "it can see that other files exist, and change their modes and times",
            Self::ProcessList => "it can see other processes' command lines",
            Self::ProcessLimit => "its number of processes is not limited",
            Self::MemoryLimit => "its memory is not limited",
            Self::HostRules => {
                "host rules are weaker: they work through proxy variables, and the ports of the \
                 proxy and of listed local hosts may be open on other addresses"
            }
            Self::Network => "it can ignore its host rules",
            Self::Untested => "the sandbox has never been run on this system",
        })
    }
}
