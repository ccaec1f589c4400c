//! The one path of every call: route, decide, dispatch, record.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use ferrule_catalog::ConnectorName;
use ferrule_grants::{Audience, Caller, Outcome};
use ferrule_wire::{ClientError, ToolCall, ToolDefinition, ToolResult, give_way};

use super::{CallError, Cause, Identity, Run};
use crate::audit::{self, Ending, Event};
use crate::inventory::{self, Tool};
use crate::state::{Entry, Snapshot};
use crate::{Failure, limits};

pub(super) async fn call(run: &Run, name: &str, call: ToolCall) -> Result<ToolResult, CallError> {
    let mut trail = Trail::new(run, name);
    let result = govern(run, name, call, &mut trail).await;
    let ending = match &result {
        Ok(result) if !result.is_error() => Ending::Ok,
        Ok(_) | Err(CallError::Server(_)) => Ending::Error,
        Err(CallError::UnknownTool(_) | CallError::Invalid(_)) => Ending::Denied,
        Err(CallError::ApprovalRequired { .. }) => Ending::ApprovalRequired,
        Err(CallError::Unavailable { .. } | CallError::Unrecorded { .. }) => Ending::NotSent,
        Err(CallError::OutcomeUnknown { .. }) => Ending::Unknown,
    };
    let ran = matches!(ending, Ending::Ok | Ending::Error | Ending::Unknown);
    let unrecorded = |_| CallError::Unrecorded { ran };
    trail.append(ending).map_err(unrecorded)?;
    // Other calls that have just ended append too, and one write serves them all.
    give_way().await;
    run.tenant().parts().audit.flush().map_err(unrecorded)?;
    trail.stage = Stage::Flushed;
    result
}

/// Decides, and dispatches with no wait in between. A start takes time and may change the tools,
/// so the call is decided afresh after one.
async fn govern(
    run: &Run,
    name: &str,
    call: ToolCall,
    trail: &mut Trail<'_>,
) -> Result<ToolResult, CallError> {
    let unknown = || CallError::UnknownTool(clip(name).to_owned());
    let mut starts = 0;
    loop {
        let snapshot = run.tenant().snapshot();
        let Route { caller, entry, tool } = trail.route(&snapshot).ok_or_else(unknown)?;
        let seat = run.seat(entry, caller);
        if let Some(tool) = tool {
            let decision = entry.decide(caller, tool, run.tenant().now());
            trail.cause = Cause::Grant(decision.reason);
            let permit = match decision.outcome {
                Outcome::Allow(permit) => permit,
                Outcome::Ask | Outcome::Propose => {
                    return Err(CallError::ApprovalRequired {
                        id: format!("{}-{}", run.id(), trail.number),
                    });
                }
                Outcome::Deny => return Err(unknown()),
            };
            if run.tenant().parts().audit.is_failing() {
                return Err(CallError::Unrecorded { ran: false });
            }
            if let Some(session) = entry.supervisor.session(&seat) {
                return match session.dispatch(permit, call).await {
                    Ok(result) => Ok(result),
                    Err(ClientError::Rpc(error)) => Err(CallError::Server(error)),
                    Err(error) => Err(failed(
                        entry,
                        caller,
                        session.explain(&error).await,
                        error.outcome_unknown(),
                    )),
                };
            }
        }
        starts += 1;
        let started = if starts > limits::STARTS_PER_CALL {
            Err(Failure::stopped())
        } else {
            run.start(entry).await
        };
        started.map_err(|failure| failed(entry, caller, failure, false))?;
    }
}

fn failed(entry: &Entry, caller: Caller<'_>, mut failure: Failure, sent: bool) -> CallError {
    // A process's standard error is for the operator's eyes.
    if *caller.audience() != Audience::PERSONAL {
        failure.last_words.clear();
    }
    let connector = entry.name().clone();
    if sent {
        CallError::OutcomeUnknown { connector, failure }
    } else {
        CallError::Unavailable { connector, failure }
    }
}

/// The start of a name that came from an agent.
fn clip(name: &str) -> &str {
    name.split_at(name.floor_char_boundary(2 * limits::ALIAS_LENGTH)).0
}

struct Route<'a> {
    caller: Caller<'a>,
    entry: &'a Entry,
    /// Missing if the connector must first be started to find its tools.
    tool: Option<&'a Tool>,
}

/// What is known of a call so far. Dropped unrecorded, it records a cancellation.
struct Trail<'a> {
    run: &'a Run,
    name: &'a str,
    number: u64,
    started: Instant,
    /// The state that the call was last routed in.
    snapshot: Option<Arc<Snapshot>>,
    connector: Option<ConnectorName>,
    tool: Option<ToolDefinition>,
    cause: Cause,
    stage: Stage,
}

/// How far a call's record has come.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Open,
    Appended,
    Flushed,
}

impl<'a> Trail<'a> {
    fn new(run: &'a Run, name: &'a str) -> Self {
        let number = run.shared.calls.fetch_add(1, Ordering::Relaxed) + 1;
        let (snapshot, connector, tool) = Default::default();
        Self {
            run,
            name,
            number,
            started: Instant::now(),
            snapshot,
            connector,
            tool,
            cause: Cause::UnknownTool,
            stage: Stage::Open,
        }
    }

    /// Finds the tool by table, never by taking its name apart, and notes why if there is none.
    fn route<'s>(&mut self, snapshot: &'s Arc<Snapshot>) -> Option<Route<'s>>
    where
        'a: 's,
    {
        let Self { run, name, .. } = *self;
        self.snapshot = Some(snapshot.clone());
        self.cause = Cause::UnknownAgent;
        let caller = snapshot.caller(&run.shared.identity)?;

        self.cause = Cause::UnknownTool;
        let connector = run
            .only
            .as_ref()
            .map(ConnectorName::as_str)
            .or_else(|| inventory::connector_of(name))?;
        let entry = snapshot.connectors.get(connector)?;
        self.connector = Some(entry.name().clone());
        let tool = match &entry.inventory {
            Some(tools) if run.only.is_some() => Some(tools.by_name(name)?),
            Some(tools) => Some(tools.by_alias(name)?),
            None if entry.might_grant(caller, run.tenant().now()) => None,
            None => return None,
        };
        self.tool = tool.map(|tool| tool.own.clone());
        if !entry.enabled {
            self.cause = Cause::Disabled;
            return None;
        }
        Some(Route { caller, entry, tool })
    }

    fn append(&mut self, outcome: Ending) -> std::io::Result<()> {
        self.stage = Stage::Appended;
        let identity = &self.run.shared.identity;
        let (agent, audience) =
            match (self.snapshot.as_ref().and_then(|state| state.caller(identity)), identity) {
                (Some(Caller::Agent(agent)), _) => (agent.name.as_ref(), Some(&agent.audience)),
                (_, Identity::Registered(name)) => (Some(name), None),
                _ => (None, None),
            };
        self.run.tenant().record(Event::Call(&audit::Call {
            run: self.run.id(),
            call: self.number,
            agent,
            audience,
            connector: self.connector.as_ref(),
            tool: self.tool.as_ref().map_or_else(|| clip(self.name), ToolDefinition::name),
            reason: self.cause,
            outcome,
            micros: self.started.elapsed().as_micros(),
        }))
    }
}

impl Drop for Trail<'_> {
    fn drop(&mut self) {
        // Nobody is left to tell of an error, and the audit log notes its own.
        if self.stage == Stage::Open {
            let _noted = self.append(Ending::Cancelled);
        }
        if self.stage == Stage::Appended {
            let _noted = self.run.tenant().parts().audit.flush();
        }
    }
}
