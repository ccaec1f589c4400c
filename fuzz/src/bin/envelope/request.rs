//! A client's message, on its way to a decision and then to a server.

use ferrule_wire::{Object, Verb};

use crate::model::{Members, Message};
use crate::peers::{self, Asked};

/// The members of `params` that are read on the way, and so are not just passed on.
const READ: [&str; 8] =
    ["name", "uri", "ref", "arguments", "_meta", "task", "inputResponses", "requestState"];

pub async fn check(bytes: &[u8]) {
    let message = Message::read(bytes);
    // This one has no reply until it is cancelled.
    if message.as_ref().and_then(|one| one.method.as_deref()) == Some("subscriptions/listen") {
        return;
    }
    let (asked, reply) = peers::ask(bytes, Ok(Object::default())).await;
    match &message {
        Some(Message { id: Some(id), method: Some(_), .. }) => {
            assert_eq!(reply.unwrap().id.as_ref(), Some(id));
        }
        Some(Message { method: Some(_), .. }) => assert!(reply.is_none()),
        _ => assert!(reply.is_none_or(|reply| reply.error.is_some())),
    }
    match (message.as_ref().and_then(Expected::of), asked) {
        (Some(expected), Some(asked)) => expected.check(asked).await,
        (Some(expected), None) => assert!(!expected.is_plain, "refused: {expected:?}"),
        (None, asked) => assert!(asked.is_none(), "accepted: {asked:?}"),
    }
}

/// A call that may be accepted.
#[derive(Debug, PartialEq)]
struct Expected {
    verb: Verb,
    name: String,
    arguments: String,
    /// What is passed on unread, of `params` and of `_meta`.
    rest: [Members; 2],
    /// It says nothing of a connection or an earlier round, so it must be accepted.
    is_plain: bool,
}

impl Expected {
    fn of(Message { id, method, params, .. }: &Message) -> Option<Self> {
        let (verb, key, name) = match id.as_ref().and(method.as_deref())? {
            "tools/call" => (Verb::CallTool, "name", params.string("name")?),
            "prompts/get" => (Verb::GetPrompt, "name", params.string("name")?),
            "resources/read" => (Verb::ReadResource, "uri", params.string("uri")?),
            "completion/complete" => {
                let reference = params.object("ref")?;
                match reference.string("type")?.as_str() {
                    "ref/prompt" => (Verb::CompletePrompt, "ref", reference.string("name")?),
                    "ref/resource" => (Verb::CompleteResource, "ref", reference.string("uri")?),
                    _ => return None,
                }
            }
            _ => return None,
        };
        let rest = params.without(|name| name == key || READ[3..].contains(&name));
        let is_lookalike =
            |key: &str| READ.iter().any(|one| one.to_uppercase() == key.to_uppercase());
        let arguments = params.get("arguments").filter(|given| *given != "null").unwrap_or("{}");
        if !arguments.starts_with('{') || rest.0.iter().any(|(key, _)| is_lookalike(key)) {
            return None;
        }
        let meta = params.object("_meta")?;
        let unreserved = meta.without(|key| key.starts_with("io.modelcontextprotocol/"));
        let is_plain = unreserved == meta && READ[6..].iter().all(|key| params.get(key).is_none());
        let rest = [rest, unreserved.without(|key| key == "progressToken")];
        Some(Self { verb, name, arguments: arguments.to_owned(), rest, is_plain })
    }

    async fn check(self, asked: Asked) {
        let (verb, name, call) = &asked;
        assert_eq!((*verb, name), (self.verb, &self.name));
        assert_eq!(call.arguments().as_bytes(), self.arguments.as_bytes());
        // The leak guard searches these, so nothing may go by another way.
        let searched: Vec<_> = call.payloads().map(|payload| payload.to_string()).collect();
        for (key, value) in self.rest.iter().flat_map(|members| &members.0) {
            let key = serde_json::to_string(key).unwrap();
            assert!(searched.contains(&key) && searched.contains(value), "{key} is not searched");
        }

        let (sent, _) = peers::forward(asked, b"").await;
        let read = Self::of(&sent).expect("a server can read the call");
        assert_eq!(Self { is_plain: self.is_plain, ..read }, self);
    }
}
