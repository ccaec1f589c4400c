//! `ferrule task`, at the hub's own desk and at a stand-in for ClawRent.

use std::fs;

use ferrule_testkit::{ClawRent, is_running, wait_until};
use serde_json::{Value, json};

use crate::home::{Home, Peer, said};

/// The agent `bot` has the staff connector, whose token carries its own grants.
fn office() -> (Home, String) {
    let home = Home::with_fixture();
    home.ok("agent add bot --audience personal");
    let token = home.json("task token add bot --scope 'fx/*'");
    let connected = home.pipe(token["token"].as_str().unwrap(), "connect staff --input token");
    assert_eq!(connected.status, 0, "{}", connected.stderr);
    home.ok("tools staff --agent bot --grant '*'");
    home.ok("policy staff --agent bot --mode auto");
    (home, token["id"].as_str().unwrap().to_owned())
}

fn dispatch(home: &Home, rest: &str) -> String {
    home.json(&format!("task add fx echo {rest}"))["id"].as_str().unwrap().to_owned()
}

#[test]
fn a_task_goes_from_the_operator_to_an_agent_and_back() {
    let (home, token) = office();
    let task = dispatch(&home, r#"'Greet them' --params '{"message": "hi"}'"#);
    assert!(home.ok("task list").contains("open   fx/echo  Greet them"));

    let mut bot = home.serve("--agent bot --only staff");
    assert!(said(&bot.call("get_tasks", &json!({}))).contains(&task));
    bot.call("ack_task", &json!({ "taskId": task }));
    let action = json!({ "params": { "message": "hello" } });
    let result =
        json!({ "taskId": task, "proposedAction": action, "reasoning": "Warmer.\u{1b}[2J" });
    bot.call("submit_result", &result);

    let waiting = home.ok("approvals");
    assert!(waiting.contains(&format!("the result of task {task}")) && waiting.contains("Warmer."));
    assert!(!(waiting + &home.ok(&format!("task show {task}"))).contains('\u{1b}'));
    assert_eq!(home.reached("echo"), 0);
    home.ok(&format!("approve {}", home.question()));
    assert_eq!((home.reached("echo"), home.json("task list")), (1, json!([])));
    assert_eq!(home.json("task list --all")[0]["state"], "done");
    let view = json!({ "queryType": "task.view", "parameters": { "taskId": task } });
    assert!(said(&bot.call("query", &view)).contains("hello"));

    home.ok(&format!("task token revoke {token}"));
    assert_eq!(bot.call("whoami", &json!({}))["result"]["isError"], true);
    let noted: Vec<_> = home.audit().into_iter().filter_map(|it| it.get("what").cloned()).collect();
    let steps = [
        "staff-token-issued",
        "task-dispatched",
        "task-claimed",
        "task-answered",
        "staff-token-revoked",
    ];
    assert_eq!(noted, steps);
}

#[test]
fn watch_gives_each_task_to_a_command_as_input_and_nothing_else() {
    let (home, _) = office();
    let script = r#"cat > task; grep -q easy task && echo '{"proposedAction": {"params": {"n": 123456789012345678901234567890}}, "reasoning": "Easy."}'"#;
    fs::write(home.file("work"), script).unwrap();
    let hard = dispatch(&home, "'$(touch ran); hard'");
    let mut watch = Peer::new(home.spawn("--json task watch --exec 'sh work'"));
    let outcome = |line: Value| (line["id"].as_str().unwrap().to_owned(), line["outcome"].clone());
    assert_eq!(outcome(watch.receive()), (hard.clone(), json!("failed")));

    let easy = dispatch(&home, "easy");
    assert_eq!(outcome(watch.receive()), (easy, json!("proposed")));
    assert!(home.ok("approvals").contains("123456789012345678901234567890"));
    assert!(
        home.ok(&format!("task show {hard}")).contains("the command ended with exit status: 1")
    );
    assert!(!home.scratch.path().join("ran").exists());
}

#[test]
fn watch_gives_up_a_task_within_its_lease_and_stops_for_a_command_that_cannot_start() {
    let (home, _) = office();
    let slow = dispatch(&home, "slow --lease 3s");
    let pids = home.scratch.path().join("pids");
    let mut watch =
        Peer::new(home.spawn("--json task watch --exec 'sleep 600 & echo $! >> pids; wait'"));
    let sleeper = |turn| fs::read_to_string(&pids).unwrap().lines().nth(turn)?.parse().ok();
    assert!(watch.receive()["detail"].as_str().unwrap().contains("did not end within"));
    wait_until("what the command started has gone", || !is_running(sleeper(0).unwrap()));
    let cut_short = dispatch(&home, "slow");
    wait_until("the command runs again", || sleeper(1).is_some());
    drop(watch);
    wait_until("that has gone with the watch", || !is_running(sleeper(1).unwrap()));
    for task in [slow, cut_short] {
        home.ok(&format!("task cancel {task}"));
    }

    let tasks = ["first", "second"].map(|text| dispatch(&home, text));
    home.fails(2, "task watch --exec no-such-program", "mend `--exec`");
    let states = tasks.map(|id| home.json(&format!("task show {id}"))["state"].clone());
    assert!(states.contains(&json!("open")) && !states.contains(&json!("failed")));
    home.fails(1, "task watch --connector fx", "not a staff desk");
}

#[test]
fn watch_keeps_an_answer_that_clawrent_has_not_taken() {
    let (home, platform) = (Home::new(), ClawRent::start().unwrap());
    home.pipe(
        ClawRent::TOKEN,
        &format!("connect staff --input token --input url={}", platform.url),
    );
    let answer = json!({ "proposedAction": { "targetType": "user", "targetId": "u1", "params": {} }, "reasoning": "Fair." });
    fs::write(
        home.file("work"),
        format!("echo >> ran; until [ -e go ]; do sleep 0.05; done; echo '{answer}'"),
    )
    .unwrap();
    platform.dispatch("t1");
    let mut watch = Peer::new(home.spawn("--json task watch --every 50ms --exec 'sh work'"));
    wait_until("the command runs", || home.scratch.path().join("ran").exists());
    platform.fail_next(axum::http::StatusCode::TOO_MANY_REQUESTS);
    platform.fail_next(axum::http::StatusCode::BAD_GATEWAY);
    home.file("go");
    assert_eq!(watch.receive()["outcome"], "proposed");
    assert_eq!(fs::read_to_string(home.scratch.path().join("ran")).unwrap(), "\n");
    assert!(!platform.requests().iter().any(|request| request.contains("/error")));
}

#[test]
fn watch_prints_clawrents_tasks_once_each_and_outlasts_an_outage() {
    let (home, platform) = (Home::new(), ClawRent::start().unwrap());
    home.ok(&format!("connect staff --input url={}", platform.url));
    home.fails(1, "task watch", "ferrule secrets set staff STAFF_TOKEN");
    assert!(platform.requests().is_empty());

    assert_eq!(home.pipe(ClawRent::TOKEN, "secrets set staff STAFF_TOKEN").status, 0);
    platform.dispatch("t1");
    let mut watch = Peer::new(home.spawn("task watch --every 50ms"));
    assert_eq!(watch.receive()["id"], "t1");
    platform.fail_next(axum::http::StatusCode::BAD_GATEWAY);
    let before = platform.requests().len();
    wait_until("it has asked again", || platform.requests().len() > before + 1);
    platform.dispatch("t2");
    assert_eq!(watch.receive()["id"], "t2");
    assert!(platform.requests().iter().all(|request| request.starts_with("GET")));
}

#[test]
fn mistakes_name_their_fix_and_a_lock_covers_all_that_widens() {
    let (home, token) = office();
    home.fails(1, "task add fx ecko Hello", "did you mean `echo`");
    home.fails(2, "task add fx echo Hello --params {a}", "not JSON");
    home.fails(1, "task show nothing", "ferrule task list --all");
    home.fails(2, "task token add bot --delegate cat", "--scope");
    home.fails(1, "task watch --connector stuff", "did you mean `staff`");

    let task = dispatch(&home, "Hello");
    home.lock();
    for line in [
        "task add fx echo Hello",
        "task token add bot",
        "task watch",
        &format!("task retry {task}"),
    ] {
        home.fails(1, line, "passphrase");
    }
    home.ok(&format!("task cancel {task}"));
    home.ok(&format!("task token revoke {token}"));
}
