//! A question, as scripts and people see it.

use ferrule_connector_core::grants::{Kind, Reason};
use ferrule_connector_core::{
    AgentName, ConnectorName, Grounds, Json, Question, QuestionKind, QuestionState, ToolResult,
};
use serde::Serialize;

use crate::args::describe;
use crate::{time, ui};

#[derive(Serialize)]
pub(super) struct View<'a> {
    id: &'a str,
    kind: QuestionKind,
    state: QuestionState,
    connector: &'a ConnectorName,
    target: Kind,
    tool: &'a str,
    arguments: &'a Json,
    agent: Option<&'a str>,
    audience: Option<&'a str>,
    run: &'a str,
    reason: Reason,
    grounds: Option<&'a Grounds>,
    asked: jiff::Timestamp,
    expires: jiff::Timestamp,
    result: Option<&'a ToolResult>,
}

impl<'a> View<'a> {
    pub(super) fn of(question: &'a Question) -> Self {
        let agent = question.agent.as_ref();
        Self {
            id: &question.id,
            kind: question.kind,
            state: question.state,
            connector: &question.connector,
            target: question.target,
            tool: &question.tool,
            arguments: &question.arguments,
            agent: agent.and_then(|agent| agent.name.as_ref()).map(AgentName::as_str),
            audience: agent.map(|agent| agent.audience.as_str()),
            run: &question.run,
            reason: question.reason,
            grounds: question.grounds.as_ref(),
            asked: question.asked,
            expires: question.expires,
            result: question.result.as_ref(),
        }
    }
}

/// A server chooses its tools' names, so a tool's is quoted if it could pass for something else.
pub(super) fn named(target: Kind, name: &str) -> String {
    match target {
        Kind::Resource => format!("the resource {}", ui::line(name)),
        Kind::Prompt => format!("the prompt {}", ui::line(name)),
        _ => ui::word(name),
    }
}

/// The arguments are shown whole: they are what a yes is bound to.
pub(super) fn text(question: &Question) -> String {
    let Question { id, kind, state, connector, target, tool, arguments, grounds, .. } = question;
    let from = format!("{}, at {}", describe(question.agent.as_ref()), time::show(question.asked));
    let rows =
        [("From", from), ("Because", question.because()), ("Arguments", arguments.to_string())];
    let reasoning = grounds.iter().map(|it| ("It says", it.reasoning.clone()));
    let table = ui::indented(rows.into_iter().chain(reasoning));
    format!("{id}: {kind} for {} of {connector}, {state}\n{table}", named(*target, tool))
}
