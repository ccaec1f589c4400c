use ferrule_testkit::{Instance, is_running, wait_until};
use rustix::process::Signal;

use crate::home::{Home, finish, fixture, pid, signal};

#[test]
fn a_call_passes_its_arguments_and_result_unchanged() {
    let home = Home::with_fixture();
    let arguments = r#"{"z":123456789012345678901234567890,"a":1.10,"é":"\u00e9"}"#;
    assert_eq!(home.ok(&format!("call fx echo '{arguments}'")).trim(), arguments);
    assert!(home.ok(&format!("call fx mcp__fx__echo '{arguments}' --json")).contains(arguments));
    assert_eq!(
        home.pipe("\u{feff}{\r\n\"a\": 1\r\n}\r\n", "call fx echo -").stdout,
        "{\"a\": 1}\n"
    );
    assert_eq!(home.ok(r#"call fx blob '{"bytes":5242880}'"#).len(), 5_242_881);
}

#[test]
fn a_refused_call_says_why_and_is_audited() {
    let home = Home::with_fixture();
    home.fails(
        1,
        "call fx pid --audience public",
        "ferrule tools fx --audience public --grant pid",
    );
    home.fails(1, "call fx pid --audience team", "approval required (id ");
    home.fails(1, "call fx ehco", "did you mean `echo`?");
    home.fails(2, "call fx echo {a:1}", "not JSON");
    home.fails(2, "call fx echo [1]", "JSON object");
    home.ok("explain fx pid --audience personal");

    let calls = home.audit().into_iter().filter(|record| record["event"] == "call");
    let calls: Vec<_> = calls
        .map(|call| format!("{} {}", call["reason"], call["outcome"]).replace('"', ""))
        .collect();
    assert_eq!(calls, ["no-grant denied", "mode-ask approval-required", "unknown-tool denied"]);
}

#[test]
fn a_crash_leaves_the_outcome_unknown_and_the_next_call_works() {
    let home = Home::with_fixture();
    let before = home.ok("call fx pid");
    assert!(home.fails(1, "call fx crash", "Outcome unknown").contains("crashing as asked"));
    assert_ne!(home.ok("call fx pid"), before);
}

#[test]
fn ending_the_command_cancels_the_call() {
    let home = Home::with_fixture();
    let mut calling = home.spawn(r#"call fx sleep '{"ms":600000}'"#);
    wait_until("the call has arrived", || home.reached("sleep") == 1);
    calling.kill().unwrap();
    calling.wait().unwrap();
    wait_until("the server hears of it", || home.ok("logs fx").contains("sleep was cancelled"));
    assert_eq!(home.audit().last().unwrap()["outcome"], "cancelled");
}

#[test]
fn a_daemon_that_stops_under_a_call_leaves_its_outcome_unknown() {
    let home = Home::with_fixture();
    let calling = home.spawn(r#"call fx sleep '{"ms":600000}'"#);
    wait_until("the call has arrived", || home.reached("sleep") == 1);
    home.ok("daemon stop");
    assert!(finish(calling).stderr.contains("may or may not have taken effect"));
}

#[test]
fn a_server_that_hangs_is_replaced_once_a_call_has_timed_out() {
    let home = Home::new();
    let hung = pid(&home.json(&format!("add fx --call-timeout 2 {}", fixture()))["pids"][0]);
    signal(hung, Signal::STOP);
    home.fails(1, "call fx pid", "no answer and no progress for 2s");
    wait_until("it is gone", || !is_running(hung));
    assert_ne!(home.ok("call fx pid").parse::<Instance>().unwrap().pid().unwrap(), hung);
}
