//! `ferrule approve` and `ferrule deny`.

use std::iter;
use std::time::Duration;

use clap::{Args, ValueEnum};
use ferrule_connector_core::limits::USUAL_STANDING_RULE;
use ferrule_connector_core::{Answer, Question, QuestionState, ToolResult};
use ferrule_gateway::{Fault, operations};

use super::view::{View, named};
use crate::commands::Context;
use crate::error::{Error, Result};
use crate::{time, ui};

#[derive(Args)]
pub(crate) struct Reply {
    /// From `ferrule approvals`
    id: String,
    /// This call, the tool for the rest of the run, or the tool from now on
    #[arg(long = "for", default_value = "once")]
    scope: Scope,
    /// How long `always` lasts, up to a year [default: 30d]
    #[arg(long, value_name = "TIME", value_parser = time::duration)]
    expires: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Scope {
    Once,
    Run,
    Always,
}

impl Reply {
    pub(in crate::commands) fn approve(self, cx: &mut Context) -> Result {
        let answer = match (self.scope, self.lasting()?) {
            (Scope::Once, _) => Answer::Once,
            (Scope::Run, _) => Answer::ForRun,
            (Scope::Always, time) => Answer::Always(time),
        };
        settle(cx, self.id, answer)
    }

    pub(in crate::commands) fn deny(self, cx: &mut Context) -> Result {
        let answer = match (self.scope, self.lasting()?) {
            (Scope::Once, _) => Answer::Deny,
            (Scope::Run, _) => {
                return Err(Error::usage("a call is denied `--for once` or `--for always`"));
            }
            (Scope::Always, time) => Answer::Never(time),
        };
        settle(cx, self.id, answer)
    }

    fn lasting(&self) -> Result<Duration> {
        if self.expires.is_some() && self.scope != Scope::Always {
            return Err(Error::usage("`--expires` goes with `--for always`"));
        }
        Ok(self.expires.unwrap_or(USUAL_STANDING_RULE))
    }
}

pub(super) fn settle(cx: &mut Context, id: String, answer: Answer) -> Result {
    let question = cx.ask_while(&operations::Settle { id, answer }, "Answering")?;
    let Question { id, state, target, tool, connector, result, .. } = &*question;
    let said = || result.iter().flat_map(ToolResult::texts);
    cx.report(&View::of(&question), || {
        let head = format!("{id}: {} of {connector}: {state}.", named(*target, tool));
        ui::joined(
            iter::once(head).chain(said().filter(|_| *state == QuestionState::Ran)),
            "\n",
            "",
        )
    })?;
    match state {
        QuestionState::Refused | QuestionState::Unknown => {
            Err(Fault::new(said().collect::<String>()).into())
        }
        _ if result.as_ref().is_some_and(ToolResult::is_error) => {
            Err(Fault::new("the tool reported an error").into())
        }
        _ => Ok(()),
    }
}
