//! What verification finds, and where it says that it is.

use std::fs;

use ferrule_connector_core::audit::{Filter, Problem, Rotation, Start, Verification};

use crate::support::*;

/// What is said of six records after `edit`.
async fn after(edit: impl FnOnce(&mut Vec<String>)) -> Vec<String> {
    let world = World::new(Rotation::default(), 6).await;
    let mut files = world.close();
    edit_lines(current(&mut files), edit);
    world.restart_with(&files);
    world.complaints()
}

#[tokio::test]
async fn an_edited_record_is_named_and_its_neighbours_are_not() {
    let edited = ["audit.jsonl:3: record 3 was edited"];
    for (from, to) in [("denied", "ok"), (r#""seq":3"#, r#""seq":900"#)] {
        assert_eq!(after(|lines| lines[2] = lines[2].replace(from, to)).await, edited);
    }
    let new_mac = |lines: &mut Vec<String>| {
        let (start, _) = lines[2].split_once(r#""mac""#).unwrap();
        lines[2] = format!("{start}\"mac\":\"{:064}\"}}\n", 0);
    };
    assert_eq!(after(new_mac).await, edited);
}

#[tokio::test]
async fn removed_inserted_and_reordered_records_are_named() {
    assert_eq!(
        after(|lines| drop(lines.drain(..2))).await,
        ["audit.jsonl:1: records 1 to 2 are missing before this line"]
    );
    assert_eq!(
        after(|lines| lines.insert(3, lines[0].clone())).await,
        ["audit.jsonl:4: record 1 was inserted or moved"]
    );
    assert_eq!(
        after(|lines| lines.push("{}\n".into())).await,
        ["audit.jsonl:7: this line is not a sealed record"]
    );
    assert_eq!(
        after(|lines| lines.swap(1, 2)).await,
        [
            "audit.jsonl:2: record 3 was inserted or moved",
            "audit.jsonl:4: record 3 is missing before this line"
        ]
    );
}

#[tokio::test]
async fn a_cut_is_still_found_after_the_log_has_grown() {
    let world = World::new(Rotation::default(), 6).await;
    let mut files = world.close();
    edit_lines(current(&mut files), |lines| lines.truncate(4));
    world.restart_with(&files);
    assert_eq!(world.problems(), [Problem::CutOff { first: 5, last: 6 }]);

    world.record(3).await;
    world.restart_with(&world.close());
    assert_eq!(world.complaints(), ["audit.jsonl:5: records 5 to 6 are missing before this line"]);
}

#[tokio::test]
async fn a_cut_is_not_hidden_by_deleting_the_anchor() {
    let world = World::new(Rotation::default(), 6).await;
    world.restart_with(&vec![(CURRENT.into(), String::new())]);
    world.record(3).await;
    world.restart_with(&world.close());
    assert_eq!(world.problems(), [Problem::AnchorLost { after: 0 }]);
}

#[tokio::test]
async fn a_file_deleted_under_a_running_hub_is_missed_and_recording_goes_on() {
    let world = World::new(Rotation::default(), 3).await;
    fs::remove_file(world.path(CURRENT)).unwrap();
    assert_eq!(world.problems(), [Problem::CutOff { first: 1, last: 3 }]);

    world.record(1).await;
    assert_eq!(seqs(&world.log().read(&Filter::default(), Start::Latest, 9).unwrap()), [4]);
}

#[tokio::test]
async fn another_log_under_the_same_key_does_not_pass() {
    let mut other = World::new(Rotation::default(), 5).await.close();
    let world = World::new(Rotation::default(), 3).await;
    let mut files = world.close();
    *current(&mut files) = current(&mut other).clone();
    world.restart_with(&files);
    assert_eq!(world.problems(), [Problem::Replaced { seq: 3 }]);
}

#[tokio::test]
async fn another_key_vouches_for_nothing_and_the_list_of_problems_is_bounded() {
    let world = World::new(Rotation::default(), Verification::LISTED_PROBLEMS + 9).await;
    world.close();
    world.open_under("another");
    assert_eq!(world.problems()[Verification::LISTED_PROBLEMS..], [Problem::More { count: 10 }]);
}

#[tokio::test]
async fn folders_in_place_of_its_files_do_not_stop_the_log() {
    let world = World::new(SMALL, 3).await;
    for (name, _) in world.close() {
        fs::remove_file(world.path(&name)).unwrap();
        fs::create_dir(world.path(&name)).unwrap();
    }
    world.open();
    world.record(1).await;
    let found = world.log().verify().unwrap();
    assert_eq!((found.records, found.problems), (1, vec![Problem::AnchorLost { after: 0 }]));
}

/// Knuth's linear congruential generator.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        usize::try_from(self.0 >> 33).unwrap() % bound
    }

    /// Two different numbers.
    fn pair(&mut self, bound: usize) -> (usize, usize) {
        let one = self.below(bound);
        (one, (one + 1 + self.below(bound - 1)) % bound)
    }
}

fn tamper(files: &mut Files, dice: &mut Dice) {
    let (one, other) = dice.pair(files.len());
    let foreign = files[other].1.split_inclusive('\n').next().unwrap().to_owned();
    let text = &mut files[one].1;
    let (byte, lines) = (dice.below(text.len()), text.lines().count());
    match dice.below(7) {
        0 => {
            let flipped = char::from(text.as_bytes()[byte] ^ (1 << dice.below(7)));
            text.replace_range(byte..=byte, &flipped.to_string());
        }
        1 => text.truncate(byte),
        2 => edit_lines(text, |text| drop(text.remove(dice.below(lines)))),
        3 => edit_lines(text, |text| text.insert(dice.below(lines + 1), foreign)),
        4 if lines > 1 => {
            let (one, other) = dice.pair(lines);
            edit_lines(text, |text| text.swap(one, other));
        }
        5 => (files[one].1, files[other].1) = (files[other].1.clone(), files[one].1.clone()),
        _ => drop(files.remove(one)),
    }
}

#[tokio::test]
async fn any_tampering_is_found_before_and_after_the_log_grows() {
    const CASES: u64 = 200;
    let mut world = World::new(SMALL, 65).await;
    let sound = world.close();
    // Rotation would in the end delete the damage along with its file.
    world.rotation.files = usize::MAX;

    for seed in 0..CASES {
        let (mut files, mut dice) = (sound.clone(), Dice(seed));
        tamper(&mut files, &mut dice);
        world.restart_with(&files);
        assert_ne!(world.problems(), [], "seed {seed}");

        let calls = 1 + dice.below(12);
        world.record(calls).await;
        world.close();
        world.open();
        assert_ne!(world.problems(), [], "seed {seed}, grown");
        let latest = world.log().read(&Filter::default(), Start::Latest, calls).unwrap();
        assert_eq!(seqs(&latest).last(), Some(&latest.cursor), "seed {seed}");
    }
    world.restart_with(&sound);
    assert_eq!(world.problems(), []);
}
