//! The tools that the server always has.

use std::io::{self, Write};
use std::time::{Duration, Instant};
use std::{env, thread};

use ferrule_testkit::Instance;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::rpc::{self, Params};
use crate::server::Server;
use crate::{Fallible, die, reach};

const TOOLS: [(&str, &str); 8] = [
    ("blob", "Returns `bytes` bytes of text."),
    ("crash", "Exits without answering."),
    ("echo", "Returns its arguments, as text and as structured content."),
    ("endless", "Starts a line and never ends it."),
    ("env", "Returns the variable `name`, and with `log` also prints it to both outputs."),
    ("pid", "Says which process the server is."),
    ("set_tools", "Replaces the extra tools with `tools`, and says so `notices` times."),
    ("sleep", "Reports progress for `ms` milliseconds, quoting the variable `name`."),
];

const PROGRESS_INTERVAL: Duration = Duration::from_millis(20);

/// The arguments of every tool but `echo`, which takes any.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Arguments {
    bytes: usize,
    name: String,
    log: bool,
    tools: Vec<Box<RawValue>>,
    notices: Option<usize>,
    ms: u64,
}

pub(crate) fn definitions(reach: bool) -> impl Iterator<Item = Value> {
    TOOLS.into_iter().chain(reach::TOOLS.into_iter().filter(move |_| reach)).map(|(name, description)| {
        json!({"name": name, "description": description, "inputSchema": {"type": "object"}})
    })
}

/// Runs a tool, and returns its result as JSON text.
pub(crate) fn call(server: &Server, id: &Value, params: &Params) -> Fallible<String> {
    let raw = params.arguments.as_deref().map_or("{}", RawValue::get);
    let arguments = || serde_json::from_str::<Arguments>(raw);
    let text = match params.name.as_str() {
        "blob" => "x".repeat(arguments()?.bytes),
        "crash" => die("crashing as asked"),
        "echo" => {
            return Ok(format!(r#"{{"content":{},"structuredContent":{raw}}}"#, content(raw)));
        }
        "endless" => loop {
            io::stdout().write_all(&[b'x'; 4096])?;
        },
        "env" => variable(&arguments()?)?,
        "pid" => Instance::own().to_string(),
        "set_tools" => set_tools(server, arguments()?)?,
        "sleep" => sleep(server, id, params, &arguments()?)?,
        tool if server.options.reach && reach::has(tool) => {
            return Ok(reach::call(tool, raw)?.to_string());
        }
        extra => extra.to_owned(),
    };
    Ok(json!({"content": content(&text)}).to_string())
}

fn content(text: &str) -> Value {
    json!([{"type": "text", "text": text}])
}

/// One that is not set reads as empty.
fn variable(Arguments { name, log, .. }: &Arguments) -> io::Result<String> {
    let value = env::var(name).unwrap_or_default();
    if *log {
        eprintln!("{name}={value}");
        writeln!(io::stdout(), "{name}={value}")?;
    }
    Ok(value)
}

fn set_tools(server: &Server, Arguments { tools, notices, .. }: Arguments) -> io::Result<String> {
    server.state().extra_tools = tools;
    for _ in 0..notices.unwrap_or(1) {
        rpc::notify("tools/list_changed", &json!({}))?;
    }
    Ok("set".to_owned())
}

fn sleep(server: &Server, id: &Value, params: &Params, arguments: &Arguments) -> Fallible<String> {
    let (time, message) = (Duration::from_millis(arguments.ms), variable(arguments)?);
    let (started, mut progress) = (Instant::now(), 0_u64);
    while let Some(left) = time.checked_sub(started.elapsed()) {
        if server.state().cancelled.remove(id) {
            eprintln!("sleep was cancelled");
            return Err("cancelled".into());
        }
        progress += 1;
        if let Some(token) = params.meta.get("progressToken") {
            let notice = json!({"progressToken": token, "progress": progress, "message": message});
            rpc::notify("progress", &notice)?;
        }
        thread::sleep(left.min(PROGRESS_INTERVAL));
    }
    Ok("slept".to_owned())
}
