//! `ferrule approvals`.

mod answer;
mod follow;
mod view;

use std::sync::Arc;

use clap::Args;
use ferrule_connector_core::grants::Standing;
use ferrule_connector_core::{ConnectorName, Question, QuestionState};
use ferrule_gateway::operations;
use serde_json::json;

pub(crate) use self::answer::Reply;
use self::follow::follow;
use self::view::{View, named, text};
use super::Context;
use crate::args::describe;
use crate::error::Result;
use crate::{time, ui};

#[derive(Args)]
#[group(multiple = false)]
pub(crate) struct Approvals {
    /// Also those that have been answered
    #[arg(long)]
    all: bool,
    /// Keep watching. Calls wait for an answer meanwhile, which a terminal is asked for
    #[arg(long)]
    follow: bool,
    /// List the standing rules that `--for always` made
    #[arg(long)]
    standing: bool,
    /// Remove a standing rule
    #[arg(long, value_name = "ID")]
    forget: Option<String>,
}

pub(super) fn pending(cx: &mut Context) -> Result<Vec<Arc<Question>>> {
    let mut questions = cx.ask(&operations::Questions {})?;
    questions.retain(|question| question.state == QuestionState::Pending);
    Ok(questions)
}

impl Approvals {
    pub(super) fn run(self, cx: &mut Context) -> Result {
        if let Some(id) = self.forget {
            cx.ask(&operations::RemoveStandingRule { id: id.clone() })?;
            return cx.report(&json!({ "id": id, "removed": true }), || {
                format!("Removed the standing rule {id}.")
            });
        }
        if self.standing {
            return standing(cx);
        }
        if self.follow {
            return follow(cx);
        }
        let questions = if self.all { cx.ask(&operations::Questions {})? } else { pending(cx)? };
        let each = || questions.iter().map(Arc::as_ref);
        cx.report_each(each(), View::of, || {
            ui::joined(each().map(text), "\n\n", "Nothing is waiting.")
        })?;
        if !self.all && !questions.is_empty() {
            cx.hint(
                "\nTo answer:\n  ferrule approve ID [--for once|run|always]\n  ferrule deny ID",
            );
        }
        Ok(())
    }
}

fn standing(cx: &mut Context) -> Result {
    let rules = cx.ask(&operations::StandingRules {})?;
    let report = |(connector, rule): &(ConnectorName, Standing)| {
        json!({
            "id": rule.id, "connector": connector, "target": rule.kind, "tool": rule.tool,
            "agent": rule.agent, "allows": rule.allows, "expires": rule.expires,
        })
    };
    let row = |(connector, rule): &(ConnectorName, Standing)| {
        let effect = if rule.allows { "allows" } else { "denies" };
        [
            rule.id.clone(),
            effect.into(),
            describe(rule.agent.as_ref()),
            connector.to_string(),
            named(rule.kind, &rule.tool),
            time::show(rule.expires),
        ]
    };
    let heading = ["Id", "Effect", "Caller", "Connector", "Tool", "Until"];
    cx.report_each(&rules, report, || {
        ui::headed(heading, rules.iter().map(row), "No standing rules.")
    })
}
