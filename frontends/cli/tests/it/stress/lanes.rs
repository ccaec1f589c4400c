//! Changes to connectors, secrets, grants, agents and the master key.

use std::collections::BTreeMap;

use fastrand::Rng;
use ferrule_connector_core::catalog::Launch;
use ferrule_connector_core::{Agent, AgentName, Audience, Definition, GrantEdit, Identity};
use ferrule_gateway::ControlClient;
use ferrule_gateway::operations::{self as ask, Called};
use jiff::Timestamp;
use serde_json::json;

use super::model::{Lane, Ledger, Outcome, call};
use crate::home::fixture;

/// None reads as a credential, so the server's answers are not masked.
const VARIABLES: [&str; 3] = ["COLOUR", "SHAPE", "SIZE"];

/// Adds, replaces and removes a connector, and sets and removes its secrets.
pub(super) struct Connector {
    name: &'static str,
    ledger: Ledger<Option<Setup>>,
}

#[derive(Debug, Clone, Default, PartialEq)]
struct Setup {
    args: Vec<String>,
    variables: BTreeMap<String, String>,
}

impl Connector {
    pub(super) fn named(name: &'static str) -> Self {
        Self { name, ledger: Ledger::default() }
    }

    /// The stored command, and the variables as its process has them.
    fn observe(&self, daemon: &mut ControlClient) -> Outcome<Option<Setup>> {
        let connector = || self.name.to_owned();
        if !daemon.ask(&ask::List {})?.iter().any(|it| it.name.as_str() == self.name) {
            return Ok(None);
        }
        let definition = daemon.ask(&ask::Enable { connector: connector() })?.definition;
        let Launch::Command(command) = &definition.launch else { panic!("{definition:?}") };
        let changes = daemon.ask(&ask::Review { connector: connector() })?;
        if !changes.is_empty() {
            let pins = changes.iter().map(|change| change.drift.pin).collect();
            daemon.ask(&ask::Accept { connector: connector(), pins })?;
        }
        let names = daemon.ask(&ask::SecretNames { connector: connector() })?;
        assert_eq!(names, command.env.keys().map(ToString::to_string).collect::<Vec<_>>());
        let mut variables = BTreeMap::new();
        for name in names {
            match call(daemon, Identity::Owner, (self.name, "env"), json!({ "name": name }))? {
                Called::Ran(result) => variables.insert(name, result.texts().concat()),
                other => panic!("{other:?}"),
            };
        }
        Ok(Some(Setup { args: command.args.iter().map(ToString::to_string).collect(), variables }))
    }
}

impl Lane for Connector {
    fn step(&mut self, daemon: &mut ControlClient, rng: &mut Rng) -> Outcome {
        let (connector, exists) = (self.name.to_owned(), self.ledger.acknowledged.is_some());
        let mut next = self.ledger.acknowledged.clone().unwrap_or_default();
        let (name, value) = (rng.choice(VARIABLES).unwrap().to_owned(), rng.u16(..).to_string());
        let had_it = next.variables.insert(name.clone(), value.clone()).is_some();
        let answer = match rng.u8(..8) {
            0 if exists => return self.ledger.note(None, daemon.ask(&ask::Remove { connector })),
            1 | 2 if had_it => {
                next.variables.remove(&name);
                daemon.ask(&ask::RemoveSecret { connector, name })
            }
            1..5 if exists => daemon.ask(&ask::SetSecret { connector, name, value: value.into() }),
            _ => {
                next.args = vec!["--stderr-bytes".into(), rng.u8(..).to_string()];
                let draft = Definition::command(connector, fixture(), &next.args).env(name, value);
                daemon.ask(&ask::Add { draft, replace: exists, grant_all: false }).map(drop)
            }
        };
        self.ledger.note(Some(next), answer)
    }

    fn check(&mut self, daemon: &mut ControlClient) -> Outcome {
        self.observe(daemon).map(|found| self.ledger.confirm(found))
    }
}

/// Gives two subjects a new expiry in one change.
#[derive(Default)]
pub(super) struct Grants(Ledger<Vec<Timestamp>>);

impl Lane for Grants {
    fn step(&mut self, daemon: &mut ControlClient, rng: &mut Rng) -> Outcome {
        let far_off = Timestamp::from_second(rng.i64(1 << 33..1 << 34)).unwrap();
        let subjects = vec![Audience::PERSONAL.into(), Audience::TEAM.into()];
        let steps = vec![GrantEdit::Expires(Some(far_off))];
        let answer = daemon.ask(&ask::EditGrants { connector: "fx".into(), subjects, steps });
        self.0.note(vec![far_off; 2], answer)
    }

    fn check(&mut self, daemon: &mut ControlClient) -> Outcome {
        let grants = daemon.ask(&ask::Grants { connector: "fx".into() })?;
        self.0.confirm(grants.iter().filter_map(|info| info.grant.expires).collect());
        Ok(())
    }
}

/// Registers, edits and removes a few agents.
#[derive(Default)]
pub(super) struct Agents(Ledger<BTreeMap<AgentName, Agent>>);

impl Lane for Agents {
    fn step(&mut self, daemon: &mut ControlClient, rng: &mut Rng) -> Outcome {
        let name = AgentName::from(format!("bot-{}", rng.u8(..8)).as_str());
        let mut agent = Agent::new(name.clone(), Audience::PUBLIC);
        agent.teams.insert(format!("team-{}", rng.u32(..)).as_str().into());
        let mut next = self.0.acknowledged.clone();
        let answer = if next.insert(name.clone(), agent.clone()).is_none() {
            daemon.ask(&ask::AddAgent { agent }).map(drop)
        } else if rng.bool() {
            daemon.ask(&ask::EditAgent { name, audience: None, teams: Some(agent.teams) }).map(drop)
        } else {
            next.remove(&name);
            daemon.ask(&ask::RemoveAgent { name })
        };
        self.0.note(next, answer)
    }

    fn check(&mut self, daemon: &mut ControlClient) -> Outcome {
        let agents = daemon.ask(&ask::Agents {})?.into_iter();
        self.0.confirm(agents.map(|agent| (agent.name.clone().unwrap(), agent)).collect());
        Ok(())
    }
}

/// Rotates the master key.
pub(super) struct Rotations;

impl Lane for Rotations {
    fn step(&mut self, daemon: &mut ControlClient, _: &mut Rng) -> Outcome {
        daemon.ask(&ask::RotateKey { key: None }).map(drop)
    }

    /// A rotation first opens every secret.
    fn check(&mut self, daemon: &mut ControlClient) -> Outcome {
        daemon.ask(&ask::RotateKey { key: None }).map(drop)
    }
}
