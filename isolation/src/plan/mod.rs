//! From a policy to a plan: every choice about a sandbox, made without touching the system.

#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "much of a plan is for Linux"))]

pub(crate) mod disk;
mod mounts;
mod places;
mod rules;
mod seatbelt;
pub(crate) mod system;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use self::disk::{Disk, Kind, SystemDisk};
use self::disk::{Remembering, Route};
pub(crate) use self::mounts::{Mount, Step};
use self::places::Places;
pub(crate) use self::rules::{Duty, Errand, Files, Rule};
use crate::net::Rules;
use crate::{Access, Kernel, Limits, Machine, Policy, Shortfall, limits};

/// How a policy is enforced on one machine.
///
/// ```
/// use std::path::Path;
///
/// use ferrule_isolation::{Access, Machine, Plan, Policy, SystemDisk};
///
/// let scratch = tempfile::tempdir()?;
/// let folder = scratch.path().canonicalize()?;
/// let mut policy = Policy::default();
/// policy.allow(&folder, Access::Write)?;
/// policy.protected.insert(folder.join("keys"));
///
/// let plan = Plan::new(&policy, &folder.join("home"), &folder, Machine::probe(), &SystemDisk)?;
/// assert_eq!(plan.access(&folder.join("notes"), &SystemDisk), Some(Access::Write));
/// assert_eq!(plan.access(&folder.join("keys/id"), &SystemDisk), None);
/// assert_eq!(plan.access(Path::new("/usr/bin/env"), &SystemDisk), Some(Access::Read));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) machine: Machine,
    pub(crate) files: Files,
    /// The rules for what is not a file of the host's: `/proc`, and the sandbox's own mounts.
    pub(crate) own_rules: Vec<(PathBuf, Rule)>,
    /// The new root, if there are namespaces.
    pub(crate) mounts: Option<Vec<Step>>,
    pub(crate) egress: Egress,
    /// Whether Unix sockets may be made. If so, something else keeps the host's out of reach.
    pub(crate) unix_sockets: bool,
    pub(crate) working_dir: PathBuf,
    /// Where temporary files go, if not in `/tmp`.
    pub(crate) tmp: Option<PathBuf>,
    pub(crate) limits: Limits,
    shortfalls: BTreeSet<Shortfall>,
}

/// The way out to the network.
#[derive(Clone, Debug)]
pub(crate) enum Egress {
    /// No socket can be made.
    Closed,
    /// A network namespace, whose every listener is the gate's.
    Gate(Rules),
    /// The host's network, and on it only the port of the gate's proxy.
    Proxy(Rules),
    Open,
}

impl Plan {
    /// Plans for a program with this private home, which was told to start in `working_dir`. It
    /// starts in its home instead, unless the policy grants or shows that folder.
    pub fn new(
        policy: &Policy,
        home: &Path,
        working_dir: &Path,
        machine: Machine,
        disk: &dyn Disk,
    ) -> Result<Self, PlanError> {
        let kernel = match machine {
            Machine::Linux(kernel) => Some(kernel),
            Machine::MacOs => None,
            Machine::Unsupported => return Err(PlanError::Unsupported),
        };
        let namespaces = kernel.is_some_and(|kernel| kernel.namespaces);
        let egress = match Rules::of(&policy.network) {
            None => Egress::Open,
            Some(rules) if rules.posts().len() > limits::POSTS => {
                return Err(PlanError::TooManyHosts);
            }
            Some(rules) if namespaces => Egress::Gate(rules),
            Some(rules) if rules.is_empty() => Egress::Closed,
            Some(rules) => Egress::Proxy(rules),
        };
        let own_network = matches!(egress, Egress::Gate(_));
        let guards_sockets = kernel.is_none_or(Kernel::guards_socket_files);
        let hides_abstract = own_network || kernel.is_some_and(Kernel::has_scopes);

        let disk = &Remembering::new(disk);
        let mut places = Places::new(policy, home, machine, disk);
        let way_home = Route::of(home, disk).links;
        if way_home.iter().any(|(link, _)| places.access(link) == Some(Access::Write)) {
            return Err(PlanError::HomeBehindLink);
        }
        let start = Route::of(working_dir, disk).real;
        let is_known = places.folders.contains(&start) || places.access(&start).is_some();
        let working_dir = if is_known && !policy.starts_at_home { start } else { home.to_owned() };

        let granted = places.granted_sockets();
        // Only a socket that was asked for is worth the risk.
        let mounts_suffice = !places.may_reveal_sockets() || !granted.is_empty();
        let unix_sockets = guards_sockets || (namespaces && hides_abstract && mounts_suffice);
        if !unix_sockets {
            places.ignored.extend(granted);
        }

        let mut plan = Self {
            machine,
            files: Files::new(places, namespaces, disk),
            own_rules: Vec::new(),
            mounts: None,
            egress,
            unix_sockets,
            working_dir,
            tmp: Some(home.join(".tmp")),
            limits: policy.limits,
            shortfalls: machine.shortfalls_for(&policy.network),
        };
        if namespaces {
            plan.lay_out(own_network, !guards_sockets, disk);
        } else {
            plan.own_rules.push(("/proc".into(), Rule::Allow(Access::Read)));
        }
        Ok(plan)
    }

    /// What the program may do with a real path of the host's.
    pub fn access(&self, path: &Path, disk: &dyn Disk) -> Option<Access> {
        self.files.access(path, disk)
    }

    /// What the policy asks for and the machine cannot enforce.
    pub fn shortfalls(&self) -> &BTreeSet<Shortfall> {
        &self.shortfalls
    }

    /// The granted paths that the program does not get: they are gone, have become links, or are
    /// sockets on a machine that cannot allow one socket alone.
    pub fn ignored(&self) -> &[PathBuf] {
        &self.files.places.ignored
    }

    /// The protected paths that exist in a granted folder.
    pub fn hidden(&self) -> impl Iterator<Item = &Path> {
        let places = self.files.places.all.iter();
        places
            .filter(|(_, place)| place.access.is_none() && place.kind.is_some() && !place.is_system)
            .map(|(path, _)| path.as_path())
    }

    /// The folder that the program starts in.
    pub fn working_dir(&self) -> &Path {
        &self.working_dir
    }

    fn lay_out(&mut self, own_network: bool, sockets_unguarded: bool, disk: &dyn Disk) {
        let Files { places, rules, .. } = &self.files;
        // Where one rule covers a whole mount, the mount by itself allows no more than that.
        let is_guarded = |path: &Path| {
            let is_whole = |rule: &Rule| match rule {
                Rule::Allow(access) | Rule::Use(access) => Some(*access) == places.access(path),
                Rule::List => false,
            };
            !rules.get(path).is_some_and(is_whole)
        };
        let wanted =
            mounts::Wanted { places, own_network, sockets_unguarded, is_guarded: &is_guarded };
        let mounts::Layout { steps, tmp } = mounts::lay_out(&wanted, disk);
        if let Some(tmp) = tmp {
            self.tmp = (tmp != mounts::TMP).then(|| tmp.into());
        }
        for step in &steps {
            let Step::Mount(path, mount) = step else { continue };
            let rule = match mount {
                Mount::Scratch => Rule::Allow(Access::Write),
                Mount::Terminals => Rule::Use(Access::Write),
                Mount::Processes | Mount::Text(_) => Rule::Allow(Access::Read),
                Mount::Host { .. } | Mount::Blind | Mount::Shut => continue,
            };
            self.own_rules.push((path.clone(), rule));
        }
        self.mounts = Some(steps);
    }
}

/// Why there is no plan for a policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// The machine is neither macOS nor a Linux with seccomp on a 64-bit x86, Arm or RISC-V.
    #[error("this machine cannot confine a program")]
    Unsupported,
    /// Each listed host and port takes a socket.
    #[error("more than {} pairs of host and port are listed; use a wildcard", limits::POSTS)]
    TooManyHosts,
    /// The program could have planted the link, to be given whatever it leads to.
    #[error(
        "the way to the private home leads through a link in a folder that the program may write"
    )]
    HomeBehindLink,
}
