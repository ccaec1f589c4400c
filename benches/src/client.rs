//! The load client. Every reply is verified, after its arrival has been timed.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use crate::http::Pool;
use crate::payload::{CallResult, Payload};
use crate::workload::Driver;
use crate::{PROTOCOL, echo};

/// An initialized connection to a server that has the echo tool.
pub(crate) struct Client {
    link: Link,
    /// Every tool's name, as first listed.
    tools: Vec<String>,
    /// The echo tool's name, as JSON.
    echo: String,
}

impl Client {
    pub(crate) fn connect(wire: Wire) -> Result<Self> {
        let (link, tools) = Link::open(wire)?;
        // A gateway may add a prefix.
        let echo = tools.iter().find(|name| name.ends_with(echo::TOOL)).context("no echo tool")?;
        Ok(Self { link, echo: json!(echo).to_string(), tools })
    }

    pub(crate) fn tool_count(&self) -> usize {
        self.tools.len()
    }

    fn send_call(&mut self, payload: &Payload) -> Result<Stamp> {
        let (id, name) = (self.link.next_id(), &self.echo);
        let params = format_args!(r#"{{"name":{name},"arguments":{}}}"#, payload.arguments(id));
        self.link.send(id, "tools/call", params)
    }

    fn receive_echo(&mut self, payload: &Payload) -> Result<Stamp> {
        let (reply, result) = self.link.receive::<CallResult>()?;
        payload.verify(reply.id, &result)?;
        Ok(reply)
    }
}

impl Driver for Client {
    fn list(&mut self) -> Result<Duration> {
        let (time, tools) = self.link.list()?;
        ensure!(tools == self.tools, "the list of tools changed");
        Ok(time)
    }

    fn call(&mut self, payload: &Payload) -> Result<Duration> {
        let sent = self.send_call(payload)?;
        sent.until(self.receive_echo(payload)?)
    }

    /// One thread both writes and reads, so that many requests must fit in a pipe.
    fn flood(&mut self, payload: &Payload, in_flight: usize, end: Instant) -> Result<u32> {
        let mut pending = HashSet::new();
        for _ in 0..in_flight {
            pending.insert(self.send_call(payload)?.id);
        }
        let mut completed = 0;
        while !pending.is_empty() {
            let reply = self.receive_echo(payload)?;
            ensure!(pending.remove(&reply.id), "reply {} answers no pending request", reply.id);
            completed += 1;
            if reply.at < end {
                pending.insert(self.send_call(payload)?.id);
            }
        }
        Ok(completed)
    }
}

/// What carries the messages.
pub(crate) enum Wire {
    Pipes(ChildStdin, BufReader<ChildStdout>),
    Http(Pool),
}

impl Wire {
    fn send(&mut self, line: &str) -> Result<()> {
        match self {
            Self::Pipes(input, _) => {
                input.write_all(line.as_bytes()).context("the server closed its input")
            }
            Self::Http(pool) => pool.send(line.as_bytes()),
        }
    }

    fn receive(&mut self, line: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Pipes(_, output) => {
                line.clear();
                ensure!(output.read_until(b'\n', line)? > 0, "the server closed its output");
                Ok(())
            }
            Self::Http(pool) => pool.receive(line),
        }
    }
}

/// JSON-RPC over a wire.
struct Link {
    wire: Wire,
    /// Reused, so that the client's page faults stay out of the timings.
    line: Vec<u8>,
    last_id: u64,
}

/// Initializes any server, lists its tools, and hangs up. Returns how many it has.
pub(crate) fn greet(wire: Wire) -> Result<usize> {
    let (_, tools) = Link::open(wire)?;
    ensure!(!tools.is_empty(), "the server has no tools");
    Ok(tools.len())
}

impl Link {
    /// Also returns the names of the server's tools.
    fn open(wire: Wire) -> Result<(Self, Vec<String>)> {
        let mut link = Self { wire, line: Vec::new(), last_id: 0 };
        link.initialize()?;
        let (_, tools) = link.list()?;
        Ok((link, tools))
    }

    fn initialize(&mut self) -> Result<()> {
        let hello = json!({
            "protocolVersion": PROTOCOL,
            "capabilities": {},
            "clientInfo": { "name": "yardstick", "version": "0" },
        });
        self.ask::<IgnoredAny>("initialize", &hello)?;
        let initialized = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
        self.wire.send(&format!("{initialized}\n"))?;
        match &mut self.wire {
            Wire::Http(pool) => pool.receive(&mut self.line),
            Wire::Pipes(..) => Ok(()),
        }
    }

    /// The names on every page of `tools/list`, and the time that all pages took.
    fn list(&mut self) -> Result<(Duration, Vec<String>)> {
        let (mut total, mut names, mut params) = (Duration::ZERO, Vec::new(), json!({}));
        loop {
            let (time, page) = self.ask::<Page>("tools/list", &params)?;
            total += time;
            names.extend(page.tools.into_iter().map(|tool| tool.name));
            match page.next_cursor {
                Some(cursor) => params = json!({ "cursor": cursor }),
                None => return Ok((total, names)),
            }
        }
    }

    fn ask<T: DeserializeOwned>(&mut self, method: &str, params: &Value) -> Result<(Duration, T)> {
        let id = self.next_id();
        let sent = self.send(id, method, params)?;
        let (reply, result) = self.receive()?;
        Ok((sent.until(reply)?, result))
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn send(&mut self, id: u64, method: &str, params: impl Display) -> Result<Stamp> {
        let request =
            format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#)
                + "\n";
        let at = Instant::now();
        self.wire.send(&request)?;
        Ok(Stamp { id, at })
    }

    /// The next response's result. The server's own requests and notifications are skipped.
    fn receive<'a, T: Deserialize<'a>>(&'a mut self) -> Result<(Stamp, T)> {
        let at = loop {
            self.wire.receive(&mut self.line)?;
            let at = Instant::now();
            if !has_method(&self.line) {
                break at;
            }
        };
        let line = str::from_utf8(&self.line)?;
        let Success { id, result } = serde_json::from_str(line)
            .with_context(|| format!("unexpected reply: {:.300}", line.trim_end()))?;
        Ok((Stamp { id, at }, result))
    }
}

fn has_method(line: &[u8]) -> bool {
    // The search spares nearly every response a second parse.
    memchr::memmem::find(line, br#""method""#).is_some()
        && serde_json::from_slice::<Value>(line).is_ok_and(|json| json.get("method").is_some())
}

/// When a request's first byte left, or a reply's last byte arrived.
#[derive(Clone, Copy)]
struct Stamp {
    id: u64,
    at: Instant,
}

impl Stamp {
    fn until(self, reply: Self) -> Result<Duration> {
        ensure!(reply.id == self.id, "reply {} to request {}", reply.id, self.id);
        Ok(reply.at - self.at)
    }
}

#[derive(Deserialize)]
struct Success<T> {
    id: u64,
    result: T,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    tools: Vec<Tool>,
    next_cursor: Option<String>,
}

#[derive(Deserialize)]
struct Tool {
    name: String,
}
