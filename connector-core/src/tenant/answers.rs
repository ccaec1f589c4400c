//! The queue as the operator uses it, and the standing rules that answers leave.

use std::sync::Arc;

use ferrule_catalog::{ConnectorName, Timeouts};
use ferrule_grants::{Reason, Standing};
use ferrule_wire::{Call, ToolResult};
use futures::future::BoxFuture;
use jiff::Timestamp;
use tokio::time::{Instant, sleep};

use super::edit::{Edit, to_the_end};
use super::{Tenant, WeakTenant};
use crate::audit::{Change, name_on_record};
use crate::clock::after;
use crate::state::{Entry, Key, Record};
use crate::{
    Answer, CallError, Cause, Error, Question, QuestionKind, QuestionState, Unknown, limits,
};

impl Tenant {
    /// The approvals and proposals that have not expired, answered or not, oldest first.
    pub fn questions(&self) -> Vec<Arc<Question>> {
        let now = self.now();
        let mut all: Vec<_> = self
            .snapshot()
            .questions
            .values()
            .filter(|question| now < question.expires)
            .cloned()
            .collect();
        all.sort_by_key(|question| question.asked);
        all
    }

    /// One approval or proposal.
    pub fn question(&self, id: &str) -> Result<Arc<Question>, Error> {
        let snapshot = self.snapshot();
        let found = snapshot.questions.get(id).filter(|question| self.now() < question.expires);
        // No suggestion: a near miss would be another call.
        Ok(found.cloned().ok_or_else(|| Unknown::new("approval", id, []))?)
    }

    /// Answers a question for a person. Only the first answer counts; each later one is
    /// [`Error::Answered`].
    ///
    /// The call is decided again after a yes. An approved proposal has run by the time this returns,
    /// unless something that passes, such as a suspension, stood in its way, which leaves it pending.
    pub async fn answer(&self, id: &str, answer: Answer) -> Result<Arc<Question>, Error> {
        let (tenant, id) = (self.clone(), id.to_owned());
        to_the_end(async move {
            let mut answered = None;
            let stored = tenant
                .edit(|edit| {
                    tenant.settle(edit, &id, answer, None).map(|question| answered = Some(question))
                })
                .await;
            match (answered, stored) {
                // It is marked as running, on disk, before anything is sent.
                (Some(question), Ok(()) | Err(Error::Audit(_)))
                    if question.state == QuestionState::Running =>
                {
                    tenant.carry_out(&question).await
                }
                (answered, stored) => {
                    stored.and_then(|()| answered.map_or_else(|| tenant.question(&id), Ok))
                }
            }
        })
        .await
    }

    /// Answers an approval for the person at the client of `run`, which need not be the run that
    /// first made the call.
    pub(crate) async fn answer_in_client(
        &self,
        id: &str,
        answer: Answer,
        run: &str,
    ) -> Result<(), Error> {
        self.edit(|edit| self.settle(edit, id, answer, Some(run)).map(drop)).await
    }

    /// The standing rules that hold now, by connector.
    pub fn standing_rules(&self) -> Vec<(ConnectorName, Standing)> {
        let (snapshot, now) = (self.snapshot(), self.now());
        let mut all = Vec::new();
        for (name, entry) in &snapshot.connectors {
            all.extend(
                entry
                    .grants
                    .standing()
                    .filter(|rule| now < rule.expires)
                    .map(|rule| (name.clone(), rule.clone())),
            );
        }
        all.sort_by(|a, b| (&a.0, &a.1.tool, a.1.expires).cmp(&(&b.0, &b.1.tool, b.1.expires)));
        all
    }

    /// Removes a standing rule. Its id is that of the question that it answered.
    pub async fn remove_standing_rule(&self, id: &str) -> Result<(), Error> {
        self.edit(|edit| {
            let has_it = |entry: &&Arc<Entry>| entry.grants.standing().any(|rule| rule.id == id);
            let entry = edit
                .connectors
                .values()
                .find(has_it)
                .ok_or_else(|| Unknown::new("standing rule", id, []))?;
            let connector = entry.name().clone();
            delete_standing(edit, connector, id.to_owned());
            Ok(())
        })
        .await
    }

    fn settle(
        &self,
        edit: &mut Edit,
        id: &str,
        answer: Answer,
        in_client_of: Option<&str>,
    ) -> Result<Arc<Question>, Error> {
        let mut question = Question::clone(&*self.question(id)?);
        if question.state != QuestionState::Pending {
            return Err(Error::Answered { id: question.id, state: question.state });
        }
        if let Some(objection) = question.objection_to(answer) {
            return Err(Error::Scope(objection));
        }
        question.state = match question.kind {
            _ if !answer.approves() => QuestionState::Denied,
            QuestionKind::Proposal => QuestionState::Running,
            QuestionKind::Approval => QuestionState::Approved,
        };
        let now = self.now();
        question.answer = Some(answer);
        question.expires = after(now, question.kind.lifetime());
        let Timeouts { start, call_total, .. } =
            edit.entry(question.connector.as_str())?.definition.timeouts;
        let runner = self.replica().filter(|_| question.state == QuestionState::Running);
        question.running =
            runner.map(|it| (it.home.id.clone(), after(after(now, start), call_total)));
        match answer {
            Answer::Always(time) | Answer::Never(time) => {
                stand(
                    edit,
                    &question,
                    answer.approves(),
                    after(now, time.min(limits::STANDING_RULE)),
                    now,
                )?;
                question.collected = true;
            }
            // If that run has ended, or its call may be waiting on another replica, the answer goes to the run that makes the call again.
            Answer::ForRun => {
                if let Ok(run) = self.open_run(in_client_of.unwrap_or(&question.run))
                    && !run.is_shared()
                {
                    question.collected = true;
                    let question = question.clone();
                    edit.once_stored(move || run.allow(&question));
                }
            }
            Answer::Once | Answer::Deny => {}
        }
        let (question, connector, tool) =
            (Arc::new(question.clone()), question.connector, question.tool);
        edit.put(Record::Question(question.clone())).audit(Change::Answered {
            id: id.to_owned(),
            connector,
            tool: name_on_record(question.target, tool),
            answer,
            in_client_of: in_client_of.map(str::to_owned),
        });
        Ok(question)
    }

    /// Boxed, since the call that it makes could, by its type, lead to another answer.
    fn carry_out<'a>(
        &'a self,
        proposal: &'a Question,
    ) -> BoxFuture<'a, Result<Arc<Question>, Error>> {
        Box::pin(self.run_proposal(proposal))
    }

    async fn run_proposal(&self, proposal: &Question) -> Result<Arc<Question>, Error> {
        let run =
            self.open_run(&proposal.run).unwrap_or_else(|_| self.run(proposal.identity.clone()));
        let outcome =
            async { run.carry_out(proposal, Call::new(proposal.arguments.clone())?).await }.await;
        let outcome = outcome.map_err(|error| self.with_true_reason(error, proposal));
        let state = match &outcome {
            Ok(_) | Err(CallError::Server(_)) => QuestionState::Ran,
            Err(CallError::OutcomeUnknown { .. } | CallError::Unrecorded { ran: true }) => {
                QuestionState::Unknown
            }
            Err(
                CallError::Unavailable { .. }
                | CallError::Unrecorded { ran: false }
                | CallError::Unsaved
                | CallError::NotReady(_)
                // These pass.
                | CallError::Denied { reason: Cause::Disabled | Cause::Grant(Reason::Suspended | Reason::RateLimit), .. },
            ) => QuestionState::Pending,
            Err(_) => QuestionState::Refused,
        };
        let ended = Arc::new(match state {
            QuestionState::Pending => Question { state, answer: None, ..proposal.clone() },
            _ => Question { state, result: Some(kept(&outcome)), ..proposal.clone() },
        });
        self.conclude(proposal, &ended).await?;
        match outcome {
            Err(cause) if state == QuestionState::Pending => Err(Error::NotSent(cause.into())),
            _ => Ok(ended),
        }
    }

    /// Stores how the `running` proposal has `ended`. Nothing else has that, so a replica waits out a short
    /// outage, and a lone hub goes on trying in the background.
    async fn conclude(&self, running: &Question, ended: &Arc<Question>) -> Result<(), Error> {
        let start = Instant::now();
        loop {
            match self.store_end(running, ended).await {
                Err(error @ Error::Store(_)) if self.replica().is_none() => {
                    tokio::spawn(conclude_later(self.downgrade(), running.clone(), ended.clone()));
                    return Err(error);
                }
                Err(Error::Store(_)) if start.elapsed() < limits::OUTAGE => {
                    sleep(limits::RETRY_STORE).await;
                }
                stored => return stored,
            }
        }
    }

    async fn store_end(&self, running: &Question, ended: &Arc<Question>) -> Result<(), Error> {
        self.edit(|edit| {
            // It may have been removed with its connector or its agent, or stored by the last try.
            let is_this =
                |it: &Arc<Question>| (it.state, &it.running) == (running.state, &running.running);
            if edit.questions.get(&ended.id).is_some_and(is_this) {
                edit.put(Record::Question(ended.clone()));
            }
            let Question { id, connector, state, .. } = Question::clone(ended);
            edit.audit(Change::ProposalEnded { id, connector, state });
            Ok(())
        })
        .await
    }

    /// The operator is told what an agent would not be.
    fn with_true_reason(&self, error: CallError, proposal: &Question) -> CallError {
        let CallError::UnknownTool(_) = error else { return error };
        let explained =
            self.explain(&proposal.identity, proposal.connector.as_str(), &proposal.tool);
        // A tool that is listed again has been accepted in another form than the proposed one.
        let reason = explained.map_or(Cause::UnknownTool, |info| {
            if info.explanation.listed {
                Cause::Grant(Reason::Drift)
            } else {
                info.explanation.reason
            }
        });
        CallError::Denied { reason, rule: None }
    }
}

/// Ends once the store works again, or the hub is closed.
async fn conclude_later(tenant: WeakTenant, running: Question, ended: Arc<Question>) {
    loop {
        sleep(limits::RETRY_STORE).await;
        let Some(tenant) = tenant.upgrade() else { return };
        if !matches!(tenant.store_end(&running, &ended).await, Err(Error::Store(_))) {
            return;
        }
    }
}

/// What a proposal keeps of its outcome.
fn kept(outcome: &Result<ToolResult, CallError>) -> ToolResult {
    const TOO_LARGE: &str = "It ran, and its result is too large to keep.";
    let size = |result: &ToolResult| {
        result.members().iter().map(|(_, json)| json.as_bytes().len()).sum::<usize>()
    };
    match outcome {
        Ok(result) if size(result) <= limits::QUESTION_BYTES => result.clone(),
        Ok(result) if result.is_error() => ToolResult::error(TOO_LARGE),
        Ok(_) => ToolResult::text(TOO_LARGE),
        Err(error) => ToolResult::error(error.to_string()),
    }
}

pub(super) fn delete_standing(edit: &mut Edit, connector: ConnectorName, id: String) {
    edit.delete(Key::Standing(connector.clone(), id.clone()))
        .audit(Change::StandingRuleRemoved { connector, id });
}

/// Makes a standing rule, and clears away those that have expired.
fn stand(
    edit: &mut Edit,
    question: &Question,
    allows: bool,
    expires: Timestamp,
    now: Timestamp,
) -> Result<(), Error> {
    let Question { id, connector, agent, target: kind, tool, pinned, .. } = question.clone();
    for expired in
        edit.entry(connector.as_str())?.grants.standing().filter(|rule| rule.expires <= now)
    {
        edit.delete(Key::Standing(connector.clone(), expired.id.clone()));
    }
    edit.put(Record::Standing(
        connector,
        Standing { id, agent, kind, tool, pinned: Some(pinned), allows, expires }.into(),
    ));
    Ok(())
}
