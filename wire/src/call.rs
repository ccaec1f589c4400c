//! A call to a tool, apart from the tool's name.

use std::fmt;
use std::sync::Arc;

use crate::protocol::{PROGRESS_TOKEN, RESERVED_PREFIX};
use crate::{Json, Object};

pub(crate) type OnProgress = Arc<dyn Fn(Object) + Send + Sync>;

/// What a tool is given. Dropping the future that carries it cancels the call.
#[derive(Clone, Default)]
pub struct ToolCall {
    /// Every member of `params` but `name` and `_meta`.
    pub(crate) params: Object,
    pub(crate) meta: Object,
    pub(crate) on_progress: Option<OnProgress>,
}

/// Why a call cannot be made.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidCall {
    /// The arguments are not an object.
    #[error(r#"a tool's arguments must be a JSON object, such as {{"path": "notes.txt"}}"#)]
    Arguments,
    /// A key differs from `name` or `arguments` only by case, which some parsers ignore.
    #[error("the key `{0}` could be mistaken for another; remove it")]
    Lookalike(String),
}

impl ToolCall {
    /// A call with `arguments`, which must be an object.
    pub fn new(arguments: Json) -> Result<Self, InvalidCall> {
        Self::received(Object::default().with("arguments", arguments), Object::default())
    }

    /// Calls `on_progress` with the parameters of each progress notice, in order and before the
    /// result. It runs on the connection's task, so it must not block.
    #[must_use]
    pub fn on_progress(self, on_progress: impl Fn(Object) + Send + Sync + 'static) -> Self {
        Self { on_progress: Some(Arc::new(on_progress)), ..self }
    }

    /// The arguments: an object, perhaps empty.
    pub fn arguments(&self) -> &Json {
        static NONE: Json = Json::EMPTY_OBJECT;
        self.params.get("arguments").unwrap_or(&NONE)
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
        match self.on_progress.take() {
            Some(on_progress) => self.on_progress(move |notice| on_progress(map(notice))),
            None => self,
        }
    }

    /// Tells the caller of progress, if it asked to hear.
    pub fn report(&self, progress: &rmcp::model::ProgressNotificationParam) {
        if let Some(on_progress) = &self.on_progress {
            on_progress(Object::model(progress));
        }
    }

    pub(crate) fn received(mut params: Object, mut meta: Object) -> Result<Self, InvalidCall> {
        match params.get("arguments") {
            Some(arguments) if *arguments == Json::NULL => drop(params.remove("arguments")),
            Some(arguments) if !arguments.is_object() => return Err(InvalidCall::Arguments),
            _ => {}
        }
        for (key, _) in params.iter().filter(|(key, _)| *key != "arguments") {
            // Upper case, because Go's parser also reads `ſ` as `s`.
            if ["NAME", "ARGUMENTS"].contains(&key.to_uppercase().as_str()) {
                return Err(InvalidCall::Lookalike(key.to_owned()));
            }
        }
        // A receiver that has not offered tasks runs the call as a plain one (2025-11-25, Tasks).
        params.remove("task");
        meta.retain(|key| key != PROGRESS_TOKEN && !key.starts_with(RESERVED_PREFIX));
        Ok(Self { params, meta, on_progress: None })
    }
}

impl fmt::Debug for ToolCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolCall").finish_non_exhaustive()
    }
}
