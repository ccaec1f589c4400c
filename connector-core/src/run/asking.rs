//! The part of the broker that deals with a person.

use std::sync::Arc;
use std::time::Duration;

use ferrule_grants::Reason;
use ferrule_wire::model::{NumberOrString, ProgressNotificationParam, ProgressToken};
use ferrule_wire::{Call, Canonical, Json};
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use super::broker::{Approved, Broker};
use super::route::Route;
use super::{CallError, Run, in_client};
use crate::clock::after;
use crate::digest::{Digest, random};
use crate::state::Snapshot;
use crate::tenant::Enquiry;
use crate::{Answer, Grounds, Question, QuestionKind, QuestionState, limits};

/// Well within the minute after which clients give up on a silent call.
const NOTICE_INTERVAL: Duration = Duration::from_secs(10);

/// A call that is waiting for its answer.
pub(super) struct Waiting {
    swaps: watch::Receiver<()>,
    deadline: Instant,
    next_notice: Instant,
    notices: u32,
    /// The last question that its own client was asked.
    put_to_client: Option<String>,
}

impl Broker<'_> {
    /// Takes the call one step further with the queue. After `Ok` it is decided again.
    pub(super) async fn ask(
        &mut self,
        snapshot: &Arc<Snapshot>,
        route: &Route<'_>,
        call: &Call,
        kind: QuestionKind,
        reason: Reason,
    ) -> Result<(), CallError> {
        let (run, tenant) = (self.run, self.run.tenant());
        let Some(waiting) = &mut self.waiting else {
            // Changes are followed from before the decision that is waited on.
            let now = Instant::now();
            self.waiting = Some(
                Waiting {
                    swaps: tenant.swaps(),
                    deadline: now + limits::APPROVAL_WAIT,
                    next_notice: now,
                    notices: 0,
                    put_to_client: None,
                }
                .into(),
            );
            return Ok(());
        };
        let new = question(run, route, call, (kind, reason), self.grounds)?;
        // A yes is good for one call, so it is not spent on a connector that may fail to start.
        let approved = snapshot
            .open_question(&new, new.asked)
            .is_some_and(|same| same.state == QuestionState::Approved);
        if approved
            && route.entry.supervisor.session(&run.seat(route.entry, route.caller)).is_none()
        {
            return self.start(route.entry).await;
        }
        match tenant.enquire(new, snapshot).await.map_err(CallError::unsaved)? {
            Enquiry::Stale => Ok(()),
            Enquiry::Full => Err(CallError::NotQueued(
                "too many calls are waiting for a person already".to_owned(),
            )),
            Enquiry::Answered(question) => {
                let id = self.trail.record.approval.insert(question.id.clone()).clone();
                match question.answer {
                    Some(Answer::ForRun) => run.allow(&question),
                    Some(answer) if answer.approves() => {}
                    _ => return Err(CallError::Declined { id }),
                }
                self.approved = Some(Approved { reason: question.reason, pinned: question.pinned });
                Ok(())
            }
            Enquiry::Pending(question) => {
                let id = self.trail.record.approval.insert(question.id.clone()).clone();
                if kind == QuestionKind::Approval
                    && run.may_approve_in_client(route.caller)
                    && let Some(client) = call.peer()
                    && waiting.put_to_client.replace(id.clone()).is_none_or(|last| last != id)
                    && let Some(form) = in_client::form(&question, &**client)
                {
                    tenant.show(question);
                    waiting.until_answered(run, &id, in_client::ask(form, &**client)).await;
                    return Ok(());
                }
                match kind {
                    QuestionKind::Proposal => {
                        tenant.show(question);
                        Err(CallError::Proposed { id })
                    }
                    QuestionKind::Approval if !tenant.is_attended() => {
                        Err(CallError::ApprovalRequired { id })
                    }
                    QuestionKind::Approval if Instant::now() >= waiting.deadline => {
                        Err(CallError::ApprovalTimedOut { id })
                    }
                    QuestionKind::Approval => {
                        tenant.show(question);
                        waiting.pause(call, &id).await;
                        Ok(())
                    }
                }
            }
        }
    }
}

impl Waiting {
    /// Returns once the client has answered or dismissed the question `id`, or someone else has.
    async fn until_answered(
        &self,
        run: &Run,
        id: &str,
        client: impl Future<Output = Option<Answer>>,
    ) {
        let tenant = run.tenant();
        let answer = tokio::select! {
            biased;
            answer = client => answer,
            _settled_or_late = timeout_at(self.deadline, tenant.until_settled(id)) => None,
        };
        if let Some(answer) = answer.filter(|_| !tenant.is_locked()) {
            let _first_answer_counts = tenant.answer_in_client(id, answer, run.id()).await;
        }
    }

    /// Returns when anything changes, or it is time for a notice.
    async fn pause(&mut self, call: &Call, id: &str) {
        if Instant::now() >= self.next_notice {
            self.next_notice = Instant::now() + NOTICE_INTERVAL;
            self.notices += 1;
            // Progress must rise, and the tool's own has yet to come.
            let notice = ProgressNotificationParam::new(
                ProgressToken(NumberOrString::Number(0)),
                f64::from(self.notices) / 1e6,
            );
            call.report(&notice.with_message(format!("Waiting for a person's approval (id {id})")));
        }
        let _changed_or_due =
            timeout_at(self.next_notice.min(self.deadline), self.swaps.changed()).await;
    }
}

fn question(
    run: &Run,
    route: &Route<'_>,
    call: &Call,
    (kind, reason): (QuestionKind, Reason),
    grounds: Option<&Grounds>,
) -> Result<Question, CallError> {
    let (&Route { caller, entry, item }, arguments) = (route, call.arguments());
    if arguments.as_bytes().len() > limits::QUESTION_BYTES {
        return Err(CallError::NotQueued(format!(
            "its arguments are over the limit of {} MiB",
            limits::QUESTION_BYTES >> 20
        )));
    }
    // With a repeated key, a person could read one value and the server another.
    let canonical = Canonical::of(arguments)
        .map_err(|error| CallError::NotQueued(format!("its arguments are ambiguous: {error}")))?;
    let (agent, pinned, asked) =
        (caller.agent().cloned(), entry.pinned_of(item), run.tenant().now());
    // A registered agent keeps its identity when it is moved to another audience.
    let who = (&run.shared.identity, caller.audience());
    let subject = Json::of(&(who, entry.name(), pinned, grounds.map(|it| &it.result_of)))
        .map_err(|error| CallError::NotQueued(error.to_string()))?;
    Ok(Question {
        id: random::<8>(),
        kind,
        state: QuestionState::Pending,
        connector: entry.name().clone(),
        target: entry.target_of(item).kind,
        tool: item.name().to_owned(),
        arguments: arguments.detached(),
        fingerprint: Digest::of(&format!("{subject}{canonical}")),
        agent,
        run: run.id().to_owned(),
        reason,
        grounds: grounds.cloned(),
        asked,
        expires: after(asked, kind.lifetime()),
        answer: None,
        result: None,
        identity: run.shared.identity.clone(),
        pinned,
        collected: false,
        running: None,
    })
}
