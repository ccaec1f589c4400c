//! A hub in a temporary folder, and shorthand for using it.

mod operator;
mod parts;

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, io};

use ferrule_connector_core::isolation::{Environment, ProcessLauncher};
use ferrule_connector_core::wire::Era;
use ferrule_connector_core::{
    Approval, Audience, CallError, Definition, Draft, Error, Grant, Hub, HubBuilder, Json, Network,
    Pattern, Run, Sandbox, Status, Subject, Tenant, ToolResult,
};
use ferrule_testkit::{Instance, eventually, promptly};
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::{ClientHandler, RoleClient};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) use self::operator::*;
pub(crate) use self::parts::*;

pub(crate) const FIXTURE: &str = "fixture";
pub(crate) const ERAS: [Era; 2] = [Era::Legacy, Era::Modern];
/// The arguments of a `sleep` that outlasts any test.
pub(crate) fn forever() -> Value {
    json!({"ms": 600_000})
}

/// It dereferences to its hub.
pub(crate) struct World {
    hub: Hub,
    pub(crate) folder: Folder,
}

/// Holds a hub's state, and beside it the files that a test makes.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn arg(&self, name: &str) -> String {
        self.path(name).display().to_string()
    }

    /// A hub that was just dropped may hold its lock a moment longer, so that is waited out.
    pub(crate) async fn open(
        &self,
        parts: impl Fn(HubBuilder) -> HubBuilder,
    ) -> Result<Hub, Error> {
        let builder = || {
            let path = env::vars_os().filter(|(name, _)| name == "PATH" || name == "HOME");
            let builder = Hub::builder(self.path("state")).launcher(Arc::new(launcher()));
            parts(builder.environment(Environment::inherit(path), None))
        };
        let open = async {
            loop {
                match builder().open().await {
                    Err(error) if error.is_in_use() => tokio::task::yield_now().await,
                    opened => return opened,
                }
            }
        };
        promptly("the state is free", open).await
    }

    pub(crate) async fn into_world(self, parts: impl Fn(HubBuilder) -> HubBuilder) -> World {
        World { hub: self.open(parts).await.unwrap(), folder: self }
    }

    /// Every file under `name`.
    pub(crate) fn files(&self, name: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        fn collect(path: &Path, files: &mut BTreeMap<PathBuf, Vec<u8>>) -> io::Result<()> {
            if path.is_dir() {
                return path.read_dir()?.try_for_each(|entry| collect(&entry?.path(), files));
            }
            files.insert(path.to_owned(), fs::read(path)?);
            Ok(())
        }
        let mut files = BTreeMap::new();
        collect(&self.path(name), &mut files).unwrap();
        files
    }
}

impl World {
    pub(crate) async fn new() -> Self {
        Self::with(|builder| builder).await
    }

    pub(crate) async fn with(parts: impl Fn(HubBuilder) -> HubBuilder) -> Self {
        Folder(tempfile::tempdir().unwrap()).into_world(parts).await
    }

    /// With the fixture, of which agents have been given nothing.
    pub(crate) async fn with_fixture() -> Self {
        let world = Self::new().await;
        world.add(world.fixture(&[])).await.unwrap();
        world
    }

    pub(crate) async fn close(self) -> Folder {
        self.hub.shutdown().await;
        self.folder
    }

    pub(crate) async fn reopen(self) -> Self {
        self.close().await.into_world(|builder| builder).await
    }

    /// The fixture, keeping the journal that [`World::journal`] reads.
    pub(crate) fn fixture(&self, flags: &[&str]) -> Draft {
        fixture(FIXTURE, &[&["--journal", &self.folder.arg("journal")], flags].concat())
    }

    /// The fixture, with the extra tools that [`World::offer`] last gave it.
    pub(crate) fn fixture_offering(&self, tools: &Value) -> Draft {
        self.offer(tools);
        self.fixture(&["--tools-file", &self.folder.arg("tools.json")])
    }

    pub(crate) fn offer(&self, tools: &impl ToString) {
        fs::write(self.folder.path("tools.json"), tools.to_string()).unwrap();
    }

    /// The rest of each line in the fixture's journal that starts with `event`.
    pub(crate) fn journal(&self, event: &str) -> Vec<String> {
        let journal = fs::read_to_string(self.folder.path("journal")).unwrap_or_default();
        journal.lines().filter_map(|line| Some(line.strip_prefix(event)?.trim().into())).collect()
    }

    /// Every process of the fixture's that has started.
    pub(crate) fn started(&self) -> Vec<Instance> {
        self.journal("start").iter().map(|pid| pid.parse().unwrap()).collect()
    }

    pub(crate) fn nothing_runs(&self) -> bool {
        !self.started().iter().any(Instance::is_running)
    }

    pub(crate) fn status(&self) -> Status {
        self.connector(FIXTURE).unwrap().status
    }

    pub(crate) async fn until_called(&self) {
        eventually("a call arrives", || !self.journal("tools/call").is_empty()).await;
    }

    pub(crate) async fn until_logged(&self, text: &str) {
        let logged = || self.logs(FIXTURE).unwrap().iter().any(|log| log.stderr.contains(text));
        eventually(&format!("the server logs {text:?}"), logged).await;
    }

    /// Stops the fixture, so that its next use starts it.
    pub(crate) async fn stop_fixture(&self) {
        self.disable(FIXTURE).await.unwrap();
        self.enable(FIXTURE).await.unwrap();
    }

    /// The audit log's records of one kind of event, or all for an empty `event`.
    pub(crate) fn audited(&self, event: &str) -> Vec<Value> {
        let log = fs::read_to_string(self.folder.path("state/audit/audit.jsonl")).unwrap();
        let records = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        // Whether a call also has this record depends on the machine's load.
        let records = records.filter(|record| record["event"] != "under-way");
        records.filter(|record| event.is_empty() || record["event"] == event).collect()
    }
}

impl Deref for World {
    type Target = Hub;

    fn deref(&self) -> &Hub {
        &self.hub
    }
}

pub(crate) fn launcher() -> ProcessLauncher {
    ProcessLauncher::default().with_grace(Duration::from_millis(50))
}

pub(crate) fn fixture(name: &str, flags: &[&str]) -> Draft {
    Definition::command(name, ferrule_testkit::fixture(), flags.iter().copied())
}

/// The one sandbox in which a connector is told of the operator's proxy.
pub(crate) fn open_network() -> Sandbox {
    Sandbox::default().network(Network::Open)
}

pub(crate) fn tool(name: &str) -> Value {
    json!({"name": name, "inputSchema": {"type": "object"}})
}

/// Lets `subject` call some of the fixture's tools without asking.
pub(crate) fn auto(subject: impl Into<Subject>, tools: &[&str]) -> Grant {
    Grant::to(subject).on(FIXTURE).tools(tools.iter().copied()).approval(Approval::Auto)
}

/// Adds a connector, gives all of it to everyone, and starts a personal run.
pub(crate) async fn share(tenant: &Tenant, draft: Draft) -> Run {
    let grant = Grant::to(Subject::Everyone).on(draft.name()).tools_matching(Pattern::any());
    tenant.add(draft).await.unwrap();
    tenant.grant(grant.approval(Approval::Auto)).await.unwrap();
    tenant.run(Audience::PERSONAL)
}

pub(crate) fn names(run: &Run) -> Vec<String> {
    run.tools().iter().map(|tool| tool.name().to_owned()).collect()
}

/// Calls one of the fixture's tools.
pub(crate) async fn call(
    run: &Run,
    tool: &str,
    arguments: impl Into<Json>,
) -> Result<ToolResult, CallError> {
    promptly("the call ends", run.call(&format!("mcp__fixture__{tool}"), arguments)).await
}

pub(crate) async fn text(run: &Run, tool: &str, arguments: impl Into<Json>) -> String {
    call(run, tool, arguments).await.unwrap().texts().concat()
}

pub(crate) async fn refusal(run: &Run, tool: &str) -> CallError {
    call(run, tool, json!({})).await.unwrap_err()
}

pub(crate) async fn pid(run: &Run) -> Instance {
    text(run, "pid", json!({})).await.parse().unwrap()
}

pub(crate) async fn variable(run: &Run, name: &str) -> String {
    text(run, "env", json!({"name": name})).await
}

pub(crate) async fn home(run: &Run) -> PathBuf {
    variable(run, "HOME").await.into()
}

/// Connects rmcp's client to `run`.
pub(crate) async fn client<H: ClientHandler>(
    handler: H,
    run: Run,
    era: Era,
) -> RunningService<RoleClient, H> {
    let lifecycle = match era {
        Era::Legacy => ClientLifecycleMode::Initialize,
        Era::Modern => ClientLifecycleMode::Discover {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        },
    };
    handler.serve_with_lifecycle(run.into_transport(), lifecycle).await.unwrap()
}

/// As `assert!(matches!(..))`, and shows the value if it does not match.
macro_rules! assert_like {
    ($value:expr, $pattern:pat $(if $guard:expr)?) => {
        match &$value {
            $pattern $(if $guard)? => {}
            other => panic!("{other:?} is not like {}", stringify!($pattern $(if $guard)?)),
        }
    };
}
pub(crate) use assert_like;

#[track_caller]
pub(crate) fn assert_says(message: &impl ToString, part: &str) {
    let message = message.to_string();
    assert!(message.contains(part), "{message:?} does not say {part:?}");
}
