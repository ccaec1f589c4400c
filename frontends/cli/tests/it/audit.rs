use std::fs;

use ferrule_testkit::wait_until;
use rustix::process::Signal;
use serde_json::Value;

use crate::home::{Home, Peer, finish, signal};

#[test]
fn records_are_filtered_and_followed() {
    let home = Home::with_fixture();
    home.ok(&format!(r#"call fx echo '{{"password":"hunter2","text":"{}"}}'"#, "é".repeat(500)));
    home.fails(1, "call fx pid --audience public", "denied");
    let found = |filter: &str, field: &str| -> Vec<Value> {
        home.json(&format!("audit {filter}"))
            .as_array()
            .unwrap()
            .iter()
            .map(|record| record[field].clone())
            .collect()
    };
    assert_eq!(found("--event call", "tool"), ["echo", "pid"]);
    assert_eq!(found("--audience public --outcome denied --since 1h", "reason"), ["no-grant"]);
    assert_eq!(found("--limit 1", "tool"), ["pid"]);
    assert!(found("--until 1h", "tool").is_empty());
    let preview = found("--tool echo", "arguments")[0].as_str().unwrap().to_owned();
    assert!(
        preview.starts_with(r#"{"password":"***","text":"éé"#) && preview.len() <= 256,
        "{preview}"
    );

    let mut follower = Peer::new(home.spawn("audit --follow --json --event call --limit 1"));
    assert_eq!(follower.receive()["tool"], "pid");
    home.ok("call fx env");
    assert_eq!(follower.receive()["tool"], "env");
}

#[test]
fn verify_finds_each_kind_of_tampering_and_survives_a_key_rotation() {
    let tamperings: [fn(&mut Vec<String>); _] = [
        |lines| lines[1] = lines[1].replace("fx", "fy"),
        |lines| drop(lines.remove(2)),
        |lines| lines.swap(1, 2),
        |lines| drop(lines.pop()),
    ];
    for tamper in tamperings {
        let home = Home::with_fixture();
        home.ok("secrets rotate-key");
        home.ok("daemon stop");
        assert!(home.ok("audit verify").contains("intact"));
        home.ok("daemon stop");

        let path = home.state.join("audit/audit.jsonl");
        let mut lines =
            fs::read_to_string(&path).unwrap().split_inclusive('\n').map(str::to_owned).collect();
        tamper(&mut lines);
        fs::write(path, lines.concat()).unwrap();
        home.ok("call fx pid");
        let verified = home.pipe("", "audit verify");
        assert!(verified.status == 1 && !verified.stdout.is_empty(), "{}", verified.stderr);
    }
}

#[test]
fn a_slow_call_is_on_record_before_it_ends() {
    let home = Home::with_fixture();
    let calling = home.spawn(r#"call fx sleep '{"ms":600000}'"#);
    wait_until("it is on record", || home.ok("audit --event under-way").contains("tool=sleep"));
    signal(home.daemon(), Signal::KILL);
    finish(calling);
    assert_eq!(home.json("audit --tool sleep")[0]["arguments"], r#"{"ms":600000}"#);
    home.fails(2, "audit --event cal", "call");
    home.fails(2, "audit --reason nogrant", "no-grant");
}
