//! The file system that a program sees in a mount namespace: only what it was given.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::disk::{Disk, Kind};
use super::places::{Place, Places};
use super::system::SHARED_MEMORY;
use crate::Access;

pub(super) const TMP: &str = "/tmp";
const LINKS: [(&str, &str); 5] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
];
/// These send every lookup to the gate.
const NETWORK_FILES: [(&str, &str); 2] = [
    ("/etc/hosts", "127.0.0.1 localhost\n::1 ip6-localhost\n"),
    ("/etc/resolv.conf", "nameserver 127.0.0.1\n"),
];

/// One step towards the new root. Each path is absolute, and comes after all that are above it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Folder(PathBuf),
    File(PathBuf),
    Link { path: PathBuf, target: PathBuf },
    Mount(PathBuf, Mount),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mount {
    /// What the host has at the same path.
    Host {
        access: Access,
        kind: Kind,
    },
    /// An empty folder in memory, which the program may write.
    Scratch,
    /// An empty folder that it may not, in place of a protected one.
    Blind,
    /// A file that cannot be opened, in place of a protected one or of a socket.
    Shut,
    /// A read-only file with this text.
    Text(&'static str),
    Processes,
    Terminals,
}

pub(super) struct Layout {
    pub(super) steps: Vec<Step>,
    /// The first of the usual folders for temporary files that the program can write, if any.
    pub(super) tmp: Option<&'static str>,
}

/// What the places and the machine call for.
pub(super) struct Wanted<'a> {
    pub(super) places: &'a Places,
    pub(super) own_network: bool,
    /// Sockets can be reached wherever they can be seen.
    pub(super) sockets_unguarded: bool,
    /// Whether Landlock must keep the program from part of the folder at a path.
    pub(super) is_guarded: &'a dyn Fn(&Path) -> bool,
}

pub(super) fn lay_out(wanted: &Wanted<'_>, disk: &dyn Disk) -> Layout {
    let mut mounts = granted(wanted, disk);
    let mut tmp = None;
    for name in [TMP, SHARED_MEMORY] {
        let folder = Path::new(name);
        // A rule on a private folder would open up all that is mounted below it.
        let mut inside = mounts.keys().filter(|path| path.starts_with(folder));
        let is_private = !inside.any(|path| path == folder || (wanted.is_guarded)(path));
        mounts.extend(is_private.then(|| (folder.into(), Mount::Scratch)));
        if is_private || wanted.places.access(folder) == Some(Access::Write) {
            tmp.get_or_insert(name);
        }
    }
    mounts.insert("/proc".into(), Mount::Processes);
    mounts.insert("/dev/pts".into(), Mount::Terminals);
    for (path, text) in NETWORK_FILES.into_iter().filter(|_| wanted.own_network) {
        let route = super::disk::Route::of(Path::new(path), disk);
        if route.kind.is_some() || !route.links.is_empty() {
            mounts.insert(route.real, Mount::Text(text));
        }
    }
    Layout { steps: steps(&mounts, wanted.places), tmp }
}

fn granted(wanted: &Wanted<'_>, disk: &dyn Disk) -> BTreeMap<PathBuf, Mount> {
    let Wanted { places, sockets_unguarded, .. } = *wanted;
    let mut all = places.all.clone();
    // A data file's folder must be there for `stat` to find the journals. Landlock keeps it shut.
    for folder in places.folders_of_data() {
        let place = |access, kind| Place { access, kind: Some(kind), is_system: false };
        all.insert(folder.to_owned(), place(Some(Access::Read), Kind::Folder));
        for (name, kind) in if sockets_unguarded { disk.list(folder) } else { Vec::new() } {
            if matches!(kind, Kind::Folder | Kind::Socket) {
                all.entry(folder.join(name)).or_insert(place(None, kind));
            }
        }
    }
    let mut mounts = BTreeMap::new();
    for (path, Place { access, kind, is_system }) in all {
        let seen = match above(&mounts, &path) {
            Some(Mount::Host { access, .. }) => Some(access),
            _ => None,
        };
        let mount = match (access, kind) {
            (_, None | Some(Kind::Link)) => continue,
            (_, Some(Kind::Folder | Kind::File)) if access == seen => continue,
            (Some(access), Some(kind)) => Mount::Host { access, kind },
            (None, Some(Kind::Folder)) => Mount::Blind,
            // Landlock shuts it. If it looked changed or gone, a tool such as git would record that.
            (None, Some(Kind::File)) if !is_system => {
                Mount::Host { access: Access::Read, kind: Kind::File }
            }
            (None, Some(_)) => Mount::Shut,
        };
        mounts.insert(path, mount);
    }
    mounts
}

/// The mount that holds `path`.
fn above(mounts: &BTreeMap<PathBuf, Mount>, path: &Path) -> Option<Mount> {
    path.ancestors().skip(1).find_map(|folder| mounts.get(folder)).copied()
}

/// Adds what the mounts hang on. Nothing is ever made in a folder of the host's.
fn steps(mounts: &BTreeMap<PathBuf, Mount>, places: &Places) -> Vec<Step> {
    let own_links = LINKS.iter().map(|&(path, target)| (Path::new(path), Path::new(target)));
    let links = places.links.iter().map(|(path, target)| (path.as_path(), target.as_path()));
    let links = links.chain(own_links);

    let mut nodes = BTreeMap::new();
    nodes.extend(places.folders.iter().map(|path| (path.as_path(), Step::Folder(path.clone()))));
    nodes.extend(links.map(|(at, to)| (at, Step::Link { path: at.into(), target: to.into() })));
    nodes.extend(mounts.iter().map(|(path, mount)| match mount {
        Mount::Shut
        | Mount::Text(_)
        | Mount::Host { kind: Kind::File | Kind::Socket | Kind::Device, .. } => {
            (path.as_path(), Step::File(path.clone()))
        }
        _ => (path.as_path(), Step::Folder(path.clone())),
    }));
    let paths: Vec<_> = nodes.keys().copied().collect();
    for folder in paths.into_iter().flat_map(|path| path.ancestors().skip(1)) {
        nodes.entry(folder).or_insert_with(|| Step::Folder(folder.to_owned()));
    }

    let mut steps = Vec::new();
    for (path, node) in nodes.into_iter().filter(|(path, _)| path.parent().is_some()) {
        if matches!(above(mounts, path), None | Some(Mount::Scratch | Mount::Blind)) {
            steps.push(node);
        }
        steps.extend(mounts.get(path).map(|&mount| Step::Mount(path.to_owned(), mount)));
    }
    steps
}
