//! A plan's Landlock rules.

use std::ffi::CString;
use std::io;

use landlock::{
    ABI, Access as _, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, NetPort, PathBeneath,
    Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr, RulesetError, Scope, make_bitflags,
};
use rustix::fs::CWD;
use rustix::io::Errno;

use super::root::open_real;
use super::{During, Failed, c_path};
use crate::plan::{Egress, Rule};
use crate::{Access, Kernel, Plan};

/// The newest version whose rights are known here.
const NEWEST: ABI = ABI::V9;
/// No grant on a folder gives these.
const SPECIAL: BitFlags<AccessFs> =
    make_bitflags!(AccessFs::{ResolveUnix | IoctlDev | MakeChar | MakeBlock});

pub(super) struct Landlock {
    ruleset: Option<RulesetCreated>,
    /// Added after the fork, where the sandbox's own mounts exist.
    rules: Vec<(CString, BitFlags<AccessFs>)>,
}

/// The kernel's ABI version, or 0.
pub(super) fn version() -> u8 {
    const CREATE_RULESET_VERSION: u32 = 1;
    // SAFETY: with this flag, the call reads no memory.
    let version = unsafe {
        libc::syscall(libc::SYS_landlock_create_ruleset, 0_usize, 0_usize, CREATE_RULESET_VERSION)
    };
    version.try_into().unwrap_or_default()
}

impl Landlock {
    pub(super) fn prepare(
        plan: &Plan,
        kernel: Kernel,
        proxy_port: Option<u16>,
    ) -> io::Result<Option<Self>> {
        let abi = ABI::from(i32::from(kernel.landlock)).min(NEWEST);
        if abi == ABI::Unsupported {
            return Ok(None);
        }
        let all = AccessFs::from_all(abi);
        let rights = |access| match access {
            Access::Read => AccessFs::from_read(abi),
            Access::Write => all & !SPECIAL,
        };
        let own = plan.own_rules.iter().map(|(path, rule)| (path, rule));
        let rules = plan.files.rules.iter().chain(own).map(|(path, rule)| {
            let rights = match *rule {
                Rule::List => AccessFs::ReadDir.into(),
                Rule::Allow(access) => rights(access),
                Rule::Use(access) => rights(access) | AccessFs::ResolveUnix | AccessFs::IoctlDev,
            };
            Ok((c_path(path)?, rights & all))
        });
        let ruleset = ruleset(plan, kernel, abi, proxy_port).map_err(io::Error::other)?;
        Ok(Some(Self { ruleset: Some(ruleset), rules: rules.collect::<io::Result<_>>()? }))
    }

    pub(super) fn enforce(&mut self) -> Result<(), Failed<'_>> {
        // The crate's errors wrap the last error of the system's.
        let last = |_: RulesetError| io::Error::last_os_error();
        let mut ruleset = self.ruleset.take().ok_or(Errno::ALREADY).during("applying Landlock")?;
        for (path, rights) in &self.rules {
            // What is gone, or has become a link, gets no rule and so stays shut.
            let Ok(handle) = open_real(CWD, path) else { continue };
            let rule = PathBeneath::new(handle, *rights);
            ruleset = ruleset.add_rule(rule).map_err(last).during_for("allowing", path)?;
        }
        ruleset.restrict_self().map(drop).map_err(last).during("applying Landlock")
    }
}

fn ruleset(
    plan: &Plan,
    kernel: Kernel,
    abi: ABI,
    proxy_port: Option<u16>,
) -> Result<RulesetCreated, RulesetError> {
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let mut ruleset = strict.handle_access(AccessFs::from_all(abi))?;
    if kernel.has_scopes() {
        ruleset = ruleset.scope(Scope::Signal | Scope::AbstractUnixSocket)?;
    }
    let mut ports = Vec::new();
    if let (Egress::Proxy(rules), true) = (&plan.egress, kernel.guards_ports()) {
        ruleset = ruleset.handle_access(AccessNet::BindTcp | AccessNet::ConnectTcp)?;
        ports.extend(proxy_port.into_iter().chain(rules.local_ports()));
    }
    // Only so does a rule on a file drop the rights that are for folders.
    let lenient = ruleset.create()?.set_compatibility(CompatLevel::BestEffort);
    ports.into_iter().try_fold(lenient, |ruleset, port| {
        ruleset.add_rule(NetPort::new(port, AccessNet::ConnectTcp))
    })
}
