//! `ferrule tools` and `ferrule policy`.

use std::collections::BTreeMap;
use std::convert::identity;
use std::iter;

use clap::Args;
use ferrule_connector_core::grants::Reason;
use ferrule_connector_core::{
    Approval, Audience, Cause, Explanation, GrantEdit, Grid, GridEdit, GridRow, Identity, Level,
    Pattern, ToolInfo, Verdict, WithTools,
};
use ferrule_gateway::{Fault, flags_for, operations};
use serde::Serialize;

use super::Context;
use crate::args::Whose;
use crate::error::{Error, Result};
use crate::ui;

#[derive(Args)]
pub(crate) struct Tools {
    /// The connector
    name: String,
    #[command(flatten)]
    who: Whose,
    /// Tools to grant. `*` stands for any run of characters
    #[arg(long, value_name = "T,T", value_delimiter = ',', requires = "who")]
    grant: Vec<String>,
    /// Tools to take away
    #[arg(long, value_name = "T,T", value_delimiter = ',', requires = "who")]
    revoke: Vec<String>,
    /// Grant every tool found now, to personal and team unless a subject is named
    #[arg(long)]
    snapshot: bool,
    /// Grant the tools that are known to change nothing
    #[arg(long, requires = "who")]
    grant_read_only: bool,
}

#[derive(Serialize)]
struct Granted<'a> {
    #[serde(flatten)]
    tool: &'a ToolInfo,
    granted: bool,
}

impl<'a> Granted<'a> {
    fn of(tool: &'a ToolInfo) -> Self {
        Self { tool, granted: is_granted(&tool.explanation) }
    }
}

/// A tool, and what each audience may do with it.
#[derive(Serialize)]
struct Compared<'a> {
    name: &'a str,
    alias: &'a str,
    description: Option<&'a str>,
    level: Level,
    audiences: BTreeMap<&'a Audience, &'a Explanation>,
}

impl Tools {
    pub(super) fn run(self, cx: &mut Context) -> Result {
        let mut steps = Vec::from_iter(self.snapshot.then_some(GrantEdit::AllowDiscovered));
        steps.extend(self.grant_read_only.then_some(GrantEdit::AllowReading));
        steps.extend(patterns(&self.grant)?.into_iter().map(GrantEdit::Allow));
        steps.extend(patterns(&self.revoke)?.into_iter().map(GrantEdit::Withdraw));
        let (connector, subject) = (self.name, self.who.subject());
        if !steps.is_empty() {
            let subjects = subject.clone().map_or_else(
                || vec![Audience::PERSONAL.into(), Audience::TEAM.into()],
                |one| vec![one],
            );
            cx.ask(&operations::EditGrants { connector: connector.clone(), subjects, steps })?;
        }
        let Some(subject) = subject else { return every_audience(cx, &connector) };

        let tools = cx.ask(&operations::Tools {
            connector: connector.clone(),
            identity: Identity::covered_by(&subject),
        })?;
        cx.report_each(&tools, Granted::of, || {
            let cells = |tool: &ToolInfo| {
                [
                    tool.name.clone(),
                    tool.level.to_string(),
                    cell(&tool.explanation),
                    tool.explanation.reason.to_string(),
                ]
            };
            ui::table(
                [["Tool", "Needs", "Calls", "Because"].map(String::from)]
                    .into_iter()
                    .chain(tools.iter().map(cells)),
            )
        })?;
        let is_default = |tool: &ToolInfo| {
            matches!(tool.explanation.reason, Cause::Grant(Reason::ModeAsk | Reason::ModeDeny))
        };
        if !self.grant.is_empty()
            && tools.iter().any(is_default)
            && tools.iter().all(|tool| tool.explanation.decision != Verdict::Allow)
        {
            cx.hint(&format!(
                "\nTo let the granted tools run:\n  ferrule policy {connector} {} --mode auto",
                flags_for(&subject)
            ));
        }
        Ok(())
    }
}

pub(super) fn patterns(texts: &[String]) -> Result<Vec<Pattern>> {
    let parse =
        |text: &str| text.parse().map_err(|error| Error::usage(format!("in `{text}`: {error}")));
    let patterns: Vec<_> = texts
        .iter()
        .map(|text| text.trim())
        .filter(|text| !text.is_empty())
        .map(parse)
        .collect::<Result<_>>()?;
    if patterns.is_empty() && !texts.is_empty() {
        return Err(Error::usage(
            "the list of tools is empty; name some, as in `--grant read_file,write_file`",
        ));
    }
    Ok(patterns)
}

fn every_audience(cx: &mut Context, connector: &str) -> Result {
    let audiences = in_order(cx.ask(&operations::Audiences {})?);
    let mut grids = Vec::<Grid>::new();
    for audience in &audiences {
        let (connector, subject) = (connector.to_owned(), audience.clone().into());
        let edit = GridEdit { connector, subject, steps: Vec::new() };
        let tools = if grids.is_empty() { WithTools::Always } else { WithTools::Never };
        grids.push(cx.ask(&operations::GetGrid { edit, others: Vec::new(), tools })?);
    }
    let Some(first) = grids.first() else { return Ok(()) };
    if grids.iter().any(|grid| grid.tools_id != first.tools_id) {
        return Err(Fault::new(format!("the tools of {connector} have just changed"))
            .fix("try again")
            .into());
    }
    let decisions =
        |at: usize| grids.iter().filter_map(move |grid| Some(&grid.cell(at)?.explanation));
    let rows = || first.rows().enumerate();
    let views = rows().map(|(at, GridRow { tool, cell })| Compared {
        name: &tool.name,
        alias: &tool.alias,
        description: tool.description.as_deref(),
        level: cell.level,
        audiences: audiences.iter().zip(decisions(at)).collect(),
    });
    cx.report_each(views, identity, || {
        let head =
            iter::once("Tool").chain(audiences.iter().map(Audience::as_str)).map(String::from);
        let rows = rows().map(|(at, row)| {
            iter::once(row.tool.name.clone()).chain(decisions(at).map(cell)).collect()
        });
        ui::table(iter::once(head.collect::<Vec<_>>()).chain(rows))
    })
}

/// The built-in ones first, from the most trusted to the least.
pub(super) fn in_order(mut audiences: Vec<Audience>) -> Vec<Audience> {
    audiences.sort_by_key(|audience| {
        Audience::BUILT_IN.iter().position(|built_in| built_in == audience).unwrap_or(usize::MAX)
    });
    audiences
}

/// A tool whose mode is `deny` is granted, and still does not run.
fn is_granted(explanation: &Explanation) -> bool {
    explanation.listed
        || matches!(explanation.reason, Cause::Grant(Reason::ModeDeny | Reason::StandingDeny))
}

fn cell(explanation: &Explanation) -> String {
    match explanation.reason {
        Cause::Grant(Reason::ArgumentRule) => "by rule".to_owned(),
        Cause::Grant(Reason::RateLimit) => "used up".to_owned(),
        Cause::Grant(Reason::Drift) => "held".to_owned(),
        _ if is_granted(explanation) => explanation.decision.to_string(),
        _ => "-".to_owned(),
    }
}

#[derive(Args)]
#[command(mut_group("who", |group| group.required(true)))]
pub(crate) struct Policy {
    /// The connector
    name: String,
    #[command(flatten)]
    who: Whose,
    /// Set the mode for this tool alone
    #[arg(long, value_name = "T")]
    tool: Option<String>,
    /// auto, ask-writes, ask, propose or deny
    #[arg(long, required_unless_present = "reset")]
    mode: Option<Approval>,
    /// Let the tool follow the connector's mode again
    #[arg(long, requires = "tool", conflicts_with = "mode")]
    reset: bool,
}

impl Policy {
    pub(super) fn run(self, cx: &mut Context) -> Result {
        let Self { name, who, tool, mode, .. } = self;
        let Some(subject) = who.subject() else { return Ok(()) };
        let step =
            tool.clone().map(|tool| GrantEdit::ToolMode(tool, mode)).or(mode.map(GrantEdit::Mode));
        let (subjects, steps) = (vec![subject.clone()], step.into_iter().collect());
        cx.ask(&operations::EditGrants { connector: name.clone(), subjects, steps })?;
        let Some(info) = cx.ask(&operations::GetGrant { connector: name.clone(), subject })? else {
            return Ok(());
        };
        let grant = &info.grant;
        cx.report(&cx.json.then(|| super::grant::report(&info)), || {
            let what =
                tool.map_or_else(|| name.clone(), |tool| format!("{} of {name}", ui::line(&tool)));
            let mode = mode.map_or_else(|| "the connector's".to_owned(), |mode| mode.to_string());
            format!("For {}, the mode of {what} is now {mode}.", grant.subject)
        })?;
        if grant.tools.allows_nothing() && !grant.allows_more_than_tools() {
            let flags = flags_for(&grant.subject);
            cx.hint(&format!(
                "No tool is granted yet:\n  ferrule tools {name} {flags} --grant TOOL,TOOL"
            ));
        }
        Ok(())
    }
}
