//! Real clients in front of `ferrule serve`, and real servers behind it.

use std::fs;
use std::process::{Command, Stdio};

use ferrule_testkit::{promptly, tool, tools_dir};
use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::NotificationContext;
use rmcp::transport::TokioChildProcess;
use rmcp::{ClientHandler, ClientLifecycleMode, ClientServiceExt, RoleClient, ServiceExt};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::home::{Home, Peer, names};

/// The TypeScript SDK's client, connected to `ferrule serve --audience personal`.
fn typescript(home: &Home, era: &str) -> Peer {
    let serve = home.command("");
    let mut node = Command::new("node");
    node.args(["--input-type=module", "--eval", include_str!("client.mjs"), era])
        .arg(serve.get_program());
    node.envs(serve.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .current_dir(tools_dir());
    let mut peer = Peer::new(node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    assert_eq!(peer.receive(), era);
    peer
}

fn rmcp_transport(home: &Home) -> TokioChildProcess {
    TokioChildProcess::new(tokio::process::Command::from(home.command("serve --audience personal")))
        .unwrap()
}

fn with_memory() -> Home {
    let home = Home::new();
    // The server keeps its graph beside its own code, which tests share.
    let graph = home.scratch.path().join("graph");
    home.ok(&format!(
        "add memory --env MEMORY_FILE_PATH={} -- {}",
        graph.display(),
        tool("mcp-server-memory").display()
    ));
    home
}

fn grant_read_graph(home: &Home) {
    home.ok("tools memory --audience personal --grant read_graph");
    home.ok("policy memory --audience personal --mode auto");
}

#[test]
fn a_typescript_client_sees_a_grant_arrive_and_uses_it() {
    for era in ["legacy", "modern"] {
        let home = with_memory();
        let mut client = typescript(&home, era);
        assert_eq!(client.ask(&json!({ "do": "list" })), json!([]));
        grant_read_graph(&home);
        assert_eq!(client.ask(&json!({ "do": "awaitChange" })), "changed");
        assert_eq!(names(&client.ask(&json!({ "do": "list" }))), ["mcp__memory__read_graph"]);
        let result = client
            .ask(&json!({ "do": "call", "name": "mcp__memory__read_graph", "arguments": {} }));
        assert_eq!(result["structuredContent"], json!({ "entities": [], "relations": [] }));
    }
}

struct Watcher(mpsc::UnboundedSender<()>);

impl ClientHandler for Watcher {
    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.0.send(()).unwrap();
    }
}

#[tokio::test]
async fn with_npx_in_an_empty_state_folder_a_connected_client_gets_the_one_granted_tool() {
    let home = Home::new();
    home.ok("add memory -- npx -y @modelcontextprotocol/server-memory@2026.8.31");
    let (sender, mut changes) = mpsc::unbounded_channel();
    let client = Watcher(sender).serve(rmcp_transport(&home)).await.unwrap();
    assert!(client.list_all_tools().await.unwrap().is_empty());

    grant_read_graph(&home);
    promptly("the client is told", changes.recv()).await;
    let tools = client.list_all_tools().await.unwrap();
    assert_eq!(names(&json!(tools)), ["mcp__memory__read_graph"]);
    let result =
        client.call_tool(CallToolRequestParams::new("mcp__memory__read_graph")).await.unwrap();
    assert_eq!(result.structured_content, Some(json!({ "entities": [], "relations": [] })));
}

#[tokio::test]
async fn every_client_of_either_era_works_with_every_real_server() {
    let home = with_memory();
    let note = home.scratch.path().join("note.txt");
    fs::write(&note, "héllo").unwrap();
    home.ok(&format!(
        "add files -- {} {}",
        tool("mcp-server-filesystem").display(),
        home.scratch.path().display()
    ));
    home.ok(&format!("add everything -- {} stdio", tool("mcp-server-everything").display()));
    assert_eq!(
        home.json(&format!("add time -- {}", tool("mcp-server-time").display()))["era"],
        "modern"
    );
    let mut total = 0;
    for connector in home.json("list").as_array().unwrap() {
        assert_eq!(connector["withheld"], json!([]));
        total += connector["tools"].as_u64().unwrap();
        home.ok(&format!("tools {} --snapshot", connector["name"]));
        home.ok(&format!("mark {} --reach private", connector["name"]));
        home.ok(&format!("policy {} --audience personal --mode auto", connector["name"]));
    }
    let calls = [
        ("mcp__everything__get-sum", json!({ "a": 20, "b": 22 }), "42"),
        ("mcp__files__read_text_file", json!({ "path": note }), "héllo"),
        ("mcp__memory__read_graph", json!({}), "entities"),
        ("mcp__time__get_current_time", json!({ "timezone": "Asia/Tokyo" }), "+09:00"),
    ];
    let check = |result: Value, expected: &str| {
        assert!(
            result["isError"] != true
                && result["content"][0]["text"].as_str().unwrap().contains(expected),
            "{result}"
        );
    };

    let modern =
        ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
    for (era, lifecycle) in [("legacy", ClientLifecycleMode::Initialize), ("modern", modern)] {
        let mut typescript = typescript(&home, era);
        let rust = ().serve_with_lifecycle(rmcp_transport(&home), lifecycle).await.unwrap();
        let listed = names(&typescript.ask(&json!({ "do": "list" })));
        assert_eq!(listed.len() as u64, total);
        assert_eq!(names(&json!(rust.list_all_tools().await.unwrap())), listed);
        for (name, arguments, expected) in &calls {
            check(
                typescript.ask(&json!({ "do": "call", "name": name, "arguments": arguments })),
                expected,
            );
            let params = CallToolRequestParams::new(*name)
                .with_arguments(arguments.as_object().unwrap().clone());
            check(json!(rust.call_tool(params).await.unwrap()), expected);
        }
    }
}
