//! An MCP server that does as little as a correct one can.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::iter;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::PROTOCOL;
use crate::stdio::{BUFFER, unbuffered};

/// The one tool that can be called. The others only fill the list.
pub(crate) const TOOL: &str = "echo";
const DESCRIPTION: &str = "Returns its text argument unchanged. It has no side effects, \
                           and exists so that the cost of carrying a call can be measured.";
const FOREIGN: &str = "Gibt den Text unverändert zurück. テキストをそのまま返します。 \
                       Επιστρέφει το κείμενο. Возвращает текст без изменений, номер";

/// Answers requests until the input ends.
pub(crate) fn serve(tools: usize, non_ascii: bool) -> io::Result<()> {
    let list = tool_list(tools, non_ascii).to_string();
    let mut input = BufReader::with_capacity(BUFFER, unbuffered(io::stdin())?);
    let mut output = BufWriter::with_capacity(BUFFER, unbuffered(io::stdout())?);
    let mut line = String::new();
    while input.read_line(&mut line)? > 0 {
        answer(&line, &list, &mut output)?;
        line.clear();
        // Batch replies only while the next read cannot block.
        if !input.buffer().contains(&b'\n') {
            output.flush()?;
        }
    }
    Ok(())
}

/// Answers over Streamable HTTP, until it is killed.
pub(crate) fn listen(tools: usize) -> anyhow::Result<()> {
    let list = tool_list(tools, false).to_string();
    crate::http::serve(|request, reply| answer(request, &list, reply))
}

fn tool_list(count: usize, non_ascii: bool) -> Value {
    let text = json!({ "type": "string", "description": "The text to return." });
    let data = json!({ "type": "object", "description": "The structured content to return." });
    let echo_schema = json!({ "type": "object", "properties": { "text": text, "data": data } });
    let schema = json!({ "type": "object", "properties": { "text": text }, "required": ["text"] });
    let fillers = (1..count).map(|index| {
        let foreign = non_ascii.then(|| format!("{FOREIGN} {index}."));
        tool(&format!("tool_{index}"), foreign.as_deref().unwrap_or(DESCRIPTION), &schema)
    });
    let tools: Vec<_> = iter::once(tool(TOOL, DESCRIPTION, &echo_schema)).chain(fillers).collect();
    json!({ "tools": tools })
}

fn tool(name: &str, description: &str, schema: &Value) -> Value {
    json!({ "name": name, "description": description, "inputSchema": schema })
}

fn answer(line: &str, list: &str, out: &mut impl Write) -> io::Result<()> {
    let Ok(request) = serde_json::from_str::<Request>(line) else {
        return fail(out, RawValue::NULL, -32700, "Parse error");
    };
    let Request { id: Some(id), method: Some(method), params } = request else {
        return Ok(()); // A notification or a response.
    };
    match method.as_str() {
        "initialize" => {
            let hello = json!({
                "protocolVersion": PROTOCOL,
                "capabilities": { "tools": {} },
                "serverInfo": { "name": "yardstick", "version": "0" },
            });
            reply(out, id, hello)
        }
        "ping" => reply(out, id, "{}"),
        "tools/list" => reply(out, id, list),
        "tools/call" => match params.filter(|call| call.name == TOOL).map(|call| call.arguments) {
            Some(Arguments { text: Some(text), data: None }) => {
                reply(out, id, format_args!(r#"{{"content":[{{"type":"text","text":{text}}}]}}"#))
            }
            Some(Arguments { text: None, data: Some(data) }) => {
                reply(out, id, format_args!(r#"{{"content":[],"structuredContent":{data}}}"#))
            }
            _ => fail(out, id, -32602, "Invalid params"),
        },
        _ => fail(out, id, -32601, "Method not found"),
    }
}

fn reply(out: &mut impl Write, id: &RawValue, result: impl Display) -> io::Result<()> {
    writeln!(out, r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)
}

fn fail(out: &mut impl Write, id: &RawValue, code: i32, message: &str) -> io::Result<()> {
    let error = json!({ "code": code, "message": message });
    writeln!(out, r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#)
}

#[derive(Deserialize)]
struct Request<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: Option<String>,
    params: Option<Params<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Params<'a> {
    name: String,
    #[serde(borrow)]
    arguments: Arguments<'a>,
}

/// Kept encoded, so that a payload is scanned once and never decoded.
#[derive(Default, Deserialize)]
struct Arguments<'a> {
    #[serde(borrow)]
    text: Option<&'a RawValue>,
    data: Option<&'a RawValue>,
}
