//! `ferrule mark`.

use clap::{Args, ValueEnum};
use ferrule_connector_core::catalog::{self, Reach};
use ferrule_connector_core::{Identity, Level, Mark, Scenario, ToolInfo};
use ferrule_gateway::operations;
use serde_json::json;

use super::Context;
use crate::error::{Error, Result};
use crate::ui;

#[derive(Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub(crate) struct MarkTools {
    /// The connector
    name: String,
    /// These tools, and not each that has no mark of its own
    #[arg(long = "tool", value_name = "T", value_delimiter = ',')]
    tools: Vec<String>,
    /// How much they can change: read, write or admin
    #[arg(long)]
    level: Option<Level>,
    /// All the ways in which they can move data
    #[arg(long, value_delimiter = ',')]
    reach: Vec<Way>,
    /// Agents may only propose them, whatever a grant says
    #[arg(long)]
    red_line: bool,
    /// They are no red line
    #[arg(long, conflicts_with = "red_line")]
    no_red_line: bool,
    /// Believe what the server says of them, for as long as that stays the same
    #[arg(long)]
    accept_annotations: bool,
    /// Take back what was marked
    #[arg(long)]
    clear: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Way {
    /// Reads data that is not public
    #[value(alias = "private-data")]
    Private,
    /// Returns text that a stranger may have written
    #[value(alias = "untrusted-content")]
    Untrusted,
    /// Can send data to a place that the caller chooses
    #[value(alias = "sends-out")]
    Sends,
    /// None of those
    None,
}

impl MarkTools {
    pub(super) fn run(self, cx: &mut Context) -> Result {
        let (marks, connector) = (self.marks()?, self.name);
        if !marks.is_empty() {
            cx.ask(&operations::MarkTools {
                connector: connector.clone(),
                tools: self.tools.clone(),
                marks,
            })?;
        }
        let tools = if self.tools.is_empty() {
            cx.ask(&operations::Tools { connector, identity: Identity::Owner })?
        } else {
            let explain = |tool| {
                let (connector, scenario) = (connector.clone(), Scenario::default());
                cx.ask(&operations::Explain {
                    connector,
                    tool,
                    identity: Identity::Owner,
                    scenario,
                })
            };
            self.tools.into_iter().map(explain).collect::<Result<_>>()?
        };
        let report = |tool: &ToolInfo| json!({ "name": tool.name, "level": tool.level, "reach": tool.reach, "red_line": tool.red_line });
        let heading = ["Tool", "Needs", "Red line", "Reach"];
        cx.report_each(&tools, report, || {
            ui::headed(heading, tools.iter().map(row), "It has no tools.")
        })
    }

    fn marks(&self) -> Result<Vec<Mark>> {
        let has = |way| self.reach.contains(&way);
        if has(Way::None) && self.reach.len() > 1 {
            return Err(Error::usage("`--reach none` cannot go with another reach"));
        }
        let reach = Reach {
            private_data: has(Way::Private),
            untrusted_content: has(Way::Untrusted),
            sends_out: has(Way::Sends),
        };
        let level = self.level.map(|level| match level {
            Level::Read => catalog::Level::Read,
            Level::Write => catalog::Level::Write,
            Level::Admin => catalog::Level::Admin,
        });
        let marks = [
            self.clear.then_some(Mark::Clear),
            level.map(Mark::Level),
            (!self.reach.is_empty()).then_some(Mark::Reach(reach)),
            (self.red_line || self.no_red_line).then_some(Mark::RedLine(self.red_line)),
            self.accept_annotations.then_some(Mark::AcceptAnnotations),
        ];
        Ok(marks.into_iter().flatten().collect())
    }
}

fn row(tool: &ToolInfo) -> [String; 4] {
    let reach = tool.reach.map(|reach| {
        let ways = [
            (reach.private_data, "private"),
            (reach.untrusted_content, "untrusted"),
            (reach.sends_out, "sends"),
        ];
        ui::list(ways.into_iter().filter_map(|(has, way)| has.then_some(way)))
    });
    let red_line = if tool.red_line { "yes" } else { "no" };
    [
        tool.name.clone(),
        tool.level.to_string(),
        red_line.to_owned(),
        reach.unwrap_or_else(|| "all three, assumed".to_owned()),
    ]
}
