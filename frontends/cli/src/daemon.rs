//! Reaches the daemon, and starts it when it is not running.

use std::env;
use std::fs::{DirBuilder, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::process::{Command, Stdio};

use ferrule_connector_core::isolation;
use ferrule_gateway::{ClientError, ControlClient, Fault};

use crate::commands::daemon::Settings;
use crate::error::{Error, Result};
use crate::home;

/// What a daemon that was started here writes to its standard output, as one line of JSON.
pub(crate) type Readiness = std::result::Result<(), Fault>;

/// The daemon, if it is running.
pub(crate) fn find(folder: &Path) -> Result<Option<ControlClient>> {
    match ControlClient::connect(folder) {
        Ok(client) => Ok(Some(client)),
        Err(ClientError::NotRunning) => Ok(None),
        Err(error) => Err(Fault::new(format!("{error} (in {})", folder.display()))
            .fix(format!("check {}", home::VARIABLE))
            .into()),
    }
}

/// The daemon, started if need be. One that is started here exits when it is idle.
pub(crate) fn reach(folder: &Path) -> Result<ControlClient> {
    if let Some(client) = find(folder)? {
        return Ok(client);
    }
    // The daemon could only say so in its log.
    Settings::read()?;
    let unusable = || Error::doing(format!("use the state folder {}", folder.display()));
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(unusable())?;
    // The log doubles as the lock that makes commands take turns at starting a daemon.
    let open_log =
        || File::options().append(true).create(true).mode(0o600).open(folder.join("daemon.log"));
    let turn = open_log().map_err(unusable())?;
    turn.lock().map_err(unusable())?;
    if let Some(client) = find(folder)? {
        return Ok(client);
    }
    turn.set_len(0).map_err(unusable())?;
    start(folder, open_log().map_err(unusable())?).map_err(Error::doing("start the daemon"))??;
    Ok(ControlClient::connect(folder)?)
}

/// Goes through a process that exits at once. An MCP client that ends its server's whole tree then
/// leaves the daemon, which serves others too, alone.
fn start(folder: &Path, log: File) -> std::io::Result<Readiness> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["daemon", "spawn"]).env(home::VARIABLE, folder).current_dir("/");
    isolation::detach(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(log));
    let mut between = command.spawn()?;
    let mut line = String::new();
    if let Some(output) = between.stdout.take() {
        BufReader::new(output).read_line(&mut line)?;
    }
    between.wait()?;
    let silent = || {
        Fault::new("the daemon exited as it started")
            .fix(format!("see daemon.log in {}", folder.display()))
    };
    Ok(serde_json::from_str(&line).unwrap_or_else(|_| Err(silent())))
}
