//! The one queue of approvals and proposals, as calls use it.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;

use super::Tenant;
use super::edit::Edit;
use crate::audit::{Change, name_on_record};
use crate::state::{Key, Record, Snapshot};
use crate::{Error, Question, QuestionKind, QuestionState, limits};

/// Who is there to answer.
#[derive(Default)]
pub(super) struct Desk {
    /// Each [`Attendance`] holds a clone.
    attendance: Arc<()>,
    /// The questions that the hub's approver is showing.
    showing: Arc<Mutex<HashSet<String>>>,
}

impl Desk {
    pub(super) fn is_attended(&self) -> bool {
        Arc::strong_count(&self.attendance) > 1
    }
}

/// While it lives, a person is watching the queue, so calls wait for an answer.
#[derive(Debug)]
#[must_use]
pub struct Attendance(#[expect(dead_code, reason = "it is counted, not read")] Arc<()>);

/// Where a call stands with the queue.
pub(crate) enum Enquiry {
    Pending(Arc<Question>),
    /// This call, and no other, has collected the answer.
    Answered(Arc<Question>),
    /// The state has changed since the call was decided, perhaps by an answer that it needs.
    Stale,
    /// Too many questions are pending.
    Full,
}

impl Tenant {
    /// Says that a person is watching [`Tenant::events`] and will [`Tenant::answer`]. This is the
    /// way for a frontend that comes and goes; an [`Approver`](crate::Approver) is always there.
    pub fn attend(&self) -> Attendance {
        let attendance = Attendance(self.0.desk.attendance.clone());
        self.replica().inspect(|replica| replica.attention.notify_one());
        attendance
    }

    pub(crate) fn is_attended(&self) -> bool {
        let elsewhere =
            || self.snapshot().aside.attended.lock().is_some_and(|until| self.now() < until);
        self.parts().approver.is_some() || self.0.desk.is_attended() || elsewhere()
    }

    /// Queues `new`, unless the same call is queued already; and collects its answer if it has one.
    pub(crate) async fn enquire(
        &self,
        new: Question,
        decided_in: &Arc<Snapshot>,
    ) -> Result<Enquiry, Error> {
        let now = new.asked;
        self.edit(|edit| {
            if !Arc::ptr_eq(decided_in, &self.snapshot()) {
                return Ok(Enquiry::Stale);
            }
            if let Some(same) = edit.open_question(&new, now).cloned() {
                if same.state == QuestionState::Pending {
                    return Ok(Enquiry::Pending(same));
                }
                edit.put(Record::Question(
                    Question { collected: true, ..Question::clone(&same) }.into(),
                ));
                return Ok(Enquiry::Answered(same));
            }
            let pending = || edit.questions.values().filter(|question| question.is_pending(now));
            let own = pending().filter(|question| question.identity == new.identity);
            if pending().count() >= limits::PENDING || own.count() >= limits::PENDING_PER_CALLER {
                return Ok(Enquiry::Full);
            }
            prune(edit, now);
            let (new, Question { id, kind, connector, target, tool, .. }) =
                (Arc::new(new.clone()), new);
            edit.put(Record::Question(new.clone())).audit(Change::Asked {
                id,
                kind,
                connector,
                target,
                tool: name_on_record(target, tool),
            });
            Ok(Enquiry::Pending(new))
        })
        .await
    }

    /// Returns once the question `id` is no longer pending.
    pub(crate) fn until_settled(&self, id: &str) -> impl Future<Output = ()> + Send + use<> {
        let id = id.to_owned();
        self.wait_while(move |tenant| {
            tenant.question(&id).is_ok_and(|it| it.state == QuestionState::Pending)
        })
    }

    /// Has the approver show `question`, unless it is doing so already.
    pub(crate) fn show(&self, question: Arc<Question>) {
        let Some(approver) = self.parts().approver.clone() else { return };
        let showing = self.0.desk.showing.clone();
        if !showing.lock().insert(question.id.clone()) {
            return;
        }
        let (tenant, id) = (self.downgrade(), self.id().to_owned());
        let settled = self.until_settled(&question.id);
        tokio::spawn(async move {
            let asking = async {
                let answer = approver.ask(&id, &question).await;
                // With no answer, it must not be shown again while the call waits.
                if answer.is_none() { std::future::pending().await } else { answer }
            };
            let answer = tokio::select! {
                answer = tokio::time::timeout(limits::APPROVAL_WAIT, asking) => answer.ok().flatten(),
                () = settled => None,
            };
            if let Some((answer, tenant)) = answer.zip(tenant.upgrade())
                && let Err(error) = tenant.answer(&question.id, answer).await
            {
                tracing::warn!(%error, "an approver's answer had no effect");
            }
            showing.lock().remove(&question.id);
        });
    }
}

impl Snapshot {
    /// The question about the same call as `new`, if it is pending or its answer is still to be used.
    pub(crate) fn open_question(&self, new: &Question, now: Timestamp) -> Option<&Arc<Question>> {
        self.questions.values().find(|old| {
            let unused = old.kind == QuestionKind::Approval && !old.collected && now < old.expires;
            (old.fingerprint, old.kind) == (new.fingerprint, new.kind)
                && (unused || old.is_pending(now))
        })
    }
}

/// Forgets what has expired, and past the limit those that were answered longest ago.
fn prune(edit: &mut Edit, now: Timestamp) {
    let settled = |question: &&Arc<Question>| {
        !question.is_pending(now) && question.state != QuestionState::Running
    };
    let mut settled: Vec<_> = edit.questions.values().filter(settled).cloned().collect();
    // Not by expiry, by which a fresh approval would go before a proposal of days ago.
    settled.sort_by_key(|it| (now < it.expires, it.expires.checked_sub(it.kind.lifetime()).ok()));
    let excess = settled.len().saturating_sub(limits::SETTLED);
    for (index, question) in settled.iter().enumerate() {
        if index < excess || question.expires <= now {
            edit.delete(Key::Question(question.id.clone()));
        }
    }
}
