//! Pipes to a child, and our own standard streams.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result};

/// The size of every read and write buffer: what a Linux pipe holds.
pub(crate) const BUFFER: usize = 64 * 1024;

/// Starts `command` with pipes for its input and output.
pub(crate) fn spawn(mut command: Command) -> Result<(Child, ChildStdin, ChildStdout)> {
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child =
        spawned.with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let (input, output) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
    Ok((child, input, output))
}

/// Bypasses the buffering of a standard stream.
pub(crate) fn unbuffered(stream: impl AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}
