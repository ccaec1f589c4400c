//! Operator grants as the edges of a graph of agents and connectors.

use std::collections::BTreeSet;

use ferrule_catalog::ConnectorName;
use ferrule_grants::{
    Agent, AgentName, Approval, Audience, Caller, Grant, Kind, Reason, Request, State, Subject,
    Target, decide_grant,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Tenant;
use super::edit::Edit;
use super::peers::peers;
use super::{connectors, drift};
use crate::run::Item;
use crate::state::{Entry, Snapshot};
use crate::{Error, GrantEdit, Status};

/// What a grant can be marked with.
const BADGES: [Reason; 4] = [Reason::Revoked, Reason::Suspended, Reason::Expired, Reason::Drift];

/// An operator grant, as the broker finds it now.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Share {
    /// The connector.
    pub connector: ConnectorName,
    /// Whom it is shared with. Never the owner.
    pub subject: Subject,
    /// How many tools it shows them, while the connector is on.
    pub tools: usize,
    /// Which of revoked, suspended, expired and drift is the reason for some denial.
    pub badges: BTreeSet<Reason>,
    /// The agent that delegated it.
    pub parent: Option<AgentName>,
}

/// What some registered agents have of a connector on which they have no grant of their own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Holding {
    /// The connector.
    pub connector: ConnectorName,
    /// The agents, for all of which it is the same.
    pub agents: Vec<AgentName>,
    /// Whose grants decide for them.
    pub through: Vec<Subject>,
    /// As [`Share::tools`].
    pub tools: usize,
    /// As [`Share::badges`].
    pub badges: BTreeSet<Reason>,
}

impl Tenant {
    /// Every grant but the owner's, in order of connector and then of subject.
    pub fn shares(&self) -> Vec<Share> {
        let (snapshot, now) = (self.snapshot(), self.now());
        snapshot.connectors.values().flat_map(|entry| snapshot.shares(entry, now)).collect()
    }

    /// Those of one connector.
    pub fn shares_of(&self, connector: &str) -> Result<Vec<Share>, Error> {
        let snapshot = self.snapshot();
        Ok(snapshot.shares(snapshot.connector(connector)?, self.now()))
    }

    /// What registered agents have through their teams, their audience or the grant for everyone.
    pub fn holdings(&self) -> Vec<Holding> {
        let (snapshot, now, mut holdings) = (self.snapshot(), self.now(), Vec::new());
        for entry in snapshot.connectors.values() {
            let (grants, targets) = (&entry.grants, targets(entry));
            let followers = snapshot.agents.values().map(|record| &record.agent).filter(|agent| {
                let first = grants.covering(Caller::Agent(agent)).next();
                first.is_some_and(|grant| !matches!(grant.subject, Subject::Agent(_)))
            });
            for group in peers(followers, &[grants]) {
                let Some(agent) = group.first() else { continue };
                let (tools, badges) = tally(entry, &targets, agent, now);
                // A team that is switched off gives nothing beside one that is on.
                let counts =
                    |it: &&Grant| tools == 0 || (it.state == State::Active && !it.has_expired(now));
                let deciding = grants.deciding(Caller::Agent(agent)).filter(counts);
                holdings.push(Holding {
                    connector: entry.name().clone(),
                    agents: group.iter().filter_map(|agent| agent.name.clone()).collect(),
                    through: deciding.map(|grant| grant.subject.clone()).collect(),
                    tools,
                    badges,
                });
            }
        }
        holdings
    }

    /// The connectors whose status is drift. Only one that holds something back is looked into.
    pub fn drifted(&self) -> Vec<ConnectorName> {
        let snapshot = self.snapshot();
        let holding = snapshot
            .connectors
            .values()
            .filter(|entry| entry.held() > 0 || drift::holding_the_rest(entry).next().is_some());
        let infos = holding.map(|entry| connectors::summary(entry, self.parts()));
        infos.filter(|info| info.status == Status::Drift).map(|info| info.name).collect()
    }

    /// Takes a connector from a subject. Its grant is removed, or else revoked where removing it
    /// would lift a denial or leave the subject with a less specific grant. Says whether a revoked
    /// grant remains.
    ///
    /// An agent in two teams is then left to the other's mode, which may be laxer:
    /// [`Tenant::preview`] says so.
    pub async fn stop_sharing(&self, connector: &str, subject: &Subject) -> Result<bool, Error> {
        self.edit(|edit| self.unshare(edit, connector, subject)).await
    }

    pub(super) fn unshare(
        &self,
        edit: &mut Edit,
        connector: &str,
        subject: &Subject,
    ) -> Result<bool, Error> {
        let (entry, agent) = (edit.entry(connector)?, edit.decided_by(subject));
        let mut wider = entry.grants.iter().filter(|other| match (subject, &agent) {
            (Subject::Team(_), _) => {
                matches!(other.subject, Subject::Audience(_) | Subject::Everyone)
            }
            (_, Some(agent)) => {
                entry.grants.covering(Caller::Agent(agent)).any(|it| it.subject == other.subject)
            }
            (_, None) => false,
        });
        let remains = wider.any(|it| it.subject != *subject && it.state != State::Revoked)
            || entry.grants.get(subject).is_some_and(denies_something);
        if remains {
            self.edit_grant(edit, connector, subject, &[GrantEdit::Revoke])?;
        } else {
            super::grants::remove(edit, connector, subject)?;
        }
        Ok(remains)
    }
}

/// Such a denial holds for all whom the grant covers, even once it is revoked.
fn denies_something(grant: &Grant) -> bool {
    [&grant.tools, &grant.resources, &grant.prompts].iter().any(|it| !it.denied().is_empty())
        || grant.approval.iter().chain(grant.overrides.values()).any(|it| *it == Approval::Deny)
}

/// The last stands for all that is no tool, so that a connector with none has badges too.
fn targets(entry: &Entry) -> Vec<Target<'_>> {
    let items = entry.tools().iter().map(Item::Tool).chain([Item::Named(Kind::Resource, "")]);
    items.map(|item| entry.target_of(item)).collect()
}

/// How many tools `agent` is shown, and the badges of its denials.
fn tally(
    entry: &Entry,
    targets: &[Target<'_>],
    agent: &Agent,
    now: Timestamp,
) -> (usize, BTreeSet<Reason>) {
    let (mut tools, mut badges) = (0, BTreeSet::new());
    for target in targets {
        let request = Request::new(Caller::Agent(agent), *target, now);
        let decision = decide_grant(&entry.grants, &request);
        tools += usize::from(decision.listed && target.kind == Kind::Tool);
        badges.extend(BADGES.into_iter().filter(|badge| *badge == decision.reason));
    }
    (tools, badges)
}

impl Snapshot {
    fn shares(&self, entry: &Entry, now: Timestamp) -> Vec<Share> {
        let targets = targets(entry);
        let share = |grant: &Grant| {
            let (tools, badges) = tally(entry, &targets, &self.decided_by(&grant.subject)?, now);
            let parent = grant.parent.as_ref().and_then(|parent| parent.name.clone());
            let (connector, subject) = (entry.name().clone(), grant.subject.clone());
            Some(Share { connector, subject, tools, badges, parent })
        };
        let mut shares: Vec<_> = entry.grants.iter().filter_map(share).collect();
        shares.sort_by(|a, b| a.subject.cmp(&b.subject));
        shares
    }

    /// An agent for which no more specific grant than `subject`'s decides.
    fn decided_by(&self, subject: &Subject) -> Option<Agent> {
        Some(match subject {
            Subject::Owner => return None,
            Subject::Agent(name) => match self.agents.get(name) {
                Some(record) => record.agent.clone(),
                None => Agent::new(name.clone(), Audience::PERSONAL),
            },
            Subject::Team(team) => Agent::anonymous(Audience::TEAM).in_team(team.clone()),
            Subject::Audience(audience) => Agent::anonymous(audience.clone()),
            Subject::Everyone => Agent::anonymous(Audience::from("")),
        })
    }
}
