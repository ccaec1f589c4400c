//! What a server sends back along a call, on its way to the caller's client.

use std::fmt::Display;
use std::sync::Arc;

use async_trait::async_trait;
use ferrule_catalog::ConnectorName;
use ferrule_grants::{Kind, Outcome, Reason, Subject, decide_grant};
use ferrule_wire::model::ErrorData;
use ferrule_wire::{Input, InputRequest, Json, LogLevel, Object, OnFinished, Peer, RpcError};

use super::tab::Tab;
use super::{Cause, Item, Run, Verdict};
use crate::audit::Change;
use crate::state::Entry;

/// A call's client, as far as the grants and the leak guard let its server see it.
pub(super) struct Governed {
    pub(super) client: Arc<dyn Peer>,
    pub(super) run: Run,
    pub(super) connector: ConnectorName,
    /// The call's place in the run.
    pub(super) call: u64,
}

impl Governed {
    fn entry(&self) -> Option<Arc<Entry>> {
        self.run.tenant().snapshot().connectors.get(&self.connector).cloned()
    }

    /// A person sees an elicitation and can refuse it, so only the others need a grant.
    fn is_granted(&self, input: Input) -> bool {
        let kind = match input {
            Input::Elicitation => return true,
            Input::Sampling => Kind::Sampling,
            Input::Roots => Kind::Roots,
        };
        self.entry().is_some_and(|entry| self.run.is_listed(&entry, kind, ""))
    }

    /// Counts a use of the caller's model as a call, or one call could make any number of them.
    async fn charge_sampling(&self) -> Result<(), RpcError> {
        let (tenant, now) = (self.run.tenant(), self.run.tenant().now());
        let snapshot = tenant.snapshot();
        let (caller, entry) = (snapshot.caller(&self.run.shared.identity), self.entry());
        let (caller, entry) = caller.zip(entry).ok_or_else(|| Input::Sampling.missing())?;
        let mut tab = Tab::default();
        let due = {
            let mut meter = entry.meter.lock();
            let ledger = |subject: &Subject| Some(tab.usage(&meter, subject));
            let mut request = entry.request(caller, Item::Named(Kind::Sampling, ""), now);
            // The call that it serves has had whatever approval its mode asks for.
            (request.ledger, request.consent.tool) = (&ledger, true);
            let decision = decide_grant(&entry.grants, &request);
            match decision.outcome {
                Outcome::Allow(permit) => Ok(tab.charge(tenant, &mut meter, &permit, now)),
                _ => Err(Cause::Grant(decision.reason)),
            }
        };
        if let Some(due) = due.map_err(|reason| self.refuse(reason))?
            && !tab.settle(tenant, &entry, due).await.map_err(refusal)?
        {
            return Err(self.refuse(Cause::Grant(Reason::RateLimit)));
        }
        Ok(())
    }

    /// `request` as the client may see it.
    fn screen(&self, InputRequest { key, input, params }: InputRequest) -> InputRequest {
        let guard = self.run.tenant().leak_guard();
        let mut params = guard.mask_members(params);
        match input {
            // To the client, every form comes from Ferrule, and so do approvals.
            Input::Elicitation => {
                let message: String = params.field("message").unwrap_or_default();
                let message = format!("The connector `{}` asks: {message}", self.connector);
                params.set("message", Json::string(&message));
            }
            // The conversation would reach the server in the answer, past the data-flow guard.
            Input::Sampling => drop(params.remove("includeContext")),
            Input::Roots => {}
        }
        InputRequest { key: guard.mask_text(&key), input, params }
    }

    fn refuse_ungranted(&self) -> RpcError {
        let is_stale = self.run.tenant().parts().is_stale();
        self.refuse(if is_stale { Cause::NotReady } else { Cause::Grant(Reason::OutOfScope) })
    }

    /// Records that the server gets no answer, and returns the error that says so.
    fn refuse(&self, reason: Cause) -> RpcError {
        let (run, call, connector) =
            (self.run.shared.id.clone(), self.call, self.connector.clone());
        let _noted = self.run.tenant().record_changes([Change::ServerRefused {
            run,
            call,
            connector,
            reason,
        }]);
        refusal(format!("The server's question gets no answer: {reason}"))
    }
}

fn refusal(cause: impl Display) -> RpcError {
    ErrorData::invalid_request(cause.to_string(), None).into()
}

#[async_trait]
impl Peer for Governed {
    fn offers(&self, input: Input) -> Option<Json> {
        self.client.offers(input).filter(|_| self.is_granted(input))
    }

    async fn ask(&self, requests: Vec<InputRequest>) -> Result<Object, RpcError> {
        let tenant = self.run.tenant();
        let inputs: Vec<_> = requests.iter().map(|request| request.input).collect();
        let (run, call, connector) =
            (self.run.shared.id.clone(), self.call, self.connector.clone());
        let asked = Change::ServerAsked { run, call, connector, inputs: inputs.clone() };
        tenant.record_changes([asked]).map_err(|_| refusal("The audit log cannot be written"))?;
        for _ in inputs.iter().filter(|input| **input == Input::Sampling) {
            self.charge_sampling().await?;
        }

        let requests = requests.into_iter().map(|request| self.screen(request));
        let answers = self.client.ask(requests.collect()).await;
        if !inputs.into_iter().all(|input| self.is_granted(input)) {
            return Err(self.refuse_ungranted());
        }
        let sent = answers.as_ref().map_or_else(|error| error.json().clone(), Object::to_json);
        if tenant.leak_guard().find([sent].into_iter()).forbids(&self.connector, Verdict::Allow) {
            return Err(self.refuse(Cause::CarriesCredential));
        }
        answers
    }

    fn passed_over(&self, input: Input) {
        if !self.is_granted(input) {
            self.refuse_ungranted();
        }
    }

    fn on_finished(&self, notice: Object) -> Option<OnFinished> {
        self.client.on_finished(self.run.tenant().leak_guard().mask_members(notice))
    }

    fn log_level(&self) -> Option<LogLevel> {
        self.client.log_level()
    }

    fn log(&self, message: Object) {
        self.client.log(self.run.tenant().leak_guard().mask_members(message));
    }
}
