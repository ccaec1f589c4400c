//! `yardstick` measures what an MCP gateway adds to a call. The README gives the method.

mod catalog;
mod chart;
mod client;
mod commands;
mod compare;
mod console;
mod drive;
mod echo;
mod ferrule;
mod http;
mod library;
mod markdown;
mod payload;
mod relay;
mod replicas;
mod report;
mod secrets;
mod soak;
mod start;
mod stdio;
mod timing;
mod workload;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use clap::{Args, Parser};
use serde_json::json;

use crate::report::Report;
use crate::workload::Plan;

/// The MCP revision that the load client and the echo server speak.
const PROTOCOL: &str = "2025-11-25";

/// Measures what an MCP gateway adds to a call.
#[derive(Parser)]
#[command(name = "yardstick")]
enum Cli {
    /// Compare Ferrule with a byte relay and an ungoverned proxy.
    Compare {
        #[command(flatten)]
        options: compare::Options,
        /// Print JSON in place of a Markdown table.
        #[arg(long)]
        json: bool,
        /// Also draw the ratios, in this SVG file.
        #[arg(long, value_name = "FILE")]
        chart: Option<PathBuf>,
    },
    /// Measure one stdio MCP server, and print a line of JSON for each workload.
    Drive {
        #[command(flatten)]
        plan: Plan,
        #[command(flatten)]
        server: Server,
    },
    /// Compare starts with bubblewrap and with `npx -y`.
    Start(start::Options),
    /// Time the registry's ingest, the catalog's search, and a listing of stopped connectors.
    Catalog(catalog::Options),
    /// Time each command and the TUI, on a small and a large state.
    Commands(commands::Options),
    /// Time the pages of the console, with a large catalog and many agents.
    Console(console::Options),
    /// Time calls and changes on three replicas that share a PostgreSQL.
    Replicas(replicas::Options),
    /// Make a million calls to the HTTP face.
    Soak,
    /// Be the echo server.
    Serve {
        /// How many tools to list.
        #[arg(long, default_value_t = 1)]
        tools: usize,
        /// Serve HTTP on a port of loopback, and not stdio.
        #[arg(long)]
        listen: bool,
        /// Describe each tool in its own words, in four scripts.
        #[arg(long, conflicts_with = "listen")]
        non_ascii: bool,
    },
    /// Copy bytes to and from a server.
    Relay(Server),
}

#[derive(Args)]
struct Server {
    /// The server's program and arguments.
    #[arg(last = true, required = true, value_name = "COMMAND")]
    words: Vec<OsString>,
}

fn main() -> Result<()> {
    let mut out = io::stdout();
    match Cli::parse() {
        Cli::Compare { options, json, chart } => {
            let report = Report::new(&compare::run(&options)?, options.route);
            if let Some(path) = chart {
                chart::write(&mut File::create(path)?, &report)?;
            }
            if json {
                writeln!(out, "{}", serde_json::to_string_pretty(&report)?)?;
            } else {
                markdown::write(&mut out, &report)?;
            }
        }
        Cli::Drive { plan, server } => {
            for workload in plan.workloads() {
                let server = drive::Server::on_stdio(server.command())?;
                let figures = drive::run(server, workload, plan.duration)?.finish();
                writeln!(out, "{}", json!({ "workload": workload, "figures": figures }))?;
            }
        }
        Cli::Start(options) => start::run(&options, &mut out)?,
        Cli::Catalog(options) => catalog::run(&options, &mut out)?,
        Cli::Commands(options) => commands::run(&options, &mut out)?,
        Cli::Console(options) => console::run(&options)?,
        Cli::Replicas(options) => replicas::run(&options, &mut out)?,
        Cli::Soak => soak::run(&mut out)?,
        Cli::Serve { tools, listen: false, non_ascii } => echo::serve(tools, non_ascii)?,
        Cli::Serve { tools, listen: true, .. } => echo::listen(tools)?,
        Cli::Relay(server) => relay::run(server.command())?,
    }
    Ok(())
}

impl Server {
    fn command(&self) -> Command {
        let mut words = self.words.iter();
        let mut command = Command::new(words.next().cloned().unwrap_or_default());
        command.args(words);
        command
    }
}
