//! A state folder of a test's own, and the command run against it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::{fs, thread};

use ferrule_testkit::wait_until;
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) struct Home {
    pub(crate) scratch: TempDir,
    pub(crate) state: PathBuf,
    pub(crate) env: Vec<(&'static str, String)>,
}

pub(crate) struct Ran {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) fn fixture() -> String {
    ferrule_testkit::fixture().display().to_string()
}

impl Home {
    pub(crate) fn new() -> Self {
        let scratch = TempDir::new().unwrap();
        Self { state: scratch.path().join("state"), scratch, env: Vec::new() }
    }

    /// With the fixture server as `fx`, and its tools open to the personal audience.
    pub(crate) fn with_fixture() -> Self {
        let home = Self::new();
        home.offer(&json!([]));
        home.ok(&format!(
            "add fx --grant-all {} --journal ./journal --tools-file tools",
            fixture()
        ));
        home.ok("policy fx --audience personal --mode auto");
        home
    }

    /// Sets the extra tools that `fx` has from its next start on.
    pub(crate) fn offer(&self, tools: &Value) {
        fs::write(self.scratch.path().join("tools"), tools.to_string()).unwrap();
    }

    /// Makes a file and its folders, and returns its path.
    pub(crate) fn file(&self, name: &str) -> String {
        let path = self.scratch.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, "content").unwrap();
        path.display().to_string()
    }

    /// Sets a passphrase.
    pub(crate) fn lock(&self) {
        assert_eq!(self.pipe("correct horse\n", "lock").status, 0);
    }

    /// Whether one of the tools of `fx --reach` works on `target`.
    pub(crate) fn can(&self, tool: &str, target: &str) -> bool {
        let ran = self.pipe("", &format!("--json call fx {tool} '{}'", json!({"target": target})));
        !serde_json::from_str::<Value>(&ran.stdout).unwrap()["isError"].as_bool().unwrap()
    }

    /// How many calls of `tool` have reached `fx`.
    pub(crate) fn reached(&self, tool: &str) -> usize {
        let journal = fs::read_to_string(self.scratch.path().join("journal")).unwrap();
        journal.lines().filter(|line| *line == format!("tools/call {tool}")).count()
    }

    /// The decision and its reason, for `fx` and the rest of an `explain` command.
    pub(crate) fn explain(&self, rest: &str) -> String {
        let explained = self.json(&format!("explain fx {rest}"));
        format!("{} {}", explained["decision"], explained["reason"]).replace('"', "")
    }

    /// The id of the one question that is, or is about to be, pending.
    pub(crate) fn question(&self) -> String {
        wait_until("a question is pending", || self.json("approvals") != json!([]));
        let pending = self.json("approvals");
        assert_eq!(pending.as_array().unwrap().len(), 1);
        pending[0]["id"].as_str().unwrap().to_owned()
    }

    /// `line` is split as a shell would split it.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ferrule"));
        command.args(shlex::split(line).unwrap()).current_dir(self.scratch.path());
        command.env("FERRULE_HOME", &self.state).env_remove("FERRULE_MASTER_KEY");
        // No test may reach the keychain of whoever runs it.
        command.env(
            "DBUS_SESSION_BUS_ADDRESS",
            format!("unix:path={}/no-bus", self.scratch.path().display()),
        );
        command.env("FERRULE_COMPOSIO_URL", ferrule_testkit::Composio::NOWHERE);
        command.envs(self.env.iter().cloned());
        command
    }

    pub(crate) fn spawn(&self, line: &str) -> Child {
        self.command(line)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    pub(crate) fn pipe(&self, input: &str, line: &str) -> Ran {
        let mut child = self.spawn(line);
        let _may_not_read = child.stdin.take().unwrap().write_all(input.as_bytes());
        finish(child)
    }

    #[track_caller]
    pub(crate) fn ok(&self, line: &str) -> String {
        let ran = self.pipe("", line);
        assert_eq!(ran.status, 0, "`{line}` said: {}", ran.stderr);
        ran.stdout
    }

    #[track_caller]
    pub(crate) fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("--json {line}"))).unwrap()
    }

    /// Checks the exit status and that the error says `words`, and returns the error.
    #[track_caller]
    pub(crate) fn fails(&self, status: i32, line: &str, words: &str) -> String {
        let ran = self.pipe("", line);
        assert_eq!(
            (ran.status, ran.stdout.as_str()),
            (status, ""),
            "`{line}` said: {}",
            ran.stderr
        );
        assert!(ran.stderr.contains(words), "`{line}` said: {}", ran.stderr);
        ran.stderr
    }

    /// A daemon in the foreground that is ready, and where it serves HTTP.
    pub(crate) fn listen(&self, options: &str) -> (Child, SocketAddr) {
        let mut child = self.spawn(&format!("daemon run --listen 0 {options}"));
        let (mut log, mut said) = (BufReader::new(child.stderr.take().unwrap()), Vec::new());
        let address = log.by_ref().lines().find_map(|line| {
            said.push(line.unwrap());
            said.last()?.split_once("serving MCP at http://")?.1.strip_suffix("/mcp")?.parse().ok()
        });
        thread::spawn(move || io::copy(&mut log, &mut io::sink()));
        (child, address.unwrap_or_else(|| panic!("the daemon did not start: {said:?}")))
    }

    pub(crate) fn daemon(&self) -> u32 {
        pid(&self.json("daemon status")["pid"])
    }

    pub(crate) fn audit(&self) -> Vec<Value> {
        let log = fs::read_to_string(self.state.join("audit/audit.jsonl")).unwrap();
        // Whether a call also has this record depends on the machine's load.
        let lines = log.lines().filter(|line| !line.contains(r#""event":"under-way""#));
        lines.map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Every file of the state, with its contents.
    pub(crate) fn files(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let (mut files, mut paths) = (Vec::new(), vec![self.state.clone()]);
        while let Some(path) = paths.pop() {
            if path.is_dir() {
                paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            } else if let Ok(bytes) = fs::read(&path) {
                files.push((path, bytes));
            }
        }
        files.sort();
        files
    }

    /// A client of `ferrule serve` that has said hello.
    pub(crate) fn serve(&self, options: &str) -> Peer {
        let mut peer = Peer::new(self.spawn(&format!("serve {options}")));
        assert!(peer.ask(&hello())["result"]["capabilities"]["tools"].is_object());
        peer
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        self.pipe("", "daemon stop");
    }
}

/// Checks that a table has a row with this label, whose value has this start.
#[track_caller]
pub(crate) fn assert_row(table: &str, label: &str, start: &str) {
    let mut values = table.lines().filter_map(|line| line.strip_prefix(label));
    assert!(
        values.any(|value| value.trim_start().starts_with(start)),
        "no {label} {start} in:\n{table}"
    );
}

pub(crate) fn finish(child: Child) -> Ran {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        status: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

pub(crate) fn pid(value: &Value) -> u32 {
    serde_json::from_value(value.clone()).unwrap()
}

pub(crate) fn signal(pid: u32, signal: rustix::process::Signal) {
    let pid = rustix::process::Pid::from_raw(pid.cast_signed()).unwrap();
    rustix::process::kill_process(pid, signal).unwrap();
}

pub(crate) fn request(id: u64, method: &str, params: &Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
}

pub(crate) fn call(id: u64, tool: &str, arguments: &Value) -> Value {
    request(id, "tools/call", &json!({ "name": tool, "arguments": arguments }))
}

/// The text of a reply's result.
pub(crate) fn said(reply: &Value) -> &str {
    reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}"))
}

pub(crate) fn hello() -> Value {
    let client = json!({ "name": "test", "version": "0" });
    request(
        0,
        "initialize",
        &json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client }),
    )
}

/// A child that is spoken to in lines of JSON.
pub(crate) struct Peer {
    pub(crate) child: Child,
    output: BufReader<ChildStdout>,
}

impl Peer {
    pub(crate) fn new(mut child: Child) -> Self {
        Self { output: BufReader::new(child.stdout.take().unwrap()), child }
    }

    pub(crate) fn send(&mut self, line: &impl ToString) {
        self.child.stdin.as_mut().unwrap().write_all((line.to_string() + "\n").as_bytes()).unwrap();
    }

    pub(crate) fn line(&mut self) -> String {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line
    }

    pub(crate) fn receive(&mut self) -> Value {
        serde_json::from_str(&self.line()).unwrap()
    }

    /// The next message that is no notification.
    pub(crate) fn reply(&mut self) -> Value {
        std::iter::repeat_with(|| self.receive())
            .find(|message| message.get("method").is_none())
            .unwrap()
    }

    pub(crate) fn ask(&mut self, line: &impl ToString) -> Value {
        self.send(line);
        self.receive()
    }

    pub(crate) fn call(&mut self, tool: &str, arguments: &Value) -> Value {
        self.send(&call(1, tool, arguments));
        self.reply()
    }

    pub(crate) fn tools(&mut self) -> Vec<String> {
        names(&self.ask(&request(1, "tools/list", &json!({})))["result"]["tools"])
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let _gone = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub(crate) fn names(list: &Value) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap().to_owned()).collect()
}
