//! `ferrule approvals --follow`.

use std::collections::HashSet;

use ferrule_connector_core::limits::USUAL_STANDING_RULE;
use ferrule_connector_core::{Answer, Question};
use ferrule_gateway::operations;

use super::answer::settle;
use super::pending;
use super::view::{View, text};
use crate::commands::Context;
use crate::error::{Error, Result};
use crate::ui;

pub(super) fn follow(cx: &mut Context) -> Result {
    let mut shown = HashSet::new();
    cx.hint("Watching. Calls that need approval wait for you; Ctrl-C stops that.");
    crate::daemon::reach(&cx.folder)?.ask_with(&operations::Attend {}, |_| {
        let questions = pending(cx)?;
        shown.retain(|id| questions.iter().any(|question| question.id == *id));
        for question in questions.iter().filter(|question| shown.insert(question.id.clone())) {
            if cx.json {
                ui::print_json_line(&View::of(question))?;
                continue;
            }
            ui::print(&format!("\n{}", text(question)))?;
            while let Some(answer) = choose(question)? {
                let Err(error @ Error::Failed(_)) = settle(cx, question.id.clone(), answer) else {
                    break;
                };
                error.report();
                if !pending(cx)?.iter().any(|still| still.id == question.id) {
                    break;
                }
            }
        }
        Ok(())
    })
}

fn choose(question: &Question) -> Result<Option<Answer>> {
    let labels = ["[o]nce", "for the [r]un", "[a]lways"];
    let choices = ui::list(labels.iter().take(question.approvals().len()));
    // What was typed for an earlier question must not answer this one.
    let _no_terminal =
        rustix::termios::tcflush(std::io::stdin(), rustix::termios::QueueSelector::IFlush);
    loop {
        return Ok(Some(
            match ui::prompt(&format!("Allow {choices}, [d]eny, or Enter to skip?"))?.as_deref() {
                None | Some("") => return Ok(None),
                Some("o" | "once" | "y" | "yes") => Answer::Once,
                Some("r" | "run") => Answer::ForRun,
                Some("a" | "always") => Answer::Always(USUAL_STANDING_RULE),
                Some("d" | "deny" | "n" | "no") => Answer::Deny,
                Some(_) => continue,
            },
        ));
    }
}
