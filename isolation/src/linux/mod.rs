//! Carries out a [`Plan`] on Linux.
//!
//! ```text
//! host ── anchor ──┊── keeper (PID 1) ── program
//!         unshares ┊   builds the root   drops privileges, then Landlock and seccomp
//! ```
//!
//! Without namespaces there is no anchor, and only the last step. The host prepares all that takes
//! memory; what runs after the fork is async-signal-safe.

#![expect(unsafe_code, reason = "forks, and system calls that only libc has")]

mod courier;
mod filter;
mod landlock;
mod network;
mod porter;
mod probe;
mod root;

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use rustix::process::{self, DumpableBehavior, Pid, Resource, Rlimit, WaitOptions};
use rustix::thread::{self, CapabilitySet, CapabilitySets, UnshareFlags};

use self::courier::{Courier, Parcel};
pub(crate) use self::courier::{Inbox, Received};
use self::filter::Filters;
use self::landlock::Landlock;
use self::network::Namespace;
pub(crate) use self::porter::start as start_porter;
pub(crate) use self::probe::probe;
use self::root::Root;
use crate::keeper::Confine;
use crate::plan::Egress;
use crate::{Kernel, Plan, sys};

/// The ids that a PID namespace skips once its count has wrapped: Linux's `RESERVED_PIDS`.
const RESERVED_PIDS: u32 = 300;

/// A plan, made ready for the child of a fork.
pub(crate) struct Sandbox {
    namespaces: Option<Namespaces>,
    restrictions: Restrictions,
    courier: Courier,
}

struct Restrictions {
    working_dir: CString,
    memory_bytes: u64,
    /// Only a user namespace counts them apart from the user's others.
    processes: Option<u32>,
    landlock: Option<Landlock>,
    filters: Filters,
}

struct Namespaces {
    uid_map: String,
    gid_map: String,
    root: Root,
    network: Option<Namespace>,
    /// The host's own `/proc`, which knows the program by the id that the host uses.
    host_processes: Option<OwnedFd>,
}

impl Sandbox {
    /// Also returns where its sockets, or the reason for its failure, will arrive.
    pub(crate) fn prepare(
        plan: &Plan,
        kernel: Kernel,
        proxy_port: Option<u16>,
    ) -> io::Result<(Self, Inbox)> {
        let (courier, inbox) = courier::pair()?;
        // `RLIMIT_NPROC` does not bind root. On an older kernel, this file is the whole machine's.
        let pid_max = (kernel.root && kernel.own_pid_max)
            .then(|| plan.limits.processes.saturating_add(RESERVED_PIDS).min(1 << 22));
        let namespaces = plan.mounts.as_ref().map(|steps| {
            io::Result::Ok(Namespaces {
                uid_map: format!("{0} {0} 1", process::geteuid().as_raw()),
                gid_map: format!("{0} {0} 1", process::getegid().as_raw()),
                root: Root::prepare(steps, plan.limits, pid_max)?,
                network: match &plan.egress {
                    Egress::Gate(rules) => Some(Namespace::prepare(rules)),
                    _ => None,
                },
                host_processes: None,
            })
        });
        let restrictions = Restrictions {
            working_dir: c_path(&plan.working_dir)?,
            memory_bytes: plan.limits.memory_bytes(),
            processes: kernel.namespaces.then_some(plan.limits.processes),
            landlock: Landlock::prepare(plan, kernel, proxy_port)?,
            filters: Filters::prepare(plan, kernel)?,
        };
        Ok((Self { namespaces: namespaces.transpose()?, restrictions, courier }, inbox))
    }
}

impl Restrictions {
    fn enforce(&mut self, courier: &Courier) -> Result<(), Failed<'_>> {
        process::chdir(&self.working_dir).during_for("entering", &self.working_dir)?;
        limit(Resource::Data, self.memory_bytes).during("limiting memory")?;
        // A dump would hold the program's secrets, and may be written by a helper outside.
        limit(Resource::Core, 0).during("turning core dumps off")?;
        if let Some(processes) = self.processes {
            limit(Resource::Nproc, processes.into()).during("limiting processes")?;
        }
        thread::set_no_new_privs(true).during("giving up new privileges")?;
        drop_capabilities().during("dropping capabilities")?;
        if let Some(landlock) = self.landlock.as_mut() {
            landlock.enforce()?;
        }
        if let Some(listener) = self.filters.enforce()? {
            courier.send(Parcel::Porter, listener.as_fd())?;
        }
        Ok(())
    }
}

impl Confine for Sandbox {
    fn enter(&mut self) -> io::Result<()> {
        let Some(namespaces) = &mut self.namespaces else { return Ok(()) };
        namespaces.enter(&self.courier).map_err(|failed| self.courier.confess(failed))
    }

    fn id_for_host(&self) -> Option<i32> {
        let mut digits = [0; 16];
        let processes = self.namespaces.as_ref()?.host_processes.as_ref()?;
        let length = rustix::fs::readlinkat_raw(processes, c"self", &mut digits).ok()?;
        str::from_utf8(digits.get(..length)?).ok()?.parse().ok()
    }

    fn restrict(&mut self) -> io::Result<()> {
        self.restrictions.enforce(&self.courier).map_err(|failed| self.courier.confess(failed))
    }
}

impl Namespaces {
    /// Returns in a new process, which is PID 1 of the new namespaces. This one waits for it.
    fn enter(&mut self, courier: &Courier) -> Result<(), Failed<'_>> {
        let mut flags = UnshareFlags::NEWUSER
            | UnshareFlags::NEWNS
            | UnshareFlags::NEWPID
            | UnshareFlags::NEWIPC;
        flags.set(UnshareFlags::NEWNET | UnshareFlags::NEWUTS, self.network.is_some());
        // SAFETY: no flag unshares the table of descriptors.
        unsafe { thread::unshare_unsafe(flags) }.during("making namespaces")?;
        // Otherwise, the maps of a host that is not dumpable would belong to root.
        process::set_dumpable_behavior(DumpableBehavior::Dumpable).during("mapping the user")?;
        write_file(c"/proc/self/setgroups", "deny").during("mapping the user")?;
        write_file(c"/proc/self/uid_map", &self.uid_map).during("mapping the user")?;
        write_file(c"/proc/self/gid_map", &self.gid_map).during("mapping the user")?;
        sys::stand_apart();

        // SAFETY: this is the single-threaded child of a fork, and both sides stay
        // async-signal-safe.
        if let Some(keeper) = unsafe { sys::fork() }.during("starting the keeper")? {
            anchor(keeper);
        }
        sys::die_with_parent().during("starting the keeper")?;
        let processes = rustix::fs::open(c"/proc", OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
        self.host_processes = Some(processes.during("opening /proc")?);
        if let Some(network) = &self.network {
            network.build(courier)?;
        }
        self.root.build()
    }
}

/// Stands in for the keeper, which the host cannot wait for since it is not the host's child.
fn anchor(keeper: Pid) -> ! {
    // SAFETY: this process leaves by `sys::exit`, so no owner uses or drops a descriptor again.
    unsafe { sys::descriptors::close_from(0) };
    let ended = process::waitpid(Some(keeper), WaitOptions::empty());
    sys::exit(ended.ok().flatten().and_then(|(_, status)| status.exit_status()).unwrap_or(1))
}

/// Only ever lowers a limit.
fn limit(resource: Resource, most: u64) -> rustix::io::Result<()> {
    let Rlimit { current, maximum } = process::getrlimit(resource);
    let lowered = |limit: Option<u64>| Some(limit.map_or(most, |limit| limit.min(most)));
    process::setrlimit(resource, Rlimit { current: lowered(current), maximum: lowered(maximum) })
}

/// For this thread. With `no_new_privs`, not even root's `exec` brings any back.
fn drop_capabilities() -> rustix::io::Result<()> {
    let none = CapabilitySet::empty();
    let sets = CapabilitySets { effective: none, permitted: none, inheritable: none };
    thread::set_capabilities(None, sets)
}

fn write_file(path: &CStr, text: &str) -> rustix::io::Result<()> {
    let file = rustix::fs::open(path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?;
    rustix::io::write(file, text.as_bytes()).map(drop)
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

/// A step that failed after the fork, from where `std` reports only the error's number.
struct Failed<'a> {
    step: &'static str,
    subject: &'a CStr,
    error: io::Error,
}

trait During<T>: Sized {
    fn during<'a>(self, step: &'static str) -> Result<T, Failed<'a>> {
        self.during_for(step, c"")
    }

    fn during_for<'a>(self, step: &'static str, subject: &'a CStr) -> Result<T, Failed<'a>>;
}

impl<T, E: Into<io::Error>> During<T> for Result<T, E> {
    fn during_for<'a>(self, step: &'static str, subject: &'a CStr) -> Result<T, Failed<'a>> {
        self.map_err(|error| Failed { step, subject, error: error.into() })
    }
}
