//! A disk in memory, and short ways to plan on it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use ferrule_isolation::{Access, Disk, Kernel, Kind, Machine, Plan, Policy};

pub(super) const HOME: &str = "/state/homes/own";

#[derive(Debug, Default)]
pub(super) struct Memory(BTreeMap<PathBuf, (Kind, Option<PathBuf>)>);

impl Memory {
    /// A small system and these entries, marked as by `ls -F`: `folder/`, `socket=`, `link@target`.
    pub(super) fn with(entries: &[&str]) -> Self {
        let system = ["/usr/bin/env", "/bin@usr/bin", "/etc/shadow", "/proc/1/environ", "/dev/sda"];
        let mut disk = Self::default();
        for entry in system.iter().chain(&["/state/homes/own/"]).chain(entries) {
            let (path, kind, target) = match (entry.split_once('@'), entry.strip_suffix('=')) {
                (Some((path, target)), _) => (path, Kind::Link, Some(target.into())),
                (_, Some(path)) => (path, Kind::Socket, None),
                _ => (*entry, if entry.ends_with('/') { Kind::Folder } else { Kind::File }, None),
            };
            let folders = Path::new(path).ancestors().skip(1);
            disk.0.extend(folders.map(|folder| (folder.into(), (Kind::Folder, None))));
            disk.0.insert(path.into(), (kind, target));
        }
        disk
    }

    pub(super) fn plan(&self, policy: &Policy, machine: Machine) -> Plan {
        Plan::new(policy, HOME.as_ref(), HOME.as_ref(), machine, self).unwrap()
    }
}

impl Disk for Memory {
    fn kind(&self, path: &Path) -> Option<Kind> {
        Some(self.0.get(path)?.0)
    }

    fn link(&self, path: &Path) -> Option<PathBuf> {
        self.0.get(path)?.1.clone()
    }

    fn list(&self, folder: &Path) -> Vec<(OsString, Kind)> {
        let inside = self.0.iter().filter(|(path, _)| path.parent() == Some(folder));
        inside.map(|(path, (kind, _))| (path.file_name().unwrap().into(), *kind)).collect()
    }
}

pub(super) fn policy(paths: &[(&str, Access)], protected: &[&str]) -> Policy {
    let mut policy = Policy::default();
    policy.paths.extend(paths.iter().map(|&(path, access)| (path.into(), access)));
    policy.protected.extend(protected.iter().map(PathBuf::from));
    policy
}

pub(super) fn kernel(landlock: u8, namespaces: bool) -> Kernel {
    Kernel { landlock, namespaces, root: false, own_pid_max: false }
}

pub(super) fn linux(landlock: u8, namespaces: bool) -> Machine {
    Machine::Linux(kernel(landlock, namespaces))
}
