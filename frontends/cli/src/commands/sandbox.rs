//! `ferrule allow`, `ferrule isolation`, and the sandbox's options at `add`.

use std::env;
use std::num::NonZeroU32;
use std::path::{self, Path, PathBuf};

use clap::{Args, ValueEnum};
use ferrule_connector_core::isolation::{HostPattern, Machine};
use ferrule_connector_core::{ConnectorInfo, Isolation, Network, Sandbox};
use ferrule_gateway::operations;

use super::Context;
use super::confinement::{enforcement, rows};
use super::connectors::View;
use crate::error::{Error, Result};
use crate::ui;

#[derive(Args)]
#[command(next_help_heading = "Sandbox")]
#[group(id = "sandbox")]
pub(crate) struct Options {
    /// A file or folder that it may read
    #[arg(long, value_name = "PATH")]
    read: Vec<PathBuf>,
    /// A file or folder that it may read and change
    #[arg(long, value_name = "PATH")]
    write: Vec<PathBuf>,
    /// A host that it may reach, such as api.example.com, '*.example.com' or localhost:5432
    #[arg(long, value_name = "HOST[:PORT]")]
    host: Vec<String>,
    /// Where it may connect [default at `add`: the listed hosts if there are any, or else public]
    #[arg(long)]
    network: Option<Mode>,
    /// The memory of each of its processes [default: 4096]
    #[arg(long, value_name = "MIB")]
    max_memory: Option<NonZeroU32>,
    /// Its processes and threads [default: 1024]
    #[arg(long, value_name = "N")]
    max_processes: Option<NonZeroU32>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// Nowhere
    None,
    /// Only to the listed hosts
    Listed,
    /// Also to any public host, on ports 80 and 443
    Public,
    /// Anywhere, this machine and private networks included
    Open,
}

#[derive(Args)]
#[command(mut_group("sandbox", |group| group.required(true)))]
pub(crate) struct Allow {
    /// The connector
    name: String,
    /// Take these paths and hosts back instead
    #[arg(long, conflicts_with_all = ["network", "max_memory", "max_processes"])]
    remove: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(Args)]
pub(crate) struct ShowMachine {
    /// Let connectors start here although not all can be enforced
    #[arg(long)]
    accept: bool,
}

impl Options {
    pub(super) fn sandbox(&self) -> Result<Sandbox> {
        let mut sandbox = Sandbox::default();
        sandbox.read = self.read.iter().map(absolute).collect::<Result<_>>()?;
        sandbox.write = self.write.iter().map(absolute).collect::<Result<_>>()?;
        for host in &self.host {
            // Not clap's own error, which would repeat a URL's password.
            let pattern = host.parse::<HostPattern>();
            sandbox =
                sandbox.host(pattern.map_err(|error| Error::usage(format!("--host: {error}")))?);
        }
        sandbox.network = self.network.map(|mode| match mode {
            Mode::None => Network::None,
            Mode::Listed => Network::Listed,
            Mode::Public => Network::Public,
            Mode::Open => Network::Open,
        });
        (sandbox.memory_mib, sandbox.processes) = (self.max_memory, self.max_processes);
        sandbox.check().map_err(|error| Error::usage(error.to_string()))?;
        Ok(sandbox)
    }
}

/// The daemon has another working folder, and no shell expands the `~` in `--read=~/notes`.
fn absolute(path: &PathBuf) -> Result<PathBuf> {
    let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(env::home_dir()?.join(rest)));
    let path =
        path::absolute(in_home.as_ref().unwrap_or(path)).map_err(Error::doing("resolve a path"))?;
    match path.to_str() {
        Some(_) => Ok(path),
        None => {
            Err(Error::usage(format!("cannot grant {}: its name is not UTF-8", path.display())))
        }
    }
}

impl Allow {
    pub(super) fn run(self, cx: &mut Context) -> Result {
        let (connector, sandbox) = (self.name, self.options.sandbox()?);
        let before = cx.ask(&operations::Get { connector: connector.clone() })?;
        let adds_hosts = !self.remove && !sandbox.hosts.is_empty();
        let info = if self.remove {
            cx.ask(&operations::Disallow { connector, sandbox })?
        } else {
            let doing = format!("Changing {}", ui::line(&connector));
            cx.ask_while(&operations::Allow { connector, sandbox }, &doing)?
        };
        cx.report(&View::of(&info), || {
            let (name, now) = (&info.name, rows(&info));
            let head = if now == rows(&before) { "Nothing changed in" } else { "Changed" };
            let notes = surprises(&before, &info, adds_hosts).concat();
            format!("{head} the sandbox of {name}:\n\n{}{notes}", ui::table(now))
        })
    }
}

/// What an `allow` did that its name does not suggest, each as a paragraph.
fn surprises(before: &ConnectorInfo, after: &ConnectorInfo, adds_hosts: bool) -> Vec<String> {
    let (Isolation::Sandbox(old), Isolation::Sandbox(new)) = (&before.isolation, &after.isolation)
    else {
        return Vec::new();
    };
    let name = &after.name;
    let nearest = |all: &[PathBuf], path: &Path| {
        all.iter().filter(|above| path.starts_with(above)).max().cloned()
    };
    let lost = new.read.iter().filter(|path| nearest(&old.write, path) > nearest(&old.read, path));
    let lost = lost.map(|path| {
        let path = ui::word(&path.to_string_lossy());
        format!(
            "\n\nIt can no longer write {path}. To undo that: ferrule allow {name} --write {path}"
        )
    });
    let open = (adds_hosts && new.network == Network::Open).then(|| {
        format!(
            "\n\nIts network is open, so it already reaches every host and none was listed. To limit \
             it: ferrule allow {name} --network listed --host HOST"
        )
    });
    lost.chain(open).collect()
}

impl ShowMachine {
    pub(super) fn run(self, cx: &mut Context) -> Result {
        let info = if self.accept {
            cx.ask(&operations::AcceptShortfalls {})?
        } else {
            cx.ask(&operations::Isolation {})?
        };
        cx.report(&info, || ui::table(enforcement(&info)))?;
        match info.machine {
            Machine::Unsupported => cx.hint("\nOnly connectors that are added with --no-sandbox can run here."),
            Machine::Linux(kernel) if !kernel.namespaces => cx.hint(
                "\nThis machine does not let Ferrule use namespaces. On Ubuntu, an AppArmor profile \
                 does: see docs/isolation.md.",
            ),
            _ => {}
        }
        Ok(())
    }
}
