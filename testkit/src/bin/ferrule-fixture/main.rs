//! A legacy-era MCP server on standard input and output, which misbehaves on request.
#![expect(clippy::exit, clippy::print_stderr, reason = "dying and complaining are its job")]

mod reach;
mod rpc;
mod server;
mod tools;

use std::io::{self, BufRead, Write};
use std::path::PathBuf;
use std::time::Duration;
use std::{process, thread};

use clap::Parser;
use ferrule_testkit::Instance;

use self::server::Server;

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// An MCP server for tests.
#[derive(Parser)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
struct Options {
    /// Wait this long before reading anything.
    #[arg(long, value_name = "N", default_value_t = 0)]
    start_delay_ms: u64,
    /// Print this to standard error, and exit with status 1.
    #[arg(long, value_name = "MESSAGE")]
    exit_with: Option<String>,
    /// Also list the tool definitions in this JSON array. Calling one returns its name.
    #[arg(long, value_name = "PATH")]
    tools_file: Option<PathBuf>,
    /// Append `start INSTANCE`, then each request's method and tool, to this file.
    #[arg(long, value_name = "PATH")]
    journal: Option<PathBuf>,
    /// Print this, and some bytes that are not UTF-8, to standard output before each reply.
    #[arg(long, value_name = "TEXT")]
    banner: Option<String>,
    /// Start by writing this many bytes to standard error.
    #[arg(long, value_name = "N", default_value_t = 0)]
    stderr_bytes: usize,
    /// Exit when asked `server/discover`, in place of refusing it.
    #[arg(long)]
    exit_on_discover: bool,
    /// End every page of tools with the same cursor.
    #[arg(long)]
    repeat_cursor: bool,
    /// Keep running after standard input closes.
    #[arg(long)]
    ignore_eof: bool,
    /// Also offer `dial`, `fail`, `read` and `write`.
    #[arg(long)]
    reach: bool,
    /// Start by doing as `dial` does, and exit if that fails.
    #[arg(long, value_name = "HOST:PORT")]
    dial: Option<String>,
}

fn main() -> Fallible {
    let server: &Server = Box::leak(Box::new(Server::new(Options::parse())?));
    let options = &server.options;
    server.note(&format!("start {}", Instance::own()))?;
    io::stderr().write_all(&vec![b'.'; options.stderr_bytes])?;
    thread::sleep(Duration::from_millis(options.start_delay_ms));
    if let Some(message) = &options.exit_with {
        die(message);
    }
    options.dial.as_deref().map(reach::dial).transpose()?;
    for line in io::stdin().lock().lines() {
        server.receive(serde_json::from_str(&line?)?)?;
    }
    if options.ignore_eof {
        thread::sleep(Duration::MAX);
    }
    Ok(())
}

fn die(last_words: &str) -> ! {
    eprintln!("{last_words}");
    process::exit(1)
}
