//! The calls on files that the porter makes for a program.

use std::ffi::OsStr;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, RenameFlags, ResolveFlags};

use super::calls::Request;
use super::listener::Answer;
use crate::plan::{Errand, Files};
use crate::{Access, SystemDisk};

const HANDLE: OFlags = OFlags::PATH.union(OFlags::CLOEXEC);
/// A file of the user's that runs as its owner would be a way out for another user.
const PLAIN_MODES: Mode = Mode::from_raw_mode(0o777);

/// Returns `None` for what is the kernel's to judge.
pub(super) fn run(files: &Files, thread: u32, request: &Request) -> Option<Answer> {
    let entry = |path, wanted| Entry::new(path, files.errand(path, wanted, &SystemDisk)?, thread);
    match request {
        Request::Open(path, flags, mode) => {
            let changes = OFlags::WRONLY | OFlags::RDWR | OFlags::CREATE | OFlags::TRUNC;
            let wanted = if flags.intersects(changes) { Access::Write } else { Access::Read };
            entry(path, wanted)?.open(*flags, *mode & PLAIN_MODES)
        }
        Request::MakeFolder(path, mode) => {
            let entry = entry(path, Access::Write).filter(|entry| entry.errand != Errand::Data)?;
            Some(Answer::Done(fs::mkdirat(entry.folder, entry.name, *mode & PLAIN_MODES)))
        }
        Request::Remove(path, flags) => {
            let entry = entry(path, Access::Write).filter(|_| !files.is_fixed(path))?;
            Some(Answer::Done(fs::unlinkat(entry.folder, entry.name, *flags)))
        }
        Request::Rename(from, to, flags) => rename(files, thread, [from, to], *flags),
    }
}

fn rename(files: &Files, thread: u32, paths: [&Path; 2], flags: RenameFlags) -> Option<Answer> {
    let is_free = |path: &&Path| {
        files.access(path, &SystemDisk) == Some(Access::Write) && !files.is_fixed(path)
    };
    if !paths.iter().all(is_free) || !RenameFlags::NOREPLACE.contains(flags) {
        return None;
    }
    // The stricter end decides how both are reached.
    let errands = paths.map(|path| files.errand(path, Access::Write, &SystemDisk));
    let errand = errands.into_iter().flatten().max_by_key(|errand| *errand != Errand::Unruled)?;
    let [from, to] = paths.map(|path| Entry::new(path, errand, thread));
    let (from, to) = from.zip(to)?;
    // A folder or a link could bring in what the porter would not have made there.
    if errand != Errand::Unruled && from.kind() != Some(FileType::RegularFile) {
        return None;
    }
    Some(Answer::Done(fs::renameat_with(from.folder, from.name, to.folder, to.name, flags)))
}

/// A name in a folder that is held open, so that no link can come between the check and the call.
struct Entry<'a> {
    folder: OwnedFd,
    name: &'a OsStr,
    errand: Errand,
}

impl<'a> Entry<'a> {
    fn new(path: &'a Path, errand: Errand, thread: u32) -> Option<Self> {
        // The program's own mounts, unless those are read-only here.
        let root = if errand == Errand::Unruled { &format!("/proc/{thread}/root") } else { "/" };
        let root = fs::open(root, HANDLE, Mode::empty()).ok()?;
        let exactly = ResolveFlags::IN_ROOT | ResolveFlags::NO_SYMLINKS;
        let folder = fs::openat2(root, path.parent()?, HANDLE, Mode::empty(), exactly).ok()?;
        Some(Self { folder, name: path.file_name()?, errand })
    }

    fn kind(&self) -> Option<FileType> {
        let status = fs::statat(&self.folder, self.name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
        Some(FileType::from_raw_mode(status.st_mode))
    }

    /// A folder of the host's own mounts would lead out of the program's by `..`.
    fn may_hand_over(&self, kind: FileType) -> bool {
        kind == FileType::RegularFile
            || (kind == FileType::Directory && self.errand == Errand::Unruled)
    }

    fn open(&self, flags: OFlags, mode: Mode) -> Option<Answer> {
        let is_unusual = flags.contains(OFlags::PATH) || flags.contains(OFlags::TMPFILE);
        if is_unusual || !self.kind().is_none_or(|kind| self.may_hand_over(kind)) {
            return None;
        }
        // It could become a named pipe before it is opened, and that must not block the porter.
        let careful = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let file = match fs::openat(&self.folder, self.name, flags | careful, mode) {
            Ok(file) => file,
            Err(error) => return Some(Answer::Done(Err(error))),
        };
        let kind = FileType::from_raw_mode(fs::fstat(&file).ok()?.st_mode);
        fs::fcntl_setfl(&file, flags).ok().filter(|()| self.may_hand_over(kind))?;
        Some(Answer::Opened { file, close_on_exec: flags.contains(OFlags::CLOEXEC) })
    }
}
