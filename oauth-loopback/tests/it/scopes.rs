//! Which scopes are asked for, at first and in a step-up.

use ferrule_oauth_loopback::{Account, Error, State};
use serde_json::json;

use crate::support::{World, challenge, demand, fails, parameter, refusal, reject, sign_in, token};

async fn asked(account: &Account) -> Option<String> {
    parameter(&sign_in(account).await.unwrap(), "scope")
}

async fn reader() -> (World, Account) {
    let world = World::new().await;
    world.describe_server(json!({ "scopes_supported": ["read"] }));
    let account = world.signed_in().await;
    (world, account)
}

#[tokio::test]
async fn the_operator_comes_before_the_challenge_which_comes_before_the_metadata() {
    let cases = [
        (Some("own"), r#"Bearer scope="x y""#, json!(["a", "b"]), Some("own")),
        (None, r#"Bearer scope="x  y x""#, json!(["a", "b"]), Some("x y")),
        (None, r#"Bearer realm="Büro", scope="x""#, json!(["a", "b"]), Some("x")),
        (None, "Bearer", json!(["a", "b", "not\u{1b}one"]), Some("a b")),
        (None, "Bearer scope=\"unclosed", json!(null), None),
    ];
    for (own, header, supported, expected) in cases {
        let world = World::new().await;
        world.describe_server(json!({ "scopes_supported": supported }));
        let account = world.account_with(|settings| settings.scopes.extend(own.map(Into::into)));
        fails!(challenge(&account, None, 401, header).await, Error::SignInNeeded { .. });
        assert_eq!(asked(&account).await.as_deref(), expected);
    }
}

#[tokio::test]
async fn offline_access_is_asked_for_only_where_it_is_offered() {
    let (world, account) = reader().await;
    assert_eq!(asked(&account).await.unwrap(), "read");
    world.describe_provider(json!({ "scopes_supported": ["other", "offline_access"] }));
    let url = sign_in(&account).await.unwrap();
    assert_eq!(parameter(&url, "scope").unwrap(), "read offline_access");
    assert_eq!(parameter(&url, "prompt").unwrap(), "consent");
}

#[tokio::test]
async fn a_step_up_asks_for_the_union_even_after_a_restart() {
    let (world, account) = reader().await;
    demand(&account, "access-1", "write").await.unwrap_err();
    let union = ["read", "write", "admin"].map(String::from).to_vec();
    let error = demand(&account, "access-1", "admin").await;
    fails!(error, Error::SignInNeeded { scopes, .. } if *scopes == union);

    let account = world.account();
    assert_eq!(token(&account).await, "access-1");
    assert_eq!(reject(&account, "access-1").await.unwrap(), "access-2");
    assert_eq!(account.state().await.unwrap(), State::NeedsScopes(union));
    assert_eq!(asked(&account).await.unwrap(), "read write admin");
    assert_eq!(account.state().await.unwrap(), State::SignedIn);
    assert_eq!(demand(&account, "access-2", "admin").await.unwrap(), "access-3");
}

#[tokio::test]
async fn a_pending_step_up_outlives_a_refused_refresh() {
    let (world, account) = reader().await;
    demand(&account, "access-1", "write").await.unwrap_err();
    world.provider.answer("/token", refusal("invalid_grant"));
    reject(&account, "access-1").await.unwrap_err();

    let sign_in = world.account().begin().await.unwrap();
    assert_eq!(parameter(sign_in.url(), "scope").unwrap(), "read write");
    assert_eq!(parameter(sign_in.url(), "client_id").unwrap(), "client-2");
}

#[tokio::test]
async fn a_scope_that_was_asked_for_already_starts_no_further_round() {
    let (_world, account) = reader().await;
    fails!(demand(&account, "access-1", "read").await, Error::ScopeRefused { .. });
    assert_eq!(account.state().await.unwrap(), State::SignedIn);
}

#[tokio::test]
async fn a_plain_403_is_no_oauth_matter() {
    let (world, account) = reader().await;
    assert_eq!(challenge(&account, Some("access-1"), 403, "Bearer").await.unwrap(), None);
    assert_eq!(world.provider.seen("/token").len(), 1);
}
