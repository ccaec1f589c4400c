//! The calls on files that the porter makes for a program.

use std::ffi::OsStr;
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags, RenameFlags, ResolveFlags};
use rustix::io::Errno;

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
            let entry = entry(path, wanted).filter(|_| !files.shadows_code(path, &SystemDisk))?;
            let creates = flags.contains(OFlags::CREATE);
            let mode = if creates { masked(*mode, thread)? } else { Mode::empty() };
            let close_on_exec = flags.contains(OFlags::CLOEXEC);
            Some(match entry.open(*flags, mode)? {
                Ok(file) => Answer::Opened { file, close_on_exec },
                Err(error) => Answer::Done(Err(error)),
            })
        }
        Request::Truncate(path, length) => {
            let file = entry(path, Access::Write)?.open(OFlags::WRONLY, Mode::empty())?;
            Some(Answer::Done(file.and_then(|file| fs::ftruncate(file, *length))))
        }
        Request::MakeLink { path, target } => {
            let is_free = |entry: &Entry| entry.errand == Errand::Unruled && !files.is_fixed(path);
            let entry = entry(path, Access::Write).filter(is_free)?;
            Some(Answer::Done(fs::symlinkat(target, entry.folder, entry.name)))
        }
        Request::MakeFolder(path, mode) => {
            let entry = entry(path, Access::Write).filter(|entry| entry.errand != Errand::Data)?;
            Some(Answer::Done(fs::mkdirat(entry.folder, entry.name, masked(*mode, thread)?)))
        }
        Request::Remove(path, flags) => {
            let entry = entry(path, Access::Write).filter(|_| !files.is_fixed(path))?;
            Some(Answer::Done(fs::unlinkat(entry.folder, entry.name, *flags)))
        }
        Request::Rename(from, to, flags) => rename(files, thread, [from, to], *flags),
    }
}

/// Applies the program's `umask`, since the kernel will apply only the host's.
fn masked(mode: Mode, thread: u32) -> Option<Mode> {
    let status = std::fs::read(format!("/proc/{thread}/status")).ok()?;
    let mask = status.split(|&byte| byte == b'\n').find_map(|line| line.strip_prefix(b"Umask:\t"));
    let mask = u32::from_str_radix(str::from_utf8(mask?).ok()?, 8).ok()?;
    Some(mode & PLAIN_MODES & !Mode::from_raw_mode(mask))
}

fn rename(files: &Files, thread: u32, paths: [&Path; 2], flags: RenameFlags) -> Option<Answer> {
    let is_free = |path: &&Path| {
        files.access(path, &SystemDisk) == Some(Access::Write)
            && !files.is_fixed(path)
            && !files.shadows_code(path, &SystemDisk)
    };
    if !paths.iter().all(is_free) || !RenameFlags::NOREPLACE.contains(flags) {
        return None;
    }
    let errands = paths.map(|path| files.errand(path, Access::Write, &SystemDisk));
    let is_strict = errands.map(|errand| errand.is_some_and(|errand| errand != Errand::Unruled));
    // The program could swap such a source for a link after it is checked. This error has it copy.
    if is_strict == [false, true] {
        return Some(Answer::Done(Err(Errno::XDEV)));
    }
    // The stricter end decides how both are reached.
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

    fn open(&self, flags: OFlags, mode: Mode) -> Option<Result<OwnedFd, Errno>> {
        let is_unusual = flags.contains(OFlags::PATH) || flags.contains(OFlags::TMPFILE);
        if is_unusual || !self.kind().is_none_or(|kind| self.may_hand_over(kind)) {
            return None;
        }
        // It could become a named pipe before it is opened, and that must not block the porter.
        let careful = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let file = match fs::openat(&self.folder, self.name, flags | careful, mode) {
            Ok(file) => file,
            Err(error) => return Some(Err(error)),
        };
        let kind = FileType::from_raw_mode(fs::fstat(&file).ok()?.st_mode);
        fs::fcntl_setfl(&file, flags).ok().filter(|()| self.may_hand_over(kind))?;
        Some(Ok(file))
    }
}
