//! A keeper's signals. All stay blocked, and `SIGCHLD` gets in only during a wait, so an exit just
//! before the wait is not missed.

use std::ffi::c_int;
use std::time::Duration;
use std::{io, mem, ptr};

use super::check;

/// The highest signal number on any supported system.
const LAST_SIGNAL: c_int = 64;

/// What ended a wait.
#[derive(PartialEq)]
pub(crate) enum Wake {
    /// A child changed state.
    Child,
    /// Stdin is readable, closed or broken.
    Stdin,
}

/// Blocks every signal, and forgets how the host handled or ignored each.
pub(crate) fn hold() -> io::Result<()> {
    // A signal with no handler would not interrupt a wait. `exec` undoes this one.
    extern "C" fn interrupt(_: c_int) {}

    set_mask(&all_signals())?;
    for signal in 1..=LAST_SIGNAL {
        // SAFETY: the default action runs no code. Numbers that cannot be set are refused.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    // SAFETY: the handler has the right signature, and does nothing.
    unsafe { libc::signal(libc::SIGCHLD, interrupt as *const () as libc::sighandler_t) };
    Ok(())
}

/// Unblocks every signal, as a program expects to find them.
pub(crate) fn release() -> io::Result<()> {
    set_mask(&no_signals())
}

/// Sleeps until a child changes state, or there is something to read on stdin.
pub(crate) fn await_child_or_stdin() -> Wake {
    // SAFETY: all zeroes is an empty set, and every set has room for descriptor 0.
    let mut stdin = unsafe {
        let mut descriptors = mem::zeroed();
        libc::FD_SET(libc::STDIN_FILENO, &raw mut descriptors);
        descriptors
    };
    match select(Some(&mut stdin), None) {
        Err(error) if error.kind() == io::ErrorKind::Interrupted => Wake::Child,
        _ => Wake::Stdin,
    }
}

/// Sleeps until a child changes state, for `limit` at most.
pub(crate) fn await_child(limit: Duration) {
    let limit = libc::timespec {
        tv_sec: limit.as_secs().try_into().unwrap_or_default(),
        tv_nsec: limit.subsec_nanos().cast_signed().into(),
    };
    // After a timeout and an interruption alike, the caller looks again.
    let _ = select(None, Some(&limit));
}

/// `pselect` is the one call that both Linux and macOS have for unblocking and waiting in one step.
fn select(stdin: Option<&mut libc::fd_set>, limit: Option<&libc::timespec>) -> io::Result<c_int> {
    let stdin = stdin.map_or(ptr::null_mut(), ptr::from_mut);
    let limit = limit.map_or(ptr::null(), ptr::from_ref);
    let mut mask = all_signals();
    // SAFETY: each pointer is either null, where that is allowed, or to a live value.
    check(unsafe {
        libc::sigdelset(&raw mut mask, libc::SIGCHLD);
        libc::pselect(1, stdin, ptr::null_mut(), ptr::null_mut(), limit, &raw const mask)
    })
}

fn set_mask(mask: &libc::sigset_t) -> io::Result<()> {
    // SAFETY: the new mask is a live value, and the old one is not asked for.
    check(unsafe { libc::sigprocmask(libc::SIG_SETMASK, mask, ptr::null_mut()) }).map(drop)
}

fn all_signals() -> libc::sigset_t {
    let mut signals = no_signals();
    // SAFETY: the pointer is to a live set.
    unsafe { libc::sigfillset(&raw mut signals) };
    signals
}

fn no_signals() -> libc::sigset_t {
    // SAFETY: a set is plain integers, for which zeroes are valid, and the pointer is to it.
    unsafe {
        let mut signals = mem::zeroed();
        libc::sigemptyset(&raw mut signals);
        signals
    }
}
