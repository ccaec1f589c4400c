//! What a crash leaves behind is not tampering.

use std::fs;

use ferrule_connector_core::audit::{Filter, Problem, Rotation, Start};
use ferrule_testkit::eventually;

use crate::support::*;

/// Adds `calls` records, and returns the files with the anchor from before them.
async fn unanchored(world: &World, calls: usize) -> Files {
    let anchor = world.close().remove(0);
    world.open();
    world.record(calls).await;
    let mut files = world.close();
    files[0] = anchor;
    files
}

#[tokio::test]
async fn records_past_the_anchor_may_end_anywhere() {
    let world = World::new(Rotation::default(), 2).await;
    let mut whole = unanchored(&world, 2).await;
    let text = current(&mut whole).clone();
    let anchored = text.split_inclusive('\n').take(2).map(str::len).sum();

    for length in (anchored..text.len()).step_by(23).chain([text.len() - 1, text.len()]) {
        let mut files = whole.clone();
        current(&mut files).truncate(length);
        let records = current(&mut files).matches('\n').count() as u64;
        world.restart_with(&files);
        assert_eq!(world.problems(), [], "at {length}");

        world.record(2).await;
        world.restart_with(&world.close());
        assert_eq!(world.problems(), [], "at {length}, grown");
        let page = world.log().read(&Filter::default(), Start::After(0), 9).unwrap();
        assert_eq!(seqs(&page), (1..=records + 2).collect::<Vec<_>>());
    }
}

#[tokio::test]
async fn the_mending_of_a_torn_line_may_be_torn_too() {
    let world = World::new(Rotation::default(), 2).await;
    let mut files = world.close();
    current(&mut files).push_str("{\"time\":\0\0\0");
    world.restart_with(&files);
    let mut mended = world.close();
    *current(&mut files) = current(&mut mended).trim_end().to_owned();

    world.restart_with(&files);
    world.record(1).await;
    assert_eq!(world.problems(), []);
}

#[tokio::test]
async fn a_rotation_may_stop_after_any_step() {
    let world = World::new(Rotation { file_bytes: 1, files: 3 }, 5).await;
    let mut anchored = world.close();
    world.open();
    world.record(1).await;
    // Read before the keeper moves it on, this is the anchor that the rotation saved.
    anchored[0].1 = fs::read_to_string(world.path(ANCHOR)).unwrap();
    let rotated = world.close().remove(2).0;
    let mut renamed = anchored.clone();
    renamed.last_mut().unwrap().0 = rotated;

    for files in [anchored, renamed] {
        world.restart_with(&files);
        assert_eq!(world.problems(), []);
        for _ in 0..4 {
            world.record(1).await;
            assert_eq!(world.problems(), []);
        }
        assert_eq!(world.close().len(), 4);
    }
}

#[tokio::test]
async fn the_last_records_are_anchored_though_no_more_follow() {
    let world = World::new(Rotation::default(), 3).await;
    let anchor = || fs::read_to_string(world.path(ANCHOR)).unwrap();
    eventually("the anchor moves", || anchor().contains(r#""head":{"seq":3"#)).await;

    world.restart_with(&vec![(ANCHOR.into(), anchor())]);
    assert_eq!(world.problems(), [Problem::CutOff { first: 1, last: 3 }]);
}
