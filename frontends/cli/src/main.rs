//! The `ferrule` command. It parses, asks the daemon and prints; every rule is the hub's.

mod args;
mod commands;
mod daemon;
mod error;
mod home;
mod time;
mod ui;

use std::env;
use std::process::ExitCode;

use clap::Parser;

use crate::args::Cli;

fn main() -> ExitCode {
    let cli = commands::add::options_first(env::args_os().collect()).map(Cli::parse_from);
    cli.and_then(commands::run).map_or_else(error::Error::report, |()| ExitCode::SUCCESS)
}
