//! An MCP server whose tools each try one thing that a sandbox may refuse, on the `target` that
//! they are given. A tool answers `done: ` or `failed: `, and then what it read or the error.

mod attempts;

use std::io::{self, BufRead, Write};
use std::{env, thread};

use serde_json::{Value, json};

use self::attempts::{ATTEMPTS, LINGER};

const METHOD_NOT_FOUND: i32 = -32601;

fn main() -> io::Result<()> {
    if env::args().any(|word| word == LINGER) {
        // Longer than a test waits for it to be stopped.
        thread::sleep(ferrule_testkit::PATIENCE * 2);
        return Ok(());
    }
    for line in io::stdin().lock().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let Some(id) = request.get("id") else { continue };
        let (kind, body) = match answer(&request) {
            Some(result) => ("result", result),
            None => ("error", json!({ "code": METHOD_NOT_FOUND, "message": "Method not found" })),
        };
        writeln!(io::stdout(), "{}", json!({ "jsonrpc": "2.0", "id": id, kind: body }))?;
    }
    Ok(())
}

fn answer(request: &Value) -> Option<Value> {
    let text = |pointer| request.pointer(pointer)?.as_str();
    Some(match text("/method")? {
        "initialize" => json!({
            "protocolVersion": text("/params/protocolVersion"),
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "ferrule-probe", "version": env!("CARGO_PKG_VERSION") },
        }),
        "tools/list" => {
            let tool = |(name, _)| json!({ "name": name, "inputSchema": { "type": "object" } });
            json!({ "tools": ATTEMPTS.map(tool) })
        }
        "tools/call" => {
            let (_, attempt) = ATTEMPTS.iter().find(|one| Some(one.0) == text("/params/name"))?;
            let said = match attempt(text("/params/arguments/target")?) {
                Ok(found) => format!("done: {found}"),
                Err(error) => format!("failed: {error}"),
            };
            json!({ "content": [{ "type": "text", "text": said }] })
        }
        _ => return None,
    })
}
