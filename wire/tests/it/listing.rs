//! Reading a server's tools.

use ferrule_wire::{ClientError, ToolDefinition, ToolList, limits};
use serde_json::{Value, json};

use crate::support::{Peer, raw, tool};

/// Lists the tools of a server that answers each cursor with `page(cursor)`.
async fn list(page: impl Fn(Option<&str>) -> Value) -> Result<ToolList, ClientError> {
    let (mut server, client) = Peer::server().await;
    let pages = async {
        loop {
            let request = server.expect("tools/list").await;
            server.reply(&request, page(request["params"]["cursor"].as_str())).await;
        }
    };
    tokio::select! {
        list = client.list_tools() => list,
        never = pages => never,
    }
}

fn names(list: &ToolList) -> Vec<&str> {
    list.tools.iter().map(ToolDefinition::name).collect()
}

fn next(cursor: Option<&str>) -> String {
    cursor.map_or(0, |cursor| cursor.parse::<usize>().unwrap() + 1).to_string()
}

#[tokio::test(start_paused = true)]
async fn pages_are_followed_even_by_an_empty_cursor() {
    let list = list(|cursor| match cursor {
        None => json!({ "tools": [tool("b")], "nextCursor": "" }),
        Some("") => json!({ "tools": [], "nextCursor": "last" }),
        Some(_) => json!({ "tools": [tool("a")], "nextCursor": null }),
    });
    assert_eq!(names(&list.await.unwrap()), ["b", "a"]);
}

#[tokio::test(start_paused = true)]
async fn a_repeated_cursor_ends_the_list_and_repeats_no_tool() {
    let list = list(|_| json!({ "tools": [tool("a"), 7], "nextCursor": "same" })).await.unwrap();
    assert_eq!((names(&list), list.malformed.len()), (vec!["a"], 1));
}

#[tokio::test(start_paused = true)]
async fn endless_pages_are_cut_off() {
    let page = |cursor: Option<&str>| json!({ "tools": [tool(&next(cursor))], "nextCursor": next(cursor) });
    let list = list(page).await.unwrap();
    assert_eq!(list.tools.len(), limits::PAGES);
    assert_eq!(list.malformed[0].reason, "the list goes on past the limit of 1000 pages");
}

#[tokio::test(start_paused = true)]
async fn too_many_tools_are_cut_off() {
    let tools: Value = (0..=limits::TOOLS).collect();
    let list = list(|_| json!({ "tools": tools })).await.unwrap();
    assert!(list.malformed[limits::TOOLS].reason.ends_with("limit of 20000 tools"));
}

#[tokio::test(start_paused = true)]
async fn a_malformed_tool_costs_only_itself() {
    let with = |key: &str, value| {
        let mut tool = tool(key);
        tool[key] = value;
        tool
    };
    let bad = [
        with("inputSchema", json!({ "type": "string" })),
        with("inputSchema", json!({ "type": "object", "required": true })),
        with("annotations", json!({ "readOnlyHint": "yes" })),
        with("description", "x".repeat(limits::TOOL_BYTES).into()),
        tool(""),
        tool(&"n".repeat(limits::TOOL_NAME_BYTES + 1)),
        json!({ "name": "no schema" }),
        Value::Null,
    ];
    let tools = [&[tool("first")][..], &bad, &[tool("files/read v2.0")]].concat();
    let list = list(|_| json!({ "tools": tools })).await.unwrap();

    assert_eq!(names(&list), ["first", "files/read v2.0"]);
    assert_eq!(list.malformed.len(), bad.len());
    assert_eq!(list.malformed[6].name.as_deref(), Some("no schema"));
    assert!(list.malformed[6].reason.contains("inputSchema"));
}

#[tokio::test(start_paused = true)]
async fn a_page_without_tools_is_an_error() {
    assert!(matches!(list(|_| json!({})).await, Err(ClientError::Malformed(_))));
}

#[tokio::test(start_paused = true)]
async fn a_server_without_the_method_has_no_tools() {
    let (mut server, client) = Peer::server().await;
    let (list, ()) = tokio::join!(client.list_tools(), async {
        let request = server.expect("tools/list").await;
        server.refuse(&request, -32601).await;
    });
    assert!(list.unwrap().tools.is_empty());
}

#[test]
fn a_key_repeated_anywhere_in_a_tool_is_malformed() {
    let tool = r#"{"name":"a","inputSchema":{"type":"object","properties":{"p":{},"p":{}}}}"#;
    assert_eq!(ToolDefinition::parse(&raw(tool)).unwrap_err().reason, "the key `p` is repeated");
}

#[test]
fn renaming_changes_the_name_and_nulls_are_left_out() {
    let tool = r#"{"x":1.10,"name":"a","title":null,"inputSchema":{"type":"object"}}"#;
    let renamed = ToolDefinition::parse(&raw(tool)).unwrap().renamed("b");
    assert_eq!(*renamed.json(), raw(r#"{"x":1.10,"name":"b","inputSchema":{"type":"object"}}"#));
}
