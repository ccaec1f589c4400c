//! A call, apart from its verb and the name of what it is for.

use std::fmt;
use std::sync::Arc;

use crate::protocol::{INPUT_RESPONSES, META, PROGRESS_TOKEN, REQUEST_STATE, RESERVED_PREFIX};
use crate::{Json, Object, Peer};

pub(crate) type OnProgress = Arc<dyn Fn(Object) + Send + Sync>;

/// The members that a decision reads, which are written anew for the server.
const DECIDING_KEYS: [&str; 4] = ["name", "uri", "ref", "arguments"];
/// The members that are filtered or dropped on the way. Another spelling would pass whole.
const FILTERED_KEYS: [&str; 4] = [META, "task", INPUT_RESPONSES, REQUEST_STATE];

/// What a tool, a prompt or a resource is given. Dropping the future that carries it cancels it.
#[derive(Clone, Default)]
pub struct Call {
    /// Every member of `params` but the name and `_meta`.
    pub(crate) params: Object,
    pub(crate) meta: Object,
    pub(crate) origin: Origin,
}

/// Where a call came from, and so where what it causes must go.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    pub(crate) conversation: u64,
    /// Changes when its client's roots do. `None` if the client has no way to say so.
    pub(crate) roots_edition: Option<u64>,
    pub(crate) on_progress: Option<OnProgress>,
    pub(crate) peer: Option<Arc<dyn Peer>>,
}

/// Why a call cannot be made.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidCall {
    /// The arguments are not an object.
    #[error(r#"a tool's arguments must be a JSON object, such as {{"path": "notes.txt"}}"#)]
    Arguments,
    /// A key could be taken for one that is checked, such as the name, as by a parser that ignores case.
    #[error("the key `{0}` could be mistaken for another; remove it")]
    Lookalike(String),
}

impl Call {
    /// A call with `arguments`, which must be an object. One with none is the default.
    pub fn new(arguments: Json) -> Result<Self, InvalidCall> {
        Self::received(Object::default().with("arguments", arguments), Object::default())
    }

    /// A call with these members in its `params`, such as a completion's `argument`.
    pub fn with_params(params: Object) -> Result<Self, InvalidCall> {
        Self::received(params, Object::default())
    }

    /// The same call with other `arguments`, which must be an object.
    pub fn with_arguments(self, arguments: Json) -> Result<Self, InvalidCall> {
        if !arguments.is_object() {
            return Err(InvalidCall::Arguments);
        }
        Ok(Self { params: self.params.with("arguments", arguments), ..self })
    }

    /// Sets a member of its `_meta`, in place of any that the caller gave.
    #[must_use]
    pub fn with_meta(mut self, key: &'static str, value: Json) -> Self {
        self.meta.set(key, value);
        self
    }

    /// Calls `on_progress` with the parameters of each progress notice, in order and before the
    /// result. It runs on the connection's task, so it must not block.
    #[must_use]
    pub fn on_progress(mut self, on_progress: impl Fn(Object) + Send + Sync + 'static) -> Self {
        self.origin.on_progress = Some(Arc::new(on_progress));
        self
    }

    /// Has the server's questions and log messages go to `peer`. Without one, they are refused.
    #[must_use]
    pub fn answered_by(mut self, peer: Arc<dyn Peer>) -> Self {
        self.origin.peer = Some(peer);
        self
    }

    /// Says whose call it is, where several conversations share a [`Client`](crate::Client). What
    /// the server sends while it is unclear which of them caused it reaches none.
    #[must_use]
    pub fn of_conversation(mut self, conversation: u64) -> Self {
        self.origin.conversation = conversation;
        self
    }

    /// The arguments: an object, perhaps empty.
    pub fn arguments(&self) -> &Json {
        static NONE: Json = Json::EMPTY_OBJECT;
        self.params.get("arguments").unwrap_or(&NONE)
    }

    /// A member of its `_meta`.
    pub fn meta(&self, key: &str) -> Option<&Json> {
        self.meta.get(key)
    }

    /// Who can answer the server's questions.
    pub fn peer(&self) -> Option<&Arc<dyn Peer>> {
        self.origin.peer.as_ref()
    }

    /// Everything of the caller's that the server would be sent, the keys that it chose included.
    pub fn payloads(&self) -> impl Iterator<Item = Json> {
        let members = self.params.iter().chain(self.meta.iter());
        members
            .flat_map(|(key, value)| {
                [(key != "arguments").then(|| Json::string(key)), Some(value.clone())]
            })
            .flatten()
    }

    /// Has each progress notice pass through `map` on its way to the caller.
    #[must_use]
    pub fn map_progress(mut self, map: impl Fn(Object) -> Object + Send + Sync + 'static) -> Self {
        match self.origin.on_progress.take() {
            Some(on_progress) => self.on_progress(move |notice| on_progress(map(notice))),
            None => self,
        }
    }

    /// Tells the caller of progress, if it asked to hear.
    pub fn report(&self, progress: &rmcp::model::ProgressNotificationParam) {
        if let Some(on_progress) = &self.origin.on_progress {
            on_progress(Object::model(progress));
        }
    }

    pub(crate) fn received(mut params: Object, mut meta: Object) -> Result<Self, InvalidCall> {
        match params.get("arguments") {
            Some(arguments) if *arguments == Json::NULL => drop(params.remove("arguments")),
            Some(arguments) if !arguments.is_object() => return Err(InvalidCall::Arguments),
            _ => {}
        }
        for (key, _) in
            params.iter().filter(|(key, _)| *key != "arguments" && !FILTERED_KEYS.contains(key))
        {
            // Upper case, because Go's parser also reads `ſ` as `s`.
            let upper = key.to_uppercase();
            if DECIDING_KEYS
                .iter()
                .chain(&FILTERED_KEYS)
                .any(|read| read.eq_ignore_ascii_case(&upper))
            {
                return Err(InvalidCall::Lookalike(key.to_owned()));
            }
        }
        // A receiver that has not offered tasks runs the call as a plain one (2025-11-25, Tasks).
        params.remove("task");
        meta.retain(|key| key != PROGRESS_TOKEN && !key.starts_with(RESERVED_PREFIX));
        Ok(Self { params, meta, origin: Origin::default() })
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").finish_non_exhaustive()
    }
}
