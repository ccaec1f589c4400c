//! `ferrule auth`.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, thread};

use clap::Args;
use ferrule_connector_core::ConnectorInfo;
use ferrule_connector_core::catalog::Launch;
use ferrule_gateway::{ControlClient, operations};
use serde_json::json;

use super::Context;
use super::connectors::{View, status_text};
use crate::error::Result;
use crate::ui;

#[derive(Args)]
pub(crate) struct SignIn {
    /// The connector
    name: String,
    /// Only print the address. Open it anywhere, and paste the address that it ends on
    #[arg(long)]
    no_browser: bool,
    /// Revoke and delete its tokens
    #[arg(long, conflicts_with = "no_browser")]
    logout: bool,
}

impl SignIn {
    pub(super) fn run(self, cx: &mut Context) -> Result {
        let name = cx.ask(&operations::Get { connector: self.name })?.name;
        let connector = name.to_string();
        if self.logout {
            let (signed_out, doubt) = cx.ask(&operations::SignOut { connector })?;
            let report = json!({ "name": name, "signed_out": signed_out, "not_revoked": doubt });
            return cx.report(&report, || match &doubt {
                None if !signed_out => format!(
                    "Nobody is signed in to {name}, so nothing has changed. `ferrule secrets list {name}` \
                     shows any key that it still sends."
                ),
                None => format!("Signed out of {name}."),
                Some(doubt) => format!(
                    "Signed out of {name}, and deleted its tokens. They may still be valid ({doubt}), \
                     so revoke Ferrule's access with the provider."
                ),
            });
        }
        let info = sign_in(cx, &connector, self.no_browser)?;
        cx.report(&View::of(&info), || format!("Signed in to {name}: {}.", status_text(&info)))?;
        if cx.ask(&operations::Grantees { connector: name.to_string() })?.len() == 1 {
            cx.hint(&format!(
                "\nNo agent can use it yet. To see its tools:\n  ferrule tools {name}"
            ));
        }
        Ok(())
    }
}

/// Waits until a person has signed `connector` in.
pub(super) fn sign_in(
    cx: &mut Context,
    connector: &str,
    no_browser: bool,
) -> Result<ConnectorInfo> {
    let launch = &cx.ask(&operations::Get { connector: connector.into() })?.definition.launch;
    let has_redirect = !matches!(launch, Launch::Hosted(_));
    let paste = if has_redirect {
        "If the browser is on another machine, it ends on a page that does not load. Paste that \
         page's address here. "
    } else {
        ""
    };
    let (sign_in, folder) = (operations::SignIn { connector: connector.into() }, cx.folder.clone());
    cx.with_passphrase(|client| {
        let mut pastes = None;
        client.ask_with(&sign_in, |url| {
            let is_open = !no_browser && open_browser(&url);
            ui::note(&format!(
                "{}\n\n  {url}\n\n{paste}Waiting for five minutes.",
                if is_open {
                    "Sign in on the page that has opened:"
                } else {
                    "Open this to sign in:"
                }
            ));
            pastes = has_redirect.then(|| Pastes::pass_on(folder.clone(), connector.to_owned()));
            Ok(())
        })
    })
}

/// With no display, the system's opener would start a text browser on this very terminal.
pub(super) fn open_browser(url: &str) -> bool {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let has_display = cfg!(target_os = "macos")
        || variable("DISPLAY").or_else(|| variable("WAYLAND_DISPLAY")).is_some();
    match variable("BROWSER") {
        Some(browser) => open::with_detached(url, browser).is_ok(),
        None => has_display && open::that_detached(url).is_ok(),
    }
}

/// Reads standard input until it is dropped, and leaves later lines to the next question.
struct Pastes(Arc<AtomicBool>);

impl Pastes {
    /// The command's own connection is waiting for the sign-in, so this has another.
    fn pass_on(folder: PathBuf, connector: String) -> Self {
        let over = Arc::new(AtomicBool::new(false));
        let pastes = Self(over.clone());
        thread::spawn(move || {
            while let Some(line) = ui::line_unless(|| over.load(Ordering::Relaxed)) {
                if line.trim().is_empty() {
                    continue;
                }
                let (connector, redirect) = (connector.clone(), line.into());
                let paste = operations::PasteRedirect { connector, redirect };
                match ControlClient::connect(&folder).and_then(|mut client| client.ask(&paste)) {
                    Ok(()) => return,
                    Err(error) => ui::note(&error.to_string()),
                }
            }
        });
        pastes
    }
}

impl Drop for Pastes {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
