//! A stored credential reaches no agent, no other connector and no record.

use ferrule_connector_core::{Approval, Audience, CallError, Cause, Identity, Json, Run, limits};
use rmcp::model::CallToolRequestParams;
use serde_json::json;

use crate::support::*;

const KEY: &str = "hunter2/Zq+81\"x";

/// The fixture holds [`KEY`], and `other` holds nothing.
async fn with_a_credential() -> (World, Run) {
    let world = World::new().await;
    let mut boastful = tool("a");
    boastful["description"] = format!("Signs in with {KEY}.").into();
    let draft = world.fixture_offering(&json!([boastful, {"name": KEY}]));
    share(&world, draft.env("API_KEY", KEY).env("REGION", "us-east-1")).await;
    let run = share(&world, fixture("other", &[])).await;
    (world, run)
}

/// JSON strings that each hold [`KEY`].
fn spellings() -> [String; 5] {
    [
        json!(KEY).to_string(),
        r#""\u0068unter2\/Zq+81\u0022x""#.into(),
        r#""https://example.test/?k=hunter2%2FZq%2B81%22x""#.into(),
        json!(json!({"nested": KEY}).to_string()).to_string(),
        json!(json!({"nested": KEY}).to_string().replace('/', r"\/")).to_string(),
    ]
}

fn holding(string: &str) -> Json {
    format!(r#"{{"value":[{string}]}}"#).parse().unwrap()
}

#[track_caller]
fn assert_masked(text: &str) {
    assert!(text.contains("***") && !text.contains("unter2"), "{text}");
}

#[tokio::test]
async fn results_errors_progress_and_descriptions_are_masked() {
    let (world, run) = with_a_credential().await;

    assert_eq!(variable(&run, "API_KEY").await, "***");
    assert_masked(&call(&run, "blob", json!({KEY: 1})).await.unwrap_err().to_string());
    let (sleep, notices) = followed(json!({"ms": 100, "name": "API_KEY"}));
    run.call_with("mcp__fixture__sleep", sleep).await.unwrap();
    assert_eq!(notices()[0].1, "***");
    assert_eq!(run.tools()[0].description().unwrap(), "Signs in with ***.");
    assert_masked(&format!("{:?}", world.connector(FIXTURE).unwrap().withheld));

    drop(run);
    assert_eq!(variable(&world.reopen().await.run(Identity::Owner), "API_KEY").await, "***");
}

#[tokio::test]
async fn an_escaped_spelling_is_masked_in_the_result_and_the_record() {
    let (world, run) = with_a_credential().await;

    for spelling in spellings() {
        let result = call(&run, "echo", holding(&spelling)).await.unwrap();
        assert_masked(&result.members().get("structuredContent").unwrap().to_string());
        assert_masked(world.last_call()["arguments"].as_str().unwrap());
    }
}

#[tokio::test]
async fn a_setting_is_neither_masked_nor_stopped() {
    let (_world, run) = with_a_credential().await;

    assert_eq!(variable(&run, "REGION").await, "us-east-1");
    run.reset();
    let echoed = run.call("mcp__other__echo", json!({"in": "us-east-1"})).await.unwrap();
    assert_says(&echoed.texts().concat(), "us-east-1");
}

#[tokio::test]
async fn a_call_that_carries_another_connector_s_credential_is_denied() {
    let (world, run) = with_a_credential().await;

    for arguments in
        spellings().map(|spelling| holding(&spelling)).into_iter().chain([json!({KEY: 1}).into()])
    {
        let denied = run.call("mcp__other__echo", arguments).await;
        assert_like!(denied, Err(CallError::Denied { reason: Cause::CarriesCredential, .. }));
    }
    for era in ERAS {
        let params = json!({"name": "mcp__other__echo", "_meta": {"note": KEY}});
        let params: CallToolRequestParams = serde_json::from_value(params).unwrap();
        let result = client((), run.clone(), era).await.call_tool(params).await.unwrap();
        assert_eq!(result.is_error, Some(true));
        assert_eq!(world.last_call()["reason"], "carries-credential");
    }
}

#[tokio::test]
async fn not_even_a_connector_s_own_credential_enters_the_queue() {
    let (world, _) = with_a_credential().await;
    world.grant(team(Approval::Ask)).await.unwrap();

    let denied = call(&world.run(bot()), "echo", json!({"key": KEY})).await;
    assert_like!(denied, Err(CallError::Denied { reason: Cause::CarriesCredential, .. }));
    assert!(world.questions().is_empty());
}

#[tokio::test]
async fn a_credential_that_is_set_later_is_guarded_from_then_on() {
    let (world, run) = with_a_credential().await;

    world.set_secret(FIXTURE, "TOKEN", &"second-Secret-9".into()).await.unwrap();
    assert_eq!(variable(&run, "TOKEN").await, "***");
}

#[tokio::test]
async fn a_tenant_cannot_use_the_guard_to_test_a_guess_at_another_s_credential() {
    let (world, _) = with_a_credential().await;
    let run = share(&world.tenant("alice"), fixture(FIXTURE, &[])).await;

    assert_says(&text(&run, "echo", json!({"guess": KEY})).await, "hunter2");
}

#[tokio::test]
async fn a_preview_is_bounded_and_shows_no_part_of_a_credential() {
    let (world, _) = with_a_credential().await;
    let run = world.run(Audience::PERSONAL);
    let preview = async |arguments| {
        call(&run, "echo", arguments).await.unwrap();
        world.last_call()["arguments"].as_str().unwrap().to_owned()
    };

    assert_eq!(preview(json!({"n": 1})).await, r#"{"n":1}"#);
    assert_masked(&preview(json!({"password": "hunter2-unstored"})).await);
    for before in limits::PREVIEW_BYTES - 24..limits::PREVIEW_BYTES {
        let cut =
            preview(json!({"t": format!("{}{KEY}{}", " ".repeat(before), "é".repeat(200))})).await;
        assert!(
            cut.len() <= limits::PREVIEW_BYTES && cut.ends_with('…') && !cut.contains('h'),
            "{cut}"
        );
    }
}
