use serde_json::json;

use crate::home::{Home, fixture, names};

fn decision(home: &Home, who: &str, tool: &str) -> String {
    home.explain(&format!("{tool} {who}"))
}

#[test]
fn each_audience_starts_with_nothing_and_its_own_default_mode() {
    let home = Home::new();
    home.ok(&format!("add fx {}", fixture()));
    for (audience, expected) in
        [("personal", "ask mode-ask"), ("team", "ask mode-ask"), ("public", "deny mode-deny")]
    {
        let who = format!("--audience {audience}");
        assert_eq!(decision(&home, &who, "echo"), "deny no-grant");
        home.ok(&format!("tools fx {who} --grant 'echo, mcp__fx__pid,'"));
        assert_eq!(
            [decision(&home, &who, "echo"), decision(&home, &who, "pid")],
            [expected, expected]
        );
        assert_eq!(decision(&home, &who, "env"), "deny out-of-scope");
    }
}

#[test]
fn grant_all_reaches_personal_and_team_and_asks() {
    let home = Home::new();
    home.ok(&format!("add fx {} --grant-all", fixture()));
    for tool in home.json("tools fx").as_array().unwrap() {
        let decisions = ["personal", "team", "public"]
            .map(|audience| tool["audiences"][audience]["decision"].clone());
        assert_eq!(decisions, ["ask", "ask", "deny"]);
    }
}

#[test]
fn modes_are_set_for_the_connector_and_for_one_tool() {
    let (home, who) = (Home::with_fixture(), "--audience personal");
    home.ok("policy fx --audience personal --tool echo --mode approval");
    assert_eq!(
        [decision(&home, who, "echo"), decision(&home, who, "pid")],
        ["ask mode-ask", "allow mode-auto"]
    );
    home.ok("policy fx --audience personal --tool echo --reset");
    assert_eq!(decision(&home, who, "echo"), "allow mode-auto");
    home.ok("tools fx --audience personal --revoke 'e*'");
    let tools = home.json("tools fx --audience personal");
    let granted = json!(
        tools.as_array().unwrap().iter().filter(|tool| tool["granted"] == true).collect::<Vec<_>>()
    );
    assert_eq!(names(&granted), ["blob", "crash", "pid", "set_tools", "sleep"]);
}

#[test]
fn an_agent_follows_its_audience_until_it_has_a_grant_of_its_own() {
    let (home, who) = (Home::with_fixture(), "--agent bot");
    let token =
        home.json("agent add bot --audience personal --team red --team blue")["token"].clone();
    assert_eq!(
        home.json("agent list"),
        json!([{ "name": "bot", "audience": "personal", "teams": ["blue", "red"] }])
    );
    assert_eq!(decision(&home, who, "echo"), "allow mode-auto");
    assert_eq!(home.json("agent edit bot --audience team --no-teams")["teams"], json!([]));
    assert_eq!(decision(&home, who, "echo"), "ask mode-ask");

    home.ok("tools fx --agent bot --revoke pid");
    assert_eq!(
        [decision(&home, who, "echo"), decision(&home, who, "pid")],
        ["ask mode-ask", "deny out-of-scope"]
    );
    assert_eq!(home.json("explain fx echo --agent bot")["subject"], json!({ "agent": "bot" }));

    let rotated = home.json("agent rotate bot")["token"].clone();
    assert_ne!(rotated, token);
    let stored = home
        .files()
        .into_iter()
        .map(|(_, bytes)| String::from_utf8_lossy(&bytes).into_owned())
        .collect::<String>();
    assert!(
        !stored.contains(token.as_str().unwrap()) && !stored.contains(rotated.as_str().unwrap())
    );

    home.ok("agent remove bot");
    home.ok("agent add bot --audience team");
    assert_eq!(decision(&home, who, "pid"), "ask mode-ask");
}

#[test]
fn a_mistyped_name_gets_a_suggestion_and_changes_nothing() {
    let home = Home::with_fixture();
    home.ok("agent add helper --audience team");
    let records = home.audit().len();
    home.fails(1, "get fxx", "did you mean `fx`?");
    home.fails(1, "tools fx --audience public --grant pid,ehco", "did you mean `echo`?");
    home.fails(1, "tools fx --audience Personal --grant pid", "did you mean `personal`?");
    home.fails(1, "policy fx --agent hleper --mode auto", "did you mean `helper`?");
    home.fails(1, "serve --audience persnal", "did you mean `personal`?");
    home.fails(1, "serve --audience team --only fxx", "did you mean `fx`?");
    home.fails(1, "agent add helper --audience team", "already exists");
    home.fails(2, "policy fx --audience team --mode yes", "ask-writes");
    home.fails(2, "tools fx --grant pid", "--audience");
    home.fails(2, "tools fx --audience team --grant 'get_[ab]'", "position 5");
    home.fails(2, "serve", "--audience");
    assert_eq!(home.audit().len(), records);
}
