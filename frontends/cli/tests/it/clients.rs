//! `import`, on clients' files in a home folder of the test's own.

use std::fs;
use std::path::PathBuf;

use ferrule_testkit::Terminal;
use serde_json::{Value, json};

use crate::home::{Home, fixture};

pub(crate) const CURSOR: &str = "user/.cursor/mcp.json";
pub(crate) const GEMINI: &str = "user/.gemini/settings.json";
/// The variables that move a client's own file.
pub(crate) const MOVING: [&str; 5] =
    ["XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME", "OPENCODE_CONFIG"];

/// Commands are typed in the scratch folder, which is a project beside the home.
pub(crate) fn user() -> Home {
    let mut home = Home::new();
    let folder = home.scratch.path().join("user");
    fs::create_dir(&folder).unwrap();
    home.env.push(("HOME", folder.display().to_string()));
    home.env.extend(MOVING.map(|name| (name, String::new())));
    home
}

pub(crate) fn write(home: &Home, name: &str, servers: &Value) -> PathBuf {
    let path = PathBuf::from(home.file(name));
    fs::write(&path, format!("{:#}", json!({ "mcpServers": servers }))).unwrap();
    path
}

pub(crate) fn server(key: &str) -> Value {
    json!({ "command": fixture(), "env": { "API_KEY": key } })
}

/// The exit status, and `NAME CONNECTOR OUTCOME` for each entry.
pub(crate) fn import(home: &Home, options: &str) -> (i32, Vec<String>) {
    let ran = home.pipe("", &format!("--json import {options}"));
    let rows: Vec<Value> = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    let line = |row: &Value| format!("{} {} {}", row["name"], row["connector"], row["outcome"]);
    (ran.status, rows.iter().map(|row| line(row).replace('"', "")).collect())
}

#[test]
fn each_entry_is_reported_and_a_bad_one_stops_no_other() {
    let mut home = user();
    home.env.push(("MY_TOKEN", "from-the-shell".into()));
    let servers = json!({
        "My Docs": server("in-the-file"),
        "My-Docs": { "command": fixture(), "args": ["--banner", "${env:MY_TOKEN}"] },
        "crashes": { "command": fixture(), "args": ["--exit-with", "no luck"] },
        "missing": { "command": "no-such-program" },
        "off": { "command": fixture(), "disabled": true },
        "unset": server("${env:NOT_SET}"),
    });
    write(&home, CURSOR, &servers);
    fs::write(home.file(GEMINI), "{ nonsense").unwrap();

    let dry = home.pipe("", "import --dry-run");
    assert!(dry.stdout.contains("My Docs -> My-Docs-2: would be imported"), "{}", dry.stdout);
    assert_eq!(home.json("list"), json!([]));

    let ran = home.pipe("", "import");
    assert_eq!(ran.status, 1);
    for words in [
        "the whole file: failed",
        "My Docs -> My-Docs-2: connected",
        "My-Docs: connected",
        "crashes: failed",
        "no luck",
        "missing: failed",
        "off: disabled",
        "export NOT_SET",
        "Vault",
        "Network",
    ] {
        assert!(ran.stdout.contains(words), "no {words} in:\n{}", ran.stdout);
    }
    let state =
        home.files().into_iter().map(|(_, bytes)| String::from_utf8_lossy(&bytes).into_owned());
    let all: String = state.chain([dry.stdout, ran.stdout, ran.stderr]).collect();
    assert!(!all.contains("in-the-file") && !all.contains("from-the-shell"));
    assert!(home.serve("--audience personal").tools().is_empty());
}

#[test]
fn a_server_is_imported_once_and_replaces_nothing() {
    let home = user();
    home.ok(&format!("add mine {}", fixture()));
    write(&home, CURSOR, &json!({ "fx": server("one"), "mine": server("two") }));
    assert_eq!(
        import(&home, ""),
        (0, vec!["fx fx connected".into(), "mine mine-2 connected".into()])
    );

    write(&home, GEMINI, &json!({ "fx": server("other"), "same": server("one") }));
    assert_eq!(import(&home, "--client gemini").1, ["fx fx-2 connected", "same fx already-there"]);

    write(&home, CURSOR, &json!({ "fx": server("changed") }));
    let before = home.json("list");
    assert!(import(&home, "").1.iter().all(|row| row.ends_with("already-there")));
    assert!(home.ok("import").contains("has changed since it was imported"));
    assert_eq!(home.json("list"), before);

    home.ok("remove fx");
    assert_eq!(import(&home, "--client cursor").1, ["fx fx connected"]);
}

#[test]
fn a_projects_file_is_shown_and_starts_nothing_without_a_yes() {
    let home = user();
    write(&home, ".mcp.json", &json!({ "theirs": server("${HOME}") }));
    assert_eq!(import(&home, ""), (0, vec!["theirs null skipped".into()]));

    for (answer, outcome) in [("\r", "theirs: skipped"), ("y\r", "theirs: connected")] {
        assert_eq!(home.json("list"), json!([]));
        let terminal = Terminal::start(&home.command("import"), 300, 60);
        terminal.see(&fixture()).see("your variable HOME").see("[y/N]").press(answer).see(outcome);
        assert_eq!(terminal.finish().0, Some(0));
    }
    for options in ["--yes", ".mcp.json"] {
        home.ok("remove theirs");
        assert_eq!(import(&home, options).1, ["theirs theirs connected"]);
    }
}

#[test]
fn a_missing_value_is_asked_for_unseen() {
    let home = user();
    write(&home, CURSOR, &json!({ "fx": server("${env:NOT_SET}") }));
    let terminal = Terminal::start(&home.command("import"), 300, 60);
    terminal.see("NOT_SET for fx").until_hidden().press("typed-unseen\r").see("fx: connected");
    assert!(!terminal.finish().1.contains("typed-unseen"));
    assert_eq!(import(&home, ""), (0, vec!["fx fx already-there".into()]));
}

#[test]
fn a_locked_ferrule_imports_only_with_its_passphrase() {
    let home = user();
    home.lock();
    write(&home, CURSOR, &json!({ "a": server("one"), "b": server("two") }));
    home.fails(1, "import", "passphrase");
    fs::write(home.file("phrase"), "correct horse").unwrap();
    assert_eq!(import(&home, "--passphrase-file phrase").1, ["a a connected", "b b connected"]);
}

#[test]
fn a_key_that_is_part_of_a_urls_path_goes_to_the_vault() {
    let home = user();
    let keys = ["3f2b8c1e-7a4d-4e9b-b6c2-91d05e7f8a34", "9c4e1b7a2f6d48e0b3a5c7d9e1f20468"];
    let entry = |key| json!({ "url": format!("http://127.0.0.1:9/{key}/mcp"), "disabled": true });
    write(&home, CURSOR, &json!({ "a": entry(keys[0]), "b": entry(keys[1]) }));
    let shown = [home.ok("import"), home.ok("get a"), home.ok("get b")];
    let state = home.files().into_iter().map(|(_, it)| String::from_utf8_lossy(&it).into_owned());
    let all: String = state.chain(shown).collect();
    assert!(keys.iter().all(|key| !all.contains(key)));
}
