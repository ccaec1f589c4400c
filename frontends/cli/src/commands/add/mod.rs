//! `ferrule add`.

mod reorder;

use std::env;
use std::path::Path;
use std::time::Duration;

use clap::{Args, ValueEnum};
use ferrule_connector_core::catalog::{Sharing, Timeouts, is_url};
use ferrule_connector_core::isolation;
use ferrule_connector_core::{Definition, Draft, Identity};
use ferrule_gateway::{Fault, operations};

pub(crate) use self::reorder::options_first;
use super::connectors::{self, View};
use super::{Context, from_this_shell, remote, sandbox};
use crate::error::{Error, Result};
use crate::ui;

#[derive(Args)]
#[command(
    after_help = "Ferrule's options may follow the command. Everything after `--` is the server's own."
)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub(crate) struct Add {
    /// What to call it. Agents see its tools as mcp__NAME__TOOL
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    name: String,
    /// The server's URL, or the program that starts it and its arguments
    #[arg(required = true, value_name = "URL | COMMAND")]
    command: Vec<String>,
    /// How the server is reached [default: stdio for a command; http, and then sse, for a URL]
    #[arg(short, long)]
    transport: Option<Transport>,
    /// A variable for the server, kept in the vault. With K alone, this shell's value
    #[arg(long, value_name = "K=V")]
    env: Vec<String>,
    /// Give personal and team every tool found now, with approval `ask`
    #[arg(long)]
    grant_all: bool,
    /// Give an existing connector this command or URL, keeping its grants, variables, sandbox and data
    #[arg(long)]
    replace: bool,
    /// Start one process, with a home of its own, for each of these
    #[arg(long, default_value = "audience")]
    process_per: ProcessPer,
    /// Stop it when unused. Only for a server that keeps no state in memory
    #[arg(long)]
    stop_when_idle: bool,
    /// How long it may take to start [default: 180]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    start_timeout: Option<u32>,
    /// How long a call may go without an answer or progress [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    call_timeout: Option<u32>,
    #[command(flatten)]
    sandbox: sandbox::Options,
    /// Run it with no sandbox, so that it can reach all that you can. It must come before the command
    #[arg(long, conflicts_with = "sandbox")]
    no_sandbox: bool,
    #[command(flatten)]
    remote: remote::Options,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Transport {
    Stdio,
    Http,
    Sse,
}

#[derive(Clone, Copy, ValueEnum)]
enum ProcessPer {
    Audience,
    Run,
    /// One for every caller
    Connector,
}

impl Add {
    pub(super) fn run(self, cx: &mut Context) -> Result {
        let add = operations::Add {
            draft: self.draft()?,
            replace: self.replace,
            grant_all: self.grant_all,
        };
        let connector = self.name;
        let is_remote = self.command.first().is_some_and(|word| is_url(word));
        let added = if is_remote {
            cx.ask_while(&add, &format!("Connecting to {}", ui::line(&connector)))
        } else {
            connectors::connecting(cx, &connector, &add)
        };
        let info = added.map_err(|error| match error {
            Error::Failed(Fault { message, fix: Some(fix), .. })
                if is_remote && fix.contains("ferrule logs") =>
            {
                let fix = format!(
                    "check the URL, its headers and `--transport`, and add it again, or run `ferrule remove {connector}`"
                );
                Fault::new(message).fix(fix).into()
            }
            Error::Failed(Fault { message, fix: Some(fix), .. })
                if self.grant_all && fix.contains("ferrule enable") =>
            {
                Fault::new(message)
                    .fix(format!("{fix}. Nothing was granted: add it again once it can start"))
                    .into()
            }
            error => error,
        })?;
        if info.era.is_none() {
            let view = View::of(&info);
            cx.report(&view, || {
                format!("Added {connector}, which needs a sign-in.\n\n{}", view.launch_text())
            })?;
            cx.hint(&format!("\nTo sign in:\n  ferrule auth {connector}"));
            if self.grant_all {
                ui::note(&format!(
                    "Its tools are not known yet, so none was granted. Afterwards:\n  ferrule tools {connector} --snapshot"
                ));
            }
            return Ok(());
        }
        let tools =
            cx.ask(&operations::Tools { connector: connector.clone(), identity: Identity::Owner })?;
        let view = View::of(&info);
        cx.report(&view, || {
            let rows = tools.iter().map(|tool| {
                [
                    String::new(),
                    tool.name.clone(),
                    ui::clip(tool.description.as_deref().unwrap_or_default(), 80),
                ]
            });
            let head = format!(
                "{} {connector}, with {}:",
                if self.replace { "Replaced" } else { "Added" },
                ui::count(tools.len(), "tool")
            );
            format!("{head}\n{}\n\n{}", ui::table(rows), view.launch_text())
        })?;
        cx.hint(&if let Some(command) = &info.next_command {
            format!("\nIt needs a sign-in:\n  {command}")
        } else if info.held > 0 {
            format!("\nIt is not what was granted, so its tools are held. To see why:\n  ferrule review {connector}")
        } else if self.replace {
            return Ok(());
        } else if self.grant_all {
            format!("\nEach call needs approval. To let calls run:\n  ferrule policy {connector} --audience personal --mode auto")
        } else {
            format!("\nNo agent can use it yet. To grant tools:\n  ferrule tools {connector} --audience personal --grant TOOL,TOOL")
        });
        Ok(())
    }

    fn draft(&self) -> Result<Draft> {
        let (program, args) =
            self.command.split_first().ok_or_else(|| Error::usage("the command is missing"))?;
        let mut draft = match (is_url(program), self.transport) {
            (true, _) if !args.is_empty() => {
                return Err(Error::usage(
                    "a URL takes no arguments; see `ferrule add --help` for its options",
                ));
            }
            (true, None | Some(Transport::Http)) => Definition::remote(&self.name, program),
            (true, Some(Transport::Sse)) => Definition::remote(&self.name, program).sse(),
            (false, None) if lacks_scheme(program) => {
                return Err(Error::usage("that is no program, and a URL must start with https://"));
            }
            (false, None | Some(Transport::Stdio)) => {
                Definition::command(&self.name, program, args)
            }
            (true, Some(Transport::Stdio)) => {
                return Err(Error::usage("stdio needs a command, not a URL"));
            }
            (false, Some(_)) => {
                return Err(Error::usage(
                    "this transport needs a URL, such as https://example.com/mcp",
                ));
            }
        };
        draft = from_this_shell(self.remote.apply(draft)?);
        for (setting, position) in self.env.iter().zip(1..) {
            let from_shell = || env::var(setting).ok().map(|value| (setting.as_str(), value));
            let pair = setting
                .split_once('=')
                .map(|(name, value)| (name, value.to_owned()))
                .or_else(from_shell);
            // It is not quoted, since it may be a secret that lost its name.
            let unusable = || {
                Error::usage(format!(
                    "--env number {position} is neither K=V nor the name of a variable that is set"
                ))
            };
            let (name, value) = pair.ok_or_else(unusable)?;
            draft = draft.env(name, value);
        }
        let (seconds, default) =
            (|seconds| Duration::from_secs(u64::from(seconds)), Timeouts::default());
        let call_idle = self.call_timeout.map_or(default.call_idle, seconds);
        let start = self.start_timeout.map_or(default.start, seconds);
        let draft = draft.timeouts(Timeouts {
            start,
            call_idle,
            call_total: default.call_total.max(call_idle),
            ..default
        });
        let draft = draft.sharing(match self.process_per {
            ProcessPer::Audience => Sharing::Audience,
            ProcessPer::Run => Sharing::Run,
            ProcessPer::Connector => Sharing::All,
        });
        let draft = if self.stop_when_idle { draft.stateless() } else { draft };
        let draft = if self.no_sandbox {
            draft.unconfined()
        } else {
            draft.sandbox(self.sandbox.sandbox()?)
        };
        draft.clone().finish().map_err(|error| Error::usage(error.to_string()))?;
        Ok(draft)
    }
}

/// Whether `word` is no program, and looks like `example.com/mcp` or `localhost:3000`.
fn lacks_scheme(word: &str) -> bool {
    let host = word.split('/').next().unwrap_or_default();
    let has_port = host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let labels = host.split('.').take_while(|label| !label.is_empty()).count();
    let is_address = has_port || labels > if host == word { 2 } else { 1 };
    let (path, folder) = (env::var("PATH").ok(), env::current_dir().unwrap_or_default());
    is_address
        && !Path::new(host).exists()
        && isolation::resolve(word, path.as_deref(), &folder).is_err()
}
