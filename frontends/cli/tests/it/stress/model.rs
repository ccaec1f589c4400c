//! Several operators at work on one daemon, each of whom remembers what it has acknowledged.

use std::fmt::Debug;
use std::thread;

use fastrand::Rng;
use ferrule_connector_core::Identity;
use ferrule_connector_core::audit::{Filter, Start};
use ferrule_connector_core::grants::Kind;
use ferrule_gateway::operations::{Call, Called, ReadAudit, VerifyAudit};
use ferrule_gateway::{ClientError, ControlClient};
use serde_json::Value;

use super::lanes::{Agents, Connector, Grants, Rotations};
use super::questions::Questions;
use crate::home::Home;

pub(super) type Outcome<T = ()> = Result<T, ClientError>;

/// One operator. No other touches its part of the state.
pub(super) trait Lane: Send {
    /// Asks for one change.
    fn step(&mut self, daemon: &mut ControlClient, rng: &mut Rng) -> Outcome;

    /// Panics unless the state has all that was acknowledged, and the last change whole or not at all.
    fn check(&mut self, daemon: &mut ControlClient) -> Outcome;
}

/// A part of the state as it was acknowledged, and as an unanswered change would have left it.
#[derive(Debug, Default)]
pub(super) struct Ledger<T> {
    pub(super) acknowledged: T,
    unanswered: Option<T>,
}

impl<T: Debug + PartialEq> Ledger<T> {
    pub(super) fn note<A>(&mut self, next: T, answer: Outcome<A>) -> Outcome {
        match answer {
            Ok(_) => self.acknowledged = next,
            Err(_) => self.unanswered = Some(next),
        }
        answer.map(drop)
    }

    #[track_caller]
    pub(super) fn confirm(&mut self, found: T) {
        let is_expected = found == self.acknowledged || self.unanswered.as_ref() == Some(&found);
        assert!(is_expected, "found {found:?}, but expected {self:?}");
        *self = Self { acknowledged: found, unanswered: None };
    }
}

pub(super) struct Model<'a> {
    home: &'a Home,
    lanes: Vec<Box<dyn Lane>>,
    /// The least number of records that the audit log has.
    audited: u64,
    /// How many steps have been acknowledged.
    pub(super) steps: u64,
}

impl<'a> Model<'a> {
    pub(super) fn new(home: &'a Home) -> Self {
        let journal = home.scratch.path().join("journal");
        let lanes: Vec<Box<dyn Lane>> = vec![
            Box::new(Questions::proposals(home, &journal)),
            Box::new(Questions::approvals(home, &journal)),
            Box::new(Connector::named("first")),
            Box::new(Connector::named("second")),
            Box::new(Grants::default()),
            Box::new(Agents::default()),
            Box::new(Rotations),
        ];
        Self { home, lanes, audited: 0, steps: 0 }
    }

    /// Has every lane work until it meets an error, and returns the errors.
    pub(super) fn work(&mut self, rng: &mut Rng, meanwhile: impl FnOnce()) -> Vec<ClientError> {
        let ends: Vec<_> = thread::scope(|scope| {
            let mut workers = Vec::new();
            for lane in &mut self.lanes {
                let (mut daemon, mut rng) = (connect(self.home), rng.fork());
                workers.push(scope.spawn(move || {
                    let mut steps = (0_u64..).map(|done| (done, lane.step(&mut daemon, &mut rng)));
                    steps.find_map(|(done, outcome)| Some((done, outcome.err()?))).unwrap()
                }));
            }
            meanwhile();
            workers.into_iter().map(|worker| worker.join().unwrap()).collect()
        });
        let steps: u64 = ends.iter().map(|(done, _)| done).sum();
        // Each step leaves at least one record.
        (self.steps, self.audited) = (self.steps + steps, self.audited + steps);
        ends.into_iter().map(|(_, error)| error).collect()
    }

    pub(super) fn check(&mut self) {
        let mut daemon = connect(self.home);
        assert!(last_record(&mut daemon) >= self.audited, "audit records were lost");
        for lane in &mut self.lanes {
            lane.check(&mut daemon).unwrap();
        }
        self.audited = last_record(&mut daemon);
    }

    /// Checks the whole chain, in which a gap would have stayed, and counts its records.
    pub(super) fn verify_audit(&self) -> u64 {
        let verification = connect(self.home).ask(&VerifyAudit {}).unwrap();
        assert_eq!(verification.problems, []);
        verification.records
    }
}

pub(super) fn call(
    daemon: &mut ControlClient,
    identity: Identity,
    (connector, tool): (&str, &str),
    arguments: Value,
) -> Outcome<Called> {
    let (connector, name, arguments) = (connector.into(), tool.into(), arguments.into());
    daemon.ask(&Call { connector, kind: Kind::Tool, name, arguments, identity })
}

fn connect(home: &Home) -> ControlClient {
    ControlClient::connect(&home.state).unwrap()
}

fn last_record(daemon: &mut ControlClient) -> u64 {
    let latest = ReadAudit { filter: Filter::default(), start: Start::Latest, limit: 1 };
    daemon.ask(&latest).unwrap().cursor
}
