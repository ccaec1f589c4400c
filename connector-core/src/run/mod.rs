//! One conversation's view of the tools.

mod broker;
mod face;
mod outcome;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use ferrule_catalog::{ConnectorName, Sharing};
use ferrule_grants::{Agent, AgentName, Audience, Caller};
use ferrule_wire::{Json, ToolCall, ToolDefinition, ToolResult};
use futures::{Stream, stream};
use serde::{Deserialize, Serialize};

pub use self::outcome::{CallError, Cause, Verdict};
use crate::digest::{Digest, random};
use crate::inventory::Tool;
use crate::state::{Entry, Snapshot};
use crate::supervisor::Seat;
use crate::{Error, Failure, Tenant};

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
    calls: AtomicU64,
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
        self.visible(
            |_, tool| if self.only.is_some() { tool.own.clone() } else { tool.aliased.clone() },
        )
    }

    /// Calls a tool, starting its connector if need be. Dropping the future cancels the call.
    pub async fn call(
        &self,
        name: &str,
        arguments: impl Into<Json>,
    ) -> Result<ToolResult, CallError> {
        self.call_with(name, ToolCall::new(arguments.into())?).await
    }

    /// As [`Run::call`], for a call that follows progress.
    pub async fn call_with(&self, name: &str, call: ToolCall) -> Result<ToolResult, CallError> {
        broker::call(self, name, call).await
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
        let shared =
            Shared { id: random::<6>().into(), tenant, identity, calls: AtomicU64::new(0) };
        Self { shared: shared.into(), only: None }
    }

    /// Starts the process that would serve this run, unless it is running.
    pub(crate) async fn start(&self, entry: &Entry) -> Result<(), Failure> {
        let snapshot = self.tenant().snapshot();
        let caller = snapshot.caller(&self.shared.identity).ok_or_else(Failure::stopped)?;
        entry.supervisor.start(self.tenant(), entry.name(), &self.seat(entry, caller)).await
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

    fn visible<T>(&self, view: impl Fn(&Entry, &Tool) -> T) -> Vec<T> {
        let (snapshot, now) = (self.tenant().snapshot(), self.tenant().now());
        let Some(caller) = snapshot.caller(&self.shared.identity) else { return Vec::new() };
        let mut visible = Vec::new();
        for entry in self.entries(&snapshot) {
            let granted = entry
                .tools()
                .iter()
                .filter(|tool| !entry.decide(caller, tool, now).reason.denies());
            visible.extend(granted.map(|tool| view(entry, tool)));
        }
        visible
    }

    fn fingerprint(&self) -> Vec<(ConnectorName, Digest)> {
        self.visible(|entry, tool| (entry.name().clone(), tool.digest))
    }

    fn until_next_expiry(&self) -> Option<Duration> {
        let (snapshot, now) = (self.tenant().snapshot(), self.tenant().now());
        let caller = snapshot.caller(&self.shared.identity)?;
        let grants = self.entries(&snapshot).flat_map(|entry| entry.grants.covering(caller));
        let next = grants.filter_map(|grant| grant.expires).filter(|end| *end > now).min()?;
        Some(next.duration_since(now).unsigned_abs())
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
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
