//! The system calls that the porter sees, and what their arguments mean.

use std::ffi::{CStr, OsStr, c_int, c_long};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use libc::seccomp_notif;
use rustix::fs::{AtFlags, Mode, OFlags, RenameFlags};

use crate::plan::system;

/// Each with the place of its flags.
pub(in crate::linux) const OPENS: &[(c_long, u8)] = &[
    (libc::SYS_openat, 2),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, 1),
];

pub(in crate::linux) const CHANGES: &[c_long] = &[
    libc::SYS_mkdirat,
    libc::SYS_unlinkat,
    libc::SYS_symlinkat,
    libc::SYS_truncate,
    libc::SYS_renameat2,
    #[cfg(not(target_arch = "riscv64"))]
    libc::SYS_renameat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_creat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_mkdir,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_unlink,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_rmdir,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_rename,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_symlink,
];

/// Each has its target first.
pub(in crate::linux) const SIGNALS: &[c_long] = &[
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
];

pub(super) enum Call {
    Signal(i32),
    File(Request),
}

/// Its paths are absolute, and have no link but in their last place.
pub(super) enum Request {
    Open(PathBuf, OFlags, Mode),
    MakeFolder(PathBuf, Mode),
    MakeLink { path: PathBuf, target: PathBuf },
    Truncate(PathBuf, u64),
    Remove(PathBuf, AtFlags),
    Rename(PathBuf, PathBuf, RenameFlags),
}

/// Returns `None` for a call that can only be left to the kernel.
#[expect(clippy::cast_possible_truncation, reason = "the kernel too reads only an int's own bits")]
pub(super) fn decode(notice: &seccomp_notif) -> Option<Call> {
    let (call, [first, second, third, fourth, fifth, _]) =
        (notice.data.nr.into(), notice.data.args);
    if SIGNALS.contains(&call) {
        return Some(Call::Signal(first as i32));
    }
    let at = |folder: u64, address| locate(notice.pid, folder as c_int, address);
    let here = |address| locate(notice.pid, libc::AT_FDCWD, address);
    let mode = |bits: u64| Mode::from_bits_truncate(bits as u32);
    let open =
        |path, flags: u64, bits| open(path, OFlags::from_bits_retain(flags as u32), mode(bits));
    let rename = |from, to, flags: u64| {
        Request::Rename(from, to, RenameFlags::from_bits_retain(flags as u32))
    };
    let link = |target, path| Some(Request::MakeLink { path, target: read(notice.pid, target)? });
    Some(Call::File(match call {
        libc::SYS_symlinkat => link(first, at(second, third)?)?,
        libc::SYS_truncate => Request::Truncate(followed(here(first)?), second),
        libc::SYS_openat => open(at(first, second)?, third, fourth),
        libc::SYS_mkdirat => Request::MakeFolder(at(first, second)?, mode(third)),
        libc::SYS_unlinkat => {
            Request::Remove(at(first, second)?, AtFlags::from_bits_retain(third as u32))
        }
        libc::SYS_renameat2 => rename(at(first, second)?, at(third, fourth)?, fifth),
        #[cfg(not(target_arch = "riscv64"))]
        libc::SYS_renameat => rename(at(first, second)?, at(third, fourth)?, 0),
        #[cfg(target_arch = "x86_64")]
        legacy => match legacy {
            libc::SYS_open => open(here(first)?, second, third),
            libc::SYS_creat => open(
                here(first)?,
                (OFlags::CREATE | OFlags::WRONLY | OFlags::TRUNC).bits().into(),
                second,
            ),
            libc::SYS_mkdir => Request::MakeFolder(here(first)?, mode(second)),
            libc::SYS_unlink => Request::Remove(here(first)?, AtFlags::empty()),
            libc::SYS_rmdir => Request::Remove(here(first)?, AtFlags::REMOVEDIR),
            libc::SYS_rename => rename(here(first)?, here(second)?, 0),
            libc::SYS_symlink => link(first, here(second)?)?,
            _ => return None,
        },
        #[cfg(not(target_arch = "x86_64"))]
        _ => return None,
    }))
}

fn open(path: PathBuf, flags: OFlags, mode: Mode) -> Request {
    let follows = !flags.intersects(OFlags::NOFOLLOW | OFlags::EXCL);
    Request::Open(if follows { followed(path) } else { path }, flags, mode)
}

fn followed(path: PathBuf) -> PathBuf {
    path.is_symlink().then(|| path.canonicalize().ok()).flatten().unwrap_or(path)
}

/// The text at `address` in a thread's memory.
fn read(thread: u32, address: u64) -> Option<PathBuf> {
    let mut bytes = [0; libc::PATH_MAX as usize];
    File::open(format!("/proc/{thread}/mem")).ok()?.read_at(&mut bytes, address).ok()?;
    Some(OsStr::from_bytes(CStr::from_bytes_until_nul(&bytes).ok()?.to_bytes()).into())
}

/// The path at `address` in a thread's memory, taken from its descriptor `folder`.
fn locate(thread: u32, folder: c_int, address: u64) -> Option<PathBuf> {
    let given = read(thread, address)?;
    let path = match folder {
        _ if given.is_absolute() => given,
        _ if given.as_os_str().is_empty() => return None,
        libc::AT_FDCWD => fs::read_link(format!("/proc/{thread}/cwd")).ok()?.join(given),
        _ => fs::read_link(format!("/proc/{thread}/fd/{folder}")).ok()?.join(given),
    };
    // To the host these are other files than to the program.
    let is_kernels = system::KERNEL.iter().any(|kernel| path.starts_with(kernel));
    if is_kernels && !path.starts_with(system::SHARED_MEMORY) {
        return None;
    }
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => Some(parent.canonicalize().ok()?.join(name)),
        _ => path.canonicalize().ok(),
    }
}
