//! `ferrule lock` and `ferrule unlock`, and getting the passphrase for any command.

use std::fs::File;
use std::io::{self, IsTerminal, Read};

use ferrule_connector_core::limits;
use ferrule_connector_core::vault::ExposeSecret;
use ferrule_gateway::Fault;
use ferrule_gateway::operations::{self, Secret};
use serde_json::json;

use super::Context;
use crate::error::{Error, Result};
use crate::ui;

/// A person types it twice.
pub(super) fn new_passphrase(what: &str) -> Result<Secret> {
    let passphrase = ui::read_secret(what)?;
    if io::stdin().is_terminal()
        && ui::read_secret("The same again")?.0.expose_secret() != passphrase.0.expose_secret()
    {
        return Err(Fault::new("the two differ, so nothing was changed").into());
    }
    Ok(passphrase)
}

pub(super) fn lock(cx: &mut Context) -> Result {
    let passphrase = new_passphrase("The new passphrase")?;
    cx.ask(&operations::Lock { passphrase })?;
    let text = || {
        "Locked. Approvals, owner calls and whatever widens access now need the passphrase."
            .to_owned()
    };
    cx.report(&json!({ "locked": true }), text)
}

pub(super) fn unlock(cx: &mut Context) -> Result {
    cx.ask(&operations::Unlock {})?;
    cx.report(&json!({ "locked": false }), || "Unlocked. There is no passphrase.".to_owned())
}

/// Gives the daemon the passphrase, or fails with `refusal` if there is no way to get it. It is never
/// read from a variable, which any process of the user's could see.
pub(super) fn authorize(cx: &mut Context, refusal: Fault) -> Result {
    let passphrase = match &cx.passphrase_file {
        Some(path) => {
            // It may be a pipe that never ends. No passphrase is as long as what is read of it.
            let text = File::open(path)
                .and_then(|file| io::read_to_string(file.take(2 * limits::SECRET_BYTES as u64)))
                .map_err(Error::doing(format!("read {}", path.display())))?;
            ui::chomp(&text).to_owned().into()
        }
        None if io::stdin().is_terminal() => ui::read_secret("The operator's passphrase")?,
        None => return Err(refusal.into()),
    };
    Ok(cx.client()?.ask(&operations::Authorize { passphrase })?)
}
