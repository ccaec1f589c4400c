//! `ferrule runs`.

use clap::Args;
use ferrule_connector_core::{Identity, RunInfo, Subject};
use ferrule_gateway::operations;
use serde_json::json;

use super::Context;
use crate::args::describe;
use crate::error::Result;
use crate::{time, ui};

#[derive(Args)]
pub(crate) struct Runs {
    /// Have a run forget what it has taken in and been allowed, once its conversation is over
    #[arg(long, value_name = "ID")]
    reset: Option<String>,
}

impl Runs {
    pub(super) fn run(self, cx: &mut Context) -> Result {
        if let Some(id) = self.reset {
            cx.ask(&operations::ResetRun { id: id.clone() })?;
            return cx
                .report(&json!({ "id": id, "reset": true }), || format!("Reset the run {id}."));
        }
        let runs = cx.ask(&operations::Runs {})?;
        let heading = ["Id", "Caller", "Started", "Holds", "Has used", "May send through"];
        cx.report(&runs, || ui::headed(heading, runs.iter().map(row), "No run is open."))
    }
}

fn row(run: &RunInfo) -> [String; 6] {
    let caller = match &run.identity {
        Identity::Owner => describe(None),
        Identity::Agent(agent) => describe(Some(agent)),
        Identity::Registered(name) => Subject::Agent(name.clone()).to_string(),
    };
    let holds = [
        (run.exposure.private_data, "private data"),
        (run.exposure.untrusted_content, "untrusted content"),
    ];
    let holds = holds.into_iter().filter_map(|(holds, what)| holds.then_some(what));
    [
        run.id.clone(),
        caller,
        time::show(run.started),
        ui::list(holds),
        ui::list(&run.exposure.connectors),
        ui::list(&run.may_send),
    ]
}
