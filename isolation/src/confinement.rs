//! The host's part in one launch's sandbox, before and after the fork.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use tokio::process::{Child, Command};
use tokio::task::JoinSet;

use crate::environment::locations;
use crate::keeper::Confine;
#[cfg(target_os = "linux")]
use crate::linux;
use crate::net::{Front, Gate, Posts, Proxies, is_proxy_variable};
use crate::plan::Egress;
use crate::plan::disk::Route;
use crate::{
    Denials, LaunchError, Machine, Plan, Policy, Shortfall, Spec, SystemDisk, Uplink, files,
};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";
const PROXY_VARIABLES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];

pub(crate) struct Confinement {
    plan: Plan,
    proxies: Proxies,
    /// Where the gate listens as a proxy.
    front: Option<Front>,
    sandbox: Option<Box<dyn Confine>>,
    #[cfg(target_os = "linux")]
    inbox: Option<linux::Inbox>,
}

/// What the host has of a sandbox that is running.
#[derive(Default)]
pub(crate) struct Watch {
    pub(crate) denials: Denials,
    pub(crate) gate: JoinSet<()>,
    pub(crate) shortfalls: BTreeSet<Shortfall>,
    pub(crate) ignored: Vec<PathBuf>,
}

impl Confinement {
    pub(crate) fn new(
        spec: &Spec,
        policy: &Policy,
        home: &Path,
        machine: Machine,
    ) -> Result<Self, LaunchError> {
        let working_dir =
            path::absolute(&spec.working_dir).map_err(during("finding the folder"))?;
        let plan = Plan::new(policy, home, &working_dir, machine, &SystemDisk)?;
        let unaccepted = plan.shortfalls() - &policy.accepted;
        if !unaccepted.is_empty() {
            return Err(LaunchError::Shortfalls(unaccepted));
        }
        if let Some(tmp) = plan.tmp.as_ref().filter(|tmp| tmp.starts_with(home)) {
            let _left_by_the_last_process = std::fs::remove_dir_all(tmp);
            files::create_private(tmp).map_err(during("making a temporary folder"))?;
        }
        for (path, text) in &policy.home_files {
            files::put(home, path, text).map_err(during("putting settings in its home"))?;
        }
        let front = matches!(plan.egress, Egress::Proxy(_)).then(Front::bind);
        let front = front.transpose().map_err(during("listening as a proxy"))?;
        let proxies = Proxies::from_variables(|name| spec.variable(name));

        let confinement = Self {
            plan,
            proxies,
            front,
            sandbox: None,
            #[cfg(target_os = "linux")]
            inbox: None,
        };
        #[cfg(target_os = "linux")]
        if let Machine::Linux(kernel) = machine {
            let prepared = linux::Sandbox::prepare(&confinement.plan, kernel, confinement.port());
            let (sandbox, inbox) = prepared.map_err(during("preparing"))?;
            return Ok(Self {
                sandbox: Some(Box::new(sandbox)),
                inbox: Some(inbox),
                ..confinement
            });
        }
        Ok(confinement)
    }

    fn port(&self) -> Option<u16> {
        self.front.as_ref().map(|front| front.port)
    }

    /// The command that starts `program`, whose variables are made to fit the sandbox.
    pub(crate) fn command(&self, program: &Path, env: &mut BTreeMap<&str, OsString>) -> Command {
        // Some tools fail if they are pointed at settings that they cannot read.
        env.retain(|name, value| {
            let can_read = || {
                let real = Route::of(Path::new(value), &SystemDisk).real;
                self.plan.access(&real, &SystemDisk).is_some()
            };
            !locations::names().any(|location| location.eq_ignore_ascii_case(name)) || can_read()
        });
        if !matches!(self.plan.egress, Egress::Open) {
            env.retain(|name, _| !is_proxy_variable(name));
        }
        if let Some(front) = &self.front {
            env.extend(PROXY_VARIABLES.map(|name| (name, front.url().into())));
            env.insert("NODE_USE_ENV_PROXY", "1".into());
        }
        if let Some(tmp) = &self.plan.tmp {
            env.entry("TMPDIR").or_insert_with(|| tmp.into());
        }

        if self.plan.machine != Machine::MacOs {
            return Command::new(program);
        }
        let mut command = Command::new(SANDBOX_EXEC);
        let profile = self.plan.seatbelt_profile(self.port().unwrap_or_default());
        command.arg("-p").arg(profile).arg(program);
        command.current_dir(&self.plan.working_dir);
        command
    }

    pub(crate) fn take_sandbox(&mut self) -> Option<Box<dyn Confine>> {
        self.sandbox.take()
    }

    /// Starts to serve the sandbox of the keeper that was `spawned`, or says why there is none.
    pub(crate) fn watch(
        mut self,
        program: &Path,
        spawned: io::Result<Child>,
        uplink: Arc<dyn Uplink>,
    ) -> Result<(Child, Watch), LaunchError> {
        let (posts, failure) = self.collect(spawned.as_ref().ok()).map_err(during("serving it"))?;
        let keeper = spawned.map_err(|source| match (failure, source.kind()) {
            (Some(step), _) => LaunchError::Sandbox { step, source },
            (None, io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied) => {
                LaunchError::Hidden(program.to_owned())
            }
            (None, _) => LaunchError::Start { program: program.to_owned(), source },
        })?;
        let (shortfalls, ignored) = (self.plan.shortfalls().clone(), self.plan.ignored().to_vec());
        let (denials, gate) = match self.plan.egress {
            Egress::Gate(rules) | Egress::Proxy(rules) => {
                let posts = Posts { proxy: self.front, ..posts };
                Gate::open(rules, posts, uplink, self.proxies)
                    .map_err(during("opening the gate"))?
            }
            Egress::Closed | Egress::Open => Default::default(),
        };
        Ok((keeper, Watch { denials, gate, shortfalls, ignored }))
    }

    /// Takes what the sandbox has sent, and starts its porter.
    #[cfg(target_os = "linux")]
    fn collect(&mut self, keeper: Option<&Child>) -> io::Result<(Posts, Option<String>)> {
        let received = self.inbox.take().map(linux::Inbox::empty).transpose()?;
        let linux::Received { posts, porter, failure } = received.unwrap_or_default();
        let keeper =
            keeper.and_then(|keeper| rustix::process::Pid::from_raw(keeper.id()?.cast_signed()));
        if let Some((listener, keeper)) = porter.zip(keeper) {
            linux::start_porter(listener, self.plan.files.clone(), keeper)?;
        }
        Ok((posts, failure))
    }

    #[cfg(not(target_os = "linux"))]
    #[expect(clippy::unnecessary_wraps, clippy::unused_self, reason = "Linux has more to do")]
    fn collect(&mut self, _keeper: Option<&Child>) -> io::Result<(Posts, Option<String>)> {
        Ok(Default::default())
    }
}

fn during(step: &'static str) -> impl FnOnce(io::Error) -> LaunchError {
    move |source| LaunchError::Sandbox { step: step.to_owned(), source }
}
