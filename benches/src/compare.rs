//! Measures the contestants in interleaved rounds.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::drive::{self, Process, Server};
use crate::ferrule::{self, Face};
use crate::library;
use crate::workload::{Figures, Plan, Workload, chosen_or_all};

/// The echo server's tools while they are being listed.
const LONG_LIST: usize = 1000;
/// The echo server's tools under every other workload.
const USUAL_LIST: usize = 50;
/// The tools and the secrets under `--crowded`.
const CROWD: (usize, usize) = (10_000, 500);

#[derive(Args)]
pub(crate) struct Options {
    /// How many times each figure is measured.
    #[arg(long, default_value = "5")]
    rounds: NonZeroUsize,
    /// Which side of the contestants speaks HTTP.
    #[arg(long, default_value = "stdio")]
    pub(crate) route: Route,
    /// Run only these contestants.
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<Contestant>,
    /// Give Ferrule's grant a call ceiling, and a rule that reads the whole payload.
    #[arg(long)]
    limits: bool,
    /// Have 10,000 tools under every workload, and 500 secrets in the vault.
    #[arg(long)]
    crowded: bool,
    #[command(flatten)]
    plan: Plan,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Route {
    /// Neither.
    Stdio,
    /// The load client's.
    Http,
    /// The echo server's.
    Remote,
    /// Neither, and the load comes from a host's own code.
    Library,
}

/// How a contestant reaches the echo server.
pub(crate) enum Upstream {
    Command(Vec<OsString>),
    Url(String),
}

/// What stands between the load client and the echo server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Contestant {
    /// The floor: copies bytes and parses nothing.
    Relay,
    /// The baseline: an ungoverned proxy on typed rmcp.
    RmcpProxy,
    /// Ferrule, with every protection on.
    Ferrule,
}

/// One measurement of each contestant under each workload.
pub(crate) type Round = BTreeMap<(Workload, Contestant), Figures>;

pub(crate) fn run(options: &Options) -> Result<Vec<Round>> {
    let yardstick = env::current_exe()?;
    let mut contestants = chosen_or_all(&options.only);
    // Copied bytes cannot change their transport.
    contestants.retain(|one| options.route == Route::Stdio || *one != Contestant::Relay);
    ensure!(!contestants.is_empty(), "the relay is only for stdio");
    let mut workloads = options.plan.workloads();
    // A library has no process of its own.
    workloads.retain(|one| options.route != Route::Library || *one != Workload::Idle);
    let mut rounds = Vec::new();
    for number in 1..=options.rounds.get() {
        writeln!(io::stderr(), "Round {number} of {}", options.rounds)?;
        let mut round = Round::new();
        // Contestants take turns within a workload, so that a ratio's two sides are close in time.
        for &workload in &workloads {
            for &contestant in &contestants {
                let figures =
                    measure(contestant, workload, options, &yardstick).with_context(|| {
                        format!("{contestant:?} failed under workload {workload:?}")
                    })?;
                round.insert((workload, contestant), figures);
            }
        }
        rounds.push(round);
        contestants.rotate_left(1);
    }
    Ok(rounds)
}

fn measure(
    contestant: Contestant,
    workload: Workload,
    options: &Options,
    yardstick: &Path,
) -> Result<Figures> {
    let tools = if workload == Workload::List { LONG_LIST } else { USUAL_LIST };
    let (tools, secrets) = if options.crowded { CROWD } else { (tools, 1) };
    let (words, duration) = (echo_server(yardstick, tools), options.plan.duration);
    match (options.route, contestant) {
        (Route::Library, Contestant::Ferrule) => {
            return library::hub(&words, secrets, workload, duration);
        }
        (Route::Library, _) => return library::rmcp(&words, workload, duration),
        _ => {}
    }
    let (_remote, upstream) = if options.route == Route::Remote {
        let mut command = Command::new(yardstick);
        command.args(words.iter().skip(1)).arg("--listen");
        let (process, address) = Process::listening(command)?;
        (Some(process), Upstream::Url(format!("http://{address}/mcp")))
    } else {
        (None, Upstream::Command(words))
    };
    let face = if options.route == Route::Http { Face::Http } else { Face::Stdio };
    let drive = |server| {
        let session = drive::run(server, workload, duration)?;
        let listed = session.tool_count();
        ensure!(listed >= tools, "only {listed} of {tools} tools are listed");
        Ok(session)
    };
    // Cargo puts every binary of a profile in one folder.
    let (program, first): (_, &[&str]) = match (contestant, face) {
        (Contestant::Relay, _) => ("yardstick", &["relay", "--"]),
        (Contestant::RmcpProxy, Face::Stdio) => ("rmcp-proxy", &[]),
        (Contestant::RmcpProxy, Face::Http) => ("rmcp-proxy", &["--listen"]),
        (Contestant::Ferrule, _) => {
            let pointer = if matches!(workload, Workload::Structured | Workload::Deep) {
                "/data/id"
            } else {
                "/text"
            };
            let rule = options.limits.then(|| format!("echo {pointer} glob 0*"));
            let program = yardstick.with_file_name("ferrule");
            return ferrule::measure(
                &program,
                (face, &upstream),
                (secrets, rule.as_deref()),
                drive,
            );
        }
    };
    let mut command = Command::new(yardstick.with_file_name(program));
    match upstream {
        Upstream::Command(words) => command.args(first).args(words),
        Upstream::Url(url) => command.args(first).arg(url),
    };
    let server = match face {
        Face::Stdio => Server::on_stdio(command),
        Face::Http => Server::on_http(command, "unchecked"),
    };
    Ok(drive(server?)?.finish())
}

pub(crate) fn echo_server(yardstick: &Path, tools: usize) -> Vec<OsString> {
    vec![yardstick.into(), "serve".into(), "--tools".into(), tools.to_string().into()]
}
