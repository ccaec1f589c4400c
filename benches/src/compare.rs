//! Measures the contestants in interleaved rounds.

use std::collections::BTreeMap;
use std::env;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use serde::Serialize;

use crate::workload::{Figures, Plan, Workload, chosen_or_all};
use crate::{drive, ferrule};

/// The echo server's tools while they are being listed.
const LONG_LIST: usize = 1000;
/// The echo server's tools under every other workload.
const USUAL_LIST: usize = 50;

#[derive(Args)]
pub(crate) struct Options {
    /// How many times each figure is measured.
    #[arg(long, default_value = "5")]
    rounds: NonZeroUsize,
    /// Run only these contestants.
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<Contestant>,
    /// Give Ferrule's grant a call ceiling, and a rule that reads the whole payload.
    #[arg(long)]
    limits: bool,
    #[command(flatten)]
    plan: Plan,
}

/// What stands between the load client and the echo server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Contestant {
    /// The floor: copies bytes and parses nothing.
    Relay,
    /// The baseline: an ungoverned proxy on typed rmcp.
    RmcpProxy,
    /// `ferrule serve`, with grants and audit on.
    Ferrule,
}

/// One measurement of each contestant under each workload.
pub(crate) type Round = BTreeMap<(Workload, Contestant), Figures>;

pub(crate) fn run(options: &Options) -> Result<Vec<Round>> {
    let yardstick = env::current_exe()?;
    let mut contestants = chosen_or_all(&options.only);
    let mut rounds = Vec::new();
    for number in 1..=options.rounds.get() {
        writeln!(io::stderr(), "Round {number} of {}", options.rounds)?;
        let mut round = Round::new();
        // Contestants take turns within a workload, so that a ratio's two sides are close in time.
        for workload in options.plan.workloads() {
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
    let server = [yardstick.into(), "serve".into(), "--tools".into(), tools.to_string().into()];
    let drive = |command| {
        let session = drive::run(command, workload, options.plan.duration)?;
        let listed = session.tool_count();
        ensure!(listed >= tools, "only {listed} of {tools} tools are listed");
        Ok(session)
    };
    // Cargo puts every binary of a profile in one folder.
    match contestant {
        Contestant::Relay => {
            let mut command = Command::new(yardstick);
            command.args(["relay", "--"]).args(server);
            Ok(drive(command)?.finish())
        }
        Contestant::RmcpProxy => {
            let mut command = Command::new(yardstick.with_file_name("rmcp-proxy"));
            command.args(server);
            Ok(drive(command)?.finish())
        }
        Contestant::Ferrule => {
            let pointer = if workload == Workload::Structured { "/data/id" } else { "/text" };
            let rule = options.limits.then(|| format!("echo {pointer} glob 0*"));
            ferrule::measure(&yardstick.with_file_name("ferrule"), &server, rule.as_deref(), drive)
        }
    }
}
