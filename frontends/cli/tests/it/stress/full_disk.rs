//! A state folder on a small file system, which fills up.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, thread};

use ferrule_testkit::{is_running, wait_until};
use rustix::process::Signal;
use serde_json::json;

use super::model::Model;
use super::{report, seeded, setting};
use crate::home::{Home, fixture, signal};

const DISK_VARIABLE: &str = "FERRULE_TEST_SMALL_DISK";
const NO_SPACE: &str = "No space left on device";

#[test]
fn a_full_disk_refuses_changes_and_still_opens_and_all_works_once_there_is_room() {
    let Some((home, filler)) = on_a_small_disk() else { return };
    home.ok(&format!("add fx {} --env COLOUR=red", fixture()));
    let state = || ["agent list", "secrets list", "review fx"].map(|line| home.json(line));
    let (before, replace) = (state(), format!("add fx --replace {} --reach", fixture()));
    let changes = ["agent add bot --audience team", "secrets rotate-key", &replace];

    fill(&filler, 0);
    for _ in 0..2 {
        // A start has no half-used block to write in.
        kill(&home);
        for change in changes.into_iter().chain(["secrets remove fx COLOUR", "remove fx"]) {
            home.fails(1, change, NO_SPACE);
        }
        assert_eq!(state(), before);
    }

    let daemon = home.daemon();
    fs::remove_file(&filler).unwrap();
    assert_eq!(home.ok(r#"call fx env '{"name":"COLOUR"}'"#), "red\n");
    for change in changes {
        home.ok(change);
    }
    assert_eq!(home.daemon(), daemon);
    kill(&home);
    assert_eq!(home.json("agent list")[0]["name"], json!("bot"));
    home.ok("audit verify");
}

#[test]
fn a_disk_that_fills_during_writes_loses_nothing_that_was_acknowledged() {
    let Some((home, filler)) = on_a_small_disk() else { return };
    let (mut model, mut rng, rounds) = (Model::new(&home), seeded(), setting("ROUNDS", 2));
    for round in 1..=rounds {
        let (daemon, room) = (home.daemon(), rng.u64(..150_000));
        fill(&filler, room);
        for error in model.work(&mut rng, || ()) {
            let says = |words| error.to_string().contains(words);
            assert!(
                says(NO_SPACE) || says("log cannot be written") || says("cannot save its state"),
                "round {round}: {error}"
            );
        }
        assert_eq!(home.daemon(), daemon);
        if round % 2 == 0 {
            kill(&home);
            home.ok("list");
        }
        fs::remove_file(&filler).unwrap();
        model.check();
    }
    let (steps, records) = (model.steps, model.verify_audit());
    report(&format!("{rounds} rounds: {steps} steps acknowledged, {records} records verified"));
}

/// Runs the calling test again in namespaces where it has a tmpfs. Only that run gets a home there, and
/// the path of a file to fill it with.
fn on_a_small_disk() -> Option<(Home, PathBuf)> {
    if let Some(disk) = env::var_os(DISK_VARIABLE).map(PathBuf::from) {
        let mut home = Home::new();
        home.state = disk.join("state");
        return Some((home, disk.join("filler")));
    }
    let disk = tempfile::tempdir().unwrap();
    let mount = format!(r#"mount -t tmpfs -o size=32m tmpfs "${DISK_VARIABLE}" && exec "$@""#);
    let mut again = Command::new("unshare");
    again.args(["--map-root-user", "--mount", "sh", "-c", &mount, "sh"]);
    again.arg(env::current_exe().unwrap()).args(["--exact", thread::current().name().unwrap()]);
    let output = again.env(DISK_VARIABLE, disk.path()).output().unwrap();
    let said = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success() && said[0].contains("1 passed"), "{}", said.concat());
    report(said[1].trim());
    None
}

/// Leaves about `room` bytes free.
fn fill(filler: &Path, room: u64) {
    let mut file = File::create(filler).unwrap();
    let error = io::copy(&mut io::repeat(0), &mut file).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::StorageFull);
    file.set_len(file.metadata().unwrap().len() - room).unwrap();
}

fn kill(home: &Home) {
    let daemon = home.daemon();
    signal(daemon, Signal::KILL);
    wait_until("the daemon is gone", || !is_running(daemon));
}
