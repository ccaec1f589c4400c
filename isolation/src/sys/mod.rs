//! Calls for the child of a fork that neither `std` nor `rustix` offers. All are async-signal-safe
//! unless they say otherwise.

#![expect(unsafe_code, reason = "these calls exist only in libc")]

pub(crate) mod descriptors;
mod exec;
pub(crate) mod signals;

use std::ffi::c_int;
use std::io;

use rustix::process::Pid;

pub(crate) use exec::Exec;

/// Returns the child's id in the parent, and `None` in the child.
///
/// # Safety
///
/// The caller must itself be the child of a fork. It then has one thread, and the locks that fork
/// handlers take were released by the first fork. Both sides must stay async-signal-safe.
pub(crate) unsafe fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: the caller's promise.
    check(unsafe { libc::fork() }).map(Pid::from_raw)
}

/// Exits without running the host's exit handlers or flushing its buffers a second time.
pub(crate) fn exit(code: c_int) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code) }
}

/// Has this process killed if its single-threaded parent is. Only Linux can.
#[cfg_attr(not(target_os = "linux"), expect(clippy::unnecessary_wraps, reason = "Linux can fail"))]
pub(crate) fn die_with_parent() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    Ok(())
}

/// Makes this fork less like the host, where the system allows. With a name of its own, it is
/// spared by a `killall` of the host; and its copy of the host's memory stays out of core dumps.
pub(crate) fn stand_apart() {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{DumpableBehavior, set_dumpable_behavior};
        // Neither is worth failing a launch for.
        let _ = rustix::thread::set_name(c"tree-keeper");
        let _ = set_dumpable_behavior(DumpableBehavior::NotDumpable);
    }
}

fn check(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// The result of a raw system call that returns an `int`.
#[cfg(target_os = "linux")]
pub(crate) fn check_long(result: std::ffi::c_long) -> rustix::io::Result<c_int> {
    use rustix::io::Errno;
    let failed = || Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::IO);
    c_int::try_from(result).ok().filter(|result| *result >= 0).ok_or_else(failed)
}
