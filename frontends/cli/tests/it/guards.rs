//! The data-flow guard and the leak guard.

use serde_json::json;

use crate::home::{Home, fixture, request, said};

const TOKEN: &str = "not-a-real-token-0001";

#[test]
fn sending_out_after_private_and_untrusted_needs_a_person_for_the_run_at_most() {
    let home = Home::with_fixture();
    for (tool, reach) in [("env", "private"), ("pid", "untrusted"), ("echo", "sends")] {
        home.ok(&format!("mark fx --tool {tool} --reach {reach}"));
    }
    let mut client = home.serve("--audience personal --only fx");
    let mut call = |tool| said(&client.call(tool, &json!({}))).to_owned();
    assert_eq!([call("env"), call("echo")], ["", "{}"]);
    call("pid");
    assert!(call("echo").starts_with("Approval required"));
    let run = home.json("runs")[0]["id"].clone();
    assert_eq!(home.explain(&format!("echo --audience personal --run {run}")), "ask data-flow");
    assert!(home.ok("runs").contains("private data, untrusted content"));

    let id = home.question();
    home.fails(1, &format!("approve {id} --for always"), "not always");
    home.ok(&format!("approve {id} --for run"));
    assert_eq!([call("echo"), call("echo")], ["{}", "{}"]);

    home.ok(&format!("runs --reset {run}"));
    assert_eq!(call("echo"), "{}");
    let _both_again = [call("env"), call("pid")];
    assert!(call("echo").starts_with("Approval required"));
}

#[test]
fn credentials_stay_with_their_connector_and_settings_are_left_alone() {
    let home = Home::with_fixture();
    home.ok(&format!("add other {} --env API_TOKEN={TOKEN} --env REGION=us-east-1", fixture()));
    assert_eq!(home.ok(r#"call other env '{"name":"API_TOKEN"}'"#), "***\n");
    assert_eq!(home.ok(r#"call other env '{"name":"REGION"}'"#), "us-east-1\n");

    for spelling in [TOKEN.to_owned(), TOKEN.replace('a', r"\u0061")] {
        home.fails(
            1,
            &format!(r#"call fx echo '{{"note":"x {spelling}"}}'"#),
            "carries a stored credential",
        );
    }
    assert_eq!(
        home.ok(&format!(r#"call other echo '{{"note":"{TOKEN}"}}'"#)),
        "{\"note\":\"***\"}\n"
    );
    let as_key = request(1, "tools/call", &json!({ "name": "echo", "_meta": { TOKEN: 1 } }));
    assert!(
        said(&home.serve("--audience personal --only fx").ask(&as_key))
            .contains("stored credential")
    );
    assert_eq!(home.reached("echo"), 0);
    assert!(!home.ok("audit --json").contains("real-token"));
}
