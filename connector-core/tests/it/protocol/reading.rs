//! Resources and prompts need a grant, and do not exist without one.

use ferrule_connector_core::wire::Listing;
use ferrule_connector_core::wire::Verb;
use ferrule_connector_core::{Call, GrantEdit};
use ferrule_testkit::promptly;

use super::*;

fn open_notes() -> Grant {
    tools(Audience::TEAM).resources(pattern("note://open/*")).prompts(pattern("greet"))
}

#[tokio::test]
async fn granting_every_tool_grants_no_resource_and_no_prompt() {
    in_each_pairing(tools(Audience::TEAM), async |pair| {
        let guest = teammate(&pair).await;
        assert_eq!(guest.listed().await, [""; 0]);
        assert_eq!(pair.why_unknown(&guest, A).await, "unknown-tool");
        assert!(!guest.subscribe(A).await);
        let hidden = guest.prompt(GREET, json!({})).await.unwrap_err();
        assert_eq!(pair.last_call()["reason"], "out-of-scope");
        let absent = guest.prompt("mcp__nothing__greet", json!({})).await.unwrap_err();
        assert_eq!(hidden.to_string().replace("fixture", "nothing"), absent.to_string());
        assert_eq!(guest.complete(prompt_reference(GREET), "who", "a").await, Err(hidden));
        let state = state(&guest).await;
        assert_eq!((&state["read"], &state["subscribed"]), (&json!([]), &json!([])));
    })
    .await;
}

#[tokio::test]
async fn what_is_granted_is_listed_read_and_completed_and_nothing_else() {
    in_each_pairing(open_notes(), async |pair| {
        let guest = teammate(&pair).await;
        assert_eq!(guest.listed().await, [A, B, "note://open/{name}", GREET]);
        assert_eq!(guest.read(A).await.unwrap(), "alpha");
        assert_eq!(guest.prompt(GREET, json!({"who": "Ada"})).await.unwrap(), "greet Ada");
        let template = |uri| json!({"type": "ref/resource", "uri": uri});
        for reference in [prompt_reference(GREET), template("note://open/{name}")] {
            assert_eq!(guest.complete(reference, "name", "a").await.unwrap(), "a!");
        }

        assert!(guest.complete(template("note://private/{name}"), "name", "").await.is_err());
        assert!(guest.prompt("mcp__fixture__confide", json!({})).await.is_err());
        for uri in [PRIVATE, "note://open/../private/key", "note://open/%2e%2e/private/key"] {
            pair.why_unknown(&guest, uri).await;
        }
        assert_eq!(state(&guest).await["read"], json!([A]));
    })
    .await;
}

#[tokio::test]
async fn a_server_s_not_found_has_the_code_of_the_client_s_era() {
    in_each_pairing(open_notes(), async |pair| {
        let guest = teammate(&pair).await;
        let absent = guest.read("note://open/none").await.unwrap_err();
        assert_eq!(absent["message"], "No such note");
        // A modern server's code does not tell this error from others.
        let is_legacy = (pair.client, pair.server) == (Era::Legacy, Era::Legacy);
        assert_eq!(absent["code"], if is_legacy { -32002 } else { -32602 });
    })
    .await;
}

#[tokio::test]
async fn a_denied_resource_is_unknown_however_it_is_spelled() {
    in_each_pairing(all(), async |pair| {
        let denial = SelectionEdit::Deny(pattern("note://private/*"));
        pair.edit(Subject::Everyone, GrantEdit::Resources(denial)).await;
        let guest = teammate(&pair).await;
        assert!(!guest.listed().await.concat().contains("private"));
        for uri in [PRIVATE, "note://%70rivate/key", "NOTE://./private//key"] {
            assert_eq!(pair.why_unknown(&guest, uri).await, "denied-pattern");
        }
    })
    .await;
}

#[tokio::test]
async fn one_connector_alone_keeps_its_prompts_names() {
    in_each_pairing(open_notes(), async |pair| {
        let guest = pair.serve(pair.run(Audience::TEAM).only(FIXTURE).unwrap()).await;
        assert_eq!(guest.listed().await.last().unwrap(), "greet");
        assert_eq!(guest.prompt("greet", json!({"who": "Ada"})).await.unwrap(), "greet Ada");
        assert_eq!(pair.why_unknown(&guest, PRIVATE).await, "out-of-scope");
    })
    .await;
}

#[tokio::test]
async fn a_uri_goes_only_to_the_connector_that_lists_it() {
    let (world, era) = (World::new().await, Era::Modern);
    for (name, scheme) in [(FIXTURE, "note"), ("memos", "memo"), ("twin", "memo")] {
        world.add(notebook(name, era, &["--scheme", scheme])).await.unwrap();
    }
    let owner = world.run(Identity::Owner);
    let read = async |run: &Run, uri| run.fetch(Verb::ReadResource, uri, Call::default()).await;

    read(&owner, A).await.unwrap();
    assert_eq!(world.last_call()["connector"], FIXTURE);
    for unclear in ["memo://open/a", "other://open/a"] {
        assert_says(&read(&owner, unclear).await.unwrap_err(), "Resource not found");
        assert_eq!(world.last_call()["connector"], Value::Null);
    }
    read(&owner.only("twin").unwrap(), "memo://open/a").await.unwrap();
}

#[tokio::test]
async fn a_uri_that_its_own_connector_denies_is_not_asked_of_another() {
    let world = World::new().await;
    for (name, scheme) in [(FIXTURE, "note"), ("memos", "memo")] {
        world.add(notebook(name, Era::Modern, &["--scheme", scheme])).await.unwrap();
        let mut grant = Grant::to(Audience::TEAM).on(name).resources(pattern("*"));
        if name == FIXTURE {
            grant.resources.deny(pattern(PRIVATE));
        }
        world.grant(grant.approval(Approval::Auto)).await.unwrap();
    }

    let run = world.run(Audience::TEAM);
    let read = run.fetch(Verb::ReadResource, PRIVATE, Call::default()).await;
    assert_says(&read.unwrap_err(), "Resource not found");
    let record = world.last_call();
    assert_eq!((&record["connector"], &record["outcome"]), (&json!(FIXTURE), &json!("denied")));
}

#[tokio::test]
async fn listing_starts_only_the_connectors_that_have_such_a_grant() {
    let world = World::granting(tools(Audience::TEAM)).await;
    let before = world.started().len();
    let run = world.run(Audience::TEAM);
    assert_eq!(run.list(Listing::Resources).await.unwrap(), []);
    assert_eq!(world.started().len(), before);

    world.grant(all()).await.unwrap();
    assert_eq!(run.list(Listing::Resources).await.unwrap(), []);
    assert_eq!(world.started().len(), before + 1);
}

#[tokio::test]
async fn updates_come_for_as_long_as_the_resource_is_granted() {
    in_each_pairing(open_notes(), async |pair| {
        let guest = teammate(&pair).await;
        assert!(guest.subscribe(A).await && guest.subscribe(B).await);
        does(&guest, "write", json!({"uri": A})).await;
        guest.hears(1, "updated").await;

        pair.edit(Audience::TEAM, GrantEdit::Resources(SelectionEdit::Withdraw(pattern(A)))).await;
        guest.hears(1, "resources/list_changed").await;
        for uri in [A, B] {
            does(&guest, "write", json!({"uri": uri})).await;
        }
        let updates = guest.hears(2, "updated").await;
        assert_eq!(updates.iter().map(|update| &update["uri"]).collect::<Vec<_>>(), [A, B]);
    })
    .await;
}

#[tokio::test]
async fn a_subscription_outlives_a_restart_and_ends_with_its_client() {
    in_each_pairing(open_notes(), async |pair| {
        let (guest, other) = (teammate(&pair).await, teammate(&pair).await);
        assert!(guest.subscribe(A).await);
        pair.stop_fixture().await;
        guest.hears(1, "updated").await;
        does(&other, "write", json!({"uri": A})).await;
        guest.hears(2, "updated").await;

        drop(guest);
        let ends = async { while state(&other).await["subscribed"] != json!([]) {} };
        promptly("the server is told", ends).await;
    })
    .await;
}

#[tokio::test]
async fn a_server_s_new_resource_is_announced() {
    in_each_pairing(open_notes(), async |pair| {
        let guest = teammate(&pair).await;
        assert!(guest.subscribe(A).await);
        let announced = async {
            // The hub may not be listening to a modern server yet, so this goes on until it is.
            for number in (0..).take_while(|_| guest.heard("resources/list_changed").is_empty()) {
                does(&guest, "write", json!({"uri": format!("note://open/{number}")})).await;
            }
        };
        promptly("the client is told", announced).await;
        assert_eq!(guest.heard("tools/list_changed").len(), 0);
    })
    .await;
}

#[tokio::test]
async fn a_uri_past_the_limit_is_unknown() {
    in_each_pairing(all(), async |pair| {
        let uri = format!("note://{}", "x".repeat(ferrule_connector_core::limits::URI_BYTES));
        teammate(&pair).await.read(&uri).await.unwrap_err();
        assert_eq!(pair.last_call()["reason"], "unknown-tool");
    })
    .await;
}
