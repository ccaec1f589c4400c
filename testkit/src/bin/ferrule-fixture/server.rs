//! The lifecycle, and what the server remembers.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::rpc::{self, Message};
use crate::{Fallible, Options, die, tools};

pub(crate) struct Server {
    pub(crate) options: Options,
    state: Mutex<State>,
}

pub(crate) struct State {
    pub(crate) extra_tools: Vec<Box<RawValue>>,
    /// The ids of requests.
    pub(crate) cancelled: HashSet<Value>,
}

impl Server {
    pub(crate) fn new(options: Options) -> Fallible<Self> {
        let extra_tools = match &options.tools_file {
            Some(path) => serde_json::from_slice(&fs::read(path)?)?,
            None => Vec::new(),
        };
        Ok(Self { options, state: Mutex::new(State { extra_tools, cancelled: HashSet::new() }) })
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds a line to the journal with one write, since several processes may share it.
    pub(crate) fn note(&self, event: &str) -> io::Result<()> {
        let Some(path) = &self.options.journal else { return Ok(()) };
        let mut journal = File::options().append(true).create(true).open(path)?;
        journal.write_all(format!("{}\n", event.trim_end()).as_bytes())
    }

    pub(crate) fn receive(
        &'static self,
        Message { id, method, params }: Message,
    ) -> io::Result<()> {
        let Some(id) = id else {
            if method == "notifications/cancelled" {
                self.state().cancelled.insert(params.request_id);
            }
            return Ok(());
        };
        self.note(&format!("{method} {}", params.name))?;
        if let Some(banner) = &self.options.banner {
            io::stdout().write_all(&[banner.as_bytes(), b"\n\xff\xfe\n"].concat())?;
        }
        match method.as_str() {
            "server/discover" if self.options.exit_on_discover => die("expected initialize"),
            "initialize" => rpc::reply(&id, greeting(&params.protocol_version)),
            "tools/list" => rpc::reply(&id, self.page()),
            "tools/call" => {
                thread::spawn(move || match tools::call(self, &id, &params) {
                    Ok(result) => rpc::reply(&id, result),
                    Err(error) => rpc::refuse(&id, rpc::INVALID_PARAMS, &error.to_string()),
                });
                Ok(())
            }
            _ => rpc::refuse(&id, rpc::METHOD_NOT_FOUND, "Method not found"),
        }
    }

    fn page(&self) -> String {
        let mut tools: Vec<_> =
            tools::definitions(self.options.reach).map(|tool| tool.to_string()).collect();
        // A tools file may be indented, and a message is one line.
        tools.extend(self.state().extra_tools.iter().map(|tool| tool.get().replace('\n', "")));
        let cursor = if self.options.repeat_cursor { r#","nextCursor":"again""# } else { "" };
        format!(r#"{{"tools":[{}]{cursor}}}"#, tools.join(","))
    }
}

fn greeting(version: &str) -> Value {
    json!({
        "protocolVersion": version,
        "capabilities": {"tools": {"listChanged": true}},
        "serverInfo": {"name": "ferrule-fixture", "version": env!("CARGO_PKG_VERSION")},
    })
}
