//! Published servers behind the hub, and rmcp's client in front of it.

use std::fs;

use ferrule_connector_core::wire::Era;
use ferrule_connector_core::{Approval, Audience, Definition, Draft, Grant, Run};
use ferrule_testkit::promptly;
use rmcp::model::{CallToolRequestParams, CallToolResult};
use serde_json::{Value, json};

use crate::support::*;

fn server(name: &str, args: &[&str]) -> Draft {
    let program = ferrule_testkit::tool(&format!("mcp-server-{name}"));
    Definition::command(name, program, args.iter().copied())
}

/// Lists and calls with a client of each era. Both must get the same, which is returned as JSON.
async fn ask(run: &Run, tool: &'static str, arguments: Value) -> Value {
    let mut answers = Vec::new();
    for era in ERAS {
        let client = client((), run.clone(), era).await;
        let listed = client.list_all_tools().await.unwrap();
        assert_eq!(listed.into_iter().map(|tool| tool.name).collect::<Vec<_>>(), names(run));

        let arguments = arguments.as_object().unwrap().clone();
        let call = client.call_tool(CallToolRequestParams::new(tool).with_arguments(arguments));
        let CallToolResult { content, structured_content, is_error, .. } =
            promptly("the server answers", call).await.unwrap();
        assert_ne!(is_error, Some(true), "{content:?}");
        answers.push(json!({"content": content, "structured": structured_content}));
    }
    assert_eq!(answers[0], answers[1]);
    answers.remove(0)
}

#[tokio::test]
async fn everything() {
    let world = World::new().await;
    let run = share(&world, server("everything", &[])).await;
    assert_eq!(world.connector("everything").unwrap().withheld, []);

    let echo = ask(&run, "mcp__everything__echo", json!({"message": "héllo\n"})).await;
    assert_eq!(echo["content"][0]["text"], "Echo: héllo\n");
    let image = ask(&run, "mcp__everything__get-tiny-image", json!({})).await;
    assert_eq!(image["content"][1]["mimeType"], "image/png");
    let city = json!({"location": "Chicago"});
    let weather = ask(&run, "mcp__everything__get-structured-content", city).await;
    assert!(weather["structured"]["temperature"].is_number());
}

#[tokio::test]
async fn filesystem() {
    let world = World::new().await;
    let (folder, file) = (world.folder.arg("files"), world.folder.arg("files/notes.txt"));
    fs::create_dir(&folder).unwrap();
    fs::write(&file, "kept").unwrap();
    world.add(server("filesystem", &[&folder])).await.unwrap();
    let grant = Grant::to(Audience::PERSONAL).on("filesystem").approval(Approval::Auto);
    world.grant(grant.tools_matching("read_*".parse().unwrap())).await.unwrap();
    let run = world.run(Audience::PERSONAL);

    let write = json!({"path": file, "content": "lost"});
    assert_says(&run.call("mcp__filesystem__write_file", write).await.unwrap_err(), "Unknown tool");
    let read = ask(&run, "mcp__filesystem__read_text_file", json!({"path": file})).await;
    assert_eq!(read["content"][0]["text"], "kept");
}

#[tokio::test]
async fn a_memory_lasts_for_its_audience_and_never_passes_to_another() {
    // Left alone, the server keeps its file beside its own code.
    let script = r#"MEMORY_FILE_PATH="$HOME/memory.jsonl" exec "$0""#;
    let program = ferrule_testkit::tool("mcp-server-memory").display().to_string();
    let world = World::new().await;
    let personal =
        share(&world, Definition::command("memory", "sh", ["-c", script, &program])).await;
    let entities = json!([{"name": "Ada", "entityType": "person", "observations": ["private"]}]);
    personal.call("mcp__memory__create_entities", json!({"entities": entities})).await.unwrap();
    drop(personal);

    let world = world.reopen().await;
    for (audience, known) in [(Audience::PERSONAL, entities), (Audience::TEAM, json!([]))] {
        let graph = ask(&world.run(audience), "mcp__memory__read_graph", json!({})).await;
        assert_eq!(graph["structured"]["entities"], known);
    }
}

#[tokio::test]
async fn time_in_the_modern_era() {
    let world = World::new().await;
    let run = share(&world, server("time", &["--local-timezone", "UTC"])).await;
    assert_eq!(world.connector("time").unwrap().era, Some(Era::Modern));

    let noon = json!({"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"});
    assert_says(&ask(&run, "mcp__time__convert_time", noon).await, "T21:00:00+09:00");
}
