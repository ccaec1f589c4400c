//! The launcher for this machine, and the host's side of a [`keeper`].

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::DirBuilder;
use std::io::{self, Read};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{self, Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use async_trait::async_trait;
use secrecy::ExposeSecret;
use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::process::Command;
use tokio::sync::watch;

use crate::keeper::{self, Report};
use crate::resolve::locate;
use crate::sys::Exec;
use crate::{Child, GrowingPipe, LaunchError, Launcher, Process, Spec, container};

const DEFAULT_GRACE: Duration = Duration::from_secs(1);
const HOME_MODE: u32 = 0o700;

/// Starts programs on this machine, as the host's own user. It needs a tokio runtime with I/O on.
///
/// Each program runs under a keeper: a fork of the host that adopts the tree's orphans, and stops
/// the tree when the program exits or the host lets go. The pipes lead straight to the program.
#[derive(Clone, Debug)]
pub struct ProcessLauncher {
    grace: Duration,
}

impl ProcessLauncher {
    /// Sets how long a stopping program has before `SIGTERM`, and its tree from then until
    /// `SIGKILL`. The default is one second.
    #[must_use]
    pub fn with_grace(mut self, grace: Duration) -> Self {
        self.grace = grace;
        self
    }

    fn start(&self, program: &Path, spec: &Spec, home: &Path) -> io::Result<Child> {
        let mut env = BTreeMap::from([("HOME", home.as_os_str())]);
        for (name, value) in &spec.env {
            env.insert(name, OsStr::new(value.expose_secret()));
        }
        let args: Vec<&str> = spec.args.iter().map(ExposeSecret::expose_secret).collect();

        let mut command = Command::new(program);
        command.env_clear().envs(&env).current_dir(&spec.working_dir);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let cleanup = if let Some(run) = container::Run::parse(program, &args) {
            let label = container::Label::random()?;
            command.args(run.labelled_args(&label));
            Some(Exec::new(&run.kill_command(&label), &env)?)
        } else {
            command.args(&args);
            None
        };

        let lifeline = keeper::interpose(command.as_std_mut(), self.grace, cleanup)?;
        let mut keeper = command.spawn()?;
        // The command holds the keeper's end of the lifeline, which would hide the keeper's death.
        drop(command);

        let no_pipe = || io::Error::from(io::ErrorKind::BrokenPipe);
        Ok(Child {
            stdin: Box::new(GrowingPipe::new(keeper.stdin.take().ok_or_else(no_pipe)?)),
            stdout: Box::new(GrowingPipe::new(keeper.stdout.take().ok_or_else(no_pipe)?)),
            stderr: Box::new(keeper.stderr.take().ok_or_else(no_pipe)?),
            process: Box::new(KeptProcess::new(keeper, lifeline)?),
        })
    }
}

impl Default for ProcessLauncher {
    fn default() -> Self {
        Self { grace: DEFAULT_GRACE }
    }
}

#[async_trait]
impl Launcher for ProcessLauncher {
    async fn launch(&self, spec: &Spec) -> Result<Child, LaunchError> {
        // A missing folder, program and interpreter all read ENOENT, so rule out the first two.
        if !spec.working_dir.is_dir() {
            return Err(LaunchError::WorkingDir(spec.working_dir.clone()));
        }
        let program = locate(&spec.program, spec.variable("PATH"), &spec.working_dir)?;
        if spec.env.iter().any(|(name, _)| name.is_empty() || name.contains('=')) {
            return Err(LaunchError::VariableName);
        }
        let home = create_home(&spec.home)
            .map_err(|source| LaunchError::Home { path: spec.home.clone(), source })?;

        self.start(&program, spec, &home).map_err(|source| match source.kind() {
            io::ErrorKind::NotFound => LaunchError::Interpreter(program),
            _ => LaunchError::Start { program, source },
        })
    }
}

/// Returns an absolute path, since the child starts in another folder than the host's.
fn create_home(home: &Path) -> io::Result<PathBuf> {
    DirBuilder::new().recursive(true).mode(HOME_MODE).create(home)?;
    path::absolute(home)
}

/// A program under a keeper. The host sends no signal itself, so it cannot hit a reused id.
#[derive(Debug)]
struct KeptProcess {
    id: u32,
    /// Dropping this shuts the socket down, which tells the keeper to stop the tree.
    lifeline: Option<OwnedWriteHalf>,
    /// The program's status. The channel closes once the keeper has been reaped.
    status: watch::Receiver<Option<ExitStatus>>,
}

impl KeptProcess {
    fn new(
        keeper: tokio::process::Child,
        mut lifeline: std::os::unix::net::UnixStream,
    ) -> io::Result<Self> {
        // This does not block: the keeper reports the id before it lets `spawn` return.
        let mut id = Report::default();
        lifeline.read_exact(&mut id)?;
        lifeline.set_nonblocking(true)?;
        let (reports, lifeline) = UnixStream::from_std(lifeline)?.into_split();

        let (publish, status) = watch::channel(None);
        tokio::spawn(follow(keeper, reports, publish));
        Ok(Self { id: u32::from_ne_bytes(id), lifeline: Some(lifeline), status })
    }
}

#[async_trait]
impl Process for KeptProcess {
    fn id(&self) -> Option<u32> {
        let keeper_is_alive = self.status.has_changed().is_ok();
        (keeper_is_alive && self.status.borrow().is_none()).then_some(self.id)
    }

    async fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.status.wait_for(Option::is_some).await.ok().and_then(|status| *status);
        status.ok_or_else(|| io::Error::other("the program's keeper ended without its status"))
    }

    async fn stop(&mut self) {
        self.lifeline = None;
        while self.status.changed().await.is_ok() {}
    }
}

/// Publishes the program's status and reaps the keeper, whether or not the handle is still held.
async fn follow(
    mut keeper: tokio::process::Child,
    mut reports: OwnedReadHalf,
    publish: watch::Sender<Option<ExitStatus>>,
) {
    let mut status = Report::default();
    if reports.read_exact(&mut status).await.is_ok() {
        publish.send_replace(Some(ExitStatus::from_raw(i32::from_ne_bytes(status))));
    }
    match keeper.wait().await {
        Ok(status) if status.success() => {}
        Ok(status) => tracing::warn!(%status, "a process or container may have been left running"),
        Err(error) => tracing::warn!(%error, "cannot wait for a program's keeper"),
    }
}
