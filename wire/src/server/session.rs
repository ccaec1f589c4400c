//! What each of a client's messages leads to. No I/O happens here.

use std::sync::Arc;

use foldhash::HashMap;
use futures::future::{AbortHandle, AbortRegistration};
use rmcp::model::{SubscriptionFilter, SubscriptionsAcknowledgedNotificationParams};

use super::{Service, lifecycle};
use crate::message::Message;
use crate::outbox::Outbox;
use crate::protocol::{
    ACKNOWLEDGED, CALL_TOOL, CANCELLED, DISCOVER, INITIALIZE, LIST_TOOLS, LISTEN, META, PING,
    PROGRESS, PROGRESS_TOKEN, SUBSCRIPTION_ID, TOOLS_CHANGED,
};
use crate::{Era, Frame, Json, Object, RpcError, ToolCall, ToolDefinition, limits};

pub(super) enum Action {
    Nothing,
    Send(Frame),
    SendAll(Vec<Frame>),
    Call(Accepted, AbortRegistration),
}

impl Action {
    fn refuse(id: &Json, error: &RpcError) -> Self {
        Self::Send(Frame::reply(id, Err(error)))
    }

    fn reply(id: &Json, result: &Object) -> Self {
        Self::Send(Frame::reply(id, Ok(result)))
    }
}

/// A well-formed call.
pub(super) struct Accepted {
    pub(super) id: Json,
    pub(super) era: Era,
    pub(super) name: String,
    pub(super) call: ToolCall,
}

pub(super) struct Session {
    /// For progress.
    outbox: Arc<Outbox>,
    initialized: bool,
    calls: HashMap<Json, AbortHandle>,
    /// The ids of the `subscriptions/listen` requests that asked for tool changes.
    subscriptions: Vec<Json>,
}

impl Session {
    pub(super) fn new(outbox: Arc<Outbox>) -> Self {
        Self { outbox, initialized: false, calls: HashMap::default(), subscriptions: Vec::new() }
    }

    pub(super) fn receive(&mut self, message: Message, service: &impl Service) -> Action {
        match message {
            Message::Request { id, method, params } => self
                .request(&id, &method, params, service)
                .unwrap_or_else(|error| Action::refuse(&id, &error)),
            Message::Notification { method, params } => {
                if let Some(id) = params.get("requestId").filter(|_| method == CANCELLED) {
                    self.end_call(id);
                    self.subscriptions.retain(|subscription| subscription != id);
                }
                Action::Nothing
            }
            // Nothing is ever asked of the client, so what has an id and is flawed was a request.
            Message::BadRequest { id, flaw } | Message::BadResponse { id, flaw } => {
                Action::refuse(&id, &RpcError::invalid_request(format!("Invalid request: {flaw}")))
            }
            Message::Response { .. } | Message::Complaint => Action::Nothing,
            Message::Noise(error) => Action::Send(Frame::complaint(&error.into())),
        }
    }

    pub(super) fn finish(&mut self, id: &Json, reply: Frame) -> Action {
        self.end_call(id);
        Action::Send(reply)
    }

    pub(super) fn announce_change(&self) -> Action {
        let to_session = self.initialized.then(Object::default);
        let to_subscribers =
            self.subscriptions.iter().map(|id| on_subscription(Object::default(), id));
        let notices = to_session.into_iter().chain(to_subscribers);
        Action::SendAll(notices.map(|params| Frame::notification(TOOLS_CHANGED, &params)).collect())
    }

    /// Stops the call if it still runs, and silences its progress callback, which may outlive it.
    fn end_call(&mut self, id: &Json) {
        self.calls.remove(id).inspect(AbortHandle::abort);
    }

    fn request(
        &mut self,
        id: &Json,
        method: &str,
        mut params: Object,
        service: &impl Service,
    ) -> Result<Action, RpcError> {
        let meta =
            params.remove(META).filter(|meta| *meta != Json::NULL).map(|meta| Object::parse(&meta));
        let meta = meta
            .transpose()
            .map_err(|error| RpcError::invalid_params(format!("Invalid `_meta`: {error}")))?;
        let meta = meta.unwrap_or_default();
        if method == INITIALIZE {
            self.initialized = true;
            return Ok(Action::reply(id, &lifecycle::initialize(&params)));
        }
        // The legacy era allows a ping before `initialize`.
        match (method, lifecycle::era_of(&meta, self.initialized || method == PING)?) {
            (CALL_TOOL, era) => self.call(id, era, params, meta).inspect_err(|_| service.refused()),
            (LIST_TOOLS, era) => list(id, era, &params, &service.list_tools()),
            (PING, Era::Legacy) => Ok(Action::reply(id, &Object::default())),
            (DISCOVER, Era::Modern) => Ok(Action::reply(id, &lifecycle::discover())),
            (LISTEN, Era::Modern) => self.listen(id, &params),
            _ => Err(RpcError::method_not_found(method)),
        }
    }

    fn call(
        &mut self,
        id: &Json,
        era: Era,
        mut params: Object,
        meta: Object,
    ) -> Result<Action, RpcError> {
        if self.calls.contains_key(id) {
            return Err(RpcError::invalid_request("A call with this id is still in flight"));
        }
        if self.calls.len() == limits::CALLS_PER_CLIENT {
            let limit = limits::CALLS_PER_CLIENT;
            return Err(RpcError::invalid_request(format!(
                "Over the limit of {limit} calls in flight; wait for one to end"
            )));
        }
        let name = params.remove("name").and_then(|name| name.decode().ok());
        let name = name.ok_or_else(|| RpcError::invalid_params("`name` must be a tool's name"))?;
        let token = meta.get(PROGRESS_TOKEN).filter(|token| token.is_id()).cloned();
        let mut call = ToolCall::received(params, meta)
            .map_err(|error| RpcError::invalid_params(error.to_string()))?;
        let (handle, abort) = AbortHandle::new_pair();
        if let Some(token) = token {
            let (outbox, handle) = (self.outbox.clone(), handle.clone());
            call = call.on_progress(move |params| {
                // Progress is advice: a client that is behind can do without some.
                if !handle.is_aborted() && !outbox.is_behind() {
                    let _full = outbox.push(Frame::notification(
                        PROGRESS,
                        &params.with(PROGRESS_TOKEN, token.clone()),
                    ));
                }
            });
        }
        // A copy, or the table would hold the buffer of the whole request.
        let id = id.detached();
        self.calls.insert(id.clone(), handle);
        Ok(Action::Call(Accepted { id, era, name, call }, abort))
    }

    fn listen(&mut self, id: &Json, params: &Object) -> Result<Action, RpcError> {
        let wanted = params.field::<SubscriptionFilter>("notifications");
        let wanted =
            wanted.ok_or_else(|| RpcError::invalid_params("`notifications` must be a filter"))?;
        if self.subscriptions.len() == limits::SUBSCRIPTIONS {
            return Err(RpcError::invalid_request(format!(
                "Over the limit of {} subscriptions",
                limits::SUBSCRIPTIONS
            )));
        }
        let agreed = wanted.supported_by(&lifecycle::capabilities());
        if agreed.tools_list_changed == Some(true) {
            self.subscriptions.push(id.clone());
        }
        let params = Object::model(&SubscriptionsAcknowledgedNotificationParams::new(agreed));
        Ok(Action::Send(Frame::notification(ACKNOWLEDGED, &on_subscription(params, id))))
    }
}

fn on_subscription(params: Object, id: &Json) -> Object {
    params.with(META, Object::default().with(SUBSCRIPTION_ID, id.clone()).to_json())
}

/// The whole list on one page, since many clients read no further.
fn list(
    id: &Json,
    era: Era,
    params: &Object,
    tools: &[ToolDefinition],
) -> Result<Action, RpcError> {
    if params.field::<String>("cursor").is_some_and(|cursor| !cursor.is_empty()) {
        return Err(RpcError::invalid_params("Unknown cursor: the list has one page"));
    }
    let frame = Frame::response(id).text(r#"{"tools":["#);
    let frame = tools.iter().fold(frame, |frame, tool| frame.comma().json(tool.for_era(era)));
    let rest = match era {
        Era::Legacy => "]}",
        // The list depends on who asks, and can change at any moment.
        Era::Modern => r#"],"resultType":"complete","ttlMs":0,"cacheScope":"private"}"#,
    };
    Ok(Action::Send(frame.text(rest).end()))
}
