//! What became of each entry.

use std::collections::BTreeSet;
use std::path::PathBuf;

use ferrule_connector_core::{ConnectorInfo, ConnectorName, Isolation};
use ferrule_gateway::Fault;
use ferrule_registry_ingest::clients::{Location, Note, Server, Surroundings};
use serde::Serialize;

use super::caveat::{PRIVATE_HOME, has_private_home};
use crate::commands::confinement;
use crate::ui::{self, row};

/// The rows of a sandbox that are the same for every connector.
const USUAL: &[&str] = &["Isolation", "Limits", "Enforced", "Shortfall", "Accepted"];

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Outcome {
    /// It has not been started, as in a dry run.
    New,
    Connected,
    Disabled,
    NeedsSignIn,
    AlreadyThere,
    Failed,
    Skipped,
}

/// One entry, or a file that cannot be read.
#[derive(Serialize)]
pub(super) struct Row {
    #[serde(skip)]
    pub(super) place: Location,
    #[serde(skip)]
    pub(super) info: Option<ConnectorInfo>,
    pub(super) client: &'static str,
    pub(super) file: PathBuf,
    pub(super) name: Option<String>,
    pub(super) connector: Option<ConnectorName>,
    pub(super) outcome: Outcome,
    pub(super) tools: Option<usize>,
    /// Its command or URL.
    pub(super) runs: Option<String>,
    /// The curated entry that it matches.
    pub(super) entry: Option<String>,
    /// The names of what went to the vault.
    pub(super) secrets: Vec<String>,
    pub(super) notes: Vec<String>,
    pub(super) isolation: Option<Isolation>,
    pub(super) cause: Option<String>,
    pub(super) fix: Option<String>,
}

impl Row {
    pub(super) fn new(place: &Location, name: Option<String>) -> Self {
        Self {
            place: place.clone(),
            info: None,
            client: place.client.id(),
            file: place.path.clone(),
            name,
            connector: None,
            outcome: Outcome::New,
            tools: None,
            runs: None,
            entry: None,
            secrets: Vec::new(),
            notes: Vec::new(),
            isolation: None,
            cause: None,
            fix: None,
        }
    }

    pub(super) fn failed(mut self, fault: Fault) -> Self {
        self.end(Outcome::Failed, fault);
        self
    }

    pub(super) fn skipped(mut self, fault: Fault) -> Self {
        self.end(Outcome::Skipped, fault);
        self
    }

    pub(super) fn describe(&mut self, server: &Server) {
        self.runs = Some(server.to_string());
        self.entry = server.entry().map(Into::into);
        self.notes = server.notes().iter().map(Note::to_string).collect();
    }

    pub(super) fn started(&mut self, started: Result<ConnectorInfo, Fault>) {
        match started {
            Ok(info) => {
                self.outcome = match (&info.next_command, self.outcome) {
                    (Some(_), _) => Outcome::NeedsSignIn,
                    (None, Outcome::AlreadyThere) => Outcome::AlreadyThere,
                    (None, _) => Outcome::Connected,
                };
                self.tools = info.era.map(|_| info.tools);
                self.fix.clone_from(&info.next_command);
                self.info = Some(info);
            }
            Err(fault) => self.end(Outcome::Failed, fault),
        }
        self.isolation = self.info.as_ref().map(|info| info.isolation.clone());
    }

    fn end(&mut self, outcome: Outcome, Fault { message, fix, .. }: Fault) {
        (self.outcome, self.cause, self.fix) = (outcome, Some(message), fix);
    }

    fn heading(&self) -> String {
        let outcome = match self.outcome {
            Outcome::New => "would be imported",
            Outcome::Connected => {
                &format!("connected, {}", ui::count(self.tools.unwrap_or(0), "tool"))
            }
            Outcome::Disabled => "disabled, as it is there",
            Outcome::NeedsSignIn => "needs a sign-in",
            Outcome::AlreadyThere => "already there",
            Outcome::Failed => "failed",
            Outcome::Skipped => "skipped",
        };
        let name = self.name.as_deref().unwrap_or("the whole file");
        let renamed = self.connector.iter().filter(|connector| connector.as_str() != name);
        let names: Vec<_> = [name].into_iter().chain(renamed.map(ConnectorName::as_str)).collect();
        ui::line(&format!("{}: {outcome}", names.join(" -> ")))
    }

    fn details(&self) -> Vec<[String; 2]> {
        let causes = self.cause.iter().flat_map(|cause| cause.lines()).enumerate();
        let mut rows: Vec<_> =
            causes.map(|(at, it)| row(if at == 0 { "Cause" } else { "" }, it)).collect();
        rows.extend(self.fix.iter().map(|fix| row("Fix", fix)));
        rows.extend(self.runs.iter().map(|runs| row("Server", runs)));
        rows.extend(self.notes.iter().map(|note| row("Note", note)));
        rows.extend((!self.secrets.is_empty()).then(|| row("Vault", ui::list(&self.secrets))));
        if let Some(info) = self.info.as_ref().filter(|_| self.outcome != Outcome::AlreadyThere) {
            let is_ours = matches!(info.isolation, Isolation::Sandbox(_));
            let is_telling =
                |[label, _]: &[String; 2]| !is_ours || !USUAL.contains(&label.as_str());
            rows.extend(confinement::rows(info).into_iter().filter(is_telling));
        }
        rows
    }
}

pub(super) fn text(rows: &[Row]) -> String {
    let section = |rows: &[Row]| {
        let title = rows.first().map(|row| format!("{}, {}", row.place.client, row.file.display()));
        let mut lines = vec![ui::line(&title.unwrap_or_default())];
        for row in rows {
            lines.push(format!("  {}", row.heading()));
            lines.extend(ui::table(row.details()).lines().map(|line| format!("    {line}")));
        }
        lines.join("\n")
    };
    let is_new_here = |row: &Row| {
        row.outcome == Outcome::Connected && row.info.as_ref().is_some_and(has_private_home)
    };
    let closing = rows.iter().any(is_new_here).then(|| PRIVATE_HOME.to_owned());
    let sections = rows.chunk_by(|one, next| one.place == next.place).map(section);
    sections.chain(closing).collect::<Vec<_>>().join("\n\n")
}

/// The commands that point each file's client at what was imported from it.
pub(super) fn next_steps(rows: &[Row], around: &Surroundings) -> Option<String> {
    let command = |Row { place, client, file, .. }: &Row| {
        if *place == place.client.main_file(around) {
            format!("\n  ferrule install {client}")
        } else {
            format!("\n  ferrule install {client} --file {}", ui::word(&file.to_string_lossy()))
        }
    };
    let usable = rows.iter().filter(|row| match row.outcome {
        Outcome::Connected => true,
        outcome => {
            outcome == Outcome::AlreadyThere && row.info.as_ref().is_some_and(|it| it.enabled)
        }
    });
    let commands: String = usable.map(command).collect::<BTreeSet<_>>().into_iter().collect();
    (!commands.is_empty())
        .then(|| format!("\nImporting gives agents nothing. To have a client use these through Ferrule:{commands}"))
}
