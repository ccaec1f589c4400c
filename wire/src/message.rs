//! Reads a message's envelope, in one pass over its bytes.

use std::borrow::Cow;
use std::fmt;

use bytes::Bytes;
use rmcp::model::{ErrorCode, ErrorData};
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::json::{Key, ObjectSeed};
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
        let mut envelope = Self::default();
        let mut parser = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
        let read = parser.deserialize_map(Fields { source, envelope: &mut envelope });
        let error = read.and_then(|()| parser.end()).err();
        envelope.is_json = error.as_ref().is_none_or(serde_json::Error::is_data);
        envelope.flaw = envelope.flaw.or(error.map(|error| format!("{:.200}", error.to_string())));
        envelope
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

struct Fields<'a> {
    source: &'a Bytes,
    envelope: &'a mut Envelope,
}

impl<'de> Visitor<'de> for Fields<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("one message, not a batch")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let Self { source, envelope } = self;
        while let Some(Key(key)) = members.next_key()? {
            let object = ObjectSeed { source, flaw: &mut envelope.flaw };
            let repeated = match key.as_ref() {
                "jsonrpc" => {
                    envelope.version.replace(members.next_value::<Key<'_>>()?.0 == "2.0").is_some()
                }
                "id" => envelope.id.replace(Json::within(source, members.next_value()?)).is_some(),
                "method" => {
                    envelope.method.replace(members.next_value::<Key<'_>>()?.into_owned()).is_some()
                }
                "params" => envelope.params.replace(members.next_value_seed(object)?).is_some(),
                "result" => envelope.result.replace(members.next_value_seed(object)?).is_some(),
                "error" => {
                    envelope.error.replace(Json::within(source, members.next_value()?)).is_some()
                }
                _ => members.next_value::<IgnoredAny>().map(|_| false)?,
            };
            if repeated {
                envelope.flaw = Some(format!("the key `{key}` is repeated"));
            }
        }
        Ok(())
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
