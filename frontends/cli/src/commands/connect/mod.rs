//! `ferrule connect`.

mod inputs;

use std::collections::BTreeSet;
use std::env;

use clap::Args;
use ferrule_connector_core::catalog::{Band, InputKind, Readiness, Recipe};
use ferrule_connector_core::{
    Audience, ConnectorInfo, ConnectorName, GrantEdit, Identity, Level, Listing, Setup, Status,
    Subject,
};
use ferrule_gateway::{Fault, flags_for, operations};
use serde::Serialize;

use super::connectors::{self, View, status_text};
use super::{Context, auth, catalog, search_path, shell_variables};
use crate::args::subject_of;
use crate::error::{Error, Result};
use crate::ui;

#[derive(Args)]
pub(crate) struct Connect {
    /// Its slug, or its name in the registry, from `ferrule catalog search`
    slug: String,
    /// An answer to what it asks for. With NAME alone: that variable, a prompt, or standard input
    #[arg(long = "input", value_name = "NAME=VALUE")]
    inputs: Vec<String>,
    /// What to call the connector, as for a second account
    #[arg(long)]
    name: Option<String>,
    /// For a sign-in, only print the address
    #[arg(long)]
    no_browser: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    connector: View<'a>,
    /// Who was given the read-only tools.
    granted: Vec<Subject>,
}

impl Connect {
    pub(super) fn run(self, cx: &mut Context) -> Result {
        let look_up = operations::GetListing { entry: self.slug.clone(), path: search_path() };
        let listing = cx.ask(&look_up)?;
        let (entry, setup) = (&listing.entry, self.gather(cx, &listing)?);
        let name = setup.name.clone().unwrap_or_else(|| entry.name.to_string());
        let starts_program = matches!(entry.recipe, Recipe::Package(_))
            && (listing.refusal.is_none()
                || !setup.answers.is_empty()
                || setup.confirmed.is_some());
        let connect = operations::ConnectEntry { entry: entry.id.clone(), setup };
        let connected = if starts_program {
            connectors::connecting(cx, &name, &connect)
        } else {
            cx.ask_while(&connect, &format!("Connecting to {}", ui::line(&name)))
        };
        let mut info = connected.map_err(|error| match error {
            Error::Failed(Fault { message, fix: Some(fix), .. })
                if fix.contains("ferrule logs") && !entry.inputs.is_empty() =>
            {
                Fault::new(message)
                    .fix(format!("connect it again with other answers. {fix}"))
                    .into()
            }
            error => error,
        })?;
        let name = info.name.to_string();
        // Nothing is pasted back for an app, so a script can pass its link on and wait too.
        let can_wait = ui::is_interactive() || matches!(entry.recipe, Recipe::Hosted(_));
        if info.status == Status::AwaitingAuth && can_wait {
            info = auth::sign_in(cx, &name, self.no_browser)?;
        }

        let view = View::of(&info);
        let done = if info.era.is_some() { "Connected" } else { "Added" };
        let text = format!("{done} {name}: {}.\n\n{}", status_text(&info), view.launch_text());
        if !cx.json {
            ui::print(&text)?;
        }
        let now = cx.ask(&look_up)?;
        if now.connector.as_ref() == Some(&info.name) && !now.unchecked.is_empty() {
            ui::note(&format!(
                "\nThese tools are not as they were when the entry was checked: {}",
                ui::line(&ui::list(&now.unchecked))
            ));
        }
        let granted = if info.era.is_some() { offer_reading(cx, &info, &listing)? } else { vec![] };
        if cx.json { ui::print_json(&Report { connector: view, granted }) } else { Ok(()) }
    }

    /// Shows what must be shown, and asks for what is missing. The hub refuses whatever still is.
    fn gather(&self, cx: &mut Context, listing: &Listing) -> Result<Setup> {
        let entry = &listing.entry;
        let named = self.name.as_deref().or(listing.connector.as_ref().map(ConnectorName::as_str));
        let existing = cx.ask(&operations::List {})?;
        let existing = existing.iter().find(|info| Some(info.name.as_str()) == named);
        let is_new = existing.is_none();
        // Its answers may be why it has never started.
        let is_stuck =
            existing.is_some_and(|it| it.era.is_none() && it.status == Status::Unreachable);
        let mut setup =
            Setup { name: self.name.clone(), shell: Some(shell_variables()), ..Setup::default() };
        let is_blocked = matches!(listing.readiness, Readiness::Blocked(_)) && self.name.is_none();
        let key_is_refused = listing.readiness == Readiness::Needs(InputKind::Key);
        if is_blocked || !(is_new || is_stuck || key_is_refused || !self.inputs.is_empty()) {
            return Ok(setup);
        }
        if let (Recipe::Hosted(hosting), true) = (&entry.recipe, is_new && entry.recipe.signs_in())
        {
            ui::note(&format!("{}\n", ui::line(&hosting.whereabouts)));
        }
        if entry.band == Band::Community {
            ui::note(&format!("{}\n", catalog::details(listing)));
            match (cx.yes || ui::agrees("Add it?")?, ui::is_interactive()) {
                (true, _) => setup.confirmed = Some(listing.fingerprint.clone()),
                (false, true) => return Err(Fault::new("nothing was changed").into()),
                (false, false) if is_new => return Ok(setup),
                (false, false) => {}
            }
        }
        let answers = inputs::complete(entry, &inputs::given(entry, &self.inputs)?, |input| {
            is_new || is_stuck || input.kind == InputKind::Key
        })?;
        let (here, home) = (env::current_dir().ok(), env::home_dir());
        setup.answers = entry.settle(&answers, here.as_deref(), home.as_deref());
        Ok(setup)
    }
}

/// Offers the read-only tools to the agents that have asked for the entry, or else to the personal
/// audience. Returns those who got them.
fn offer_reading(
    cx: &mut Context,
    info: &ConnectorInfo,
    listing: &Listing,
) -> Result<Vec<Subject>> {
    let connector = info.name.to_string();
    let tools = |cx: &mut Context, identity| {
        cx.ask(&operations::Tools { connector: connector.clone(), identity })
    };
    let reading = tools(cx, Identity::Owner)?.into_iter().filter(|tool| tool.level == Level::Read);
    let reading: Vec<_> = reading.map(|tool| tool.name).collect();

    let cards = cx.ask(&operations::Offers { path: None })?;
    let cards = cards.iter().filter(|(offer, _)| offer.entry == listing.entry.id);
    let askers: BTreeSet<_> =
        cards.filter_map(|(offer, _)| offer.agent.as_ref().map(subject_of)).collect();
    let personal = Subject::from(Audience::PERSONAL);
    let has_grant = cx.ask(&operations::Grantees { connector: connector.clone() })?.len() > 1;
    // A card is an agent's word, and `--yes` was typed without seeing it.
    let subjects = match (askers.is_empty() || cx.yes || !ui::is_interactive(), has_grant) {
        (true, false) => vec![personal],
        (true, true) => Vec::new(),
        (false, _) => askers.iter().cloned().collect(),
    };

    let mut granted = Vec::new();
    for subject in subjects.iter().filter(|_| !reading.is_empty()) {
        let (count, names) = (ui::count(reading.len(), "read-only tool"), ui::list(&reading));
        let question = format!("\n{}\nLet {subject} use its {count}, above?", ui::line(&names));
        if cx.yes || ui::agrees(&question)? {
            let (subjects, steps) = (vec![subject.clone()], vec![GrantEdit::AllowReading]);
            cx.ask(&operations::EditGrants { connector: connector.clone(), subjects, steps })?;
            cx.hint(&format!("\nGranted {count} to {subject}."));
            granted.push(subject.clone());
        }
    }
    for subject in askers.iter().chain(&subjects).collect::<BTreeSet<_>>() {
        if tools(cx, Identity::covered_by(subject))?.iter().all(|tool| !tool.explanation.listed) {
            let option = if reading.is_empty() { "--grant TOOL,TOOL" } else { "--grant-read-only" };
            cx.hint(&format!(
                "\nNothing is granted to {subject} yet. To grant tools:\n  ferrule tools {connector} {} {option}",
                flags_for(subject)
            ));
        }
    }
    Ok(granted)
}
