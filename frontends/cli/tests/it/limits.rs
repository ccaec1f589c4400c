//! The limits that `ferrule grant` puts on a grant.

use std::{fs, thread};

use ferrule_testkit::{tool, wait_until};
use rustix::process::Signal;
use serde_json::{Value, json};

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

#[test]
fn a_large_ceiling_is_exact_across_a_stop_and_forfeits_at_most_a_hundredth_in_a_crash() {
    let home = Home::with_fixture();
    home.ok("grant add fx --audience personal --ceiling 1000/1h");
    let left_after_300 = |end: &dyn Fn()| {
        let mut client = home.serve("--audience personal --only fx");
        assert!((0..300).all(|_| said(&client.call("echo", &json!({}))) == "{}"));
        end();
        wait_until("the daemon is gone", || home.pipe("", "daemon status").status == 1);
        home.json("grant list fx")[1]["calls_left"].as_u64().unwrap()
    };
    assert_eq!(left_after_300(&|| drop(home.ok("daemon stop"))), 700);
    assert!((390..=400).contains(&left_after_300(&|| signal(home.daemon(), Signal::KILL))));
}

#[test]
fn a_restriction_neither_widens_access_nor_seems_to_work_when_it_does_not() {
    let home = Home::with_fixture();
    home.ok("agent add bot --audience public --team ops");
    home.ok("grant add fx --everyone --tools '*' --mode auto");
    home.ok("grant suspend fx --audience public");
    home.fails(1, "grant add fx --team ops --deny crash", "must name tools");
    home.fails(1, "grant suspend fx --team osp", "did you mean `ops`?");
    assert_eq!(home.explain("pid --agent bot"), "deny suspended");

    home.ok("grant resume fx --audience public");
    home.ok("grant suspend fx --agent bot");
    home.ok("grant resume fx --agent bot");
    home.fails(1, "grant add fx --everyone --deny 'ehc*'", "no tool");
    home.ok("grant add fx --everyone --deny 'mcp__fx__e*'");
    assert_eq!(home.explain("echo --agent bot"), "deny denied-pattern");
    home.ok("grant revoke fx --everyone");
    assert_eq!(home.explain("pid --agent bot"), "deny revoked");
}

#[test]
fn a_path_rule_confines_the_real_filesystem_server_to_a_folder() {
    let home = Home::new();
    let root = home.scratch.path().canonicalize().unwrap();
    fs::create_dir(root.join("pub")).unwrap();
    for name in ["pub/note", "private"] {
        fs::write(root.join(name), name).unwrap();
    }
    let root = root.display();
    home.ok(&format!("add fs {} {root}", tool("mcp-server-filesystem").display()));
    let grant = "grant add fs --audience team --tools 'read_*' --mode auto";
    home.fails(
        1,
        &format!("{grant} --rule 'read_text_file /pth under /x'"),
        "it takes: head, path, tail",
    );
    home.ok(&format!("{grant} --rule '* /path under {root}/pub'"));

    let read =
        |tool: &str, arguments: Value| format!("call fs {tool} '{arguments}' --audience team");
    let (inside, outside) = (format!("{root}/pub/note"), format!("{root}/pub/../private"));
    assert_eq!(home.ok(&read("read_text_file", json!({ "path": inside }))), "pub/note\n");
    home.fails(1, &read("read_text_file", json!({ "path": outside })), "breaks a rule");
    home.fails(
        1,
        &read("read_multiple_files", json!({ "path": inside, "paths": [outside] })),
        "breaks a rule",
    );
}
