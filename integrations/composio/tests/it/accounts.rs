//! Consent, each state of an account, and revoking.

use ferrule_connector_core::Status;
use ferrule_connector_core::oauth::SignedOut;
use ferrule_testkit::eventually;
use serde_json::json;

use crate::world::{World, assert_error, assert_fails};

#[tokio::test]
async fn each_state_shows_in_use_and_at_connect_and_ends_when_the_account_is_active() {
    let world = World::with_gmail().await;
    for (state, status, words) in [
        ("INITIALIZING", Status::AwaitingAuth, "awaits consent"),
        ("INITIATED", Status::AwaitingAuth, "awaits consent"),
        ("FAILED", Status::AuthFailed, "declined"),
        ("EXPIRED", Status::AuthFailed, "expired"),
        ("INACTIVE", Status::AuthFailed, "switched off"),
        ("REVOKED", Status::AuthFailed, "revoked"),
        ("NOVEL", Status::AuthFailed, "does not know"),
    ] {
        world.mock.control(&json!({ "status": { "ca_0": state } }));
        assert_error(&world.send().await.unwrap(), words);
        world.assert_stuck(status, "ferrule auth gmail");
        assert_eq!(world.hub.connect("gmail").await.is_ok(), status == Status::AwaitingAuth);
        world.assert_stuck(status, "ferrule auth gmail");
        world.mock.control(&json!({ "status": { "ca_0": "ACTIVE" } }));
        assert_eq!(world.hub.connect("gmail").await.unwrap().status, Status::Connected);
    }
}

#[tokio::test]
async fn declined_abandoned_and_replaced_accounts_are_revoked() {
    let world = World::with_gmail().await;
    assert_fails(world.sign_in("FAILED").await, "declined");
    assert_eq!(world.live(), ["ca_0"]);

    world.fault(&[]);
    tokio::select! {
        ended = world.sign_in("INITIATED") => panic!("{ended:?}"),
        () = eventually("it waits", || world.asked("GET /connected_accounts/ca_2") > 0) => {}
    }
    eventually("it is revoked", || world.live() == ["ca_0"]).await;
    assert!(!world.send().await.unwrap().is_error());

    world.fault(&[json!({ "on": "DELETE /connected_accounts/ca_0", "status": 500 })]);
    assert_fails(world.sign_in("ACTIVE").await, "500");
    assert_eq!(world.live(), ["ca_0"]);

    world.fault(&[json!({ "on": "GET /connected_accounts", "status": 503 })]);
    world.sign_in("ACTIVE").await.unwrap();
    assert_eq!(world.live(), ["ca_4"]);
    assert!(!world.send().await.unwrap().is_error());
    assert_eq!(world.mock.seen("configs").len(), 1);
}

#[tokio::test]
async fn what_could_not_be_revoked_is_remembered() {
    let world = World::with_gmail().await;
    let down = [json!({ "on": "DELETE", "status": 500 })];
    world.fault(&down);
    assert_fails(world.sign_in("FAILED").await, "declined");
    world.fault(&down);
    assert_fails(world.hub.remove("gmail").await, "not revoked");
    assert_eq!(world.live(), ["ca_0", "ca_1"]);

    assert_eq!(world.hub.sign_out("gmail").await.unwrap(), SignedOut::Revoked);
    assert!(world.live().is_empty());
    world.assert_stuck(Status::AwaitingAuth, "ferrule auth gmail");
}

#[tokio::test]
async fn a_link_that_is_no_web_page_is_not_opened() {
    let world = World::with_gmail().await;
    let body = json!({ "connected_account_id": "ca_9", "redirect_url": "file:///nothing" });
    world.fault(&[json!({ "on": "POST /connected_accounts/link", "status": 200, "body": body })]);
    assert_fails(world.sign_in("ACTIVE").await, "not https");
    assert_eq!(world.asked("DELETE /connected_accounts/ca_9"), 1);
}

#[tokio::test]
async fn consent_is_not_awaited_for_ever() {
    let world = World::with_gmail().await;
    let skip_ahead = async {
        eventually("it waits", || world.asked("GET /connected_accounts/ca_1") > 0).await;
        tokio::time::pause();
        tokio::time::advance(ferrule_composio::limits::CONSENT_WAIT).await;
        tokio::time::resume();
    };
    assert_fails(tokio::join!(world.sign_in("INITIATED"), skip_ahead).0, "in time");
}
