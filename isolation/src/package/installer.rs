//! Runs a package manager, confined.

use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;
use std::{fmt, fs, io};

use secrecy::{ExposeSecret, SecretString};
use tokio::io::AsyncReadExt;

use super::{Installed, Package, Tool, copy, npm, options, text, uv};
use crate::environment::allowlist;
use crate::net::Url;
use crate::process::create_private;
use crate::{
    Access, Child, Denial, HostPattern, LaunchError, Launcher, Needs, Network, Policy, Process,
    Spec,
};

/// The package manager's home, in the installation's folder until it is done.
const WORK: &str = "work";
/// The bytes that are read of a package's or a user's settings.
const MAX_SETTINGS: u64 = 16 << 20;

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
        create_private(&folder.join(WORK))?;
        let mut job = Job::new(self, package, spec, folder);
        let Found { version, command, commands } = match package.tool {
            Tool::Npm => npm::install(package, &mut job).await?,
            Tool::Uv => uv::install(package, &mut job).await?,
        };
        tokio::fs::remove_dir_all(folder.join(WORK)).await?;
        copy::sync_to_disk(folder).await?;
        Ok(Installed { version, folder: folder.to_owned(), command, commands })
    }

    /// Ends what an [`install`](Self::install) that was given up has left running, and waits for that.
    pub async fn stop(&mut self) {
        if let Some(mut process) = self.running.take() {
            process.stop().await;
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

/// One installation, under way.
pub(super) struct Job<'a> {
    installer: &'a mut Installer,
    pub(super) spec: Spec,
    policy: Policy,
    /// The registries that settings name. Those may be on this machine, or on another port.
    hosts: Vec<HostPattern>,
    pub(super) folder: &'a Path,
}

impl<'a> Job<'a> {
    fn new(installer: &'a mut Installer, package: &Package, spec: &Spec, folder: &'a Path) -> Self {
        let mut spec = spec.clone();
        spec.args.truncate(package.first_argument);
        spec.env.retain(|(name, _)| allowlist::allows(name));

        let Policy { paths: granted, protected, accepted, .. } =
            spec.sandbox.take().unwrap_or_default();
        let runtimes = Needs::of(&spec, None, &protected);
        let mut policy = Policy { protected, accepted, ..Policy::default() };
        runtimes.grant_paths(&mut policy);
        policy.paths.retain(|path, _| path.ancestors().any(|above| granted.contains_key(above)));
        policy.paths.insert(folder.to_owned(), Access::Write);
        for source in package.values().filter_map(options::local_path) {
            let _package_manager_will_say = policy.allow(source, Access::Read);
        }

        spec.program.clone_from(&package.installer);
        (spec.home, spec.working_dir) = (folder.join(WORK), folder.join(WORK));
        spec.prepend_to_path(package.installer.parent().map(Path::to_owned));
        let settings = spec.env.iter().filter(|(name, _)| allowlist::is_for_registries(name));
        let settings = settings.map(|(_, value)| value.expose_secret());
        let hosts = settings.chain(package.values()).flat_map(hosts_in).collect();
        Self { installer, spec, policy, hosts, folder }
    }

    pub(super) fn set(&mut self, name: &str, path: &Path) {
        self.spec.env.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
        self.spec.env.push((name.to_owned(), text(path)));
    }

    /// Points `variable` at a copy of the settings that it names, with only the lines to `keep`.
    pub(super) async fn copy_settings(
        &mut self,
        variable: &str,
        keep: fn(&str) -> bool,
    ) -> io::Result<()> {
        let named = self.spec.env.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(variable));
        let Some((_, path)) = named else { return Ok(()) };
        let settings = read_text(Path::new(path.expose_secret())).await;
        let kept: Vec<_> = settings.lines().filter(|line| keep(line)).collect();
        self.hosts.extend(kept.iter().copied().flat_map(hosts_in));
        for authority in kept.iter().filter_map(|line| line.trim().strip_prefix("cafile")) {
            let _package_manager_will_say =
                self.policy.allow(authority.trim_start_matches([' ', '=']), Access::Read);
        }
        let copy = self.spec.home.join("settings");
        let _none_yet = fs::remove_file(&copy);
        io::Write::write_all(&mut fs::File::create_new(&copy)?, kept.join("\n").as_bytes())?;
        self.set(variable, &copy);
        Ok(())
    }

    pub(super) async fn run(&mut self, args: Vec<SecretString>) -> Result<(), InstallError> {
        let policy =
            Policy { network: Network::Offsite(self.hosts.clone()), ..self.policy.clone() };
        let spec = Spec { args, sandbox: Some(policy), ..self.spec.clone() };
        let Installer { launcher, log, running } = &mut *self.installer;
        let Child { mut stdout, mut stderr, process, denials, .. } = launcher.launch(&spec).await?;
        let process = running.insert(process);

        let logging = async {
            let mut buffer = vec![0; 8 << 10];
            while let Ok(read @ 1..) = stderr.read(&mut buffer).await {
                log(buffer.split_at(read).0);
            }
        };
        let mut nowhere = tokio::io::sink();
        let ((), _unread) = tokio::join!(logging, tokio::io::copy(&mut stdout, &mut nowhere));
        let status = process.wait().await;
        self.installer.stop().await;
        match status? {
            status if status.success() => Ok(()),
            status => Err(InstallError::Failed { status, denials: denials.take() }),
        }
    }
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

/// The hosts of the URLs in a line of settings.
fn hosts_in(line: &str) -> impl Iterator<Item = HostPattern> {
    let urls = line.split([' ', '"', '\'', '=']).filter_map(Url::parse);
    urls.filter_map(|url| url.hosts().next()).map(|(host, port)| HostPattern::exactly(host, port))
}

/// The text of a regular file of a bounded size, or nothing. A package may have put anything there.
pub(super) async fn read_text(path: &Path) -> String {
    let mut text = String::new();
    if path.is_file()
        && let Ok(file) = tokio::fs::File::open(path).await
    {
        let _not_text = file.take(MAX_SETTINGS).read_to_string(&mut text).await;
    }
    text
}
