//! Copies bytes between our stdio and a child's: the floor for a stdio gateway.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::Command;
use std::thread;

use anyhow::{Result, ensure};

use crate::stdio::{self, BUFFER, unbuffered};

/// Relays until the child closes its output.
pub(crate) fn run(command: Command) -> Result<()> {
    let (mut child, to_child, from_child) = stdio::spawn(command)?;
    let (input, output) = (unbuffered(io::stdin())?, unbuffered(io::stdout())?);
    thread::spawn(|| copy(input, to_child));
    copy(from_child, output)?;
    let status = child.wait()?;
    ensure!(status.success(), "the server ended with {status}");
    Ok(())
}

/// Not `io::copy`, which would splice: a gateway has to see the bytes.
fn copy(from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut from = BufReader::with_capacity(BUFFER, from);
    while let bytes @ [_, ..] = from.fill_buf()? {
        to.write_all(bytes)?;
        let copied = bytes.len();
        from.consume(copied);
    }
    Ok(())
}
