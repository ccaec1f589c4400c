//! `ferrule review`.

use clap::Args;
use ferrule_gateway::operations::Changed;
use ferrule_gateway::{Fault, operations};

use super::Context;
use crate::error::Result;
use crate::ui;

#[derive(Args)]
pub(crate) struct Review {
    /// The connector
    name: String,
    /// Accept what is shown: these tools, or else everything, a changed command too
    #[arg(long, value_name = "TOOL", num_args = 0.., value_delimiter = ',')]
    accept: Option<Vec<String>>,
}

impl Review {
    pub(super) fn run(self, cx: &mut Context) -> Result {
        let Self { name: connector, accept } = self;
        let mut drifts = cx.ask(&operations::Review { connector: connector.clone() })?;
        if let Some(tools) = accept.as_ref().filter(|tools| !tools.is_empty()) {
            drifts.retain(|it| it.drift.tool.as_ref().is_some_and(|tool| tools.contains(tool)));
            if let Some(tool) = tools
                .iter()
                .find(|tool| !drifts.iter().any(|it| it.drift.tool.as_ref() == Some(tool)))
            {
                let fault = Fault::new(format!("no tool named `{}` has changed", ui::line(tool)));
                return Err(fault
                    .fix(format!("`ferrule review {connector}` shows what has"))
                    .into());
            }
        }
        let empty = format!("Nothing of {connector} has drifted.");
        cx.report(&drifts, || ui::joined(drifts.iter().map(section), "\n", &empty))?;
        if drifts.is_empty() {
            return Ok(());
        }
        if accept.is_none() {
            cx.hint(&format!("\nTo accept:\n  ferrule review {connector} --accept [TOOL]..."));
            return Ok(());
        }
        cx.confirm("\nAccept these changes?")?;
        cx.ask(&operations::Accept {
            connector,
            pins: drifts.iter().map(|it| it.drift.pin).collect(),
        })?;
        cx.hint("Accepted.");
        Ok(())
    }
}

fn section(Changed { drift, diff }: &Changed) -> String {
    let what = drift
        .tool
        .as_ref()
        .map_or_else(|| "The command".to_owned(), |tool| format!("The tool {}", ui::line(tool)));
    let how = if drift.before.is_some() { "has changed" } else { "is new" };
    format!("{what} {how}. Held for: {}\n{diff}", ui::list(&drift.subjects))
}
