//! What a package manager is given, and what it may reach.

use std::path::Path;
use std::{fs, io};

use secrecy::{ExposeSecret, SecretString};

use super::{CODE, InstallError, Installer, Package, credentials, options, text};
use crate::environment::allowlist;
use crate::files::{self, create_private};
use crate::net::{Url, is_proxy_variable};
use crate::{Access, HostPattern, Needs, Network, Policy, Spec};

/// The package manager's home, in the installation's folder until it is done.
const WORK: &str = "work";
/// Where a runtime goes that was downloaded for the package.
pub(super) const RUNTIME: &str = "runtime";
/// The bytes that are read of a package's or a user's settings.
const MAX_SETTINGS: u64 = 16 << 20;

/// One installation, under way.
pub(super) struct Job<'a> {
    installer: &'a mut Installer,
    pub(super) spec: Spec,
    policy: Policy,
    /// The registries that settings name. Those may be on this machine, or on another port.
    hosts: Vec<HostPattern>,
    /// Each variable that names a file of settings, and the text to put in that.
    settings: Vec<(&'static str, SecretString)>,
    /// Whether the registries' credentials are kept from what runs next.
    is_anonymous: bool,
    pub(super) folder: &'a Path,
}

impl<'a> Job<'a> {
    pub(super) fn new(
        installer: &'a mut Installer,
        package: &Package,
        spec: &Spec,
        folder: &'a Path,
    ) -> io::Result<Self> {
        let mut spec = spec.clone();
        spec.args.truncate(package.first_argument);
        spec.env.retain(|(name, _)| allowlist::allows(name));

        let Policy { paths: granted, protected, accepted, .. } =
            spec.sandbox.take().unwrap_or_default();
        let runtimes = Needs::of(&spec, None, &protected);
        let mut policy = Policy { protected, accepted, ..Policy::default() };
        runtimes.grant_paths(&mut policy);
        policy.paths.retain(|path, _| path.ancestors().any(|above| granted.contains_key(above)));
        // Not the whole folder: a script could then swap a part for a link, which the host would follow.
        for part in [CODE, RUNTIME, WORK].map(|part| folder.join(part)) {
            create_private(&part)?;
            policy.paths.insert(part, Access::Write);
        }
        for source in package.values().filter_map(options::local_path) {
            let _package_manager_will_say = policy.allow(source, Access::Read);
        }

        spec.program.clone_from(&package.installer);
        (spec.home, spec.working_dir) = (folder.join(WORK), folder.join(WORK));
        spec.prepend_to_path(package.installer.parent().map(Path::to_owned));
        let settings = spec.env.iter().filter(|(name, _)| allowlist::is_for_registries(name));
        let settings = settings.map(|(_, value)| value.expose_secret());
        let hosts = settings.chain(package.values()).flat_map(hosts_in).collect();
        Ok(Self {
            installer,
            spec,
            policy,
            hosts,
            settings: Vec::new(),
            is_anonymous: false,
            folder,
        })
    }

    pub(super) fn set(&mut self, name: &str, path: &Path) {
        self.spec.env.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
        self.spec.env.push((name.to_owned(), text(path)));
    }

    /// Reads the user's settings that `variable` names. Each run gets a copy of them.
    pub(super) async fn take_settings(&mut self, variable: &'static str) {
        let named = self.spec.env.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(variable));
        let Some((_, path)) = named else { return };
        let settings = read_text(Path::new(path.expose_secret())).await;
        self.hosts.extend(settings.lines().flat_map(hosts_in));
        for authority in settings.lines().filter_map(|line| line.trim().strip_prefix("cafile")) {
            let _package_manager_will_say =
                self.policy.allow(authority.trim_start_matches([' ', '=']), Access::Read);
        }
        self.settings.push((variable, settings.into()));
        self.set(variable, &self.spec.home.join(variable));
    }

    /// Whether a run with `args` would be given a registry's credentials.
    pub(super) fn has_credentials(&self, args: &[SecretString]) -> bool {
        let variables = self.spec.env.iter().filter(|(name, _)| !is_proxy_variable(name));
        let settings = self.settings.iter().map(|(_, text)| text);
        let mut all = variables.map(|(_, value)| value).chain(settings).chain(args);
        all.any(|text| credentials::removed(text).expose_secret() != text.expose_secret())
    }

    /// Call this before any step that runs a package's own code.
    pub(super) fn drop_credentials(&mut self) {
        self.is_anonymous = true;
    }

    /// Each run starts in an empty home, since caches and logs may hold the credentials of the last.
    pub(super) async fn run(&mut self, args: Vec<SecretString>) -> Result<(), InstallError> {
        let given = |text: &SecretString| {
            if self.is_anonymous { credentials::removed(text) } else { text.clone() }
        };
        let mut spec = Spec { args: args.iter().map(given).collect(), ..self.spec.clone() };
        for (_, value) in spec.env.iter_mut().filter(|(name, _)| !is_proxy_variable(name)) {
            *value = given(value);
        }
        let network = Network::Offsite(self.hosts.clone());
        spec.sandbox = Some(Policy { network, ..self.policy.clone() });

        tokio::fs::remove_dir_all(&spec.home).await?;
        create_private(&spec.home)?;
        for (variable, text) in &self.settings {
            fs::write(spec.home.join(variable), given(text).expose_secret())?;
        }
        self.installer.run(&spec).await
    }

    pub(super) async fn finish(self) -> io::Result<()> {
        tokio::fs::remove_dir_all(&self.spec.home).await
    }
}

/// The hosts of the URLs in a line of settings.
fn hosts_in(line: &str) -> impl Iterator<Item = HostPattern> {
    let urls = line.split([' ', '"', '\'', '=']).filter_map(Url::parse);
    urls.filter_map(|url| url.hosts().next()).map(|(host, port)| HostPattern::exactly(host, port))
}

/// The text of a file of settings, or nothing.
pub(super) async fn read_text(path: &Path) -> String {
    files::read_text(path, MAX_SETTINGS).await.unwrap_or_default()
}
