//! Starting a process that is meant to outlive its parent.

use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::sys::descriptors;

/// Makes `command` start in a session of its own, with no inherited descriptor beyond its stdio.
///
/// This suits a daemon: the terminal's signals do not reach it, and it holds open no pipe that
/// someone is waiting on. Its stdio is still the caller's to set. Do not also set a process group,
/// since a group's leader cannot start a session.
#[expect(unsafe_code, reason = "std has no safe way to run code between fork and exec")]
pub fn detach(command: &mut Command) {
    let leave = || {
        rustix::process::setsid()?;
        descriptors::keep_only_stdio_on_exec();
        Ok(())
    };
    // SAFETY: the closure makes only async-signal-safe calls.
    unsafe { command.pre_exec(leave) };
}
