use std::fs;
use std::os::unix::fs::PermissionsExt;

use ferrule_testkit::{Instance, is_running, wait_until};
use rustix::process::Signal;
use serde_json::json;

use crate::home::{Home, finish, fixture, pid, signal};

#[test]
fn commands_that_start_together_share_one_daemon_and_lose_no_change() {
    let home = Home::new();
    let lines = (0..12)
        .flat_map(|n| [format!("agent add a{n} --audience team"), "status --json".to_owned()]);
    let children: Vec<_> = lines.map(|line| home.spawn(&line)).collect();
    for (ran, index) in children.into_iter().map(finish).zip(0..) {
        assert_eq!(ran.status, 0, "{}", ran.stderr);
        assert!(index % 2 == 0 || ran.stdout.contains(&format!("\"pid\": {},", home.daemon())));
    }
    assert_eq!(home.json("agent list").as_array().unwrap().len(), 12);
}

#[test]
fn status_and_stop_start_nothing() {
    let home = Home::new();
    let status = home.pipe("", "daemon status --json");
    assert_eq!(
        (status.status, serde_json::from_str(&status.stdout).unwrap()),
        (1, json!({ "running": false, "pid": null }))
    );
    home.ok("daemon stop");
    assert!(!home.state.exists());
}

#[test]
fn the_state_and_the_socket_are_private_even_in_a_deep_folder() {
    let mut home = Home::new();
    home.state = home.state.join("deep ".repeat(40));
    home.ok("daemon start");
    let mode = |name| fs::metadata(home.state.join(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!(
        [".", "control.sock", "master.key", "audit/audit.jsonl"].map(mode),
        [0o700, 0o600, 0o600, 0o600]
    );
}

#[test]
fn after_kill_9_nothing_is_left_running_and_nothing_is_lost() {
    let home = Home::new();
    let stubborn = format!("sh -c 'trap \"\" TERM; {} --ignore-eof; true'", fixture());
    home.ok(&format!("add fx --grant-all -- {stubborn}"));
    let server: Instance = home.ok("call fx pid").parse().unwrap();
    assert!(server.is_running());
    let mut client = home.serve("--audience team");

    signal(home.daemon(), Signal::KILL);
    wait_until("the server is gone", || !server.is_running());
    assert_eq!((client.line().as_str(), client.child.wait().unwrap().code()), ("", Some(1)));
    assert_eq!(home.audit().last().unwrap()["tool"], "pid");
    assert_eq!(home.serve("--audience team").tools().len(), 8);
    assert_eq!(home.json("get fx")["status"], "idle");
}

#[test]
fn a_daemon_in_the_foreground_stops_cleanly_on_sigterm() {
    let home = Home::new();
    let running = home.spawn("daemon run");
    wait_until("it is up", || home.pipe("", "daemon status").status == 0);
    assert_eq!(home.daemon(), running.id());
    home.fails(1, "daemon run", "already running");
    let server = pid(&home.json(&format!("add fx {}", fixture()))["pids"][0]);

    signal(running.id(), Signal::TERM);
    assert_eq!(finish(running).status, 0);
    assert!(!is_running(server) && !home.state.join("control.sock").exists());
}

#[test]
fn a_signal_ends_a_daemon_that_still_waits_for_the_state() {
    let home = Home::new();
    home.ok("daemon start");
    // Without its socket, the first looks like a daemon on its way out.
    let (socket, aside) = (home.state.join("control.sock"), home.state.join("aside"));
    fs::rename(&socket, &aside).unwrap();
    let ends = [Signal::TERM, Signal::INT].map(|kind| {
        let waiting = home.spawn("daemon run");
        wait_until("it handles the signal", || {
            let status = fs::read_to_string(format!("/proc/{}/status", waiting.id())).unwrap();
            let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
            u64::from_str_radix(caught.trim(), 16).unwrap() & (1 << (kind.as_raw() - 1)) != 0
        });
        signal(waiting.id(), kind);
        finish(waiting)
    });
    fs::rename(aside, socket).unwrap();
    for ran in ends {
        assert!(
            ran.status == 1 && ran.stderr.contains("stopped before it was ready"),
            "{}",
            ran.stderr
        );
    }
    home.ok("daemon status");
}

#[test]
fn only_a_daemon_that_nobody_uses_or_asked_for_exits_when_idle() {
    let homes = [(); 3].map(|()| {
        let mut home = Home::new();
        home.env.push(("FERRULE_IDLE_SECONDS", "2".into()));
        home
    });
    let [asked, used, idle] = &homes;
    asked.ok("daemon start");
    let mut client = used.serve("--audience team");
    let daemon = pid(&idle.json("status")["pid"]);
    wait_until("the idle one has exited", || !is_running(daemon));
    assert!(is_running(asked.daemon()) && client.tools().is_empty());
}

#[test]
fn a_damaged_store_is_reported_and_left_alone() {
    let home = Home::with_fixture();
    home.ok("daemon stop");
    let store = |home: &Home| {
        home.files()
            .into_iter()
            .filter(|(path, _)| path.starts_with(home.state.join("store")))
            .collect::<Vec<_>>()
    };
    let (path, bytes) = store(&home).into_iter().max_by_key(|(_, bytes)| bytes.len()).unwrap();
    fs::write(path, &bytes[..100]).unwrap();
    let before = store(&home);
    home.fails(1, "list", "is damaged");
    assert!(store(&home) == before);
}

#[test]
fn a_bad_setting_is_named_and_an_empty_one_is_unset() {
    let mut home = Home::new();
    home.env = vec![("FERRULE_MAX_MESSAGE_MIB", "64M".into())];
    home.fails(2, "list", "FERRULE_MAX_MESSAGE_MIB must be a whole number");
    home.env[0].1.clear();
    home.ok("list");
}
