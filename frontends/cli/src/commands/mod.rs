//! What each command does.

pub(crate) mod add;
pub(crate) mod agents;
pub(crate) mod call;
mod connectors;
pub(crate) mod daemon;
pub(crate) mod grants;
pub(crate) mod secrets;
pub(crate) mod serve;

use std::path::PathBuf;

use clap::CommandFactory;
use ferrule_gateway::ControlClient;
use ferrule_gateway::operations::Operation;
use serde::Serialize;

use crate::args::{Cli, Command};
use crate::error::Result;
use crate::{home, ui};

pub(crate) fn run(Cli { json, yes, command }: Cli) -> Result {
    let cx = &mut Context { folder: home::folder()?, json, yes, client: None };
    match command {
        Command::Add(add) => add.run(cx),
        Command::List => connectors::list(cx),
        Command::Get(named) => connectors::get(cx, named.name),
        Command::Logs(named) => connectors::logs(cx, named.name),
        Command::Enable(named) => connectors::enable(cx, named.name),
        Command::Disable(named) => connectors::disable(cx, named.name),
        Command::Remove(named) => connectors::remove(cx, named.name),
        Command::Status => connectors::status(cx),
        Command::Tools(tools) => tools.run(cx),
        Command::Policy(policy) => policy.run(cx),
        Command::Explain(explain) => explain.run(cx),
        Command::Call(call) => call.run(cx),
        Command::Serve(serve) => serve.run(cx),
        Command::Agent(agents) => agents.run(cx),
        Command::Secrets(secrets) => secrets.run(cx),
        Command::Daemon(daemon) => daemon.run(cx),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "ferrule", &mut script);
            ui::write(&script)
        }
    }
}

/// What every command has.
pub(crate) struct Context {
    folder: PathBuf,
    json: bool,
    yes: bool,
    client: Option<ControlClient>,
}

impl Context {
    /// The connection to the daemon, made on first use.
    fn client(&mut self) -> Result<&mut ControlClient> {
        let client = self.client.take().map_or_else(|| crate::daemon::reach(&self.folder), Ok)?;
        Ok(self.client.insert(client))
    }

    fn ask<O: Operation>(&mut self, operation: &O) -> Result<O::Output> {
        Ok(self.client()?.ask(operation)?)
    }

    /// Prints `value` for a script, or `text` for a person.
    fn report(&self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result {
        if self.json { ui::print_json(value) } else { ui::print(&text()) }
    }

    /// Tells a person what could come next.
    fn hint(&self, hint: &str) {
        if !self.json {
            ui::note(hint);
        }
    }

    fn confirm(&self, question: &str) -> Result {
        if self.yes { Ok(()) } else { ui::confirm(question) }
    }
}
