//! Getting rid of the descriptors that a fork inherits.

use std::ops::Range;
use std::os::fd::RawFd;

use rustix::process::{Resource, getrlimit};

/// Where closing one by one stops if the process's own limit is higher: Linux's default ceiling.
const MAX_DESCRIPTORS: RawFd = 1 << 20;

/// Has `exec` close everything above stderr. Closing them now would take away the pipe on which
/// `std` reports that `exec` failed.
pub(crate) fn keep_only_stdio_on_exec() {
    let first = libc::STDERR_FILENO + 1;
    #[cfg(target_os = "linux")]
    // SAFETY: with this flag, nothing is closed yet.
    if unsafe { close_range(first, libc::CLOSE_RANGE_CLOEXEC) } {
        return;
    }
    for descriptor in all_from(first) {
        // SAFETY: this only sets a flag, and fails harmlessly on a number that is not in use.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}

/// Closes every descriptor from `first` up.
///
/// # Safety
///
/// Whatever owns those descriptors must never use or drop them again.
pub(crate) unsafe fn close_from(first: RawFd) {
    #[cfg(target_os = "linux")]
    // SAFETY: the caller's promise.
    if unsafe { close_range(first, 0) } {
        return;
    }
    for descriptor in all_from(first) {
        // SAFETY: the caller's promise.
        unsafe { libc::close(descriptor) };
    }
}

/// Gives this thread a table of its own, which holds only stdio and `kept`.
///
/// # Safety
///
/// The thread must never use or drop any other descriptor that existed before.
#[cfg(target_os = "linux")]
pub(crate) unsafe fn keep_in_own_table(kept: RawFd) -> rustix::io::Result<()> {
    let (first, last) = (libc::STDERR_FILENO + 1, kept - 1);
    // SAFETY: the calls take no pointers; the rest is the caller's promise.
    unsafe {
        if !close_range(kept + 1, libc::CLOSE_RANGE_UNSHARE) {
            return Err(rustix::io::Errno::NOSYS);
        }
        if first <= last {
            super::check_long(libc::syscall(libc::SYS_close_range, first, last, 0))?;
        }
    }
    Ok(())
}

/// Acts on every descriptor from `first` up, and returns whether the kernel could (5.11 and later).
///
/// # Safety
///
/// Whatever owns a descriptor that this closes must never use or drop it again.
#[cfg(target_os = "linux")]
unsafe fn close_range(first: RawFd, flags: libc::c_uint) -> bool {
    // SAFETY: the call takes no pointers; the rest is the caller's promise.
    unsafe { libc::syscall(libc::SYS_close_range, first, libc::c_uint::MAX, flags) == 0 }
}

fn all_from(first: RawFd) -> Range<RawFd> {
    let limit = getrlimit(Resource::Nofile).current.and_then(|limit| limit.try_into().ok());
    first..limit.unwrap_or(MAX_DESCRIPTORS).min(MAX_DESCRIPTORS)
}
