//! `ferrule backup` and `restore`, between sled and a real PostgreSQL.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use ferrule_testkit::Database;
use serde_json::{Value, json};

use crate::home::{Home, fixture};
use crate::replicas::replica;

const PHRASE: &str = "correct horse\n";

/// All that a person could see of the state.
fn state(home: &Home) -> [Value; 5] {
    ["grant list", "agent list", "approvals", "secrets list", "task list"].map(|it| home.json(it))
}

#[track_caller]
fn with_phrase(home: &Home, line: &str) {
    let ran = home.pipe(PHRASE, line);
    assert_eq!(ran.status, 0, "`{line}` said: {}", ran.stderr);
}

#[test]
fn a_backup_takes_the_state_from_sled_to_postgresql_and_back() {
    let (old, database) = (Home::with_fixture(), Database::start());
    assert_eq!(old.pipe("north-by-northwest", "secrets set fx REGION").status, 0);
    old.ok("agent add bot --audience team");
    old.ok("grant add fx --agent bot --tools echo,env --mode auto --ceiling 3/1h");
    old.ok("policy fx --agent bot --tool echo --mode propose");
    old.ok("call fx env --agent bot");
    old.pipe("", "call fx echo --agent bot");
    old.ok("task add fx echo Hello");
    let (file, before) = (old.scratch.path().join("all.backup"), state(&old));
    with_phrase(&old, "backup all.backup");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!String::from_utf8_lossy(&fs::read(&file).unwrap()).contains("fixture"));

    let ([one, other], new) = ([(); 2].map(|()| replica(&database)), Home::new());
    assert_eq!(other.json("list"), json!([]));
    with_phrase(&one, &format!("restore {}", file.display()));
    assert_eq!(state(&other), before);
    with_phrase(&other, &format!("backup {} --yes", file.display()));
    with_phrase(&new, &format!("restore {}", file.display()));
    new.ok("daemon stop");
    assert_eq!(state(&new), before);
    for home in [&other, &new] {
        assert_eq!(
            home.ok(r#"call fx env '{"name": "REGION"}' --agent bot"#),
            "north-by-northwest\n"
        );
        home.ok(&format!("approve {}", home.question()));
        home.fails(1, "call fx env --agent bot", "ceiling");
    }
}

#[test]
fn a_restore_changes_nothing_unless_it_can_do_all_and_was_told_to() {
    let home = Home::with_fixture();
    with_phrase(&home, "backup all");
    let own_home = || home.ok(r#"call fx env '{"name": "HOME"}'"#).trim().to_owned() + "/note";
    fs::write(own_home(), "kept").unwrap();
    let (saved, bytes) = (state(&home), fs::read(home.scratch.path().join("all")).unwrap());
    home.ok(&format!("add later --env KEY=value {}", fixture()));
    home.ok("grant revoke fx --audience personal");

    let newer = String::from_utf8_lossy(&bytes).replacen(
        r#""ferrule_backup":1"#,
        r#""ferrule_backup":2"#,
        1,
    );
    for (name, bytes) in
        [("cut", &bytes[..bytes.len() - 1]), ("newer", newer.as_bytes()), ("text", b"notes\n")]
    {
        fs::write(home.scratch.path().join(name), bytes).unwrap();
    }
    fs::File::create(home.scratch.path().join("huge")).unwrap().set_len((2 << 30) + 1).unwrap();
    let before = state(&home);
    for (phrase, line, words) in [
        (PHRASE, "restore all", "--replace"),
        ("wrong horse", "restore all --replace --yes", "not the backup's"),
        (PHRASE, "restore cut --replace --yes", "cut short"),
        (PHRASE, "restore newer --replace --yes", "upgrade the program"),
        (PHRASE, "restore text --replace --yes", "not a backup"),
        (PHRASE, "restore huge --replace --yes", "at most 2 GiB"),
        (PHRASE, "restore missing", "missing"),
        (PHRASE, "backup text/under-a-file", "cannot write"),
        ("short", "backup other", "at least 8"),
    ] {
        let ran = home.pipe(phrase, line);
        assert!(ran.status != 0 && ran.stderr.contains(words), "`{line}` said: {}", ran.stderr);
    }
    assert_eq!(state(&home), before);

    with_phrase(&home, "restore all --replace --yes");
    assert_eq!((state(&home), fs::read_to_string(own_home()).unwrap()), (saved, "kept".into()));
    home.ok("audit verify");
    home.lock();
    assert!(home.pipe(PHRASE, "backup other").stderr.contains("is locked"));
}
