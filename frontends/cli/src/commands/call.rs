//! `ferrule call` and `ferrule explain`.

use std::io::{self, IsTerminal};

use clap::Args;
use ferrule_connector_core::grants::Reason;
use ferrule_connector_core::wire::{Object, limits};
use ferrule_connector_core::{Cause, Json, Subject, ToolCall, ToolInfo, ToolResult};
use ferrule_gateway::Fault;
use ferrule_gateway::operations::{self, Called};
use serde_json::json;

use super::Context;
use crate::args::{Who, flags_for};
use crate::error::{Error, Result};
use crate::ui;

#[derive(Args)]
pub(crate) struct Call {
    /// The connector
    name: String,
    /// The tool
    tool: String,
    /// The arguments, as a JSON object; `-` reads them from standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
    #[command(flatten)]
    who: Who,
}

#[derive(Args)]
#[command(mut_group("who", |group| group.required(true)))]
pub(crate) struct Explain {
    #[command(flatten)]
    call: Call,
}

impl Call {
    pub(super) fn run(self, cx: &mut Context) -> Result {
        let (connector, tool, identity) =
            (self.name.clone(), self.tool.clone(), self.who.identity());
        let call = operations::Call { arguments: self.arguments()?, connector, tool, identity };
        let (client, label) = (cx.client()?, ui::line(&self.tool));
        let spinner = ui::working(label.clone());
        let called = client
            .ask_with(&call, |news| spinner.set_message(format!("{label}: {}", ui::line(&news))));
        drop(spinner);
        let (fault, report) = match called? {
            Called::Ran(result) => return print_result(cx, &result),
            Called::Denied(info) => {
                let fault =
                    Fault { message: format!("denied: {}", because(&info)), fix: self.fix(&info) };
                (fault, json!(info.explanation))
            }
            Called::ApprovalRequired { id } => {
                let fault =
                    Fault::new(format!("approval required (id {id}); the call has not run"));
                let fix = self.who.subject().map(|subject| self.let_run(&subject, &self.tool));
                (Fault { fix, ..fault }, json!({ "decision": "ask", "id": id }))
            }
        };
        if cx.json {
            ui::print_json(&report)?;
        }
        Err(fault.into())
    }

    fn arguments(&self) -> Result<Json> {
        let text = if self.arguments == "-" {
            &ui::read_input(limits::MESSAGE_BYTES)?
        } else {
            &self.arguments
        };
        if text.len() > limits::MESSAGE_BYTES {
            return Err(Error::usage(format!(
                "the arguments are over the limit of {} MiB",
                limits::MESSAGE_BYTES >> 20
            )));
        }
        let quote =
            r#"put them in single quotes, with double quotes inside: '{"path": "notes.txt"}'"#;
        let invalid = |error| {
            Error::Usage(Fault::new(format!("the arguments are not JSON: {error}")).fix(quote))
        };
        let arguments: Json = text.parse().map_err(invalid)?;
        ToolCall::new(arguments.clone()).map_err(|error| Error::usage(error.to_string()))?;
        Ok(arguments)
    }

    /// The command that would change the decision.
    fn fix(&self, info: &ToolInfo) -> Option<String> {
        let (connector, tool) = (&self.name, ui::word(&info.name));
        let subject = info.explanation.subject.clone().or_else(|| self.who.subject());
        match info.explanation.reason {
            Cause::Disabled => Some(format!("ferrule enable {connector}")),
            Cause::Grant(Reason::NoGrant | Reason::OutOfScope | Reason::DeniedPattern) => {
                Some(format!("ferrule tools {connector} {} --grant {tool}", flags_for(&subject?)))
            }
            Cause::Grant(Reason::ModeDeny | Reason::ModeAsk | Reason::ModePropose) => {
                Some(self.let_run(&subject?, &info.name))
            }
            _ => None,
        }
    }

    fn let_run(&self, subject: &Subject, tool: &str) -> String {
        format!(
            "ferrule policy {} {} --tool {} --mode auto",
            self.name,
            flags_for(subject),
            ui::word(tool)
        )
    }
}

impl Explain {
    pub(super) fn run(self, cx: &mut Context) -> Result {
        let Self { call } = self;
        call.arguments()?;
        let (connector, tool, identity) =
            (call.name.clone(), call.tool.clone(), call.who.identity());
        let info = cx.ask(&operations::Explain { connector, tool, identity })?;
        cx.report(&info, || format!("{}: {}", info.explanation.decision, because(&info)))?;
        call.fix(&info).inspect(|fix| cx.hint(&format!("To let it run:\n  {fix}")));
        Ok(())
    }
}

fn because(info: &ToolInfo) -> String {
    let whose =
        info.explanation.subject.as_ref().map(|subject| format!(" (the grant to {subject})"));
    format!("{}{}", info.explanation.reason, whose.unwrap_or_default())
}

/// Text blocks as text, and anything else as its JSON.
fn print_result(cx: &Context, result: &ToolResult) -> Result {
    let mut blocks = result.content();
    if blocks.is_empty() {
        blocks.extend(result.members().get("structuredContent").cloned());
    }
    let text_of = |block: &Json| {
        Object::parse(block).ok().filter(|block| block.field("type") == Some("text"))?.field("text")
    };
    let text = || {
        blocks
            .iter()
            .map(|block| text_of(block).unwrap_or_else(|| block.to_string()))
            .collect::<Vec<_>>()
            .join("\n")
    };
    match (cx.json, result.is_error()) {
        (true, failed) => {
            ui::print_json(result).and(if failed { Err(Error::Reported) } else { Ok(()) })
        }
        (false, true) => Err(Fault::new(text()).into()),
        (false, false) if io::stdout().is_terminal() => ui::print(&text()),
        // A file or a program gets the text as it is.
        (false, false) => {
            let text = text();
            ui::write(format!("{}\n", text.strip_suffix('\n').unwrap_or(&text)).as_bytes())
        }
    }
}
