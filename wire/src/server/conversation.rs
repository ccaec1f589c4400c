//! What each of a client's messages leads to, on any transport. No I/O happens here.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use rmcp::model::SubscriptionFilter;
use tokio::sync::mpsc;

use super::job::{self, Job, Work};
use super::legacy::Legacy;
use super::lifecycle;
use super::link::{Link, Route, Way};
use super::parking::{About, Parking};
use crate::message::Message;
use crate::outbox::Outbox;
use crate::protocol::{
    CANCELLED, CAPABILITIES, DISCOVER, INITIALIZE, INPUT_RESPONSES, LIST_TOOLS, LISTEN, LOG_LEVEL,
    META, PING, PROGRESS_TOKEN, REQUEST_STATE, ROOTS_CHANGED, SET_LEVEL, SUBSCRIBE, UNSUBSCRIBE,
};
use crate::{
    Call, Era, Frame, Input, Json, Listing, LogLevel, Object, RpcError, Service, Verb, limits,
};

pub(crate) enum Step {
    Nothing,
    Reply(Frame),
    /// The client no longer waits for the request with this id.
    Cancel(Json),
    Run(Job),
}

/// One client's view of a service.
pub(crate) struct Conversation<S> {
    pub(crate) service: Arc<S>,
    /// `None` where there can be no session, as on modern HTTP.
    pub(crate) legacy: Option<Arc<Legacy>>,
    pub(crate) parking: Parking,
}

impl<S: Service> Conversation<S> {
    /// Whatever a request causes before its reply goes to `outbox`.
    pub(crate) fn receive(&self, message: Message, outbox: &Arc<Outbox>) -> Step {
        let refuse = |id: &Json, error: &RpcError| Step::Reply(Frame::reply(id, Err(error)));
        let answer = |id: &Json, answer| {
            self.legacy.as_ref().is_some_and(|legacy| legacy.answer(id, answer))
        };
        let invalid = |flaw: &str| RpcError::invalid_request(format!("Invalid request: {flaw}"));
        match message {
            Message::Request { id, method, params } => self
                .request(&id, &method, params, outbox)
                .unwrap_or_else(|error| refuse(&id, &error)),
            Message::Notification { method, mut params } if method == CANCELLED => {
                params.remove("requestId").map_or(Step::Nothing, Step::Cancel)
            }
            Message::Notification { method, .. } if method == ROOTS_CHANGED => {
                if let Some(legacy) = &self.legacy {
                    legacy.roots_edition.fetch_add(1, Ordering::Relaxed);
                }
                Step::Nothing
            }
            Message::Response { id, outcome } => {
                answer(&id, outcome);
                Step::Nothing
            }
            Message::BadResponse { id, flaw } if answer(&id, Err(invalid(&flaw))) => Step::Nothing,
            // What answers nothing of ours was a request without a method.
            Message::BadRequest { id, flaw } | Message::BadResponse { id, flaw } => {
                refuse(&id, &invalid(&flaw))
            }
            Message::Notification { .. } | Message::Complaint => Step::Nothing,
            Message::Noise(error) => Step::Reply(Frame::complaint(&error.into())),
        }
    }

    fn request(
        &self,
        id: &Json,
        method: &str,
        mut params: Object,
        outbox: &Arc<Outbox>,
    ) -> Result<Step, RpcError> {
        let meta =
            params.remove(META).filter(|meta| *meta != Json::NULL).map(|meta| Object::parse(&meta));
        let meta = meta
            .transpose()
            .map_err(|error| RpcError::invalid_params(format!("Invalid `_meta`: {error}")))?;
        let meta = meta.unwrap_or_default();
        // These two may come before `initialize` has.
        let in_session = |legacy: &Arc<Legacy>| {
            legacy.is_initialized() || method == INITIALIZE || method == PING
        };
        let era = lifecycle::era_of(&meta, self.legacy.as_ref().is_some_and(in_session))?;
        let reply = |result: Object| Ok(Step::Reply(Frame::reply(id, Ok(&result))));
        // A copy, or the job would hold the buffer of the whole request.
        let run = |work| Ok(Step::Run(Job { id: id.detached(), era, work }));

        if let Some(verb) = Verb::of(method) {
            return run(self
                .call(verb, era, params, meta, outbox)
                .inspect_err(|_| self.service.refused())?);
        }
        if method == LIST_TOOLS {
            job::check_cursor(&params)?;
            self.service.readiness()?;
            let tools = self.service.list_tools();
            return Ok(Step::Reply(job::page(
                id,
                era,
                "tools",
                tools.iter().map(|tool| tool.for_era(era)),
            )));
        }
        if let Some(listing) = Listing::of(method) {
            return job::check_cursor(&params).and_then(|()| run(Work::List(listing)));
        }
        match (method, self.legacy.as_ref().filter(|_| era == Era::Legacy)) {
            (INITIALIZE, Some(legacy)) => {
                legacy.capabilities.get_or_init(|| capabilities(params.get("capabilities")));
                // Sessions may share a conversation, and must not share an edition.
                legacy.roots_edition.store(getrandom::u64().unwrap_or_default(), Ordering::Relaxed);
                reply(lifecycle::initialize(&params, self.service.instructions()))
            }
            (PING, Some(_)) => reply(Object::default()),
            (SET_LEVEL, Some(legacy)) => {
                *legacy.level.lock() = Some(required(&params, "level", "a log level")?);
                reply(Object::default())
            }
            (SUBSCRIBE, Some(legacy)) => {
                run(Work::Subscribe(legacy.clone(), required(&params, "uri", "a URI")?))
            }
            (UNSUBSCRIBE, Some(legacy)) => {
                legacy.unsubscribe(&required::<String>(&params, "uri", "a URI")?);
                reply(Object::default())
            }
            (DISCOVER, None) => reply(lifecycle::discover(self.service.instructions())),
            (LISTEN, None) => {
                let filter: SubscriptionFilter = required(&params, "notifications", "a filter")?;
                if filter
                    .resource_subscriptions
                    .as_ref()
                    .is_some_and(|uris| uris.len() > limits::WATCHED_RESOURCES)
                {
                    return Err(RpcError::over_limit(
                        limits::WATCHED_RESOURCES,
                        "subscribed resources",
                    ));
                }
                run(Work::Listen(filter, outbox.clone()))
            }
            _ => Err(RpcError::method_not_found(method)),
        }
    }

    fn call(
        &self,
        verb: Verb,
        era: Era,
        mut params: Object,
        meta: Object,
        outbox: &Arc<Outbox>,
    ) -> Result<Work, RpcError> {
        let unnamed = || {
            RpcError::invalid_params(format!(
                "`{}` must say what is meant",
                if verb.completes() { "ref" } else { verb.key() }
            ))
        };
        let (verb, name) = verb.take_name(&mut params).ok_or_else(unnamed)?;
        let level =
            meta.get(LOG_LEVEL).map(|_| required::<LogLevel>(&meta, LOG_LEVEL, "a log level"));
        let progress_token =
            meta.get(PROGRESS_TOKEN).filter(|token| token.is_id()).map(Json::detached);
        let wants_progress = progress_token.is_some();
        let route = Route { outbox: outbox.clone(), progress_token, level: level.transpose()? };

        let answers = params.remove(INPUT_RESPONSES).filter(|answers| *answers != Json::NULL);
        let answers = answers.as_ref().map(Object::parse).transpose();
        let answers =
            answers.map_err(|_| RpcError::invalid_params("`inputResponses` must be an object"))?;
        if let Some(state) = params.remove(REQUEST_STATE).filter(|state| *state != Json::NULL) {
            let about = About::new(verb, name, params.get("arguments"));
            let errand = self.parking.resume(&state, &about, answers.unwrap_or_default(), route)?;
            return Ok(Work::Resume(errand.into()));
        }
        if let Some(answers) = answers {
            params.set(INPUT_RESPONSES, elicited(&answers));
        }
        let (way, rounds) = match &self.legacy {
            Some(legacy) if era == Era::Legacy => (Way::Legacy(legacy.clone()), None),
            _ => {
                let capabilities = capabilities(meta.get(CAPABILITIES));
                let can_answer =
                    Input::ALL.iter().any(|input| capabilities.get(input.capability()).is_some());
                let (sender, rounds) =
                    (can_answer && !verb.completes()).then(|| mpsc::channel(1)).unzip();
                (Way::Modern { capabilities, rounds: sender }, rounds)
            }
        };
        let link = Link::new(way, route);
        let call = Call::received(params, meta)
            .map_err(|error| RpcError::invalid_params(error.to_string()))?;
        let mut call = call.answered_by(link.clone());
        if let Way::Legacy(legacy) = &link.way {
            call.origin.roots_edition = Some(legacy.roots_edition.load(Ordering::Relaxed));
        }
        if wants_progress {
            let link = link.clone();
            call = call.on_progress(move |params| link.progress(params));
        }
        Ok(Work::Call { verb, name, call, link, rounds })
    }
}

/// Of answers that come unasked, those to an elicitation. Roots and a model's answer go only by way
/// of the call's [`Peer`](crate::Peer), where a service can withhold them.
fn elicited(answers: &Object) -> Json {
    let is_elicited = |answer: &Json| {
        let is_known = |key: &str| ["action", "content", META].contains(&key);
        Object::parse(answer).is_ok_and(|answer| answer.iter().all(|(key, _)| is_known(key)))
    };
    let kept = answers.iter().filter(|(_, answer)| is_elicited(answer));
    kept.map(|(key, answer)| (key.to_owned(), answer.clone())).collect::<Object>().to_json()
}

fn capabilities(declared: Option<&Json>) -> Object {
    declared.and_then(|declared| Object::parse(&declared.detached()).ok()).unwrap_or_default()
}

fn required<T: serde::de::DeserializeOwned>(
    params: &Object,
    key: &str,
    what: &str,
) -> Result<T, RpcError> {
    params.field(key).ok_or_else(|| RpcError::invalid_params(format!("`{key}` must be {what}")))
}
