//! A small daemon. Each client of `STATE/mcp.sock` gets a run of its own, as a personal agent.
//!
//! Fill the state folder with the `cli` example first: one process holds it at a time. Then:
//!
//! ```text
//! cargo run --example daemon -- state
//! ```
//!
//! An MCP client connects with `nc -U state/mcp.sock` as its server's command. Ctrl-C stops the
//! daemon and its connectors.

#![expect(clippy::print_stdout, reason = "an example shows what happens")]

use std::error::Error;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::{env, io};

use ferrule_connector_core::{Audience, Hub};
use tokio::net::UnixListener;
use tokio::signal::unix::{SignalKind, signal};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let state = PathBuf::from(env::args_os().nth(1).ok_or("usage: daemon STATE")?);
    let hub = Hub::builder(&state).open().await?;
    let mut interrupt = signal(SignalKind::interrupt())?;

    // Whoever can reach the socket can call the granted tools.
    fs::set_permissions(&state, Permissions::from_mode(0o700))?;
    // This process holds the state, so a socket that is there already is a dead daemon's.
    let socket = state.join("mcp.sock");
    if socket.try_exists()? {
        fs::remove_file(&socket)?;
    }
    let listener = UnixListener::bind(&socket)?;
    println!("listening on {}", socket.display());

    let outcome = tokio::select! {
        failure = accept(&listener, &hub) => failure,
        _ = interrupt.recv() => Ok(()),
    };
    hub.shutdown().await;
    fs::remove_file(&socket)?;
    Ok(outcome?)
}

async fn accept(listener: &UnixListener, hub: &Hub) -> io::Result<()> {
    loop {
        let (client, _address) = listener.accept().await?;
        let (reader, writer) = client.into_split();
        tokio::spawn(hub.run(Audience::PERSONAL).serve(reader, writer));
    }
}
