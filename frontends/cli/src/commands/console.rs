//! `ferrule console`.

use std::env;

use clap::Args;
use ferrule_gateway::operations;
use serde_json::json;

use super::auth::open_browser;
use super::{Context, shell_variables};
use crate::error::Result;
use crate::ui;

#[derive(Args)]
pub(crate) struct Console {
    /// Only print the link
    #[arg(long)]
    no_browser: bool,
    /// The port on loopback, as for `ssh -L` [default: any that is free]
    #[arg(long)]
    port: Option<u16>,
}

impl Console {
    pub(super) fn run(self, cx: &mut Context) -> Result {
        let (shell, folder) = (shell_variables(), env::current_dir().ok());
        let url = cx.ask(&operations::OpenConsole { port: self.port, shell, folder })?;
        cx.report(&json!({ "url": url }), || url.clone())?;
        // A browser would use up the link that a script is about to read.
        let is_open = !self.no_browser && !cx.json && ui::is_interactive() && open_browser(&url);
        cx.hint(if is_open {
            "The console has opened in your browser. The link works once."
        } else {
            "Open this link within five minutes. It works once."
        });
        Ok(())
    }
}
