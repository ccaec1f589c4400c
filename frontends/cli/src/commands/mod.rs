//! What each command does.

pub(crate) mod add;
pub(crate) mod agents;
pub(crate) mod approvals;
mod attempt;
pub(crate) mod audit;
pub(crate) mod auth;
pub(crate) mod backup;
pub(crate) mod call;
pub(crate) mod catalog;
mod confinement;
pub(crate) mod connect;
mod connectors;
pub(crate) mod console;
pub(crate) mod daemon;
mod doctor;
pub(crate) mod grant;
pub(crate) mod import;
pub(crate) mod install;
mod lock;
pub(crate) mod mark;
pub(crate) mod offers;
pub(crate) mod permissions;
pub(crate) mod reading;
pub(crate) mod refresh;
mod remote;
pub(crate) mod review;
pub(crate) mod runs;
pub(crate) mod sandbox;
mod scope;
pub(crate) mod secrets;
pub(crate) mod serve;
pub(crate) mod task;
pub(crate) mod tools;

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;

use clap::CommandFactory;
use ferrule_connector_core::Draft;
use ferrule_connector_core::isolation::Environment;
use ferrule_gateway::ControlClient;
use ferrule_gateway::operations::{Names, Operation, Secret};
use serde::Serialize;

use crate::args::{Cli, Command};
use crate::error::{Error, Result};
use crate::{home, ui};

pub(crate) fn run(Cli { json, yes, passphrase_file, command }: Cli) -> Result {
    let cx = &mut Context { folder: home::folder()?, json, yes, passphrase_file, client: None };
    match command {
        Command::Add(add) => add.run(cx),
        Command::Catalog(catalog) => catalog.run(cx),
        Command::Connect(connect) => connect.run(cx),
        Command::Offers(offers) => offers.run(cx),
        Command::Console(console) => console.run(cx),
        Command::Permissions => permissions::run(cx),
        Command::Import(import) => import.run(cx),
        Command::Install(install) => install.run(cx),
        Command::List => connectors::list(cx),
        Command::Get(named) => connectors::get(cx, named.name),
        Command::Logs(named) => connectors::logs(cx, named.name),
        Command::Enable(named) => connectors::enable(cx, named.name),
        Command::Disable(named) => connectors::disable(cx, named.name),
        Command::Remove(named) => connectors::remove(cx, named.name),
        Command::Auth(auth) => auth.run(cx),
        Command::Doctor => doctor::run(cx),
        Command::Allow(allow) => allow.run(cx),
        Command::Isolation(show) => show.run(cx),
        Command::Status => connectors::status(cx),
        Command::Tools(tools) => tools.run(cx),
        Command::Policy(policy) => policy.run(cx),
        Command::Grant(grants) => grants.run(cx),
        Command::Mark(mark) => mark.run(cx),
        Command::Review(review) => review.run(cx),
        Command::Approvals(approvals) => approvals.run(cx),
        Command::Approve(reply) => reply.approve(cx),
        Command::Deny(reply) => reply.deny(cx),
        Command::Task(tasks) => tasks.run(cx),
        Command::Runs(runs) => runs.run(cx),
        Command::Audit(audit) => audit.run(cx),
        Command::Lock => lock::lock(cx),
        Command::Unlock => lock::unlock(cx),
        Command::Explain(explain) => explain.run(cx),
        Command::Call(call) => call.run(cx),
        Command::Resources(resources) => resources.run(cx),
        Command::Prompts(prompts) => prompts.run(cx),
        Command::Serve(serve) => serve.run(cx),
        Command::Agent(agents) => agents.run(cx),
        Command::Secrets(secrets) => secrets.run(cx),
        Command::Backup(backup) => backup.run(cx),
        Command::Restore(restore) => restore.run(cx),
        Command::Daemon(daemon) => daemon.run(cx),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "ferrule", &mut script);
            ui::write(&script)
        }
    }
}

/// Records this shell's settings, since the daemon's own environment may be a GUI's bare one.
fn from_this_shell(draft: Draft) -> Draft {
    let (shell, folder) = (Environment::inherit(env::vars_os()), env::current_dir().ok());
    draft.added_from(shell.iter(), folder.as_deref())
}

/// Those of this shell's variables that a connector may inherit.
fn shell_variables() -> BTreeMap<String, Secret> {
    let shell = Environment::inherit(env::vars_os());
    shell.iter().map(|(name, value)| (name.to_owned(), value.to_owned().into())).collect()
}

/// Where this shell finds programs.
fn search_path() -> Option<String> {
    env::var("PATH").ok()
}

/// What every command has.
pub(crate) struct Context {
    folder: PathBuf,
    json: bool,
    yes: bool,
    passphrase_file: Option<PathBuf>,
    client: Option<ControlClient>,
}

impl Context {
    /// The connection to the daemon, made on first use.
    fn client(&mut self) -> Result<&mut ControlClient> {
        let client = self.client.take().map_or_else(|| crate::daemon::reach(&self.folder), Ok)?;
        Ok(self.client.insert(client))
    }

    fn ask<O: Operation>(&mut self, operation: &O) -> Result<O::Output> {
        self.ask_while(operation, "")
    }

    /// Shows `doing` and any progress on a terminal.
    fn ask_while<O: Operation>(&mut self, operation: &O, doing: &str) -> Result<O::Output> {
        self.with_passphrase(|client| {
            let spinner = (!doing.is_empty()).then(|| ui::working(doing.to_owned()));
            client.ask_with(operation, |news| {
                spinner.as_ref().inspect(|spinner| {
                    spinner.set_message(format!("{doing}: {}", ui::line(&news)));
                });
                Ok(())
            })
        })
    }

    /// Makes an `attempt`, and another with the passphrase if that turns out to be needed.
    fn with_passphrase<T>(
        &mut self,
        attempt: impl Fn(&mut ControlClient) -> Result<T>,
    ) -> Result<T> {
        match attempt(self.client()?) {
            Err(Error::Failed(fault)) if fault.locked => {
                lock::authorize(self, fault)?;
                attempt(self.client()?)
            }
            answer => answer,
        }
    }

    /// The one that was named, or else all.
    fn connector_names(&mut self, only: Option<String>) -> Result<Vec<String>> {
        let all = |cx: &mut Self| Ok(cx.ask(&Names {})?.iter().map(ToString::to_string).collect());
        only.map_or_else(|| all(self), |name| Ok(vec![name]))
    }

    /// Prints `value` for a script, or `text` for a person.
    fn report(&self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result {
        if self.json { ui::print_json(value) } else { ui::print(&text()) }
    }

    /// As [`Context::report`], for a list of which a script gets the `view` of each item.
    fn report_each<T, V: Serialize>(
        &self,
        items: impl IntoIterator<Item = T>,
        view: impl FnMut(T) -> V,
        text: impl FnOnce() -> String,
    ) -> Result {
        if self.json {
            ui::print_json(&items.into_iter().map(view).collect::<Vec<_>>())
        } else {
            ui::print(&text())
        }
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
