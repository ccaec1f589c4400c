use std::fs;
use std::os::unix::fs::symlink;

use ferrule_testkit::{Instance, is_running, wait_until};
use serde_json::json;

use crate::home::{Home, finish, fixture, names, pid};

#[test]
fn a_passphrase_file_may_come_before_add() {
    let home = Home::new();
    home.lock();
    fs::write(home.file("phrase"), "correct horse\n").unwrap();
    home.ok(&format!("--passphrase-file phrase add fx {} --ignore-eof", fixture()));
    assert_eq!(home.json("get fx")["command"][1], "--ignore-eof");
}

#[test]
fn a_connector_goes_through_its_whole_life() {
    let home = Home::new();
    assert_eq!(home.json("list"), json!([]));
    assert!(home.ok(&format!("add fx {}", fixture())).contains("echo"));
    let listed = home.json("list")[0].clone();
    assert_eq!(
        (&listed["name"], &listed["status"], &listed["tools"]),
        (&json!("fx"), &json!("connected"), &json!(8))
    );
    home.fails(1, &format!("add fx {}", fixture()), "ferrule remove fx");

    assert_eq!(home.json("disable fx")["status"], "disabled");
    assert!(!is_running(pid(&listed["pids"][0])));
    home.fails(1, "call fx pid", "ferrule enable fx");
    assert_eq!(home.json("enable fx")["status"], "connected");

    home.ok("daemon stop");
    assert_eq!(home.json("get fx")["status"], "idle");
    home.ok("tools fx --snapshot");
    home.ok("remove fx");
    assert_eq!(fs::read_dir(home.state.join("homes")).unwrap().count(), 0);
    home.ok(&format!("add fx {}", fixture()));
    assert!(home.serve("--audience personal").tools().is_empty());
}

#[test]
fn options_may_follow_the_command_unless_two_dashes_come_first() {
    let home = Home::new();
    // `sh` ignores the words after its script, so any can be tried.
    let server = format!("sh -c 'exec {}'", fixture());
    let words = |line: &str| {
        let added = home.json(line);
        (json!(added["command"].as_array().unwrap()[3..]), added["env"].clone())
    };
    assert_eq!(
        words(&format!("add a {server} -y --env K=v --yes -t x --env=L=w -t stdio")),
        (json!(["-y", "--yes", "-t", "x"]), json!({ "K": "***", "L": "***" }))
    );
    assert_eq!(
        words(&format!("add b --env K=v -- {server} --env L=w --json")),
        (json!(["--env", "L=w", "--json"]), json!({ "K": "***" }))
    );
    assert_eq!(
        words(&format!("add c {server} -- --grant-all")),
        (json!(["--grant-all"]), json!({}))
    );
}

#[test]
fn bad_input_names_its_cause_and_stores_nothing() {
    let home = Home::new();
    home.fails(2, "add 'My Docs' sh", "`My-Docs`");
    home.fails(2, "add fx", "<URL | COMMAND>");
    home.fails(2, "add fx --grantall sh", "--grant-all");
    home.fails(2, "add fx -t stdio https://127.0.0.1:9/mcp", "needs a command");
    assert!(!home.fails(2, "add fx sh --env sk-canary", "--env number 1").contains("canary"));
    assert!(!home.fails(2, "add fx API_KEY=canary sh", "--env API_KEY").contains("canary"));
    home.fails(1, "add fx no-such-program", "/usr/bin");
    home.fails(1, "add fx 'sh -c true'", "whole command line");
    assert_eq!(home.json("list"), json!([]));
}

#[test]
fn a_server_that_exits_is_reported_with_its_last_words_and_can_be_added_again() {
    let home = Home::new();
    let error = home.fails(
        1,
        &format!("add fx {} --exit-with 'no \x1b[2Jconfig'", fixture()),
        "exited with status 1",
    );
    assert!(error.contains(r"no \u{1b}[2Jconfig") && error.contains("ferrule logs fx"), "{error}");
    assert_eq!(home.json("list")[0]["status"], "unreachable");
    assert!(home.ok("logs fx").contains(r"no \u{1b}[2Jconfig"));
    assert_eq!(home.json(&format!("add fx {}", fixture()))["status"], "connected");
}

#[test]
fn a_slow_start_is_shown_and_can_be_ended_from_another_command() {
    let home = Home::new();
    let adding =
        home.spawn(&format!("add slow {} --start-delay-ms 600000 --journal ./journal", fixture()));
    let journal = home.scratch.path().join("journal");
    wait_until("it has started", || {
        fs::read_to_string(&journal).is_ok_and(|text| text.ends_with('\n'))
    });
    assert_eq!(home.json("list")[0]["status"], "starting");
    home.ok(&format!("add quick {}", fixture()));

    let started = fs::read_to_string(journal).unwrap();
    let server: Instance = started.trim_start_matches("start ").parse().unwrap();
    assert!(server.is_running());
    home.ok("remove slow");
    assert!(!server.is_running());
    let added = finish(adding);
    assert!(
        added.status == 1
            && added.stderr.contains("Starting slow")
            && added.stderr.contains("stopped")
    );
    assert_eq!(names(&home.json("list")), ["quick"]);
}

#[test]
fn the_adding_shell_is_recorded_and_the_daemons_environment_is_not_passed_on() {
    let mut home = Home::new();
    home.env = vec![("PATH", "/nowhere".into()), ("OPENAI_API_KEY", "canary".into())];
    home.ok("daemon start");

    let bin = home.scratch.path().join("bin");
    fs::create_dir(&bin).unwrap();
    symlink(fixture(), bin.join("server")).unwrap();
    home.env[0].1 = bin.display().to_string();
    home.env.push(("HTTPS_PROXY", "http://me:hunter2@127.0.0.1:9".into()));
    assert!(!home.json("add fx --network open server").to_string().contains("hunter2"));

    let variable =
        |name| home.ok(&format!(r#"call fx env '{{"name":"{name}"}}'"#)).trim().to_owned();
    assert_eq!(variable("PATH"), bin.display().to_string());
    assert_eq!(variable("HTTPS_PROXY"), "http://me:***@127.0.0.1:9");
    assert_eq!([variable("OPENAI_API_KEY"), variable("FERRULE_HOME")], ["", ""]);
    assert!(variable("HOME").starts_with(home.state.join("homes").to_str().unwrap()));
}

#[test]
fn dropped_tools_are_reported_and_a_servers_text_stays_text() {
    let home = Home::new();
    let tools = json!([
        { "name": "broken" },
        { "name": "a\u{1b}]0;b", "description": "c\u{9b}2J\u{202e}", "inputSchema": { "type": "object" } },
    ]);
    fs::write(home.scratch.path().join("tools"), tools.to_string()).unwrap();
    let added = home.ok(&format!("add fx {} --tools-file tools", fixture()));
    assert!(added.contains("broken: missing field `inputSchema`"), "{added}");
    for shown in [added, home.ok("tools fx"), home.ok("tools fx --json")] {
        assert!(!shown.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{shown}");
    }
    assert_eq!(home.json("tools fx")[0]["description"], tools[1]["description"]);
}

#[test]
fn completions_name_the_commands() {
    let script = Home::new().ok("completions bash");
    assert!(script.contains("rotate-key") && script.contains("--grant-all"));
}

#[test]
fn a_working_folder_that_is_gone_is_named_and_replacing_the_command_keeps_the_rest() {
    let home = Home::new();
    let project = home.scratch.path().join("project");
    fs::create_dir(&project).unwrap();
    let mut add = home.command(&format!("add fx --grant-all --env REGION=north {}", fixture()));
    assert!(add.current_dir(&project).output().unwrap().status.success());
    home.ok("daemon stop");
    fs::remove_dir(&project).unwrap();
    home.fails(1, "call fx pid", project.to_str().unwrap());

    assert_eq!(home.json(&format!("add fx --replace {}", fixture()))["status"], "drift");
    assert!(home.ok("review fx --accept").contains("The command has changed"));
    assert_eq!(home.ok(r#"call fx env '{"name":"REGION"}'"#), "north\n");
    assert_eq!(home.explain("pid --audience team"), "ask mode-ask");
}
