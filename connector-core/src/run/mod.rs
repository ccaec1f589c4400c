//! One conversation's view of the connectors.

mod asking;
mod briefing;
mod broker;
mod builtin;
mod changes;
mod deciding;
mod dispatch;
mod face;
mod in_client;
mod memory;
mod outcome;
mod reading;
mod relay;
mod route;
mod sharing;
mod sight;
mod tab;
mod trail;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use ferrule_catalog::{ConnectorName, Sharing};
use ferrule_grants::{Agent, AgentName, Audience, Caller, Subject};
use ferrule_wire::{Call, Json, Service, ToolResult};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use self::broker::Purpose;
use self::builtin::{Builtin, Indexes};
pub use self::memory::RunInfo;
pub(crate) use self::memory::{Memory, Runs};
pub use self::outcome::{CallError, Cause, Verdict};
use self::route::Action;
pub(crate) use self::route::Item;
pub(crate) use self::sharing::StoredRun;
use crate::digest::random;
use crate::state::{Entry, Snapshot};
use crate::supervisor::{Seat, Session};
use crate::{Error, Failure, Grounds, Question, Tenant, limits};

/// Whose run it is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Identity {
    /// The operator in person.
    Owner,
    /// An agent as the host describes it.
    Agent(Agent),
    /// An agent from [`Tenant::add_agent`], as it is at each call.
    Registered(AgentName),
}

impl Identity {
    /// A caller that `subject` covers. For a team and for everyone, that is one of the team audience.
    pub fn covered_by(subject: &Subject) -> Self {
        match subject {
            Subject::Owner => Self::Owner,
            Subject::Agent(name) => Self::Registered(name.clone()),
            Subject::Team(team) => Agent::anonymous(Audience::TEAM).in_team(team.clone()).into(),
            Subject::Audience(audience) => audience.clone().into(),
            Subject::Everyone => Audience::TEAM.into(),
        }
    }
}

impl From<Agent> for Identity {
    fn from(agent: Agent) -> Self {
        Self::Agent(agent)
    }
}

impl From<Audience> for Identity {
    fn from(audience: Audience) -> Self {
        Self::Agent(Agent::anonymous(audience))
    }
}

/// One conversation. It ends when its last clone is dropped.
///
/// A tool that is not granted does not exist for it: it is not listed, and calling it fails just
/// as an unknown name does.
#[derive(Clone)]
pub struct Run {
    shared: Arc<Shared>,
    only: Option<Arc<str>>,
    approves_in_client: bool,
    searches: bool,
    offers: bool,
}

struct Shared {
    id: Arc<str>,
    /// Tells its calls from other runs' on a connection that they share.
    serial: u64,
    is_named: bool,
    tenant: Tenant,
    identity: Identity,
    started: Timestamp,
    calls: AtomicU64,
    memory: Mutex<Memory>,
    /// The tenant's.
    indexes: Arc<Indexes>,
}

impl Run {
    /// Its id in the audit log.
    pub fn id(&self) -> &str {
        &self.shared.id
    }

    /// The same run, showing one connector's tools under their own names.
    pub fn only(&self, connector: &str) -> Result<Self, Error> {
        Ok(self.narrowed(self.tenant().snapshot().connector(connector)?.name()))
    }

    /// As [`Run::only`], for a name that an agent has chosen. One that no connector has shows
    /// nothing, as does one of which nothing is granted, so the agent cannot tell the two apart.
    #[must_use]
    pub fn only_or_nothing(&self, connector: &str) -> Self {
        Self { only: Some(connector.into()), ..self.clone() }
    }

    /// Calls a tool, starting its connector if need be. Dropping the future cancels the call.
    pub async fn call(
        &self,
        name: &str,
        arguments: impl Into<Json>,
    ) -> Result<ToolResult, CallError> {
        let call = Call::new(arguments.into()).inspect_err(|_| self.refused())?;
        self.call_with(name, call).await
    }

    /// As [`Run::call`], for a call that follows progress.
    pub async fn call_with(&self, name: &str, call: Call) -> Result<ToolResult, CallError> {
        // Both are boxed, since every future around this one would copy their kilobytes again.
        match self.builtin(name) {
            Some(builtin) => Box::pin(builtin.call(self, call)).await,
            None => Ok(Box::pin(broker::call(self, Action::TOOL, name, call, Purpose::Use))
                .await?
                .result),
        }
    }

    /// Puts a call to a person, even if its grant would let it run, and returns the proposal's id. It
    /// is refused wherever the call would be, and is decided again after a yes.
    pub async fn propose(
        &self,
        name: &str,
        arguments: impl Into<Json>,
        mut grounds: Grounds,
    ) -> Result<String, CallError> {
        let call = Call::new(arguments.into()).inspect_err(|_| self.refused())?;
        let masked = self.tenant().leak_guard().mask_text(&grounds.reasoning);
        grounds.reasoning = masked.chars().take(limits::REASONING).collect();
        match broker::call(self, Action::TOOL, name, call, Purpose::Propose(&grounds)).await {
            Err(CallError::Proposed { id }) => Ok(id),
            ended => Err(ended.err().unwrap_or(CallError::Unsaved)),
        }
    }

    /// How long it may go without a call before it counts as a new conversation.
    pub fn idle_limit(&self) -> Duration {
        self.tenant().parts().run_idle
    }

    fn new(
        tenant: Tenant,
        identity: Identity,
        named: Option<String>,
        indexes: Arc<Indexes>,
    ) -> Self {
        let (calls, memory) = Default::default();
        let id = random::<6>();
        let shared = Shared {
            serial: u64::from_str_radix(&id, 16).unwrap_or_default(),
            is_named: named.is_some(),
            id: named.unwrap_or(id).into(),
            started: tenant.now(),
            tenant,
            identity,
            calls,
            memory,
            indexes,
        };
        Self::whole(shared.into())
    }

    fn whole(shared: Arc<Shared>) -> Self {
        Self { shared, only: None, approves_in_client: false, searches: false, offers: false }
    }

    /// Starts the process that would serve this run, unless it is running.
    pub(crate) async fn start(&self, entry: &Entry) -> Result<(), Failure> {
        let snapshot = self.tenant().snapshot();
        let caller = snapshot.caller(&self.shared.identity).ok_or_else(Failure::stopped)?;
        entry.supervisor.start(self.tenant(), entry.name(), &self.seat(entry, caller)).await
    }

    /// Runs a proposal that a person has approved.
    pub(crate) async fn carry_out(
        &self,
        proposal: &Question,
        call: Call,
    ) -> Result<ToolResult, CallError> {
        let run = self.narrowed(&proposal.connector);
        Ok(broker::call(&run, Action::TOOL, &proposal.tool, call, Purpose::CarryOut(proposal))
            .await?
            .result)
    }

    fn tenant(&self) -> &Tenant {
        &self.shared.tenant
    }

    /// Whose grants say what it is shown. A removed agent has none, nor has anyone on a stale replica.
    fn viewer<'a>(&'a self, snapshot: &'a Snapshot) -> Option<Caller<'a>> {
        snapshot.caller(&self.shared.identity).filter(|_| !self.tenant().parts().is_stale())
    }

    fn check_readiness(&self) -> Result<(), CallError> {
        self.tenant().parts().unreadiness().map_or(Ok(()), |why| Err(CallError::NotReady(why)))
    }

    fn seat(&self, entry: &Entry, caller: Caller<'_>) -> Seat {
        match entry.definition.sharing {
            Sharing::Audience => Seat::Audience(caller.audience().clone()),
            Sharing::Run => Seat::Run(self.shared.id.clone()),
            Sharing::All => Seat::All,
        }
    }

    /// The connection that would serve this run, if it is up.
    fn session(&self, entry: &Entry) -> Option<Arc<Session>> {
        let snapshot = self.tenant().snapshot();
        entry.supervisor.session(&self.seat(entry, snapshot.caller(&self.shared.identity)?))
    }

    /// The error for a call that `failure` has cut short, before or after it was `sent`.
    fn failed(&self, connector: &ConnectorName, mut failure: Failure, sent: bool) -> CallError {
        let snapshot = self.tenant().snapshot();
        // A process's standard error, and what it tried to reach by itself, are for the operator's eyes.
        if snapshot
            .caller(&self.shared.identity)
            .is_none_or(|caller| *caller.audience() != Audience::PERSONAL)
        {
            failure.last_words.clear();
            failure.advice = failure.advice.map(|_| crate::sandbox::how_to_widen(connector));
        }
        let connector = connector.clone();
        if sent {
            CallError::OutcomeUnknown { connector, failure }
        } else {
            CallError::Unavailable { connector, failure }
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.tenant.end_run(&self.id);
        let seat = Seat::Run(self.id.clone());
        for entry in self.tenant.snapshot().connectors.values() {
            if entry.definition.sharing == Sharing::Run {
                entry.supervisor.release(&self.tenant, entry.name(), &seat);
            }
        }
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run")
            .field("id", &self.id())
            .field("identity", &self.shared.identity)
            .finish_non_exhaustive()
    }
}
