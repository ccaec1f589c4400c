//! One conversation's view of the tools.

mod asking;
mod broker;
mod builtin;
mod face;
mod memory;
mod outcome;
mod trail;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use ferrule_catalog::{ConnectorName, Sharing};
use ferrule_grants::{Agent, AgentName, Audience, Caller, Outcome, Pin};
use ferrule_wire::{Json, Service, ToolCall, ToolDefinition, ToolResult};
use futures::{Stream, stream};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

pub use self::memory::RunInfo;
pub(crate) use self::memory::{Memory, Runs};
pub use self::outcome::{CallError, Cause, Verdict};
use crate::digest::random;
use crate::inventory::Tool;
use crate::state::{Entry, Snapshot};
use crate::supervisor::Seat;
use crate::{Error, Failure, Question, Tenant};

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
    only: Option<ConnectorName>,
}

struct Shared {
    id: Arc<str>,
    tenant: Tenant,
    identity: Identity,
    started: Timestamp,
    calls: AtomicU64,
    memory: Mutex<Memory>,
}

impl Run {
    /// Its id in the audit log.
    pub fn id(&self) -> &str {
        &self.shared.id
    }

    /// The same run, showing one connector's tools under their own names.
    pub fn only(&self, connector: &str) -> Result<Self, Error> {
        let only = self.tenant().snapshot().connector(connector)?.name().clone();
        Ok(Self { shared: self.shared.clone(), only: Some(only) })
    }

    /// The tools that it may call or ask to call, in a stable order. Listing starts nothing.
    pub fn tools(&self) -> Vec<ToolDefinition> {
        let shown = |_: &Entry, tool: &Tool| {
            if self.only.is_some() { tool.own.clone() } else { tool.aliased.clone() }
        };
        let (mut tools, proposes) = self.visible(&self.tenant().snapshot(), shown);
        if proposes {
            tools.retain(|tool| tool.name() != builtin::NAME);
            tools.extend(builtin::definition().cloned());
        }
        tools
    }

    /// Calls a tool, starting its connector if need be. Dropping the future cancels the call.
    pub async fn call(
        &self,
        name: &str,
        arguments: impl Into<Json>,
    ) -> Result<ToolResult, CallError> {
        let call = ToolCall::new(arguments.into()).inspect_err(|_| self.refused())?;
        self.call_with(name, call).await
    }

    /// As [`Run::call`], for a call that follows progress.
    pub async fn call_with(&self, name: &str, call: ToolCall) -> Result<ToolResult, CallError> {
        broker::call(self, name, call, None).await
    }

    /// Yields whenever [`Run::tools`] would answer differently, and at no other time.
    pub fn tool_changes(&self) -> impl Stream<Item = ()> + Send + use<'_> {
        let start = (self.tenant().swaps(), self.fingerprint());
        stream::unfold(start, move |(mut swaps, seen)| async move {
            loop {
                let until_expiry = self.until_next_expiry();
                let current = self.fingerprint();
                if current != seen {
                    return Some(((), (swaps, current)));
                }
                match until_expiry {
                    Some(wait) => drop(tokio::time::timeout(wait, swaps.changed()).await),
                    None => swaps.changed().await.ok()?,
                }
            }
        })
    }

    pub(crate) fn new(tenant: Tenant, identity: Identity) -> Self {
        let (calls, memory) = Default::default();
        let shared = Shared {
            id: random::<6>().into(),
            started: tenant.now(),
            tenant,
            identity,
            calls,
            memory,
        };
        Self { shared: shared.into(), only: None }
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
        call: ToolCall,
    ) -> Result<ToolResult, CallError> {
        let run = Self { shared: self.shared.clone(), only: Some(proposal.connector.clone()) };
        broker::call(&run, &proposal.tool, call, Some(proposal)).await
    }

    fn tenant(&self) -> &Tenant {
        &self.shared.tenant
    }

    fn seat(&self, entry: &Entry, caller: Caller<'_>) -> Seat {
        match entry.definition.sharing {
            Sharing::Audience => Seat::Audience(caller.audience().clone()),
            Sharing::Run => Seat::Run(self.shared.id.clone()),
            Sharing::All => Seat::All,
        }
    }

    fn entries<'a>(&'a self, snapshot: &'a Snapshot) -> impl Iterator<Item = &'a Arc<Entry>> {
        let shown = |entry: &&Arc<Entry>| {
            entry.enabled && self.only.as_ref().is_none_or(|only| only == entry.name())
        };
        snapshot.connectors.values().filter(shown)
    }

    /// A view of each listed tool, and whether the tool that looks proposals up is listed too: it is
    /// for a caller that has a proposal, or a tool whose calls become one.
    fn visible<T>(&self, snapshot: &Snapshot, view: impl Fn(&Entry, &Tool) -> T) -> (Vec<T>, bool) {
        let Some(caller) = snapshot.caller(&self.shared.identity) else {
            return (Vec::new(), false);
        };
        let (now, mut views) = (self.tenant().now(), Vec::new());
        let mut proposes = builtin::own(self, snapshot).next().is_some();
        for entry in self.entries(snapshot) {
            for tool in entry.tools() {
                let decision = entry.decide_listing(caller, tool, now);
                if decision.listed {
                    proposes |= matches!(decision.outcome, Outcome::Propose);
                    views.push(view(entry, tool));
                }
            }
        }
        (views, proposes)
    }

    fn lists_builtin(&self, snapshot: &Snapshot) -> bool {
        self.visible(snapshot, |_, _| ()).1
    }

    fn fingerprint(&self) -> (Vec<(ConnectorName, Pin)>, bool) {
        self.visible(&self.tenant().snapshot(), |entry, tool| (entry.name().clone(), tool.pin))
    }

    fn until_next_expiry(&self) -> Option<Duration> {
        let (snapshot, now) = (self.tenant().snapshot(), self.tenant().now());
        // A parent's grant or a standing denial can end too, so every end counts.
        let ends = self.entries(&snapshot).flat_map(|entry| {
            let rules = entry.grants.standing().map(|rule| rule.expires);
            entry.grants.iter().filter_map(|grant| grant.expires).chain(rules)
        });
        let proposals = builtin::own(self, &snapshot).map(|proposal| proposal.expires);
        let next = ends.chain(proposals).filter(|end| *end > now).min()?;
        Some(next.duration_since(now).unsigned_abs())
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
