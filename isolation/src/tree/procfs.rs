//! On Linux the keeper is a subreaper, so its tree is every process whose parents lead to it,
//! whatever group or session that process has moved to.

use std::ffi::CStr;
use std::io::{self, Write};
use std::mem::MaybeUninit;

use rustix::fs::{Mode, OFlags, RawDir, open};
use rustix::io::Errno;
use rustix::process::{
    Pid, PidfdFlags, Signal, getpid, kill_process, pidfd_open, pidfd_send_signal,
    set_child_subreaper,
};

/// How far a line of parents is followed. Deeper processes come into reach as those above die.
const MAX_DEPTH: usize = 256;
const LISTING_BYTES: usize = 4096;
const STAT_PATH_BYTES: usize = "/proc/2147483647/stat\0".len();
/// Enough of a `stat` file to hold the id, the longest name, the state and the parent.
const STAT_BYTES: usize = 128;
const READ: OFlags = OFlags::RDONLY.union(OFlags::CLOEXEC);

pub(crate) struct Tree {
    keeper: Pid,
}

impl Tree {
    /// Refuses a `/proc` of another PID namespace, whose ids would name the wrong processes.
    pub(crate) fn check_support() -> io::Result<()> {
        let own = std::fs::read_link("/proc/self").ok();
        if own.and_then(|id| parse_pid(id.as_os_str().as_encoded_bytes())) == Some(getpid()) {
            Ok(())
        } else {
            let reason = "/proc is not mounted for this PID namespace";
            Err(io::Error::new(io::ErrorKind::Unsupported, reason))
        }
    }

    pub(crate) fn adopt_orphans() -> io::Result<()> {
        Ok(set_child_subreaper(Some(getpid()))?)
    }

    pub(crate) fn of(_program: Pid) -> Self {
        Self::below(getpid())
    }

    pub(crate) fn below(keeper: Pid) -> Self {
        Self { keeper }
    }

    /// Whether the tree has members although the keeper has no children. A subreaper's never does.
    #[expect(clippy::unused_self, reason = "other systems have to look")]
    pub(crate) fn has_strays(&mut self) -> bool {
        false
    }

    /// Scans all of `/proc`, because many kernels are built without its `children` files.
    pub(crate) fn signal(&self, signal: Signal) {
        let Ok(proc) = open(c"/proc", READ, Mode::empty()) else { return };
        let mut buffer = [MaybeUninit::uninit(); LISTING_BYTES];
        let mut listing = RawDir::new(proc, &mut buffer);
        while let Some(Ok(entry)) = listing.next() {
            if let Some(process) = parse_pid(entry.file_name().to_bytes()) {
                self.signal_if_member(process, signal);
            }
        }
    }

    fn signal_if_member(&self, process: Pid, signal: Signal) {
        // Opened before the check, the handle cannot come to mean a stranger who took over the id.
        let handle = pidfd_open(process, PidfdFlags::empty());
        if !self.contains(process) {
            return;
        }
        // The keeper goes by who is left, not by who could be signalled.
        let _ = match handle {
            Ok(handle) => pidfd_send_signal(handle, signal),
            Err(Errno::SRCH) => Ok(()),
            // Linux before 5.3 has no such handles, and some seccomp profiles refuse them.
            Err(_) => kill_process(process, signal),
        };
    }

    pub(crate) fn contains(&self, process: Pid) -> bool {
        let mut current = process;
        for _ in 0..MAX_DEPTH {
            current = match parent_of(current) {
                Ok(Some(parent)) if parent == self.keeper => return true,
                Ok(Some(parent)) => parent,
                // An ancestor has just died, so the process has a new line of parents.
                Err(Errno::NOENT | Errno::SRCH) if current != process => process,
                Ok(None) | Err(_) => return false,
            };
        }
        false
    }
}

/// Returns `None` for a process with no parent in this namespace.
fn parent_of(process: Pid) -> rustix::io::Result<Option<Pid>> {
    let mut path = [0; STAT_PATH_BYTES];
    write!(path.as_mut_slice(), "/proc/{}/stat", process.as_raw_pid())
        .map_err(|_| Errno::NAMETOOLONG)?;
    let path = CStr::from_bytes_until_nul(&path).map_err(|_| Errno::NAMETOOLONG)?;

    let mut buffer = [MaybeUninit::uninit(); STAT_BYTES];
    let (stat, _) = rustix::io::read(open(path, READ, Mode::empty())?, &mut buffer)?;
    // The file reads `id (name) state parent ...`, and a name may hold spaces and parentheses.
    let after_name = stat.rsplit(|&byte| byte == b')').next().unwrap_or_default();
    Ok(after_name.trim_ascii_start().split(|&byte| byte == b' ').nth(1).and_then(parse_pid))
}

/// Accepts only positive ids: to `kill`, the others mean whole groups of processes.
fn parse_pid(digits: &[u8]) -> Option<Pid> {
    let id: i32 = str::from_utf8(digits).ok()?.parse().ok()?;
    if id > 0 { Pid::from_raw(id) } else { None }
}
