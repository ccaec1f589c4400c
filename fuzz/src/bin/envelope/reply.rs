//! A server's message, on its way to a call's outcome and then to a client.

use ferrule_wire::{Call, ClientError, Verb};

use crate::model::{Members, Message};
use crate::peers::{self, CALL_ID};

/// A modern client is given a result as it came, but for `resultType`.
const CALL: &[u8] =
    br#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t","_meta":{
    "io.modelcontextprotocol/protocolVersion":"2026-07-28",
    "io.modelcontextprotocol/clientCapabilities":{}}}}"#;

/// A result's members, or an error's text.
type Outcome = Result<Members, String>;

pub async fn check(bytes: &[u8]) {
    let call = (Verb::CallTool, "t".to_owned(), Call::default());
    let outcome = match peers::forward(call, bytes).await.1 {
        Ok(result) => Ok(result),
        Err(ClientError::Rpc(error)) => Err(error),
        Err(failure) => return assert_eq!(answer(bytes), None, "{failure}"),
    };
    let read = outcome.as_ref().map(Members::from).map_err(|error| error.json().to_string());
    // A reply may follow noise on its line.
    let starts = (0..bytes.len()).filter(|at| *at == 0 || bytes[*at..].starts_with(b"{\""));
    assert_eq!(starts.into_iter().find_map(|at| answer(&bytes[at..])).as_ref(), Some(&read));

    let passed_on = peers::ask(CALL, outcome).await.1.and_then(outcome_of).unwrap();
    let comparable = |outcome: Outcome| outcome.map(|all| all.without(|key| key == "resultType"));
    assert_eq!(comparable(passed_on), comparable(read));
}

/// What `bytes` say of the call, if they are its reply. Some servers quote the id.
fn answer(bytes: &[u8]) -> Option<Outcome> {
    let message = Message::read(bytes).filter(|message| message.method.is_none())?;
    let is_ours = message.id.as_ref()?.trim_matches('"').parse() == Ok(CALL_ID);
    outcome_of(message).filter(|_| is_ours)
}

fn outcome_of(message: Message) -> Option<Outcome> {
    message.error.map(Err).or(message.result.map(Ok))
}
