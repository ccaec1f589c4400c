//! The porter: a thread of the host's that does, by name, what Landlock can allow only by inode.
//!
//! The program's calls reach it as seccomp notices (see `seccomp_unotify(2)`). For a path that the
//! plan allows and no rule covers, it makes the call itself, on its own copy of the path. Any other
//! call goes on to the kernel, where Landlock judges it. So a program gains nothing by changing a
//! path after the porter has read it.

pub(super) mod calls;
mod errands;
mod listener;

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::mpsc;
use std::{io, thread};

use rustix::io::Errno;
use rustix::process::{Pid, getpgid, test_kill_process};

use self::calls::Call;
use self::listener::{Answer, Listener};
use crate::plan::Files;
use crate::sys::descriptors;
use crate::tree::Tree;

const STACK_BYTES: usize = 128 << 10;

/// Serves `listener` until the last process below `keeper` has ended.
pub(crate) fn start(listener: OwnedFd, files: Files, keeper: Pid) -> io::Result<()> {
    let (number, (ready, wait)) = (listener.as_raw_fd(), mpsc::sync_channel(1));
    let serve = move || {
        // Closing a file drops its table's POSIX locks on it, and the host may hold some on a
        // database that it shares with the program.
        // SAFETY: this thread uses no descriptor of the host's but the listener.
        let apart = unsafe { descriptors::keep_in_own_table(number) };
        // Root's porter could otherwise open more than root's program.
        let prepared = apart.and_then(|()| super::drop_capabilities());
        if ready.send(prepared).is_err() || prepared.is_err() {
            return;
        }
        // SAFETY: in this thread's own table, nothing else owns that number.
        let listener = Listener::new(unsafe { OwnedFd::from_raw_fd(number) });
        while let Some(notice) = listener.next() {
            let answer = match calls::decode(&notice) {
                Some(Call::Signal(target)) => signal(target, keeper),
                Some(Call::File(request)) if listener.is_waiting(&notice) => {
                    errands::run(&files, notice.pid, &request).unwrap_or(Answer::Continue)
                }
                _ => Answer::Continue,
            };
            listener.answer(&notice, answer);
        }
    };
    thread::Builder::new().name("sandbox-porter".into()).stack_size(STACK_BYTES).spawn(serve)?;
    wait.recv().map_err(io::Error::other)??;
    drop(listener);
    Ok(())
}

/// Keeps signals inside the tree, where neither a namespace nor Landlock does. The target is a
/// number in a register, which cannot change before the kernel uses it.
fn signal(target: i32, keeper: Pid) -> Answer {
    // The sender's own group. It has its own session, so no stranger is in that.
    let Some(process) = Pid::from_raw(target.saturating_abs()) else { return Answer::Continue };
    let leads_group = || getpgid(Some(process)) == Ok(process);
    if Tree::below(keeper).contains(process) && (target > 0 || leads_group()) {
        Answer::Continue
    } else {
        Answer::Done(test_kill_process(process).and(Err(Errno::PERM)))
    }
}
