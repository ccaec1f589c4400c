//! What agents are shown of a server's tool list.

use ferrule_connector_core::{Audience, Identity, limits};
use serde_json::{Value, json};

use crate::support::*;

fn alias(world: &World, tool: &str) -> String {
    world.explain(&Identity::Owner, FIXTURE, tool).unwrap().alias
}

fn withheld(world: &World) -> Vec<String> {
    let withheld = world.connector(FIXTURE).unwrap().withheld;
    withheld.into_iter().map(|tool| format!("{}: {}", tool.name.unwrap(), tool.reason)).collect()
}

#[tokio::test]
async fn awkward_names_get_safe_aliases_and_are_called_by_their_own() {
    let long = "n".repeat(200);
    let awkward = ["a.b", "a/b", "a b", "a_b", "a__b", "größe", &long, &format!("{long}2")];
    let world = World::new().await;
    let run = share(&world, world.fixture_offering(&awkward.map(tool).into())).await;

    for name in awkward {
        let alias = alias(&world, name);
        assert!(alias.len() <= limits::ALIAS_LENGTH, "{alias}");
        assert!(alias.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)), "{alias}");
        assert!(names(&run).contains(&alias));
        assert_eq!(run.call(&alias, json!({})).await.unwrap().texts(), [name]);
    }
}

#[tokio::test]
async fn a_plain_name_wins_a_contested_alias_in_any_order_and_the_loser_s_grant_does_not_follow() {
    // Clients remember aliases, so this one is frozen.
    let (dotted, plain) = ("a.b", "a_b_2e7336");
    for order in [[dotted, plain], [plain, dotted]] {
        let world = World::new().await;
        world.add(world.fixture_offering(&json!([tool(dotted)]))).await.unwrap();
        world.grant(auto(Audience::TEAM, &[dotted])).await.unwrap();
        assert_eq!(names(&world.run(Audience::TEAM)), [format!("mcp__fixture__{plain}")]);

        world.relist(Value::from(order.map(tool))).await;
        world.accept_all().await;
        assert_eq!(text(&world.run(Identity::Owner), plain, json!({})).await, plain);
        assert_says(&withheld(&world).concat(), "a.b: its alias");
        assert!(world.run(Audience::TEAM).tools().is_empty());
    }
}

#[tokio::test]
async fn a_malformed_or_ambiguous_tool_is_withheld_alone_with_its_reason() {
    let mut other_twin = tool("twin");
    other_twin["description"] = "Different.".into();
    let broken = json!({"name": "broken", "inputSchema": {"type": "string"}});
    let tools = json!([tool("twin"), broken, tool("good"), other_twin]);
    let world = World::new().await;
    let run = share(&world, world.fixture_offering(&tools)).await;

    assert_eq!(text(&run, "good", json!({})).await, "good");
    assert!(!names(&run).iter().any(|name| name.ends_with("twin") || name.ends_with("broken")));
    let [broken, twin] = withheld(&world).try_into().unwrap();
    assert_says(&broken, "broken: its inputSchema");
    assert_says(&twin, "twin: the server lists several");
}

#[tokio::test]
async fn a_definition_changes_only_in_its_name_even_through_the_store() {
    let rest = r##""x-new":[1.50],"inputSchema":{"type":"object","$ref":"#/$defs/a","$defs":{"a":{"maximum":123456789012345678901234567890}}}"##;
    let world = World::new().await;
    let draft = world.fixture_offering(&json!([]));
    world.offer(&format!(r#"[{{"name":"rich",{rest}}}]"#));
    world.add(draft).await.unwrap();
    world.grant(auto(Audience::TEAM, &["rich"])).await.unwrap();

    let world = world.reopen().await;
    let listed = world.run(Audience::TEAM).tools()[0].json().to_string();
    assert_eq!(listed, format!(r#"{{"name":"mcp__fixture__rich",{rest}}}"#));
}

#[tokio::test]
async fn a_cursor_that_repeats_ends_the_list_and_doubles_no_tool() {
    let world = World::new().await;
    let plain = world.add(fixture("plain", &[])).await.unwrap();
    let paged = world.add(world.fixture(&["--repeat-cursor"])).await.unwrap();

    assert_eq!((paged.tools, paged.withheld), (plain.tools, Vec::new()));
    assert_eq!(world.journal("tools/list").len(), 2);
}

#[tokio::test]
async fn a_run_narrowed_to_one_connector_uses_the_server_s_own_names() {
    let world = World::with_fixture().await;
    share(&world, fixture("other", &[])).await;
    world.grant(auto(Audience::TEAM, &["echo"])).await.unwrap();

    let run = world.run(Audience::TEAM).only(FIXTURE).unwrap();
    assert_eq!(names(&run), ["echo"]);
    run.call("echo", json!({})).await.unwrap();
    for hidden in ["pid", "mcp__other__echo"] {
        assert_says(&run.call(hidden, json!({})).await.unwrap_err(), "Unknown tool");
    }
}
