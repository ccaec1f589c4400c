//! Runs the command of `task watch --exec` on one task.

use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use ferrule_connector_core::{Json, limits};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::Deserialize;

/// The shell's exit codes for a command that it cannot find or start.
const NOT_STARTED: [Option<i32>; 2] = [Some(126), Some(127)];
const POLL: Duration = Duration::from_millis(10);

/// What the command prints.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Printed {
    pub(super) proposed_action: Json,
    pub(super) reasoning: String,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("the command could not be run: {0}")]
    Io(#[from] io::Error),
    #[error("the command ended with {0}")]
    Status(ExitStatus),
    #[error("the command did not end within {} s", .0.as_secs())]
    Late(Duration),
    #[error("the command printed more than {} MiB", limits::QUESTION_BYTES >> 20)]
    TooLong,
    #[error(
        "the command did not print a JSON object with `proposedAction` and `reasoning`: {0:.200}"
    )]
    Malformed(String),
}

impl Failure {
    /// Whether it would be the same for any task.
    pub(super) fn is_general(&self) -> bool {
        match self {
            Self::Io(_) => true,
            Self::Status(status) => NOT_STARTED.contains(&status.code()),
            _ => false,
        }
    }
}

/// A process group that is killed when this is dropped, or when this process dies in any way.
struct Group {
    /// It waits for the end of a pipe that only this process holds.
    leader: Child,
}

impl Group {
    fn new() -> io::Result<Self> {
        let mut leader = shell("read -r _; kill -s KILL 0");
        leader.process_group(0).stdout(Stdio::null()).stderr(Stdio::null());
        leader.spawn().map(|leader| Self { leader })
    }

    fn id(&self) -> Pid {
        Pid::from_child(&self.leader)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _all_gone = (kill_process_group(self.id(), Signal::KILL), self.leader.wait());
    }
}

fn shell(command: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", command]).stdin(Stdio::piped()).stdout(Stdio::piped());
    shell
}

/// The task goes to standard input alone, so nothing in it can become part of the command.
pub(super) fn execute(command: &str, task: &Json, patience: Duration) -> Result<Printed, Failure> {
    let (group, start) = (Group::new()?, Instant::now());
    let mut child = shell(command).process_group(group.id().as_raw_nonzero().get()).spawn()?;
    let (input, output, line) = (child.stdin.take(), child.stdout.take(), format!("{task}\n"));
    // It need not read its input, or may do so only after it has printed.
    thread::spawn(move || input.map(|mut input| input.write_all(line.as_bytes())));
    let reader = thread::spawn(|| {
        let (mut printed, most) = (Vec::new(), limits::QUESTION_BYTES as u64 + 1);
        output.map(|output| output.take(most).read_to_end(&mut printed)).transpose()?;
        io::Result::Ok(printed)
    });
    let status = loop {
        match child.try_wait()? {
            Some(status) if reader.is_finished() => break status,
            _ if start.elapsed() < patience => thread::sleep(POLL),
            _ => {
                child.kill().and_then(|()| child.wait())?;
                return Err(Failure::Late(patience));
            }
        }
    };
    let printed = reader.join().map_err(|_| io::Error::other("its output was lost"))??;
    if printed.len() > limits::QUESTION_BYTES {
        return Err(Failure::TooLong);
    } else if !status.success() {
        return Err(Failure::Status(status));
    }
    serde_json::from_slice(&printed).map_err(|error| Failure::Malformed(error.to_string()))
}
