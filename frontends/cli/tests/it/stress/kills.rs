//! `kill -9` at random moments.

use std::process::Child;
use std::thread::sleep;
use std::time::{Duration, Instant};

use ferrule_gateway::ClientError;
use ferrule_testkit::wait_until;

use super::model::Model;
use super::{processes, report, seeded, setting};
use crate::home::Home;

#[test]
fn the_state_opens_after_each_kill_with_all_that_was_acknowledged() {
    let (home, mut rng, rounds) = (Home::new(), seeded(), setting("ROUNDS", 4));
    let (mut daemon, mut model) = (home.listen("").0, Model::new(&home));
    let mut opening = Duration::from_millis(100);
    for round in 1..=rounds {
        let working = Duration::from_micros(rng.u64(..500_000));
        let errors = model.work(&mut rng, || {
            sleep(working);
            kill(&mut daemon);
        });
        assert!(
            errors.iter().all(|it| matches!(it, ClientError::Gone)),
            "round {round}: {errors:?}"
        );
        let scratch = home.scratch.path().to_str().unwrap();
        wait_until("the servers have died with the daemon", || {
            !processes("cmdline").any(|(_, words)| words.contains(scratch))
        });
        if round % 4 == 0 {
            let mut recovering = home.spawn("daemon run");
            sleep(opening.mul_f64(rng.f64()));
            kill(&mut recovering);
        }
        let started = Instant::now();
        (daemon, opening) = (home.listen("").0, started.elapsed());
        model.check();
        if round % 50 == 0 || round == rounds {
            let (steps, records) = (model.steps, model.verify_audit());
            report(&format!(
                "round {round}: {steps} steps acknowledged, {records} records verified"
            ));
        }
    }
    kill(&mut daemon);
}

fn kill(daemon: &mut Child) {
    daemon.kill().unwrap();
    assert_eq!(daemon.wait().unwrap().code(), None, "the daemon had exited by itself");
}
