//! A process killed at any moment leaves everything that it acknowledged.
//!
//! Each test starts this binary again to run that same test as the victim.

use std::cell::Cell;
use std::io::{BufRead, BufReader, Write, stdout};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use ferrule_vault::disk::Database;
use proptest::test_runner::{Config, TestRunner};
use tempfile::tempdir;

use crate::support::{block_on, entries_after, nth_commit, open_with_file, reveal, seeded};

const VICTIM_FOLDER: &str = "VAULT_TEST_VICTIM_FOLDER";
const REPORT: &str = "done: ";
const SIGKILL: i32 = 9;

#[test]
fn a_kill_keeps_every_acknowledged_commit() {
    kill_repeatedly(
        &async |dir| {
            let database = Database::open(dir, 1).await.unwrap();
            for number in commits_in(&database).await.. {
                database.commit(nth_commit(number)).await.unwrap();
                report(number + 1);
            }
        },
        &async |dir, acknowledged| {
            let database = Database::open(dir, 1).await.unwrap();
            let commits = commits_in(&database).await;
            assert!(commits >= acknowledged, "{commits} of {acknowledged} commits remain");
            assert!(database.scan(b"").await.unwrap() == entries_after(commits), "a commit tore");
        },
    );
}

#[test]
fn a_kill_during_rotation_leaves_the_vault_whole() {
    kill_repeatedly(
        &async |dir| {
            let vault = open_with_file(dir).await.unwrap();
            if vault.all("scope").await.unwrap().is_empty() {
                let secrets = [("a".into(), "1".into()), ("b".into(), "2".into())];
                vault.replace_all("scope", &secrets.into()).await.unwrap();
            }
            loop {
                report(vault.rotate_key(None).await.unwrap());
            }
        },
        &async |dir, acknowledged| {
            let secrets = reveal(&open_with_file(dir).await.unwrap(), "scope").await;
            assert!(secrets == ["a=1", "b=2"] || (secrets.is_empty() && acknowledged == 0));
        },
    );
}

/// Kills `victim` again and again in one folder, and gives `check` the highest number reported.
fn kill_repeatedly(victim: &impl AsyncFn(&Path), check: &impl AsyncFn(&Path, usize)) {
    if let Some(dir) = env::var_os(VICTIM_FOLDER) {
        report(0);
        return block_on(victim(&PathBuf::from(dir)));
    }
    let dir = tempdir().unwrap();
    let acknowledged = Cell::new(0);
    // The first report comes before opening, so some kills land in that.
    let moments = (1..5_usize, 0..20_000_u64);
    TestRunner::new(Config { max_shrink_iters: 0, ..seeded(25) })
        .run(&moments, |(reports, micros)| {
            let last = kill_after(dir.path(), reports, Duration::from_micros(micros));
            acknowledged.set(last.max(acknowledged.get()));
            block_on(check(dir.path(), acknowledged.get()));
            Ok(())
        })
        .unwrap();
    assert!(acknowledged.get() > 0);
}

/// Returns the victim's last report.
fn kill_after(dir: &Path, reports: usize, delay: Duration) -> usize {
    let mut child = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap(), "--nocapture"])
        .env(VICTIM_FOLDER, dir)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut numbers = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .filter_map(|line| line.unwrap().split_once(REPORT)?.1.parse::<usize>().ok());
    let awaited = numbers.nth(reports - 1);
    thread::sleep(delay);
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(SIGKILL), "the victim failed by itself");
    numbers.last().or(awaited).unwrap()
}

fn report(number: usize) {
    writeln!(stdout(), "{REPORT}{number}").unwrap();
}

async fn commits_in(database: &Database) -> usize {
    let value = database.get(b"commits").await.unwrap();
    value.map_or(0, |digits| String::from_utf8(digits).unwrap().parse().unwrap())
}
