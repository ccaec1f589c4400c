//! Reads a message's envelope, in one pass over its bytes.

use std::borrow::Cow;

use bytes::Bytes;
use rmcp::model::{ErrorCode, ErrorData};
use serde::de::IgnoredAny;

use crate::json::{BROKEN_KEY, Scanner, decode, owned};
use crate::{Json, Object};

/// What a peer sent.
pub(crate) enum Message {
    Request {
        id: Json,
        method: Cow<'static, str>,
        params: Object,
    },
    Notification {
        method: Cow<'static, str>,
        params: Object,
    },
    Response {
        id: Json,
        outcome: Result<Object, RpcError>,
    },
    /// A request that cannot be acted on, but can be answered.
    BadRequest {
        id: Json,
        flaw: String,
    },
    /// A response that cannot be used, but says which request it ends.
    BadResponse {
        id: Json,
        flaw: String,
    },
    /// An error that names no request. Answering it could go back and forth for ever.
    Complaint,
    /// Anything else.
    Noise(ErrorData),
}

impl Message {
    pub(crate) fn read(source: &Bytes) -> Self {
        if let Ok(text) = simdutf8::basic::from_utf8(source) {
            return Envelope::read(source, text).classify();
        }
        // A mended copy is read only to find which call this was.
        let copy = Bytes::from(String::from_utf8_lossy(source).into_owned());
        let envelope = Envelope::read(&copy, str::from_utf8(&copy).unwrap_or_default());
        Envelope { flaw: Some("it is not UTF-8".to_owned()), ..envelope }.classify()
    }
}

#[derive(Default)]
struct Envelope {
    is_json: bool,
    version: Option<bool>,
    id: Option<Json>,
    method: Option<Cow<'static, str>>,
    params: Option<Object>,
    result: Option<Object>,
    error: Option<Json>,
    flaw: Option<String>,
}

impl Envelope {
    /// Keeps whatever came before an error. `text` is all of `source`.
    fn read(source: &Bytes, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let mut envelope = Self { is_json: true, ..Self::default() };
        let mut scanner = Scanner::new(source, text.as_bytes());
        let is_object = scanner.peek() == Some(b'{');
        let read = scanner.members(|scanner, key| envelope.take(&key, scanner));
        if read.is_none() || scanner.peek().is_some() {
            let error = serde_json::from_str::<IgnoredAny>(text).err();
            let valid = if is_object { BROKEN_KEY } else { "it must be one message, not a batch" };
            envelope.is_json = error.is_none();
            envelope.flaw.get_or_insert(error.map_or(valid.to_owned(), |error| error.to_string()));
        }
        envelope
    }

    /// Reads the value of the member `key`.
    fn take(&mut self, key: &str, scanner: &mut Scanner<'_>) -> Option<()> {
        let is_repeated = match key {
            "jsonrpc" => {
                let is_known = decode(scanner.skip()?).is_some_and(|version| version == "2.0");
                self.version.replace(is_known).is_some()
            }
            "id" => self.id.replace(scanner.value()?).is_some(),
            "method" => {
                let method = decode(scanner.skip()?).map(owned);
                if method.is_none() {
                    self.flaw = Some("its method is not a string".to_owned());
                }
                self.method.replace(method.unwrap_or_default()).is_some()
            }
            "params" => self.params.replace(Object::read(scanner, &mut self.flaw)?).is_some(),
            "result" => self.result.replace(Object::read(scanner, &mut self.flaw)?).is_some(),
            "error" => self.error.replace(scanner.value()?).is_some(),
            _ => scanner.skip().map(|_| false)?,
        };
        if is_repeated {
            self.flaw = Some(format!("the key `{key}` is repeated"));
        }
        Some(())
    }

    fn classify(self) -> Message {
        let Self { is_json, version, id, method, params, result, error, flaw } = self;
        let noise = |flaw: Option<String>| {
            let code = if is_json { ErrorCode::INVALID_REQUEST } else { ErrorCode::PARSE_ERROR };
            let flaw =
                flaw.as_deref().unwrap_or("it lacks `\"jsonrpc\":\"2.0\"`, a method or a valid id");
            Message::Noise(ErrorData::new(code, format!("Not a JSON-RPC message: {flaw}"), None))
        };
        if version != Some(true) {
            return noise(flaw);
        }
        let params = params.unwrap_or_default();
        let has_id = id.is_some();
        match (id.filter(Json::is_id), method, flaw) {
            (None, Some(method), None) if !has_id => Message::Notification { method, params },
            (None, None, _) if error.is_some() => Message::Complaint,
            (Some(id), Some(method), None) => Message::Request { id, method, params },
            (Some(id), Some(_), Some(flaw)) => Message::BadRequest { id, flaw },
            (Some(id), None, Some(flaw)) => Message::BadResponse { id, flaw },
            (Some(id), None, None) => match (error.filter(Json::is_object), result) {
                (Some(error), _) => Message::Response { id, outcome: Err(RpcError(error)) },
                (None, Some(result)) => Message::Response { id, outcome: Ok(result) },
                (None, None) => {
                    Message::BadResponse { id, flaw: "it has no method, result or error".into() }
                }
            },
            (None, _, flaw) => noise(flaw),
        }
    }
}

/// A JSON-RPC error object, as its sender wrote it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{} (error {})", self.message(), self.code().0)]
pub struct RpcError(Json);

impl RpcError {
    /// Its code.
    pub fn code(&self) -> ErrorCode {
        self.object().field("code").unwrap_or(ErrorCode::INTERNAL_ERROR)
    }

    /// Its message.
    pub fn message(&self) -> String {
        self.object().field("message").unwrap_or_default()
    }

    /// All of it.
    pub fn json(&self) -> &Json {
        &self.0
    }

    /// The same with one more line at the end of its message.
    #[must_use]
    pub fn with_note(self, note: &str) -> Self {
        let mut members = self.object();
        // Joined as they are written, since not every JSON string can be decoded.
        let old = members.get("message").map(Json::to_string).unwrap_or_default();
        let new = Json::string(&format!("\n{note}")).to_string();
        let halves = old.strip_suffix('"').zip(new.strip_prefix('"'));
        let joined = halves.and_then(|(old, new)| serde_json::from_str(&[old, new].concat()).ok());
        members.set("message", joined.unwrap_or_else(|| Json::string(note)));
        Self(members.to_json())
    }

    /// There is no such resource. A modern client gets this with its own era's code.
    pub fn resource_not_found(uri: &str) -> Self {
        ErrorData::resource_not_found("Resource not found", Some(serde_json::json!({ "uri": uri })))
            .into()
    }

    #[cfg(feature = "http-client")]
    pub(crate) fn new(error: Json) -> Option<Self> {
        error.is_object().then_some(Self(error))
    }

    pub(crate) fn with_code(self, code: ErrorCode) -> Self {
        Self(self.object().with("code", Json::model(&code)).to_json())
    }

    pub(crate) fn over_limit(limit: usize, things: &str) -> Self {
        Self::invalid_request(format!("Over the limit of {limit} {things}; wait for one to end"))
    }

    pub(crate) fn invalid_params(message: impl Into<Cow<'static, str>>) -> Self {
        ErrorData::invalid_params(message, None).into()
    }

    pub(crate) fn invalid_request(message: impl Into<Cow<'static, str>>) -> Self {
        ErrorData::invalid_request(message, None).into()
    }

    pub(crate) fn method_not_found(method: &str) -> Self {
        ErrorData::new(
            ErrorCode::METHOD_NOT_FOUND,
            format!("Method not found: {method:.100}"),
            None,
        )
        .into()
    }

    fn object(&self) -> Object {
        Object::parse(&self.0).unwrap_or_default()
    }
}

impl From<ErrorData> for RpcError {
    fn from(error: ErrorData) -> Self {
        Self(Json::model(&error))
    }
}
