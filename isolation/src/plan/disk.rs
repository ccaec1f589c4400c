//! All that planning knows of the machine's files.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, FileType};
use std::os::unix::fs::FileTypeExt;
use std::path::{Component, Path, PathBuf};

/// Linux's own limit on the links in one path.
const MAX_LINKS: usize = 40;

/// A view of a file system. A [`Plan`](crate::Plan) depends on nothing else that can change.
pub trait Disk {
    /// What is at `path`. A link in its last place is not followed.
    fn kind(&self, path: &Path) -> Option<Kind>;

    /// What the link at `path` says.
    fn link(&self, path: &Path) -> Option<PathBuf>;

    /// The entries of `folder`, or none if it cannot be listed.
    fn list(&self, folder: &Path) -> Vec<(OsString, Kind)>;
}

/// What a path names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A folder.
    Folder,
    /// A regular file.
    File,
    /// A symbolic link.
    Link,
    /// A Unix socket.
    Socket,
    /// A device or a named pipe.
    Device,
}

impl From<FileType> for Kind {
    fn from(kind: FileType) -> Self {
        match () {
            () if kind.is_dir() => Self::Folder,
            () if kind.is_file() => Self::File,
            () if kind.is_symlink() => Self::Link,
            () if kind.is_socket() => Self::Socket,
            () => Self::Device,
        }
    }
}

/// This machine's files.
#[derive(Clone, Copy, Debug)]
pub struct SystemDisk;

impl Disk for SystemDisk {
    fn kind(&self, path: &Path) -> Option<Kind> {
        Some(path.symlink_metadata().ok()?.file_type().into())
    }

    fn link(&self, path: &Path) -> Option<PathBuf> {
        path.read_link().ok()
    }

    fn list(&self, folder: &Path) -> Vec<(OsString, Kind)> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries
            .filter_map(|entry| Some((entry.file_name(), entry.file_type().ok()?.into())))
            .collect()
    }
}

/// Asks a disk what is at each path only once, since a plan's paths share most of their folders.
pub(super) struct Remembering<'a> {
    disk: &'a dyn Disk,
    kinds: RefCell<HashMap<OsString, Option<Kind>>>,
}

impl<'a> Remembering<'a> {
    pub(super) fn new(disk: &'a dyn Disk) -> Self {
        Self { disk, kinds: RefCell::default() }
    }
}

impl Disk for Remembering<'_> {
    fn kind(&self, path: &Path) -> Option<Kind> {
        *self.kinds.borrow_mut().entry(path.into()).or_insert_with(|| self.disk.kind(path))
    }

    fn link(&self, path: &Path) -> Option<PathBuf> {
        self.disk.link(path)
    }

    fn list(&self, folder: &Path) -> Vec<(OsString, Kind)> {
        self.disk.list(folder)
    }
}

/// Where a path leads, and by which way.
#[derive(Debug)]
pub(crate) struct Route {
    pub(crate) real: PathBuf,
    /// `None` if nothing is there yet.
    pub(crate) kind: Option<Kind>,
    /// Each link on the way, and what it says.
    pub(crate) links: Vec<(PathBuf, PathBuf)>,
    /// Each folder that the way leaves by `..`.
    pub(crate) detours: Vec<PathBuf>,
}

impl Route {
    /// Follows an absolute path as the kernel would, and goes on by name where it does not exist.
    pub(crate) fn of(path: &Path, disk: &dyn Disk) -> Self {
        let (links, detours) = Default::default();
        let mut route = Self { real: "/".into(), kind: Some(Kind::Folder), links, detours };
        route.follow(path, disk);
        route
    }

    fn follow(&mut self, path: &Path, disk: &dyn Disk) {
        for component in path.components() {
            match component {
                Component::Prefix(_) | Component::CurDir => {}
                Component::RootDir => self.real = "/".into(),
                Component::ParentDir => {
                    self.detours.push(self.real.clone());
                    self.real.pop();
                }
                Component::Normal(name) => {
                    self.real.push(name);
                    self.kind = self.kind.and_then(|_| disk.kind(&self.real));
                }
            }
            if self.kind == Some(Kind::Link) {
                let target = disk.link(&self.real).filter(|_| self.links.len() < MAX_LINKS);
                self.kind = target.is_some().then_some(Kind::Folder);
                if let Some(target) = target {
                    self.links.push((self.real.clone(), target.clone()));
                    self.real.pop();
                    self.follow(&target, disk);
                }
            }
        }
    }
}
