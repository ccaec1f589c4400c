//! The one path of every call: route, decide, perhaps ask, dispatch, mask, record.

use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

use ferrule_catalog::ConnectorName;
use ferrule_grants::{
    Audience, Caller, Outcome, Permit, Pinned, Reason, Subject, Usage, decide_grant,
};
use ferrule_wire::{ClientError, ToolCall, ToolResult};
use tokio::time::timeout;

use super::asking::Waiting;
use super::trail::Trail;
use super::{CallError, Cause, Run, Verdict, builtin};
use crate::inventory::{self, Tool};
use crate::leak::{Carried, LeakGuard};
use crate::sandbox::{self, Disclosure};
use crate::state::{Entry, Snapshot};
use crate::supervisor::Session;
use crate::{Failure, Question, QuestionKind, limits};

/// A person's yes to this very call, of the tool as it was then.
#[derive(Clone, Copy)]
pub(super) struct Approved {
    pub(super) reason: Reason,
    pub(super) pinned: Pinned,
}

/// Makes a call; `proposal` is the one that a person has just approved, if it is that.
pub(super) async fn call(
    run: &Run,
    name: &str,
    call: ToolCall,
    proposal: Option<&Question>,
) -> Result<ToolResult, CallError> {
    let guard = run.tenant().leak_guard();
    let carried = guard.find(call.payloads());
    let mut trail = Trail::new(run, guard.preview(call.arguments(), &carried));
    trail.record.approval = proposal.map(|proposal| proposal.id.clone());
    // The person who approves a proposal runs it, which answers every question.
    let approved =
        proposal.map(|proposal| Approved { reason: Reason::RedLine, pinned: proposal.pinned });
    let mut broker =
        Broker { run, name, carried, trail, approved, paid: Vec::new(), starts: 0, waiting: None };
    let mut result = broker.govern(mask_progress(call, &guard), proposal).await;
    // A credential that was replaced during the call is masked, and so is its successor.
    let latest = run.tenant().leak_guard();
    for guard in [&guard].into_iter().chain((!Arc::ptr_eq(&guard, &latest)).then_some(&latest)) {
        result =
            result.map(|result| guard.mask_result(result)).map_err(|error| error.masked(guard));
    }
    broker.trail.end(result).await
}

fn mask_progress(call: ToolCall, guard: &Arc<LeakGuard>) -> ToolCall {
    let guard = guard.clone();
    call.map_progress(move |notice| guard.mask_members(notice))
}

/// One call on its way.
pub(super) struct Broker<'a> {
    pub(super) run: &'a Run,
    name: &'a str,
    carried: Carried<'a>,
    pub(super) trail: Trail<'a>,
    pub(super) approved: Option<Approved>,
    /// The grants whose ceilings this call has been charged to.
    paid: Vec<Subject>,
    starts: usize,
    pub(super) waiting: Option<Box<Waiting>>,
}

pub(super) struct Route<'a> {
    pub(super) caller: Caller<'a>,
    pub(super) entry: &'a Entry,
    pub(super) tool: &'a Tool,
}

/// What a decision leads to.
enum Step<'a> {
    Dispatch(Permit<'a>, Arc<Session>),
    Start,
    SaveCharges,
    Ask(QuestionKind, Reason),
}

impl Broker<'_> {
    /// Dispatches straight after a decision. Whatever takes time (a start, a charge, a person) is
    /// followed by a fresh one, so a revocation or drift in the meantime always holds.
    async fn govern(
        &mut self,
        call: ToolCall,
        proposal: Option<&Question>,
    ) -> Result<ToolResult, CallError> {
        let run = self.run;
        loop {
            let snapshot = run.tenant().snapshot();
            let caller = self.identify(&snapshot)?;
            if self.name == builtin::NAME && proposal.is_none() && run.lists_builtin(&snapshot) {
                self.trail.record.reason = Cause::Builtin;
                builtin::NAME.clone_into(&mut self.trail.record.tool);
                return Ok(builtin::look_up(run, &snapshot, caller, &call));
            }
            let (entry, tool) = self.route(&snapshot, caller)?;
            let Some(tool) = tool else {
                self.start(entry, caller).await?;
                continue;
            };
            if proposal.is_some_and(|proposal| proposal.pinned != entry.pinned(tool)) {
                return Err(self.unknown(Cause::Grant(Reason::Drift)));
            }
            let route = Route { caller, entry, tool };
            match self.decide(&route, &call)? {
                Step::Dispatch(permit, session) => {
                    return self.dispatch(&route, &session, permit, call).await;
                }
                Step::Start => self.start(entry, caller).await?,
                Step::SaveCharges => {
                    run.tenant().save_charges(entry).await.map_err(CallError::unsaved)?;
                }
                Step::Ask(kind, reason) => {
                    Box::pin(self.ask(&snapshot, &route, &call, kind, reason)).await?;
                }
            }
        }
    }

    fn identify<'s>(&mut self, snapshot: &'s Snapshot) -> Result<Caller<'s>, CallError>
    where
        Self: 's,
    {
        let caller = snapshot
            .caller(&self.run.shared.identity)
            .ok_or_else(|| self.unknown(Cause::UnknownAgent))?;
        if let Some(agent) = caller.agent() {
            self.trail.record.agent.clone_from(&agent.name);
            self.trail.record.audience = Some(agent.audience.clone());
        }
        Ok(caller)
    }

    /// Finds the tool by table. There is none yet if the connector must start to list its tools.
    fn route<'s>(
        &mut self,
        snapshot: &'s Snapshot,
        caller: Caller<'_>,
    ) -> Result<(&'s Entry, Option<&'s Tool>), CallError> {
        let Self { run, name, .. } = *self;
        let connector =
            run.only.as_ref().map(ConnectorName::as_str).or_else(|| inventory::connector_of(name));
        let entry = connector
            .and_then(|name| snapshot.connectors.get(name))
            .ok_or_else(|| self.unknown(Cause::UnknownTool))?;
        self.trail.record.connector = Some(entry.name().clone());
        let tool = match &entry.inventory {
            Some(tools) => {
                let found =
                    if run.only.is_some() { tools.by_name(name) } else { tools.by_alias(name) };
                Some(found.ok_or_else(|| self.unknown(Cause::UnknownTool))?)
            }
            None if entry.might_grant(caller, run.tenant().now()) => None,
            None => return Err(self.unknown(Cause::UnknownTool)),
        };
        tool.inspect(|tool| tool.own.name().clone_into(&mut self.trail.record.tool));
        if entry.enabled { Ok((entry, tool)) } else { Err(self.unknown(Cause::Disabled)) }
    }

    /// The run's memory and the connector's meter are held throughout, so that calls which race see
    /// each other's exposure and charges.
    fn decide<'s>(&mut self, route: &Route<'s>, call: &ToolCall) -> Result<Step<'s>, CallError> {
        let (&Route { caller, entry, tool }, run, now) = (route, self.run, self.run.tenant().now());
        let session = entry.supervisor.session(&run.seat(entry, caller));
        let (mut memory, mut meter) = (run.memory(now), entry.meter.lock());
        memory.last_call = Some(now);

        let ledger = |subject: &Subject| {
            Some(if self.paid.contains(subject) { Usage::NONE } else { meter.usage(subject) })
        };
        let mut request = memory.inform(entry.request(caller, tool, now), entry.name());
        let same_tool = self.approved.filter(|approved| approved.pinned == entry.pinned(tool));
        (request.ledger, request.arguments) = (&ledger, call.arguments().as_bytes());
        request.consent.call = same_tool.map(|approved| approved.reason);
        let (target, decision) = (request.target, decide_grant(&entry.grants, &request));

        let reason = Cause::Grant(decision.reason);
        if !decision.listed {
            return Err(self.unknown(reason));
        }
        let leaks = self.carried.forbids(entry.name(), Verdict::from(&decision.outcome));
        self.trail.record.reason = if leaks { Cause::CarriesCredential } else { reason };
        let permit = match decision.outcome {
            _ if leaks => {
                return Err(CallError::Denied { reason: Cause::CarriesCredential, rule: None });
            }
            Outcome::Deny => {
                return Err(CallError::Denied {
                    reason,
                    rule: decision.rule.map(ToString::to_string),
                });
            }
            Outcome::Ask => return Ok(Step::Ask(QuestionKind::Approval, decision.reason)),
            Outcome::Propose => return Ok(Step::Ask(QuestionKind::Proposal, decision.reason)),
            Outcome::Allow(permit) => permit,
        };
        if run.tenant().parts().audit.is_failing() {
            return Err(CallError::Unrecorded { ran: false });
        }
        let Some(session) = session else { return Ok(Step::Start) };
        let mut stored = true;
        for (subject, ceiling) in permit.charges() {
            if !self.paid.contains(subject) {
                stored &= meter.charge(subject, ceiling, now);
                self.paid.push(subject.clone());
            }
        }
        if !stored {
            return Ok(Step::SaveCharges);
        }
        memory.exposure.absorb(entry.name().as_str(), &target);
        Ok(Step::Dispatch(permit, session))
    }

    async fn dispatch(
        &mut self,
        route: &Route<'_>,
        session: &Session,
        permit: Permit<'_>,
        call: ToolCall,
    ) -> Result<ToolResult, CallError> {
        self.trail.sent = true;
        let since = Instant::now();
        let mut answer = pin!(session.dispatch(permit, call));
        let answer = if let Ok(prompt) = timeout(limits::UNRECORDED_CALL, &mut answer).await {
            prompt
        } else {
            self.trail.under_way();
            answer.await
        };
        let disclosure = Disclosure::to(route.caller.audience(), route.entry.definition.sharing);
        match session.advise(answer, since, disclosure) {
            Ok(result) => Ok(result),
            Err(ClientError::Rpc(error)) => Err(CallError::Server(error)),
            Err(error) => {
                self.trail.sent = error.outcome_unknown();
                Err(failed(
                    route.entry,
                    route.caller,
                    session.explain(&error, since).await,
                    self.trail.sent,
                ))
            }
        }
    }

    pub(super) async fn start(
        &mut self,
        entry: &Entry,
        caller: Caller<'_>,
    ) -> Result<(), CallError> {
        self.starts += 1;
        let started = if self.starts > limits::STARTS_PER_CALL {
            Err(Failure::stopped())
        } else {
            Box::pin(self.run.start(entry)).await
        };
        started.map_err(|failure| failed(entry, caller, failure, false))
    }

    /// The one answer for all that the caller may not know of. The record has the true reason.
    fn unknown(&mut self, cause: Cause) -> CallError {
        let masked =
            self.run.tenant().leak_guard().mask_text(
                self.name.split_at(self.name.floor_char_boundary(limits::SECRET_BYTES)).0,
            );
        let name = format!("{masked:.length$}", length = 2 * limits::ALIAS_LENGTH);
        self.trail.record.reason = cause;
        if self.trail.record.tool.is_empty() {
            self.trail.record.tool.clone_from(&name);
        }
        CallError::UnknownTool(name)
    }
}

fn failed(entry: &Entry, caller: Caller<'_>, mut failure: Failure, sent: bool) -> CallError {
    // A process's standard error, and what it tried to reach by itself, are for the operator's eyes.
    if *caller.audience() != Audience::PERSONAL {
        failure.last_words.clear();
        failure.advice = failure.advice.map(|_| sandbox::how_to_widen(entry.name()));
    }
    let connector = entry.name().clone();
    if sent {
        CallError::OutcomeUnknown { connector, failure }
    } else {
        CallError::Unavailable { connector, failure }
    }
}
