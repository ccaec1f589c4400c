//! The user's other processes, and the daemon's death.

use std::fs;
use std::process::Stdio;

use ferrule_testkit::wait_until;
use rustix::process::{Pid, Signal, kill_process};

use crate::world::{CANARY, World};

#[test]
fn it_can_neither_read_nor_signal_another_process() {
    for world in World::each() {
        world.add("probe", "");
        // It ends with its input, also if the test fails.
        let mut sibling =
            world.command("cat").env("CANARY", CANARY).stdin(Stdio::piped()).spawn().unwrap();
        let id = sibling.id();
        assert!(world.cannot("probe", "read", &format!("/proc/{id}/environ")).contains(CANARY));
        world.cannot("probe", "signal", &id.to_string());
        assert!(sibling.wait().unwrap().success());
    }
}

/// The keeper sees to this with or without a sandbox, so the control is the count before the kill.
#[test]
fn it_does_not_outlive_the_daemon() {
    for world in World::each() {
        world.add("probe", "");
        let program = world.path("bin/ferrule-probe");
        let running = || {
            let processes = fs::read_dir("/proc").unwrap().flatten();
            let lines = processes.filter_map(|entry| fs::read(entry.path().join("cmdline")).ok());
            lines.filter(|line| line.starts_with(program.as_bytes())).count()
        };
        for name in ["probe", "free"] {
            world.can(name, "linger", "");
        }
        wait_until("both probes and their children run", || running() == 4);

        let daemon = serde_json::from_value(world.ferrule("daemon status")["pid"].take()).unwrap();
        kill_process(Pid::from_raw(daemon).unwrap(), Signal::KILL).unwrap();
        wait_until("none is left", || running() == 0);
    }
}
