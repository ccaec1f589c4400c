//! JSON-RPC on lines. Payloads are written as text, so that nothing respells them.

use std::fmt::Display;
use std::io::{self, Write};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

pub(crate) const METHOD_NOT_FOUND: i32 = -32601;
pub(crate) const INVALID_PARAMS: i32 = -32602;

#[derive(Deserialize)]
pub(crate) struct Message {
    pub(crate) id: Option<Value>,
    pub(crate) method: String,
    #[serde(default)]
    pub(crate) params: Params,
}

/// The parameters of every method that the server knows.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Params {
    pub(crate) protocol_version: String,
    pub(crate) name: String,
    pub(crate) arguments: Option<Box<RawValue>>,
    pub(crate) request_id: Value,
    #[serde(rename = "_meta")]
    pub(crate) meta: Value,
}

pub(crate) fn reply(id: &Value, result: impl Display) -> io::Result<()> {
    send(&format!(r#""id":{id},"result":{result}"#))
}

pub(crate) fn refuse(id: &Value, code: i32, message: &str) -> io::Result<()> {
    send(&format!(r#""id":{id},"error":{}"#, serde_json::json!({"code": code, "message": message})))
}

pub(crate) fn notify(method: &str, params: &Value) -> io::Result<()> {
    send(&format!(r#""method":"notifications/{method}","params":{params}"#))
}

fn send(members: &str) -> io::Result<()> {
    writeln!(io::stdout(), r#"{{"jsonrpc":"2.0",{members}}}"#)
}
