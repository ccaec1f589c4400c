//! Finds out what the kernel offers.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use super::{Sandbox, bpf, landlock};
use crate::keeper::Confine;
use crate::{Kernel, Machine, Plan, Policy, SystemDisk, sys};

/// Returns `None` without seccomp, on which even the weakest sandbox rests.
pub(crate) fn probe() -> Option<Kernel> {
    let system = rustix::system::uname();
    let mut numbers = system.release().to_str().ok()?.split(['.', '-']).map(str::parse::<u32>);
    let release = (numbers.next()?.ok()?, numbers.next()?.ok()?);
    let kernel = Kernel {
        landlock: landlock::version(),
        namespaces: true,
        root: rustix::process::geteuid().is_root(),
        own_pid_max: release >= (6, 14),
    };
    let namespaces = || {
        let tried = try_namespaces(kernel);
        tried.inspect_err(|error| tracing::debug!(%error, "namespaces cannot be used")).is_ok()
    };
    bpf::is_supported().then(|| Kernel { namespaces: namespaces(), ..kernel })
}

/// Builds a whole sandbox, since `AppArmor` lets namespaces be made and then refuses their use.
fn try_namespaces(kernel: Kernel) -> io::Result<()> {
    let nowhere = Path::new("/nonexistent/home");
    let plan = Plan::new(&Policy::default(), nowhere, nowhere, Machine::Linux(kernel), &SystemDisk);
    let (mut sandbox, inbox) = Sandbox::prepare(&plan.map_err(io::Error::other)?, kernel, None)?;
    let mut command = Command::new(nowhere);
    // SAFETY: both calls are async-signal-safe.
    unsafe { command.pre_exec(move || sandbox.enter().map(|()| sys::exit(0))) };
    // A host that ignores `SIGCHLD` gets no status, and needs none: a failure fails the spawn.
    let spawned = command.spawn().map(|mut child| drop(child.wait()));
    spawned.map_err(|error| {
        let step = inbox.empty().ok().and_then(|received| received.failure);
        io::Error::other(format!("{}: {error}", step.unwrap_or_default()))
    })
}
