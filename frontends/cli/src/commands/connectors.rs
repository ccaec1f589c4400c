//! Looking at connectors, and switching them on and off.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};

use ferrule_connector_core::catalog::{Command, Launch};
use ferrule_connector_core::{ConnectorInfo, Denied, Health, Output, Status};
use ferrule_gateway::operations::{self, Operation};
use serde::Serialize;
use serde_json::json;

use super::{Context, confinement, remote};
use crate::error::Result;
use crate::ui::{self, row};

/// A connector as scripts see it.
#[derive(Serialize)]
pub(super) struct View<'a> {
    #[serde(flatten)]
    info: &'a ConnectorInfo,
    transport: &'static str,
    command: Vec<String>,
    url: Option<String>,
    env: BTreeMap<&'a str, String>,
}

impl<'a> View<'a> {
    pub(super) fn of(info: &'a ConnectorInfo) -> Self {
        let (command, url, env) = Default::default();
        let view = Self { info, transport: "in-process", command, url, env };
        match &info.definition.launch {
            Launch::Command(Command { program, args, env, .. }) => {
                let args = args.iter().map(ToString::to_string);
                let command = [program.display().to_string()].into_iter().chain(args).collect();
                let env = env.iter().map(|(name, value)| (name.as_str(), value.to_string()));
                Self { transport: "stdio", command, env: env.collect(), ..view }
            }
            Launch::Remote(remote) => {
                let transport = if remote.sse { "sse" } else { "http" };
                Self { transport, url: Some(remote.url.to_string()), ..view }
            }
            Launch::Hosted(_) => view,
        }
    }

    /// What runs, how it is confined, and which of its tools were dropped.
    pub(super) fn launch_text(&self) -> String {
        ui::table(self.launch_rows())
    }

    fn launch_rows(&self) -> Vec<[String; 2]> {
        let quoted = |word: &String| {
            if word.is_empty() || word.contains(' ') { format!("'{word}'") } else { word.clone() }
        };
        let mut rows = match &self.info.definition.launch {
            Launch::Remote(remote) => remote::rows(remote, self.info.auth),
            Launch::Hosted(hosted) => {
                let names =
                    hosted.integration.iter().chain([&hosted.service]).filter(|it| !it.is_empty());
                ["Integration", "Service"]
                    .into_iter()
                    .zip(names)
                    .map(|(label, name)| row(label, name))
                    .collect()
            }
            Launch::Command(_) => {
                vec![row("Command", self.command.iter().map(quoted).collect::<Vec<_>>().join(" "))]
            }
        };
        rows.extend(
            self.env.iter().map(|(name, value)| row("Variable", format!("{name}={value}"))),
        );
        rows.extend(confinement::rows(self.info));
        let withheld = self
            .info
            .withheld
            .iter()
            .map(|tool| (tool.name.as_deref().unwrap_or("(no name)"), &tool.reason));
        rows.extend(withheld.map(|(name, reason)| row("Withheld", format!("{name}: {reason}"))));
        rows
    }
}

fn command(info: &ConnectorInfo) -> Option<&Command> {
    match &info.definition.launch {
        Launch::Command(command) => Some(command),
        Launch::Remote(_) | Launch::Hosted(_) => None,
    }
}

pub(super) fn status_text(info: &ConnectorInfo) -> String {
    let ConnectorInfo { name, status, .. } = info;
    match status {
        Status::AwaitingAuth | Status::AuthFailed => {
            format!("{status}; run: {}", info.next_command.as_deref().unwrap_or_default())
        }
        Status::Unreachable => format!("{status}; run: ferrule logs {name}"),
        Status::Drift => {
            format!("{status} ({} held); run: ferrule review {name}", ui::count(info.held, "tool"))
        }
        Status::Starting | Status::Disabled => status.to_string(),
        _ => format!("{status} ({})", ui::count(info.tools, "tool")),
    }
}

fn list_text(views: &[View<'_>]) -> String {
    let cells = |view: &View<'_>| {
        let enabled = if view.info.enabled { "yes" } else { "no" };
        [view.info.name.to_string(), view.transport.into(), enabled.into(), status_text(view.info)]
    };
    let empty = "No connectors yet. Find one with `ferrule catalog search`, bring in another client's with \
                 `ferrule import`, or add one with: ferrule add NAME (URL | -- COMMAND [ARG]...)";
    ui::headed(["Name", "Transport", "Enabled", "Status"], views.iter().map(cells), empty)
}

/// Runs an operation that starts a connector, and shows that on a terminal or in a log.
pub(super) fn connecting<O: Operation>(
    cx: &mut Context,
    name: &str,
    operation: &O,
) -> Result<O::Output> {
    let message = format!("Starting {}; a first start may download it", ui::line(name));
    if !io::stderr().is_terminal() {
        ui::note(&message);
    }
    cx.ask_while(operation, &message)
}

pub(super) fn list(cx: &mut Context) -> Result {
    let connectors = cx.ask(&operations::List {})?;
    let views: Vec<_> = connectors.iter().map(View::of).collect();
    cx.report(&views, || list_text(&views))
}

pub(super) fn status(cx: &mut Context) -> Result {
    let connectors = cx.ask(&operations::List {})?;
    let (agents, key_source) =
        (cx.ask(&operations::Agents {})?.len(), cx.ask(&operations::KeySource {})?);
    let locked = cx.ask(&operations::IsLocked {})?;
    let Health { unready, replica, .. } = cx.ask(&operations::GetHealth {})?;
    let waiting = super::approvals::pending(cx)?.len();
    let (pid, version) = cx.client().map(|client| (client.pid(), client.version().to_owned()))?;
    let (home, views) =
        (cx.folder.display().to_string(), connectors.iter().map(View::of).collect::<Vec<_>>());
    let status = cx.json.then(|| json!({
        "pid": pid, "version": version, "home": home, "key_source": key_source, "agents": agents,
        "locked": locked, "approvals": waiting, "connectors": views, "unready": unready,
        "replica": replica.as_ref().map(|it| &it.id),
    }));
    cx.report(&status, || {
        let rows = [
            row("Daemon", format!("version {version}, pid {pid}")),
            row("State", &home),
            row("Master key", &key_source),
            row("Agents", agents.to_string()),
            row("Locked", if locked { "yes" } else { "no" }),
            row("Approvals", format!("{waiting} waiting")),
        ];
        let more =
            [replica.map(|it| row("Replica", it.id)), unready.map(|why| row("Not ready", why))];
        let rows = rows.into_iter().chain(more.into_iter().flatten());
        format!("{}\n\n{}", ui::table(rows), list_text(&views))
    })
}

pub(super) fn get(cx: &mut Context, connector: String) -> Result {
    let info = cx.ask(&operations::Get { connector })?;
    let view = View::of(&info);
    cx.report(&view, || {
        let mut rows = vec![
            row("Name", info.name.as_str()),
            row("Transport", view.transport),
            row("Status", status_text(&info)),
        ];
        rows.extend(info.definition.origin.iter().map(|origin| row("From", origin.to_string())));
        rows.extend(info.failure.iter().map(|failure| row("Failure", &failure.cause)));
        rows.extend(info.pids.iter().map(|pid| row("Process", pid.to_string())));
        let folder = command(&info).and_then(|command| command.working_dir.as_ref());
        rows.extend(confinement::folder_row(&info, folder));
        rows.extend(view.launch_rows());
        ui::table(rows)
    })
}

pub(super) fn logs(cx: &mut Context, connector: String) -> Result {
    let outputs = cx.ask(&operations::Logs { connector })?;
    let section = |Output { started, serving, stderr, stdout, denials, ended, .. }: &Output| {
        let mut lines = vec![format!("-- started {started:.0} for {serving}")];
        lines.extend(stderr.lines().map(str::to_owned));
        lines.extend(stdout.lines().map(|line| format!("[stdout] {line}")));
        lines.extend(denials.iter().map(|Denied { target, reason, fix, .. }| {
            let fix = fix.as_ref().map(|fix| format!("; to allow it: {fix}"));
            format!("[sandbox] denied {target}: {reason}{}", fix.unwrap_or_default())
        }));
        lines.extend(ended.iter().map(|cause| format!("-- {cause}")));
        lines.join("\n")
    };
    let empty = "It has not run since the daemon started.";
    cx.report(&outputs, || ui::joined(outputs.iter().map(section), "\n", empty))
}

pub(super) fn enable(cx: &mut Context, connector: String) -> Result {
    let name = cx.ask(&operations::Get { connector: connector.clone() })?.name;
    let info = connecting(cx, name.as_str(), &operations::Enable { connector })?;
    cx.report(&View::of(&info), || format!("Enabled {name}: {}.", status_text(&info)))
}

pub(super) fn disable(cx: &mut Context, connector: String) -> Result {
    let info = cx.ask(&operations::Disable { connector })?;
    cx.report(&View::of(&info), || {
        format!("Disabled {}. Its grants and secrets are kept.", info.name)
    })
}

pub(super) fn remove(cx: &mut Context, connector: String) -> Result {
    let ConnectorInfo { name, definition, .. } =
        cx.ask(&operations::Get { connector: connector.clone() })?;
    cx.confirm(&format!(
        "Remove {name} with its grants, its secrets and the data in its private home?"
    ))?;
    // Removing signs out too, but does not say what came of that.
    if matches!(definition.launch, Launch::Hosted(_))
        && let (_, Some(doubt)) = cx.ask(&operations::SignOut { connector: connector.clone() })?
    {
        let doubt = ui::line(&doubt);
        ui::note(&format!(
            "Its tokens may still be valid ({doubt}). Revoke them with the provider."
        ));
    }
    cx.ask(&operations::Remove { connector })?;
    cx.report(&json!({ "name": name, "removed": true }), || format!("Removed {name}."))
}
