//! Calls that need a person's yes, counted where they arrive.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use ferrule_connector_core::{Answer, Audience, QuestionState};
use ferrule_gateway::ControlClient;
use ferrule_gateway::operations::{self as ask, Called};
use ferrule_testkit::wait_until;
use serde_json::json;

use super::model::{Lane, Outcome, call};
use crate::home::{Home, fixture};

/// How many of a lane's latest answers are looked for. The hub forgets all but the last 500.
const RECENT: usize = 50;

/// Takes one call after another through asking, answering and running.
pub(super) struct Questions {
    audience: Audience,
    /// No other lane calls it.
    tool: &'static str,
    journal: PathBuf,
    /// How many calls have been begun, which gives each its own arguments.
    serial: u64,
    stage: Stage,
    /// How often the tool has run for the calls before this one.
    runs: usize,
    /// The state in which each answer left its question, newest first.
    answered: VecDeque<(String, QuestionState)>,
}

/// How far the present call has been acknowledged.
#[derive(Debug, Clone)]
enum Stage {
    New,
    Asked(String),
    Approved,
}

impl Questions {
    /// It also adds the connector `fx`.
    pub(super) fn proposals(home: &Home, journal: &Path) -> Self {
        home.ok(&format!("add fx --grant-all {} --journal {}", fixture(), journal.display()));
        home.ok("policy fx --audience personal --mode propose");
        Self::of(Audience::PERSONAL, "echo", journal)
    }

    pub(super) fn approvals(home: &Home, journal: &Path) -> Self {
        home.ok("policy fx --audience team --mode ask");
        Self::of(Audience::TEAM, "pid", journal)
    }

    fn of(audience: Audience, tool: &'static str, journal: &Path) -> Self {
        let (journal, answered) = (journal.to_owned(), VecDeque::new());
        Self { audience, tool, journal, serial: 0, stage: Stage::New, runs: 0, answered }
    }

    fn call(&self, daemon: &mut ControlClient) -> Outcome<Called> {
        call(daemon, self.audience.clone().into(), ("fx", self.tool), json!({ "n": self.serial }))
    }

    fn answer(&mut self, daemon: &mut ControlClient, id: String, answer: Answer) -> Outcome {
        let question = daemon.ask(&ask::Settle { id: id.clone(), answer })?;
        self.answered.push_front((id, question.state));
        match question.state {
            QuestionState::Approved => self.stage = Stage::Approved,
            QuestionState::Denied => self.finish(0),
            // It is unknown if it ran and its record could not be written.
            QuestionState::Ran | QuestionState::Unknown => self.finish(1),
            state => panic!("an answer left it {state}"),
        }
        Ok(())
    }

    fn finish(&mut self, runs: usize) {
        (self.serial, self.stage, self.runs) = (self.serial + 1, Stage::New, self.runs + runs);
    }

    /// How often the present call has reached the server.
    fn reached(&self) -> usize {
        let (journal, line) =
            (fs::read_to_string(&self.journal).unwrap(), format!("tools/call {}", self.tool));
        let all = journal.lines().filter(|it| *it == line).count();
        all.checked_sub(self.runs).expect("a call that was said to have run did not")
    }
}

impl Lane for Questions {
    fn step(&mut self, daemon: &mut ControlClient, rng: &mut Rng) -> Outcome {
        if let Stage::Asked(id) = self.stage.clone() {
            return self.answer(
                daemon,
                id,
                if rng.u8(..4) == 0 { Answer::Deny } else { Answer::Once },
            );
        }
        match (&self.stage, self.call(daemon)?) {
            (Stage::New, Called::Proposed { id } | Called::ApprovalRequired { id }) => {
                self.stage = Stage::Asked(id);
            }
            (Stage::Approved, Called::Ran(_)) => self.finish(1),
            other => panic!("{other:?}"),
        }
        Ok(())
    }

    /// It goes on with the present call as a person would, to see whether that runs it twice.
    fn check(&mut self, daemon: &mut ControlClient) -> Outcome {
        let mut stored = Vec::new();
        wait_until("no proposal is running", || {
            stored = daemon.ask(&ask::Questions {}).unwrap();
            stored.iter().all(|question| question.state != QuestionState::Running)
        });
        let stored: BTreeMap<_, _> = stored.iter().map(|it| (&it.id, it.state)).collect();
        for (id, state) in &self.answered {
            assert_eq!(stored.get(id), Some(state), "the answer to {id}");
        }
        let reached = self.reached();
        match self.stage.clone() {
            Stage::New => assert_eq!(reached, 0),
            Stage::Asked(id) => match (stored[&id], reached) {
                (QuestionState::Pending, 0) => {}
                (QuestionState::Approved, 0) => self.stage = Stage::Approved,
                (QuestionState::Denied, 0)
                | (QuestionState::Ran, 1)
                | (QuestionState::Unknown, 0 | 1) => {
                    assert!(daemon.ask(&ask::Settle { id, answer: Answer::Once }).is_err());
                    self.finish(reached);
                }
                other => panic!("{other:?}"),
            },
            Stage::Approved => match (self.call(daemon)?, reached) {
                (Called::Ran(_), 0) => self.finish(1),
                // The yes was spent on the call that was cut short.
                (Called::ApprovalRequired { id }, 0 | 1) => {
                    (self.stage, self.runs) = (Stage::Asked(id), self.runs + reached);
                }
                other => panic!("{other:?}"),
            },
        }
        assert_eq!(self.reached(), 0);
        self.answered.truncate(RECENT);
        Ok(())
    }
}
