//! Runs a package manager, confined.

use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;
use std::{fmt, io};

use tokio::io::AsyncReadExt;

use super::job::Job;
use super::{Installed, Package, Tool, copy, npm, uv};
use crate::{Child, Denial, LaunchError, Launcher, Process, Spec};

type Log = Box<dyn FnMut(&[u8]) + Send + Sync>;

/// Installs packages.
pub struct Installer {
    launcher: Arc<dyn Launcher>,
    log: Log,
    running: Option<Box<dyn Process>>,
}

impl Installer {
    /// `log` gets the package manager's standard error.
    pub fn new(
        launcher: Arc<dyn Launcher>,
        log: impl FnMut(&[u8]) + Send + Sync + 'static,
    ) -> Self {
        Self { launcher, log: Box::new(log), running: None }
    }

    /// Installs the `package` of `spec` in `folder`, a real path that does not exist yet.
    ///
    /// Of the spec's variables, the package manager gets those that
    /// [`Environment`](crate::Environment) would keep. Of its sandbox, it gets only the runtimes.
    pub async fn install(
        &mut self,
        package: &Package,
        spec: &Spec,
        folder: &Path,
    ) -> Result<Installed, InstallError> {
        let mut job = Job::new(self, package, spec, folder)?;
        let Found { version, command, commands } = match package.tool {
            Tool::Npm => npm::install(package, &mut job).await?,
            Tool::Uv => uv::install(package, &mut job).await?,
        };
        job.finish().await?;
        copy::sync_to_disk(folder).await?;
        Ok(Installed { version, folder: folder.to_owned(), command, commands })
    }

    /// Ends what an [`install`](Self::install) that was given up has left running, and waits for that.
    pub async fn stop(&mut self) {
        if let Some(mut process) = self.running.take() {
            process.stop().await;
        }
    }

    /// Runs a package manager to its end.
    pub(super) async fn run(&mut self, spec: &Spec) -> Result<(), InstallError> {
        let Child { mut stdout, mut stderr, process, denials, .. } =
            self.launcher.launch(spec).await?;
        let process = self.running.insert(process);

        let logging = async {
            let mut buffer = vec![0; 8 << 10];
            while let Ok(read @ 1..) = stderr.read(&mut buffer).await {
                (self.log)(buffer.split_at(read).0);
            }
        };
        let ending = async {
            let status = process.wait().await;
            process.stop().await;
            status
        };
        let mut nowhere = tokio::io::sink();
        let (status, ..) =
            tokio::join!(ending, logging, tokio::io::copy(&mut stdout, &mut nowhere));
        self.running = None;
        match status? {
            status if status.success() => Ok(()),
            status => Err(InstallError::Failed { status, denials: denials.take() }),
        }
    }
}

impl fmt::Debug for Installer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Installer").field("running", &self.running).finish_non_exhaustive()
    }
}

/// What a package manager has installed: see [`Installed`].
pub(super) struct Found {
    pub(super) version: String,
    pub(super) command: Vec<PathBuf>,
    pub(super) commands: PathBuf,
}

/// Why a package was not installed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InstallError {
    /// The package manager could not be started.
    #[error(transparent)]
    Launch(#[from] LaunchError),
    /// The package manager failed. Its log says why.
    #[error("its package could not be installed ({status}){}", denials.iter().map(|denial| ["; ", &denial.to_string()].concat()).collect::<String>())]
    Failed {
        /// How it ended.
        status: ExitStatus,
        /// The connections that did not get through.
        denials: Vec<Denial>,
    },
    /// The package does not have the command to run, or has several. These are its commands.
    #[error("cannot tell which of its package's commands to run; it has: {}", if .0.is_empty() { "none".to_owned() } else { .0.join(", ") })]
    NoCommand(Vec<String>),
    /// The folder could not be used.
    #[error("cannot keep its package")]
    Folder(#[from] io::Error),
}
