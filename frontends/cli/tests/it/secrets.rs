use std::fs;

use serde_json::json;

use crate::home::{Home, fixture};

const READ: &str = r#"call fx env '{"name":"API_KEY","log":true}'"#;

#[test]
fn a_secret_reaches_its_server_and_nothing_else() {
    let mut home = Home::new();
    home.env.push(("FROM_SHELL", "canary-shell".into()));
    let server = format!("sh -c 'echo \"$@\" >&2; exec {}' sh --token canary-arg", fixture());
    let mut shown =
        home.ok(&format!("add fx --env API_KEY=canary-env --env FROM_SHELL -- {server}"));
    assert_eq!(home.ok(READ), "***\n");
    assert_eq!(home.ok(r#"call fx env '{"name":"FROM_SHELL"}'"#), "canary-shell\n");

    for line in ["get fx", "list", "status", "logs fx", "secrets list"] {
        shown += &(home.ok(line) + &home.json(line).to_string());
    }
    assert!(shown.contains("--token ***") && shown.contains("[stdout] API_KEY=***"), "{shown}");
    home.ok("daemon stop");
    shown.extend(home.files().iter().map(|(_, bytes)| String::from_utf8_lossy(bytes)));
    assert!(!shown.contains("canary"));
}

#[test]
fn secrets_are_set_from_standard_input_and_apply_to_the_next_call() {
    let home = Home::with_fixture();
    for (typed, value) in [("one\n", "one\n"), ("\u{feff}two\r\n", "two\n"), (" a\nb", " a\nb\n")] {
        assert_eq!(home.pipe(typed, "secrets set fx API_KEY").status, 0);
        assert_eq!(home.ok(READ), value);
    }
    assert_eq!(home.json("secrets list"), json!([{ "connector": "fx", "name": "API_KEY" }]));
    home.fails(2, "secrets set fx API_KEY", "empty");
    assert!(home.pipe(&"x".repeat(200_000), "secrets set fx API_KEY").stderr.contains("128 KiB"));
    home.fails(1, "secrets remove fx API_KYE", "did you mean `API_KEY`?");
    home.ok("secrets remove fx API_KEY");
    assert_eq!((home.ok(READ).as_str(), home.json("secrets list fx")), ("\n", json!([])));
}

#[test]
fn a_key_file_is_rotated_in_place() {
    let home = Home::new();
    home.ok(&format!("add fx {} --env API_KEY=value", fixture()));
    let key = || fs::read(home.state.join("master.key")).unwrap();
    let before = key();
    assert_eq!(home.json("secrets rotate-key")["key_source"], "file");
    assert_ne!(key(), before);
    home.ok("daemon stop");
    assert_eq!(home.ok(READ), "value\n");
}

#[test]
fn a_key_from_the_environment_is_rotated_by_the_operator_and_a_wrong_one_changes_nothing() {
    let (mut home, old, new) = (Home::new(), "1".repeat(64), "2".repeat(64));
    home.env = vec![("FERRULE_MASTER_KEY", old)];
    home.ok(&format!("add fx {} --env API_KEY=value", fixture()));
    assert!(home.pipe("short", "secrets rotate-key").stderr.contains("64"));
    assert_eq!(home.pipe(&format!("{new}\n"), "secrets rotate-key").status, 0);
    home.ok("daemon stop");

    let in_store = |home: &Home| {
        let files = home.files().into_iter();
        files.filter(|(path, _)| !path.ends_with("daemon.log")).collect::<Vec<_>>()
    };
    let before = in_store(&home);
    home.fails(1, "list", "master key");
    home.env.clear();
    home.fails(1, "list", "FERRULE_MASTER_KEY");
    assert!(in_store(&home) == before);

    home.env = vec![("FERRULE_MASTER_KEY", new)];
    assert_eq!(home.ok(READ), "value\n");
}
