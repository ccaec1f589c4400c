use ferrule_testkit::wait_until;
use rustix::process::Signal;
use serde_json::json;

use crate::home::{Home, Peer, call, finish, request, said, signal};

const ASK: &str = r#"call fx echo '{"n":12345678901234567890123}' --audience team"#;

/// Someone at `ferrule approvals --follow`, once calls wait for them.
fn attendant(home: &Home) -> Peer {
    let mut attendant = Peer::new(home.spawn("approvals --follow --json"));
    home.ok("tools fx --audience public --grant env");
    home.ok("policy fx --audience public --mode propose");
    home.pipe("", "call fx env --audience public");
    home.ok(&format!("deny {}", attendant.receive()["id"]));
    attendant
}

#[test]
fn the_same_call_passes_once_after_approval() {
    let home = Home::with_fixture();
    let error = home.fails(1, ASK, "approval required");
    let id = home.question();
    assert!(error.contains(&id) && home.fails(1, ASK, &id).contains("approval required"));
    let listed = home.ok("approvals --json");
    assert!(
        listed.contains(r#""arguments": {"n":12345678901234567890123}"#)
            && listed.contains(r#""tool": "echo""#)
    );

    home.ok("daemon stop");
    home.ok(&format!("approve {id}"));
    home.fails(1, &format!("deny {id}"), "already answered");
    home.ok(ASK);
    home.fails(1, ASK, "approval required");
    assert_eq!(home.reached("echo"), 1);

    home.ok(&format!("deny {}", home.question()));
    home.fails(1, ASK, "a person said no");
    home.fails(1, "approve 0123", "ferrule approvals");
}

#[test]
fn always_makes_a_standing_rule_that_can_be_listed_and_removed() {
    let home = Home::with_fixture();
    for (verb, decision) in [("approve", "allow standing-allow"), ("deny", "deny standing-deny")] {
        home.fails(1, ASK, "approval required");
        let id = home.question();
        home.ok(&format!("{verb} {id} --for always --expires 2h"));
        assert_eq!(home.explain("echo --audience team"), decision);
        assert_eq!(home.json("approvals --standing")[0]["id"], id);
        home.ok(&format!("approvals --forget {id}"));
        assert_eq!(home.explain("echo --audience team"), "ask mode-ask");
    }
}

#[test]
fn a_call_waits_while_someone_follows_and_of_racing_answers_one_counts() {
    let home = Home::with_fixture();
    let (mut attendant, mut client) = (attendant(&home), home.serve("--audience team --only fx"));
    let params = json!({ "name": "echo", "arguments": {}, "_meta": { "progressToken": 7 } });
    let notice = client.ask(&request(1, "tools/call", &params));
    let id = attendant.receive()["id"].as_str().unwrap().to_owned();
    assert!(notice["params"]["message"].as_str().unwrap().contains(&id));

    let answers: Vec<_> = (0..8).map(|_| home.spawn(&format!("approve {id} --for run"))).collect();
    assert_eq!(answers.into_iter().map(finish).filter(|ran| ran.status == 0).count(), 1);
    assert_eq!(said(&client.reply()), "{}");
    assert_eq!(said(&client.call("echo", &json!({ "a": 1 }))), r#"{"a":1}"#);
    assert_eq!(
        (home.reached("echo"), home.explain("echo --audience team").as_str()),
        (2, "ask mode-ask")
    );
}

#[test]
fn a_revocation_or_drift_while_a_call_waits_ends_it_and_a_late_yes_changes_nothing() {
    let tool = |description| json!([{ "name": "extra", "description": description, "inputSchema": { "type": "object" } }]);
    let drift = format!("call fx set_tools '{}'", json!({ "tools": tool("new") }));
    for change in ["grant revoke fx --audience team", &drift] {
        let home = Home::with_fixture();
        home.offer(&tool("old"));
        home.ok("disable fx");
        home.ok("enable fx");
        home.ok("tools fx --snapshot");
        let (_attendant, mut client) = (attendant(&home), home.serve("--audience team --only fx"));
        client.send(&call(1, "extra", &json!({})));
        let id = home.question();

        home.ok(change);
        assert_eq!(client.reply()["error"]["message"], "Unknown tool: extra");
        home.ok(&format!("approve {id}"));
        assert_eq!(client.call("extra", &json!({}))["error"]["message"], "Unknown tool: extra");
        assert_eq!(home.reached("extra"), 0);
    }
}

#[test]
fn a_red_line_is_proposed_and_the_agent_can_look_up_what_came_of_it() {
    let home = Home::with_fixture();
    home.ok("mark fx --tool echo --red-line");
    let mut client = home.serve("--audience personal");
    assert!(client.tools().contains(&"ferrule_proposal_outcome".to_owned()));
    let proposed = client.call("mcp__fx__echo", &json!({ "a": 1 }));
    let id = proposed["result"]["_meta"]["ferrule/proposal"].as_str().unwrap();
    let mut look_up = || client.call("ferrule_proposal_outcome", &json!({ "id": id }));
    assert!(said(&look_up()).contains("pending") && home.reached("echo") == 0);

    home.fails(1, &format!("approve {id} --for always"), "only once");
    assert!(home.ok(&format!("approve {id}")).contains(r#"{"a":1}"#));
    home.fails(1, &format!("approve {id}"), "already answered");
    assert_eq!(look_up()["result"]["structuredContent"], json!({ "a": 1 }));
    assert_eq!(home.reached("echo"), 1);
}

#[test]
fn kill_9_around_an_approved_proposal_never_runs_it_twice() {
    let home = Home::with_fixture();
    home.ok("policy fx --audience personal --mode propose");
    // The last round waits for the call itself; the others fall before, in and after the write.
    for delay in (0..12).map(Some).chain([None]) {
        let before = home.reached("sleep");
        home.fails(1, r#"call fx sleep '{"ms":40}' --audience personal"#, "proposed");
        let (id, daemon) = (home.question(), home.daemon());
        home.ok("call fx pid");
        let approving = home.spawn(&format!("approve {id}"));
        match delay {
            Some(step) => std::thread::sleep(std::time::Duration::from_millis(step * step / 2)),
            None => wait_until("it is running", || home.reached("sleep") > before),
        }
        signal(daemon, Signal::KILL);
        finish(approving);
        wait_until("the daemon is gone", || !ferrule_testkit::is_running(daemon));

        home.pipe("", &format!("approve {id}"));
        let all = home.json("approvals --all");
        let state =
            &all.as_array().unwrap().iter().find(|question| question["id"] == id).unwrap()["state"];
        let ran = home.reached("sleep") - before;
        assert!(
            (state == "ran" && ran == 1) || (state == "unknown" && ran <= 1),
            "{state} after {ran} calls"
        );
    }
    home.ok("audit verify");
}

#[test]
fn always_does_not_outlive_the_grant_that_it_was_said_under() {
    let home = Home::with_fixture();
    home.fails(1, ASK, "approval required");
    home.ok(&format!("approve {} --for always", home.question()));
    home.ok("grant revoke fx --audience team");
    home.ok("tools fx --audience team --grant echo");
    assert_eq!(home.explain("echo --audience team"), "ask mode-ask");
}

#[test]
fn a_proposal_outlasts_a_suspension_and_a_refusal_gives_its_true_reason() {
    let home = Home::with_fixture();
    home.ok("policy fx --audience team --mode propose");
    home.fails(1, ASK, "proposed");
    let approve = format!("approve {}", home.question());
    home.ok("grant suspend fx --audience team");
    home.fails(1, &approve, "still pending. Denied: the grant is suspended");
    home.ok("grant revoke fx --audience team");
    assert!(home.pipe("", &approve).stderr.contains("the grant is revoked"));
    assert_eq!((home.json("approvals"), home.reached("echo")), (json!([]), 0));
}
