//! The log's size stays bounded, and its chain runs through every file.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use ferrule_connector_core::audit::Problem;

use crate::support::*;

#[tokio::test]
async fn old_files_go_without_complaint() {
    let world = World::new(SMALL, 100).await;
    let files = world.close();
    assert_eq!(files.len(), 1 + SMALL.files);
    assert!(files.iter().all(|(_, text)| text.len() as u64 <= SMALL.file_bytes));

    world.open();
    let found = world.log().verify().unwrap();
    assert_eq!((found.last, found.problems), (Some(100), vec![]));
    assert_eq!(found.first, Some(101 - found.records));
}

#[tokio::test]
async fn the_oldest_kept_file_is_missed_until_rotation_would_have_deleted_it() {
    let world = World::new(SMALL, 100).await;
    let oldest = world.log().verify().unwrap().first.unwrap();
    let mut files = world.close();
    files.remove(1);
    world.restart_with(&files);
    let problems = world.problems();
    assert!(matches!(&problems[..], [Problem::Missing { at, first, .. }]
        if *first == oldest && at.file == files[1].0));

    world.record(15).await;
    assert_eq!(world.problems(), []);
}

#[tokio::test]
async fn verifying_while_the_log_rotates_raises_no_alarm() {
    let world = World::new(SMALL, 0).await;
    let done = Arc::new(AtomicBool::new(false));
    let verifier = thread::spawn({
        let (log, done) = (world.log(), done.clone());
        move || {
            while !done.load(Ordering::Relaxed) {
                assert_eq!(log.verify().unwrap().problems, []);
            }
        }
    });
    world.record(500).await;
    done.store(true, Ordering::Relaxed);
    verifier.join().unwrap();
    assert_eq!(world.problems(), []);
}
