//! Makes the namespaces. The network and the root each take about as long, so two processes share
//! the work: the anchor builds the first while the keeper builds the second.

use std::io;
use std::os::fd::{AsFd, OwnedFd};

use rustix::fs::{Mode, OFlags, open, openat, readlinkat_raw};
use rustix::process::{self, DumpableBehavior, Pid, WaitOptions};
use rustix::thread::{LinkNameSpaceType, UnshareFlags, move_into_link_name_space, unshare_unsafe};

use super::courier::{Courier, Handover};
use super::network::Network;
use super::root::Root;
use super::{During, Failed, write_file};
use crate::plan::{Egress, Step};
use crate::{Kernel, Plan, sys};

/// The ids that a PID namespace skips once its count has wrapped: Linux's `RESERVED_PIDS`.
const RESERVED_PIDS: u32 = 300;
/// Linux's `PID_MAX_LIMIT`.
const MOST_PIDS: u32 = 1 << 22;

pub(super) struct Namespaces {
    uid_map: String,
    gid_map: String,
    root: Root,
    network: Option<Network>,
    /// The host's own `/proc`, which knows the program by the id that the host uses.
    host_processes: Option<OwnedFd>,
}

impl Namespaces {
    pub(super) fn prepare(plan: &Plan, steps: &[Step], kernel: Kernel) -> io::Result<Self> {
        // `RLIMIT_NPROC` does not bind root. On an older kernel, this file is the whole machine's.
        let pid_max = (kernel.root && kernel.own_pid_max)
            .then(|| plan.limits.processes.saturating_add(RESERVED_PIDS).min(MOST_PIDS));
        Ok(Self {
            uid_map: format!("{0} {0} 1", process::geteuid().as_raw()),
            gid_map: format!("{0} {0} 1", process::getegid().as_raw()),
            root: Root::prepare(steps, plan.limits, pid_max)?,
            network: match &plan.egress {
                Egress::Gate(rules) => Some(Network::prepare(rules)),
                _ => None,
            },
            host_processes: None,
        })
    }

    /// Returns in a new process, which is PID 1 of the new namespaces. This one waits for it.
    pub(super) fn enter(&mut self, courier: &Courier) -> Result<(), Failed<'_>> {
        let processes = open(c"/proc", OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
        let processes = self.host_processes.insert(processes.during("opening /proc")?);
        let mut flags = UnshareFlags::NEWUSER | UnshareFlags::NEWPID;
        flags.set(UnshareFlags::NEWUTS, self.network.is_some());
        unshare(flags)?;
        // Otherwise, the maps of a host that is not dumpable would belong to root.
        process::set_dumpable_behavior(DumpableBehavior::Dumpable).during("mapping the user")?;
        write_file(c"/proc/self/setgroups", "deny").during("mapping the user")?;
        write_file(c"/proc/self/uid_map", &self.uid_map).during("mapping the user")?;
        write_file(c"/proc/self/gid_map", &self.gid_map).during("mapping the user")?;
        sys::stand_apart();

        let (giver, taker) = Handover::pair().during("starting the keeper")?;
        // SAFETY: this is the single-threaded child of a fork, and both sides stay
        // async-signal-safe.
        if let Some(keeper) = unsafe { sys::fork() }.during("starting the keeper")? {
            if let Some(network) = &self.network {
                giver.give(
                    build(network, processes, courier).map_err(|failed| courier.confess(failed)),
                );
            }
            anchor(keeper);
        }
        drop(giver);
        sys::die_with_parent().during("starting the keeper")?;
        unshare(UnshareFlags::NEWNS | UnshareFlags::NEWIPC)?;
        self.root.build()?;
        if self.network.is_some() {
            let network = taker.take().during("joining the network")?;
            move_into_link_name_space(network.as_fd(), Some(LinkNameSpaceType::Network))
                .during("joining the network")?;
        }
        Ok(())
    }

    pub(super) fn id_for_host(&self) -> Option<i32> {
        let mut digits = [0; 16];
        let length = readlinkat_raw(self.host_processes.as_ref()?, c"self", &mut digits).ok()?;
        str::from_utf8(digits.get(..length)?).ok()?.parse().ok()
    }
}

/// Moves this process into a new network, and returns a handle to that.
fn build(
    network: &Network,
    processes: &OwnedFd,
    courier: &Courier,
) -> Result<OwnedFd, Failed<'static>> {
    unshare(UnshareFlags::NEWNET)?;
    network.build(courier)?;
    openat(processes, c"self/ns/net", OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())
        .during("setting up the network")
}

fn unshare(flags: UnshareFlags) -> Result<(), Failed<'static>> {
    // SAFETY: no caller unshares the table of descriptors.
    unsafe { unshare_unsafe(flags) }.during("making namespaces")
}

/// Stands in for the keeper, which the host cannot wait for since it is not the host's child.
fn anchor(keeper: Pid) -> ! {
    // SAFETY: this process leaves by `sys::exit`, so no owner uses or drops a descriptor again.
    unsafe { sys::descriptors::close_from(0) };
    let ended = process::waitpid(Some(keeper), WaitOptions::empty());
    sys::exit(ended.ok().flatten().and_then(|(_, status)| status.exit_status()).unwrap_or(1))
}
