//! Builds the planned root in a new mount namespace, and lets go of the host's.

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::Path;

use rustix::fs::{self, AtFlags, CWD, Mode, OFlags, ResolveFlags};
use rustix::io::Errno;
use rustix::mount::{
    self, FsMountFlags, FsOpenFlags, MountAttrFlags, MountPropagationFlags, MoveMountFlags,
    OpenTreeFlags, UnmountFlags,
};
use rustix::process;

use super::{During, Failed, c_path, write_file};
use crate::plan::{Mount, Step};
use crate::{Access, Kind, Limits};

/// Nothing can be made in such a folder without capabilities, so nothing is written to be lost.
const FOLDER_MODE: Mode = Mode::from_raw_mode(0o555);
const INERT: MountAttrFlags =
    MountAttrFlags::MOUNT_ATTR_NOSUID.union(MountAttrFlags::MOUNT_ATTR_NODEV);
const READ_ONLY: MountAttrFlags = MountAttrFlags::MOUNT_ATTR_RDONLY;

pub(super) struct Root {
    /// Each with its absolute path, and the same path from the new root.
    actions: Vec<(Action, CString, CString)>,
    scratch_size: CString,
    pid_max: Option<String>,
}

enum Action {
    Folder,
    File,
    Link(CString),
    Mount(Mount),
}

impl Root {
    pub(super) fn prepare(
        steps: &[Step],
        limits: Limits,
        pid_max: Option<u32>,
    ) -> io::Result<Self> {
        let actions = steps.iter().map(|step| {
            let (path, action) = match step {
                Step::Folder(path) => (path, Action::Folder),
                Step::File(path) => (path, Action::File),
                Step::Link { path, target } => (path, Action::Link(c_path(target)?)),
                Step::Mount(path, mount) => (path, Action::Mount(*mount)),
            };
            let inner = path.strip_prefix("/").unwrap_or(Path::new(""));
            Ok((action, c_path(path)?, c_path(inner)?))
        });
        Ok(Self {
            actions: actions.collect::<io::Result<_>>()?,
            scratch_size: CString::new(limits.memory_bytes().to_string())?,
            pid_max: pid_max.map(|most| most.to_string()),
        })
    }

    pub(super) fn build(&self) -> Result<(), Failed<'_>> {
        let downstream = MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC;
        mount::mount_change(c"/", downstream).during("detaching the mounts")?;
        if let Some(most) = &self.pid_max {
            // Any `/proc` shows the value of its reader's PID namespace.
            write_file(c"/proc/sys/kernel/pid_max", most).during("limiting processes")?;
        }
        // A mount on `/` is not seen from this process's root, so the host's paths keep working.
        let root = new_mount(c"tmpfs", &[(c"mode", c"555")], INERT).during("making a root")?;
        let from_handle = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH;
        mount::move_mount(&root, c"", CWD, c"/", from_handle).during("making a root")?;

        for (action, path, inner) in &self.actions {
            self.act(root.as_fd(), action, path, inner).during_for("mounting", path)?;
        }

        set_attributes(root.as_fd(), READ_ONLY, 0).during("sealing the root")?;
        process::fchdir(&root).during("changing the root")?;
        process::pivot_root(c".", c".").during("changing the root")?;
        mount::unmount(c".", UnmountFlags::DETACH).during("changing the root")
    }

    fn act(
        &self,
        root: BorrowedFd<'_>,
        action: &Action,
        path: &CStr,
        inner: &CStr,
    ) -> io::Result<()> {
        let mount = match action {
            Action::Folder => return Ok(fs::mkdirat(root, inner, FOLDER_MODE)?),
            Action::File => return Ok(create(root, inner).map(drop)?),
            Action::Link(target) => return Ok(fs::symlinkat(target, root, inner)?),
            Action::Mount(mount) => *mount,
        };
        let target = match open_real(root, inner) {
            // It went away after it was planned, and so has nothing to show or to hide.
            Err(Errno::NOENT) => return Ok(()),
            target => target?,
        };
        let source = match mount {
            Mount::Host { access, kind } => {
                let mut flags = INERT;
                flags.set(READ_ONLY, access == Access::Read || kind == Kind::Device);
                flags.set(MountAttrFlags::MOUNT_ATTR_NODEV, kind != Kind::Device);
                bind(open_real(CWD, path)?.as_fd(), flags)?
            }
            Mount::Scratch => new_mount(c"tmpfs", &[(c"size", &self.scratch_size)], INERT)?,
            Mount::Blind => new_mount(c"tmpfs", &[(c"mode", c"555"), (c"size", c"4k")], INERT)?,
            Mount::Shut => bind(open_real(CWD, c"/dev/null")?.as_fd(), INERT | READ_ONLY)?,
            Mount::Text(text) => return Ok(mount_text(root, text, target.as_fd())?),
            // The keeper is not shown, since its command line is the host's.
            Mount::Processes => {
                new_mount(c"proc", &[(c"hidepid", c"ptraceable")], INERT | READ_ONLY)?
            }
            Mount::Terminals => {
                new_mount(c"devpts", &[(c"ptmxmode", c"666")], MountAttrFlags::MOUNT_ATTR_NOSUID)?
            }
        };
        Ok(attach(&source, target.as_fd())?)
    }
}

/// Refuses any link, since one could have been put there after the plan was made.
pub(super) fn open_real(from: BorrowedFd<'_>, path: &CStr) -> rustix::io::Result<OwnedFd> {
    fs::openat2(
        from,
        path,
        OFlags::PATH | OFlags::CLOEXEC,
        Mode::empty(),
        ResolveFlags::NO_SYMLINKS,
    )
}

fn create(root: BorrowedFd<'_>, name: &CStr) -> rustix::io::Result<OwnedFd> {
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    fs::openat(root, name, flags, Mode::from_raw_mode(0o444))
}

fn mount_text(root: BorrowedFd<'_>, text: &str, target: BorrowedFd<'_>) -> rustix::io::Result<()> {
    let name = c".text";
    let file = create(root, name)?;
    rustix::io::write(&file, text.as_bytes())?;
    attach(&bind(file.as_fd(), INERT | READ_ONLY)?, target)?;
    fs::unlinkat(root, name, AtFlags::empty())
}

fn new_mount(
    kind: &CStr,
    options: &[(&CStr, &CStr)],
    flags: MountAttrFlags,
) -> rustix::io::Result<OwnedFd> {
    let context = mount::fsopen(kind, FsOpenFlags::FSOPEN_CLOEXEC)?;
    for &(name, value) in options {
        mount::fsconfig_set_string(&context, name, value)?;
    }
    mount::fsconfig_create(&context)?;
    mount::fsmount(&context, FsMountFlags::FSMOUNT_CLOEXEC, flags)
}

/// A copy of the tree of mounts at `source`, with `flags` on each.
fn bind(source: BorrowedFd<'_>, flags: MountAttrFlags) -> rustix::io::Result<OwnedFd> {
    let copy = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_EMPTY_PATH
        | OpenTreeFlags::AT_RECURSIVE;
    let tree = mount::open_tree(source, c"", copy)?;
    set_attributes(tree.as_fd(), flags, libc::AT_RECURSIVE).map(|()| tree)
}

fn attach(source: &OwnedFd, target: BorrowedFd<'_>) -> rustix::io::Result<()> {
    let handles = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    mount::move_mount(source, c"", target, c"", handles)
}

fn set_attributes(
    tree: BorrowedFd<'_>,
    flags: MountAttrFlags,
    depth: i32,
) -> rustix::io::Result<()> {
    let attributes = libc::mount_attr {
        attr_set: flags.bits().into(),
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    // SAFETY: the path and the attributes are live values, and the size is theirs.
    let result = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            tree.as_raw_fd(),
            c"".as_ptr(),
            libc::AT_EMPTY_PATH | depth,
            &raw const attributes,
            size_of_val(&attributes),
        )
    };
    crate::sys::check_long(result).map(drop)
}
