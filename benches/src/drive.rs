//! Runs one workload against a fresh process, under a time limit.

use std::process::{Child, Command};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::client::Client;
use crate::stdio;
use crate::workload::{Figures, Workload};

/// How long a server may take beyond the measurement before it counts as stuck.
const STALL_LIMIT: Duration = Duration::from_mins(1);
/// How long a server has to exit once its input closes. A profiler needs it to save its data.
const EXIT_LIMIT: Duration = Duration::from_secs(5);
const EXIT_POLL: Duration = Duration::from_millis(2);

/// Starts `command` and measures it.
pub(crate) fn run(command: Command, workload: Workload, duration: Duration) -> Result<Session> {
    let (child, input, output) = stdio::spawn(command)?;
    let pid = child.id();
    let process = Process(child);
    let measure = move || -> Result<_> {
        let mut client = Client::connect(input, output)?;
        Ok((workload.run(&mut client, pid, duration)?, client))
    };

    // Blocking pipes have no timeout, and polling them would add a system call to every sample.
    let (finished, outcome) = mpsc::channel();
    thread::spawn(move || drop(finished.send(measure())));
    let outcome = outcome.recv_timeout(duration * 2 + STALL_LIMIT);
    let (figures, client) = outcome.context("the server stopped answering")??;
    Ok(Session { figures, client, _process: process })
}

/// A server that has been measured and is still connected.
pub(crate) struct Session {
    pub(crate) figures: Figures,
    // Dropped before the process, because the end of its input is what tells a server to exit.
    client: Client,
    _process: Process,
}

impl Session {
    pub(crate) fn tool_count(&self) -> usize {
        self.client.tool_count()
    }

    /// Ends the server.
    pub(crate) fn finish(self) -> Figures {
        self.figures
    }
}

/// A child that does not outlive its measurement.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let limit = Instant::now() + EXIT_LIMIT;
        while matches!(self.0.try_wait(), Ok(None)) && Instant::now() < limit {
            thread::sleep(EXIT_POLL);
        }
        // Both do nothing to a child that has exited, and there is no other way to end one.
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
