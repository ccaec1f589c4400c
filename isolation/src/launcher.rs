//! What a launcher is given, and what it hands back.

use std::collections::BTreeSet;
use std::fmt::{self, Debug};
use std::path::PathBuf;
use std::process::ExitStatus;
use std::{env, io};

use async_trait::async_trait;
use secrecy::{ExposeSecret, SecretString};
use tokio::io::{AsyncRead, AsyncWrite};

use crate::{Denials, Machine, PlanError, Policy, ResolveError, Shortfall};

/// Starts programs. [`ProcessLauncher`](crate::ProcessLauncher) starts them on this machine.
#[async_trait]
pub trait Launcher: Debug + Send + Sync {
    /// Starts the program that `spec` describes. After an error, nothing is left running.
    ///
    /// It must enforce the spec's sandbox or fail, apart from the shortfalls that are accepted there.
    async fn launch(&self, spec: &Spec) -> Result<Child, LaunchError>;

    /// What it can enforce.
    fn machine(&self) -> Machine;
}

/// A program to start, and everything that it is told.
#[derive(Clone, Debug)]
pub struct Spec {
    /// The program, usually from [`resolve`](crate::resolve()). A bare name is looked up in the
    /// `PATH` of `env`.
    pub program: PathBuf,
    /// Its arguments, which no shell reads.
    pub args: Vec<SecretString>,
    /// Its whole environment, but for `HOME`. Of two entries with one name, the later holds.
    pub env: Vec<(String, SecretString)>,
    /// The folder that it starts in, which must exist or be `home`. In a sandbox that neither grants
    /// nor shows it, the program starts in `home`.
    pub working_dir: PathBuf,
    /// Its `HOME`, unless `env` sets one. If missing, it is created with mode 0700.
    pub home: PathBuf,
    /// What it may reach. With `None` it is not confined, and neither is a container engine's client.
    pub sandbox: Option<Policy>,
}

impl Spec {
    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        let (_, value) = self.env.iter().rfind(|(candidate, _)| candidate == name)?;
        Some(value.expose_secret())
    }

    pub(crate) fn prepend_to_path(&mut self, folders: impl IntoIterator<Item = PathBuf>) {
        let rest = self.variable("PATH").into_iter().flat_map(env::split_paths);
        // A folder with a colon in its name cannot be on a `PATH`.
        if let Ok(path) = env::join_paths(folders.into_iter().chain(rest)) {
            self.env.push(("PATH".to_owned(), path.to_string_lossy().into_owned().into()));
        }
    }
}

/// A running program and its pipes.
pub struct Child {
    /// The program's standard input. Dropping it closes the pipe.
    pub stdin: Box<dyn AsyncWrite + Send + Unpin>,
    /// The program's standard output.
    pub stdout: Box<dyn AsyncRead + Send + Unpin>,
    /// The program's standard error. Keep reading it, or the program blocks once the pipe is full.
    pub stderr: Box<dyn AsyncRead + Send + Unpin>,
    /// The handle that keeps the program running.
    pub process: Box<dyn Process>,
    /// The connections that its sandbox has not let through.
    pub denials: Denials,
    /// What its sandbox does not enforce.
    pub shortfalls: BTreeSet<Shortfall>,
    /// The granted paths that it did not get: see [`Plan::ignored`](crate::Plan::ignored).
    pub ignored: Vec<PathBuf>,
}

impl Debug for Child {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Child").field("process", &self.process).finish_non_exhaustive()
    }
}

/// A program together with its tree: every process that descends from it.
///
/// The tree ends when the program exits, on [`stop`](Self::stop), when this handle is dropped and
/// when the host dies. Dropping does not block.
#[async_trait]
pub trait Process: Debug + Send {
    /// The program's own process id, or `None` if it has exited or has none on this machine.
    fn id(&self) -> Option<u32>;

    /// Waits for the program to exit, and returns its own status. Others in the tree may still be
    /// stopping.
    ///
    /// This is cancel-safe, and gives the same answer each time. An error means that the status
    /// was lost.
    async fn wait(&mut self) -> io::Result<ExitStatus>;

    /// Ends the tree, and returns once nothing is left of it.
    ///
    /// Close the program's stdin first: it gets a short grace to exit by itself, before the tree
    /// is sent `SIGTERM` and then `SIGKILL`. Stopping goes on if this future is dropped.
    async fn stop(&mut self);
}

/// Why a program was not started. No variant holds an argument or a variable's value.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LaunchError {
    /// The program is missing, or cannot be run.
    #[error(transparent)]
    Program(#[from] ResolveError),
    /// The program is there, but the interpreter or loader that it names is not.
    #[error("the interpreter that {} names does not exist", .0.display())]
    Interpreter(PathBuf),
    /// The program, or its interpreter, is not among what the policy grants.
    #[error("{} or its interpreter is missing from the sandbox", .0.display())]
    Hidden(PathBuf),
    /// The policy cannot be planned for.
    #[error(transparent)]
    Plan(#[from] PlanError),
    /// The machine cannot enforce the whole policy, and that has not been accepted.
    #[error("this machine cannot enforce all of its sandbox ({})", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))]
    Shortfalls(BTreeSet<Shortfall>),
    /// The system refused a step in building the sandbox.
    #[error("cannot build the sandbox: {step}")]
    Sandbox {
        /// What was being done.
        step: String,
        /// What the system said.
        source: io::Error,
    },
    /// The working folder is missing, or is not a folder.
    #[error("there is no folder {} to start in", .0.display())]
    WorkingDir(PathBuf),
    /// A variable's name could not be passed on as it is.
    #[error("the name of an environment variable is empty or holds `=`")]
    VariableName,
    /// The private home could not be created.
    #[error("cannot create the home folder {}", path.display())]
    Home {
        /// The folder.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The system refused to start the program.
    #[error("cannot start {}", program.display())]
    Start {
        /// The program.
        program: PathBuf,
        /// What the system said.
        source: io::Error,
    },
}
