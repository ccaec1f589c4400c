//! The one path of every call: route, decide, perhaps ask, dispatch, mask, record.

use std::sync::Arc;

use ferrule_grants::{Caller, Exposure, Kind, Pinned, Reason};
use ferrule_wire::{Call, Json, ToolResult};

use super::asking::Waiting;
use super::deciding::Step;
use super::route::{Action, Item, Route};
use super::tab::Tab;
use super::trail::Trail;
use super::{CallError, Cause, Run};
use crate::audit::name_on_record;
use crate::leak::{Carried, LeakGuard};
use crate::state::{Entry, Snapshot};
use crate::supervisor::Updates;
use crate::{Failure, Grounds, Question, limits};

/// A person's yes to this very call, of the tool as it was then.
#[derive(Clone, Copy)]
pub(super) struct Approved {
    pub(super) reason: Reason,
    pub(super) pinned: Pinned,
}

/// What a call gave.
pub(super) struct Done {
    /// The result's members, whatever it is the result of.
    pub(super) result: ToolResult,
    /// Of a subscription.
    pub(super) updates: Option<Updates>,
}

/// What a call is made for.
#[derive(Clone, Copy)]
pub(super) enum Purpose<'a> {
    /// To run, if its grant allows.
    Use,
    /// To become a proposal, even if its grant would let it run.
    Propose(&'a Grounds),
    /// To run as this proposal, which a person has just approved.
    CarryOut(&'a Question),
}

pub(super) async fn call(
    run: &Run,
    action: Action,
    name: &str,
    call: Call,
    purpose: Purpose<'_>,
) -> Result<Done, CallError> {
    let (grounds, proposal) = match purpose {
        Purpose::Use => (None, None),
        Purpose::Propose(grounds) => (Some(grounds), None),
        Purpose::CarryOut(proposal) => (None, Some(proposal)),
    };
    let guard = run.tenant().leak_guard();
    let carried =
        guard.find(call.payloads().chain((action != Action::TOOL).then(|| Json::string(name))));
    let mut trail = Trail::new(run, guard.preview(call.arguments(), &carried));
    trail.record.method = action.method();
    trail.traced_by(&call);
    trail.record.approval = proposal.map(|proposal| proposal.id.clone());
    // The person who approves a proposal runs it, which answers every question.
    let approved =
        proposal.map(|proposal| Approved { reason: Reason::RedLine, pinned: proposal.pinned });
    let mut broker = Broker {
        run,
        action,
        name,
        carried,
        trail,
        approved,
        grounds,
        before: None,
        tab: Tab::default(),
        starts: 0,
        waiting: None,
        updates: None,
    };
    let mut result = broker.govern(mask_progress(call, &guard), proposal).await;
    // A credential that was replaced during the call is masked, and so is its successor.
    let latest = run.tenant().leak_guard();
    for guard in [&guard].into_iter().chain((!Arc::ptr_eq(&guard, &latest)).then_some(&latest)) {
        result =
            result.map(|result| guard.mask_result(result)).map_err(|error| error.masked(guard));
    }
    Ok(Done { result: broker.trail.end(result).await?, updates: broker.updates })
}

fn mask_progress(call: Call, guard: &Arc<LeakGuard>) -> Call {
    let guard = guard.clone();
    call.map_progress(move |notice| guard.mask_members(notice))
}

/// One call on its way.
pub(super) struct Broker<'a> {
    pub(super) run: &'a Run,
    pub(super) action: Action,
    name: &'a str,
    pub(super) carried: Carried<'a>,
    pub(super) trail: Trail<'a>,
    pub(super) approved: Option<Approved>,
    pub(super) grounds: Option<&'a Grounds>,
    /// What a shared run had taken in before this call, which must not be held against itself.
    pub(super) before: Option<Exposure>,
    pub(super) tab: Tab,
    starts: usize,
    pub(super) waiting: Option<Box<Waiting>>,
    pub(super) updates: Option<Updates>,
}

impl<'a> Broker<'a> {
    /// Dispatches straight after a decision. Whatever takes time (a start, a charge, a person) is
    /// followed by a fresh one, so a revocation or drift in the meantime always holds.
    async fn govern(
        &mut self,
        call: Call,
        proposal: Option<&Question>,
    ) -> Result<ToolResult, CallError> {
        let run = self.run;
        loop {
            self.trail.check_readiness()?;
            let snapshot = run.tenant().snapshot();
            let caller = self.identify(&snapshot)?;
            let (entry, item) = self.route(&snapshot, caller)?;
            let Some(item) = item else {
                self.start(entry).await?;
                continue;
            };
            if proposal.is_some_and(|proposal| proposal.pinned != entry.pinned_of(item)) {
                return Err(self.unknown(Cause::Grant(Reason::Drift)));
            }
            let route = Route { caller, entry, item };
            match self.decide(&route, &call)? {
                Step::Dispatch(permit, session) => {
                    return Box::pin(self.dispatch(&route, &session, permit, call)).await;
                }
                Step::Start => self.start(entry).await?,
                Step::Charge(due) => {
                    _ = Box::pin(self.tab.settle(run.tenant(), entry, due)).await?;
                }
                Step::Publish => Box::pin(run.publish()).await?,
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
        self.trail.made_by(caller);
        Ok(caller)
    }

    /// Finds what is named, by table, and notes it in the record.
    fn route<'s>(
        &mut self,
        snapshot: &'s Snapshot,
        caller: Caller<'_>,
    ) -> Result<(&'s Entry, Option<Item<'s>>), CallError>
    where
        'a: 's,
    {
        let (run, kind, name) = (self.run, self.action.kind(), self.name);
        let entry = run.entry_for(snapshot, kind, name).filter(|_| name.len() <= limits::URI_BYTES);
        let entry = entry.ok_or_else(|| self.unknown(Cause::UnknownTool))?;
        self.trail.record.connector = Some(entry.name().clone());
        let item = run.item_of(entry, caller, kind, name).map_err(|cause| self.unknown(cause))?;
        match item {
            Some(Item::Tool(tool)) => tool.own.name().clone_into(&mut self.trail.record.tool),
            Some(Item::Named(_, name)) => self.note(name),
            None => {}
        }
        if entry.enabled { Ok((entry, item)) } else { Err(self.unknown(Cause::Disabled)) }
    }

    pub(super) async fn start(&mut self, entry: &Entry) -> Result<(), CallError> {
        self.starts += 1;
        let started = if self.starts > limits::STARTS_PER_CALL {
            Err(Failure::stopped())
        } else {
            Box::pin(self.run.start(entry)).await
        };
        started.map_err(|failure| self.run.failed(entry.name(), failure, false))
    }

    /// The one answer for all that the caller may not know of. The record has the true reason.
    pub(super) fn unknown(&mut self, cause: Cause) -> CallError {
        let name = self.start_of(&self.masked(self.name));
        self.trail.record.reason = cause;
        if self.trail.record.tool.is_empty() {
            self.note(self.name);
        }
        match self.action.kind() {
            Kind::Resource => CallError::UnknownResource(name),
            Kind::Prompt => CallError::UnknownPrompt(name),
            _ => CallError::UnknownTool(name),
        }
    }

    /// Puts a name that the caller chose in the record.
    fn note(&mut self, name: &str) {
        let name = name_on_record(self.action.kind(), self.masked(name));
        self.trail.record.tool = self.start_of(&name);
    }

    fn masked(&self, name: &str) -> String {
        let start = name.split_at(name.floor_char_boundary(limits::SECRET_BYTES)).0;
        self.run.tenant().leak_guard().mask_text(start)
    }

    /// As much of a name as an error or a record quotes.
    fn start_of(&self, name: &str) -> String {
        let is_tool = self.action == Action::TOOL;
        let length = if is_tool { 2 * limits::ALIAS_LENGTH } else { limits::PREVIEW_BYTES };
        format!("{name:.length$}")
    }
}
