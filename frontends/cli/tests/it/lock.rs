use std::fs;

use crate::home::{Home, fixture};

#[test]
fn with_a_passphrase_only_reading_narrowing_and_agents_own_calls_are_open() {
    let home = Home::with_fixture();
    home.ok("agent add bot --audience team --team red");
    home.fails(1, "call fx echo --agent bot", "approval required");
    let id = home.question();
    assert!(home.pipe("short\n", "lock").stderr.contains("at least 8"));
    home.lock();
    home.ok("daemon stop");

    let widening = [
        &format!("approve {id}"),
        &format!("add more {}", fixture()),
        "call fx pid",
        "tools fx --audience public --grant pid",
        "tools fx --agent bot --revoke pid",
        "policy fx --audience team --mode auto",
        "grant resume fx --audience team",
        "grant remove fx --audience team",
        "grant suspend fx --team red",
        "grant delegate fx --from bot --to bot",
        "mark fx --reach none",
        "agent edit bot --audience personal",
        "agent rotate bot",
        "approvals --forget 1",
        "runs --reset 1",
        "allow fx --network open",
        "allow fx --remove --write journal",
        "isolation --accept",
        "enable fx",
        "remove fx",
        "secrets rotate-key",
        "unlock",
    ];
    for line in widening {
        home.fails(1, line, "Ferrule is locked");
    }
    assert!(home.pipe("mine from now on\n", "lock").stderr.contains("Ferrule is locked"));
    assert!(home.pipe("value\n", "secrets set fx A").stderr.contains("Ferrule is locked"));
    let open = [
        "list",
        "isolation",
        "audit",
        "call fx pid --audience personal",
        &format!("deny {id}"),
        "tools fx --audience team --revoke pid",
    ];
    for line in open.into_iter().chain(["grant suspend fx --agent bot", "disable fx"]) {
        home.ok(line);
    }

    let file = home.scratch.path().join("passphrase");
    fs::write(&file, "wrong horse\n").unwrap();
    home.fails(1, "enable fx --passphrase-file passphrase", "wrong passphrase");
    assert_eq!(home.audit().last().unwrap()["event"], "passphrase-refused");
    fs::File::create(&file).unwrap().set_len(1 << 36).unwrap();
    home.fails(1, "enable fx --passphrase-file passphrase", "wrong passphrase");
    fs::write(&file, "\u{feff}correct horse\r\n").unwrap();
    home.ok("enable fx --passphrase-file passphrase");
    home.ok("allow fx --network none --passphrase-file passphrase");
    home.fails(1, "call fx pid", "Ferrule is locked");
    home.ok("unlock --passphrase-file passphrase");
    home.ok("call fx pid");
}
