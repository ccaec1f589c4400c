//! Carries out a [`Plan`] on Linux.
//!
//! ```text
//! host ── anchor ────────────┊── keeper (PID 1) ── program
//!         builds the network ┊   builds the root   drops privileges, then Landlock and seccomp
//! ```
//!
//! Without namespaces there is no anchor, and only the last step. The host prepares all that takes
//! memory; what runs after the fork is async-signal-safe.

#![expect(unsafe_code, reason = "forks, and system calls that only libc has")]

mod bpf;
mod courier;
mod filter;
mod landlock;
mod namespaces;
mod network;
mod porter;
mod probe;
mod root;

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use rustix::process::{self, Resource, Rlimit};
use rustix::thread::{self, CapabilitySet, CapabilitySets};

use self::courier::{Courier, Parcel};
pub(crate) use self::courier::{Inbox, Received};
use self::filter::Filters;
use self::landlock::Landlock;
use self::namespaces::Namespaces;
pub(crate) use self::porter::start as start_porter;
pub(crate) use self::probe::probe;
use crate::keeper::Confine;
use crate::{Kernel, Plan};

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

impl Sandbox {
    /// Also returns where its sockets, or the reason for its failure, will arrive.
    pub(crate) fn prepare(
        plan: &Plan,
        kernel: Kernel,
        proxy_port: Option<u16>,
    ) -> io::Result<(Self, Inbox)> {
        let (courier, inbox) = courier::pair()?;
        let namespaces = plan.mounts.as_ref().map(|steps| Namespaces::prepare(plan, steps, kernel));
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
        self.namespaces.as_ref()?.id_for_host()
    }

    fn restrict(&mut self) -> io::Result<()> {
        self.restrictions.enforce(&self.courier).map_err(|failed| self.courier.confess(failed))
    }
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
