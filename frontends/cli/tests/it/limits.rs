//! The limits that `ferrule grant` puts on a grant.

use std::thread;

use ferrule_testkit::wait_until;
use rustix::process::Signal;
use serde_json::json;

use crate::home::{Home, said, signal};

#[test]
fn sixty_four_callers_against_a_ceiling_of_ten_give_exactly_ten_even_after_kill_9() {
    let home = Home::with_fixture();
    home.ok("grant add fx --audience personal --ceiling 10/1h");
    let clients: Vec<_> = (0..64).map(|_| home.serve("--audience personal --only fx")).collect();
    let replies: Vec<_> = thread::scope(|scope| {
        let calls: Vec<_> = clients
            .into_iter()
            .map(|mut client| scope.spawn(move || client.call("echo", &json!({}))))
            .collect();
        calls.into_iter().map(|call| call.join().unwrap()).collect()
    });
    assert_eq!(replies.iter().filter(|reply| said(reply) == "{}").count(), 10);
    assert_eq!(replies.iter().filter(|reply| said(reply).contains("ceiling")).count(), 54);

    signal(home.daemon(), Signal::KILL);
    wait_until("the daemon is gone", || home.pipe("", "daemon status").status == 1);
    home.fails(1, "call fx echo --audience personal", "ceiling is used up");
    assert_eq!(home.reached("echo"), 10);
    assert_eq!(home.json("grant add fx --audience personal --ceiling 12/1h")["calls_left"], 2);
}

#[test]
fn explain_names_each_limit_in_turn() {
    let home = Home::with_fixture();
    let explain =
        |arguments: &str| home.explain(&format!("echo '{arguments}' --audience personal"));
    let grant =
        |verb: &str, rest: &str| home.ok(&format!("grant {verb} fx --audience personal {rest}"));
    grant("add", "--rule 'echo /path under /srv/notes' --rule 'echo /n range 1..5'");
    assert_eq!(explain(r#"{"path":"/srv/notes/a","n":5}"#), "allow mode-auto");
    for bad in [
        r#"{"path":"/srv/notes/../key","n":1}"#,
        r#"{"path":"/srv/notes"}"#,
        r#"{"path":"/srv/notes","n":"1"}"#,
    ] {
        assert_eq!(explain(bad), "deny argument-rule");
    }
    home.fails(1, "call fx echo --audience personal", "echo /path under /srv/notes");

    grant("add", "--no-rules --level read --mode ask-writes");
    assert_eq!(explain("{}"), "deny level-too-low");
    home.ok("mark fx --tool echo --level read");
    assert_eq!(explain("{}"), "allow read-only");
    grant("add", "--deny 'ec*'");
    assert_eq!(explain("{}"), "deny denied-pattern");
    home.fails(1, "tools fx --audience personal --grant echo", "--lift");
    grant("add", "--lift 'ec*'");
    grant("suspend", "");
    assert_eq!(explain("{}"), "deny suspended");
    grant("resume", "");
    grant("add", "--expires 1s");
    wait_until("it has expired", || explain("{}") == "deny expired");
    grant("revoke", "");
    assert_eq!(explain("{}"), "deny revoked");
    home.fails(1, "grant resume fx --audience personal", "revoked, not suspended");
    grant("remove", "");
    assert_eq!(explain("{}"), "deny no-grant");
}

#[test]
fn malformed_limits_are_refused_with_their_position() {
    let home = Home::with_fixture();
    let before = home.json("grant list");
    let add = |rest: &str| format!("grant add fx --audience team {rest}");
    home.fails(2, &add("--rule 'echo path under /srv'"), "position 6");
    home.fails(2, &add("--rule 'echo /n range 5..x'"), "position 18");
    home.fails(2, &add("--ceiling 10/soon"), "position 4");
    home.fails(2, &add("--expires 2020-01-01"), "in the past");
    home.fails(2, &add(""), "--tools");
    home.fails(1, &add("--rule 'ehco /n equals 1'"), "did you mean `echo`?");
    home.fails(1, "tools fx --audience team --revoke 'ecoh*'", "no tool");
    assert_eq!(home.json("grant list"), before);
}

#[test]
fn teams_decide_before_the_audience_and_the_strictest_mode_applies() {
    let home = Home::with_fixture();
    home.ok("agent add bot --audience personal --team red,blue");
    home.ok("grant add fx --team red --tools echo,pid --mode auto");
    home.ok("grant add fx --team blue --tools echo --mode ask");
    let decisions = ["echo", "pid", "env"].map(|tool| home.explain(&format!("{tool} --agent bot")));
    assert_eq!(decisions, ["ask mode-ask", "allow mode-auto", "deny out-of-scope"]);
}

#[test]
fn a_delegation_follows_its_parent_and_spends_its_ceiling() {
    let home = Home::with_fixture();
    for agent in ["lead", "aide", "temp"] {
        home.ok(&format!("agent add {agent} --audience personal"));
    }
    home.ok("grant add fx --agent lead --deny env --ceiling 2/1d");
    home.ok("grant delegate fx --from lead --to aide --tools 'e*'");
    home.ok("grant delegate fx --from aide --to temp");
    home.fails(1, "grant delegate fx --from temp --to lead", "already has a grant");
    let temp = |tool: &str| home.explain(&format!("{tool} --agent temp"));
    assert_eq!(
        ["echo", "env", "pid"].map(temp),
        ["allow mode-auto", "deny denied-pattern", "deny out-of-scope"]
    );

    home.ok("call fx echo --agent temp");
    home.ok("call fx echo --agent aide");
    home.fails(1, "call fx echo --agent lead", "ceiling");
    home.ok("grant add fx --agent lead --ceiling none");
    home.ok("grant suspend fx --agent lead");
    assert_eq!(temp("echo"), "deny suspended");
    home.ok("grant revoke fx --agent lead");
    home.ok("grant add fx --agent lead --tools echo");
    assert_eq!(
        [temp("echo"), home.explain("echo --agent lead")],
        ["deny revoked", "allow mode-auto"]
    );
}
