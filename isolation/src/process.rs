//! The launcher for this machine.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{self, Path};
use std::process::Stdio;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use secrecy::ExposeSecret;
use tokio::process::Command;

use crate::confinement::{Confinement, Watch};
use crate::files::create_private;
use crate::kept::KeptProcess;
use crate::resolve::locate;
use crate::sys::Exec;
use crate::{
    Child, GrowingPipe, LaunchError, Launcher, Machine, Spec, SystemUplink, Uplink, container,
    keeper,
};

const DEFAULT_GRACE: Duration = Duration::from_secs(1);

/// Starts programs on this machine, as the host's own user. It needs a tokio runtime with I/O and
/// time on.
///
/// Each program runs under a keeper: a fork of the host that adopts the tree's orphans, and stops
/// the tree when the program exits or the host lets go. The pipes lead straight to the program.
#[derive(Clone, Debug)]
pub struct ProcessLauncher {
    grace: Duration,
    uplink: Arc<dyn Uplink>,
    /// What the machine is held to.
    ceiling: (u8, bool),
    machine: OnceLock<Machine>,
}

impl ProcessLauncher {
    /// Sets how long a stopping program has before `SIGTERM`, and its tree from then until
    /// `SIGKILL`. The default is one second.
    #[must_use]
    pub fn with_grace(self, grace: Duration) -> Self {
        Self { grace, ..self }
    }

    /// Sets what resolves and dials the hosts that a sandbox allows.
    #[must_use]
    pub fn with_uplink(self, uplink: Arc<dyn Uplink>) -> Self {
        Self { uplink, ..self }
    }

    /// Uses no more than this Landlock ABI, and namespaces only if told to: see [`Machine::held_to`].
    #[must_use]
    pub fn held_to(self, landlock: u8, namespaces: bool) -> Self {
        Self { ceiling: (landlock, namespaces), ..self }
    }

    fn start(&self, program: &Path, spec: &Spec, home: &Path) -> Result<Child, LaunchError> {
        let failed = |source| LaunchError::Start { program: program.to_owned(), source };
        let mut env = BTreeMap::from([("HOME", OsString::from(home))]);
        env.extend(spec.env.iter().map(|(name, value)| (&**name, value.expose_secret().into())));
        let args: Vec<&str> = spec.args.iter().map(ExposeSecret::expose_secret).collect();

        let (mut command, mut cleanup, mut confinement) = (Command::new(program), None, None);
        if let Some(run) = container::Run::parse(program, &args) {
            let label = container::Label::random().map_err(failed)?;
            command.args(run.labelled_args(&label));
            cleanup = Some(Exec::new(&run.kill_command(&label), &env).map_err(failed)?);
        } else if let Some(policy) = &spec.sandbox {
            let planned = confinement.insert(Confinement::new(spec, policy, home, self.machine())?);
            command = planned.command(program, &mut env);
            command.args(&args);
        } else {
            command.args(&args);
        }
        if confinement.is_none() {
            command.current_dir(&spec.working_dir);
        }
        command.env_clear().envs(&env);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());

        let sandbox = confinement.as_mut().and_then(Confinement::take_sandbox);
        let lifeline = keeper::interpose(command.as_std_mut(), self.grace, cleanup, sandbox);
        let (lifeline, spawned) = (lifeline.map_err(failed)?, command.spawn());
        // The command holds the keeper's end of the lifeline, which would hide the keeper's death.
        drop(command);
        let (mut keeper, watch) = match (confinement, spawned) {
            (Some(confinement), spawned) => {
                confinement.watch(program, spawned, self.uplink.clone())?
            }
            (None, Ok(keeper)) => (keeper, Watch::default()),
            // A missing folder and a missing program read the same, and were ruled out.
            (None, Err(error)) if error.kind() == io::ErrorKind::NotFound => {
                return Err(LaunchError::Interpreter(program.to_owned()));
            }
            (None, Err(error)) => return Err(failed(error)),
        };

        let no_pipe = || failed(io::ErrorKind::BrokenPipe.into());
        let Watch { denials, gate, shortfalls, ignored } = watch;
        Ok(Child {
            stdin: Box::new(GrowingPipe::new(keeper.stdin.take().ok_or_else(no_pipe)?)),
            stdout: Box::new(GrowingPipe::new(keeper.stdout.take().ok_or_else(no_pipe)?)),
            stderr: Box::new(keeper.stderr.take().ok_or_else(no_pipe)?),
            process: Box::new(KeptProcess::new(keeper, lifeline, gate).map_err(failed)?),
            denials,
            shortfalls,
            ignored,
        })
    }
}

impl Default for ProcessLauncher {
    fn default() -> Self {
        Self {
            grace: DEFAULT_GRACE,
            uplink: Arc::new(SystemUplink),
            ceiling: (u8::MAX, true),
            machine: OnceLock::new(),
        }
    }
}

#[async_trait]
impl Launcher for ProcessLauncher {
    async fn launch(&self, spec: &Spec) -> Result<Child, LaunchError> {
        let unusable = |source| LaunchError::Home { path: spec.home.clone(), source };
        // The child starts in another folder than the host's.
        let home = path::absolute(&spec.home).map_err(unusable)?;
        if spec.working_dir != spec.home && !spec.working_dir.is_dir() {
            return Err(LaunchError::WorkingDir(spec.working_dir.clone()));
        }
        let program = locate(&spec.program, spec.variable("PATH"), &spec.working_dir)?;
        if spec.env.iter().any(|(name, _)| name.is_empty() || name.contains('=')) {
            return Err(LaunchError::VariableName);
        }
        create_private(&home).map_err(unusable)?;
        self.start(&program, spec, &home)
    }

    fn machine(&self) -> Machine {
        self.machine.get_or_init(Machine::probe).held_to(self.ceiling.0, self.ceiling.1)
    }
}
