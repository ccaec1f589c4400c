//! `ferrule grant`.

use std::mem::discriminant;

use clap::{Args, Subcommand};
use ferrule_connector_core::grants::State;
use ferrule_connector_core::{AgentName, Grant, GrantEdit, GrantInfo, Identity, Pattern, Subject};
use ferrule_gateway::operations;
use serde_json::{Value, json};

use super::Context;
use super::scope::Scope;
use crate::args::{Whose, describe};
use crate::error::{Error, Result};
use crate::{time, ui};

#[derive(Subcommand)]
pub(crate) enum Grants {
    /// List grants
    List {
        /// Only this connector's
        name: Option<String>,
    },
    /// Make a grant, or change the given parts of one
    Add {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        scope: Scope,
    },
    /// Switch a grant off until it is resumed
    Suspend(Which),
    /// Switch a suspended grant on again
    Resume(Which),
    /// Switch a grant off for good, with all that was delegated from it
    Revoke(Which),
    /// Remove a grant, so that a less specific one decides again
    Remove(Which),
    /// Let one agent use part of what another may, at that one's expense
    Delegate {
        /// The connector
        name: String,
        /// The agent that has it
        #[arg(long, value_name = "G")]
        from: AgentName,
        /// The agent that gets it
        #[arg(long, value_name = "G")]
        to: AgentName,
        #[command(flatten)]
        scope: Scope,
    },
}

#[derive(Args)]
#[command(mut_group("who", |group| group.required(true)))]
pub(crate) struct Which {
    /// The connector
    name: String,
    #[command(flatten)]
    who: Whose,
}

impl Grants {
    pub(super) fn run(self, cx: &mut Context) -> Result {
        match self {
            Self::List { name } => list(cx, name),
            Self::Add { which, scope } => match scope.steps()? {
                steps if steps.is_empty() => {
                    Err(Error::usage("say what to grant or change, such as `--tools T,T`"))
                }
                steps => which.edit(cx, steps),
            },
            Self::Suspend(which) => which.edit(cx, vec![GrantEdit::Suspend]),
            Self::Resume(which) => which.edit(cx, vec![GrantEdit::Resume]),
            Self::Revoke(which) => which.edit(cx, vec![GrantEdit::Revoke]),
            Self::Remove(which) => {
                let (connector, subject) = (which.name.clone(), which.subject()?);
                cx.ask(&operations::RemoveGrant {
                    connector: connector.clone(),
                    subject: subject.clone(),
                })?;
                let text = || {
                    format!(
                        "Removed the grant to {subject} on {connector}. A less specific one decides now."
                    )
                };
                cx.report(
                    &json!({ "connector": connector, "subject": subject, "removed": true }),
                    text,
                )
            }
            Self::Delegate { name, from, to, scope } => {
                let mut steps = scope.steps()?;
                if !steps.iter().any(GrantEdit::allows) {
                    steps.insert(0, GrantEdit::Allow(Pattern::any()));
                }
                let grant = cx.ask(&operations::Delegate {
                    connector: name,
                    parent: Identity::Registered(from),
                    child: to,
                    steps,
                })?;
                show(cx, grant.connector, &grant.subject)
            }
        }
    }
}

impl Which {
    fn subject(&self) -> Result<Subject> {
        self.who
            .subject()
            .ok_or_else(|| Error::usage("say whose grant, such as `--audience personal`"))
    }

    fn edit(self, cx: &mut Context, steps: Vec<GrantEdit>) -> Result {
        let subject = self.subject()?;
        cx.ask(&operations::EditGrants {
            connector: self.name.clone(),
            subjects: vec![subject.clone()],
            steps,
        })?;
        show(cx, self.name, &subject)
    }
}

fn show(cx: &mut Context, connector: String, subject: &Subject) -> Result {
    let info =
        cx.ask(&operations::GetGrant { connector: connector.clone(), subject: subject.clone() })?;
    let follows = || format!("For {subject}, a less specific grant decides again.");
    cx.report(&info.as_ref().filter(|_| cx.json).map(report), || {
        info.as_ref().map_or_else(follows, text)
    })?;
    let is_off = |info: &GrantInfo| info.grant.state != State::Active;
    // Nothing outranks an agent's own grant, and there may be thousands to look through.
    if matches!(subject, Subject::Agent(_)) || !info.as_ref().is_some_and(is_off) {
        return Ok(());
    }
    let infos = cx.ask(&operations::Grants { connector })?;
    let outranks = |other: &&GrantInfo| {
        let other = &other.grant.subject;
        *other != Subject::Owner && other < subject && discriminant(other) != discriminant(subject)
    };
    let others: Vec<_> = infos
        .iter()
        .filter(|other| !is_off(other))
        .filter(outranks)
        .map(|other| &other.grant.subject)
        .collect();
    if !others.is_empty() {
        cx.hint(&format!(
            "\nThese have grants of their own, which still apply: {}",
            ui::list(others)
        ));
    }
    Ok(())
}

fn list(cx: &mut Context, only: Option<String>) -> Result {
    let mut infos = Vec::new();
    for connector in cx.connector_names(only)? {
        infos.extend(cx.ask(&operations::Grants { connector })?);
    }
    cx.report_each(&infos, report, || ui::joined(infos.iter().map(text), "\n\n", "No grants."))
}

/// The grant's own fields, without its pins and with how it stands.
pub(super) fn report(GrantInfo { grant, expired, calls_left, .. }: &GrantInfo) -> Value {
    let mut report = json!(grant);
    if let Some(fields) = report.as_object_mut() {
        fields.remove("pins");
        fields.extend([
            ("expired".to_owned(), json!(expired)),
            ("calls_left".to_owned(), json!(calls_left)),
        ]);
    }
    report
}

fn text(GrantInfo { grant, expired, calls_left, .. }: &GrantInfo) -> String {
    let Grant { connector, subject, state, tools, resources, prompts, .. } = grant;
    let mode =
        grant.approval.map_or_else(|| "the audience's default".to_owned(), |mode| mode.to_string());
    let mut rows = vec![("Tools", ui::list(tools.allowed()))];
    for (label, selection) in [("Resources", resources), ("Prompts", prompts)] {
        rows.extend((!selection.allows_nothing()).then(|| (label, ui::list(selection.allowed()))));
    }
    let asks = [grant.sampling.then_some("sampling"), grant.roots.then_some("roots")];
    rows.extend(
        (grant.sampling || grant.roots)
            .then(|| ("May ask for", ui::list(asks.into_iter().flatten()))),
    );
    rows.extend([("Level", grant.level.to_string()), ("Mode", mode)]);
    rows.extend(grant.overrides.iter().map(|(tool, mode)| ("Mode", format!("{mode} for {tool}"))));
    for (kind, selection) in [("", tools), ("resource ", resources), ("prompt ", prompts)] {
        rows.extend(
            selection.denied().iter().map(|pattern| ("Denies", format!("{kind}{pattern}"))),
        );
    }
    rows.extend(grant.rules.iter().map(|rule| ("Rule", rule.to_string())));
    rows.extend(
        grant
            .ceiling
            .zip(*calls_left)
            .map(|(ceiling, left)| ("Ceiling", format!("{ceiling}, {left} left"))),
    );
    rows.extend(grant.expires.map(|moment| ("Expires", time::show(moment))));
    rows.extend(grant.parent.iter().map(|parent| ("Delegated by", describe(Some(parent)))));
    let state =
        if *expired && *state == State::Active { "expired".to_owned() } else { state.to_string() };
    format!("{connector} to {subject}: {state}\n{}", ui::indented(rows))
}
