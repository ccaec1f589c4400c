//! The keeper: a process between the host and the program, whose one job is to end the tree.
//!
//! ```text
//! host ── keeper ─┬─ program ── its children
//!                 └─ orphans that it adopted
//! ```
//!
//! Host and keeper share a socket, the lifeline. Two [`Report`]s arrive on it, and the
//! host sends nothing: it only closes its end, or has it closed by dying. `PR_SET_PDEATHSIG` could
//! not do that job, since it follows the thread that spawned and reaches only one process.
//!
//! The keeper is a fork of a threaded host and never calls `exec`. So all of this module but
//! [`interpose`] is async-signal-safe: it does not allocate, lock, log or panic.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process_group, setsid, wait};
use rustix::stdio::{dup2_stdin, stdin};

use crate::sys::signals::{self, Wake};
use crate::sys::{self, Exec, descriptors};
use crate::tree::Tree;

/// How long the cleanup command may take.
const CLEANUP_LIMIT: Duration = Duration::from_secs(10);
/// How long to go on killing. Another user's process, or one stuck in the kernel, may never die.
const KILL_LIMIT: Duration = Duration::from_secs(10);
/// How often a stopping tree is looked at, when no child's exit prompts a look.
const TICK: Duration = Duration::from_millis(20);

/// A native-endian integer: first the program's id, later its raw wait status.
pub(crate) type Report = [u8; 4];

/// A sandbox's part in a launch. Each step runs in the child of a fork, and is async-signal-safe.
pub(crate) trait Confine: Send + Sync {
    /// Comes first. The process that it returns in becomes the keeper.
    fn enter(&mut self) -> io::Result<()>;

    /// The id by which the host knows this process, if that is not its own.
    fn id_for_host(&self) -> Option<i32>;

    /// Comes last, in the program's process.
    fn restrict(&mut self) -> io::Result<()>;
}

/// Makes `command` spawn a keeper, which in turn starts the program. Returns the host's end of the
/// lifeline.
///
/// `cleanup` ends what signals cannot reach. The keeper exits with 0 if it left nothing behind.
#[expect(unsafe_code, reason = "std has no safe way to run code between fork and exec")]
pub(crate) fn interpose(
    command: &mut Command,
    grace: Duration,
    cleanup: Option<Exec>,
    mut sandbox: Option<Box<dyn Confine>>,
) -> io::Result<UnixStream> {
    Tree::check_support()?;
    let (host_end, keeper_end) = UnixStream::pair()?;

    let split = move || {
        // In a session of its own, the keeper survives a signal to the host's process group.
        setsid()?;
        signals::hold()?;
        sandbox.as_mut().map_or(Ok(()), |sandbox| sandbox.enter())?;
        Tree::adopt_orphans()?;
        // SAFETY: this is the single-threaded child of a fork, and both sides stay
        // async-signal-safe.
        let Some(program) = (unsafe { sys::fork() })? else {
            let id = sandbox.as_ref().and_then(|sandbox| sandbox.id_for_host());
            report(&keeper_end, id.unwrap_or_else(|| getpid().as_raw_pid()));
            prepare_program()?;
            return sandbox.as_mut().map_or(Ok(()), |sandbox| sandbox.restrict());
        };

        // The lifeline takes the place of stdin, so that every higher descriptor can go.
        dup2_stdin(&keeper_end)?;
        // SAFETY: the keeper leaves by `sys::exit`, so no owner uses or drops a descriptor again.
        unsafe { descriptors::close_from(libc::STDIN_FILENO + 1) };
        sys::stand_apart();

        let keeper = Keeper {
            program: Some(program),
            cleanup: Cleanup::NotStarted,
            tree: Tree::of(program),
        };
        let left_nothing = keeper.run(grace, cleanup.as_ref());
        sys::exit(i32::from(!left_nothing))
    };
    // SAFETY: the closure is async-signal-safe, as is everything below that it calls.
    unsafe { command.pre_exec(split) };
    Ok(host_end)
}

/// Runs in the program's process, which `std` goes on to `exec`.
fn prepare_program() -> io::Result<()> {
    // In a session of its own, the program cannot hit the keeper with `kill 0`.
    setsid()?;
    sys::die_with_parent()?;
    descriptors::keep_only_stdio_on_exec();
    signals::release()
}

fn report(lifeline: impl AsFd, value: i32) {
    let report: Report = value.to_ne_bytes();
    // This fails only if the host is gone, and the tree must be stopped all the same.
    let _ = rustix::io::write(lifeline, &report);
}

struct Keeper {
    /// The program, until it is reaped. While it is here, its id cannot name another process.
    program: Option<Pid>,
    cleanup: Cleanup,
    tree: Tree,
}

#[derive(Clone, Copy, PartialEq)]
enum Cleanup {
    NotStarted,
    Running(Pid),
    Finished { succeeded: bool },
}

impl Keeper {
    /// Lives out the tree's life, and returns whether nothing is left of it.
    fn run(mut self, grace: Duration, cleanup: Option<&Exec>) -> bool {
        self.watch();
        self.wait_until(grace, Self::program_has_exited);

        if !self.tree_is_empty() {
            self.tree.signal(Signal::TERM);
            self.wait_until(grace, Self::tree_is_empty);
        }
        let cleaned = cleanup.is_none_or(|command| self.clean_up(command));
        // A process can fork while it is being looked for, so one round may not be enough.
        let killed = self.wait_until(KILL_LIMIT, |keeper| {
            let is_empty = keeper.tree_is_empty();
            if !is_empty {
                keeper.tree.signal(Signal::KILL);
            }
            is_empty
        });
        cleaned && killed
    }

    /// Sleeps until the program exits or the host lets go.
    fn watch(&mut self) {
        while !self.program_has_exited() {
            if signals::await_child_or_stdin() == Wake::Stdin {
                break;
            }
        }
    }

    /// Runs the cleanup command, and returns whether it succeeded.
    #[expect(unsafe_code, reason = "starting a command takes a fork")]
    fn clean_up(&mut self, command: &Exec) -> bool {
        // A client that still ran could start its container after the cleanup had looked for it.
        if let Some(program) = self.program {
            let _ = kill_process_group(program, Signal::KILL);
        }
        // SAFETY: a keeper exists only in the child of a fork, and stays async-signal-safe.
        let Ok(child) = (unsafe { command.spawn() }) else { return false };
        self.cleanup = Cleanup::Running(child);
        self.wait_until(CLEANUP_LIMIT, |keeper| {
            keeper.reap();
            !matches!(keeper.cleanup, Cleanup::Running(_))
        });
        self.cleanup == Cleanup::Finished { succeeded: true }
    }

    /// Returns whether `done` came true within `limit`.
    fn wait_until(&mut self, limit: Duration, done: impl Fn(&mut Self) -> bool) -> bool {
        let start = Instant::now();
        while !done(self) {
            if start.elapsed() >= limit {
                return false;
            }
            signals::await_child(TICK);
        }
        true
    }

    fn program_has_exited(&mut self) -> bool {
        self.reap();
        self.program.is_none()
    }

    fn tree_is_empty(&mut self) -> bool {
        let has_children = self.reap();
        !has_children && !self.tree.has_strays()
    }

    /// Collects every child that has exited, and returns whether any still runs.
    fn reap(&mut self) -> bool {
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some((child, status))) if self.program == Some(child) => {
                    self.program = None;
                    report(stdin(), status.as_raw());
                }
                Ok(Some((child, status))) if self.cleanup == Cleanup::Running(child) => {
                    self.cleanup = Cleanup::Finished { succeeded: status.exit_status() == Some(0) };
                }
                Ok(Some(_orphan)) => {}
                Ok(None) => return true,
                Err(_no_children) => return false,
            }
        }
    }
}
