//! A damaged database opens with everything in it, or is reported and left as it was.

use std::path::PathBuf;
use std::sync::LazyLock;

use ferrule_vault::disk::{Database, Error};
use proptest::prelude::*;
use proptest::sample::Index;
use tempfile::tempdir;

use crate::support::{Files, block_on, entries_after, nth_commit, read_files, seeded, write_files};

const COMMITS: usize = 150;

/// The files of one database, halfway through its history and at the end. Each half spans several
/// of sled's segments, and the reopening between them makes sled write a snapshot.
static HISTORY: LazyLock<[Files; 2]> = LazyLock::new(|| {
    let dir = tempdir().unwrap();
    [0..COMMITS / 2, COMMITS / 2..COMMITS].map(|numbers| {
        block_on(async {
            let database = Database::open(dir.path(), 1).await.unwrap();
            for number in numbers {
                database.commit(nth_commit(number)).await.unwrap();
            }
        });
        read_files(dir.path())
    })
});

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_flipped_bit_is_harmless_or_reported(file in any_file(), at: Index, bit in 0..8_u8) {
        is_reported(|files| *at.get_mut(files.get_mut(&file).unwrap()) ^= 1_u8 << bit);
    }

    #[test]
    fn a_shortened_file_is_harmless_or_reported(file in any_file(), at: Index) {
        is_reported(|files| {
            let contents = files.get_mut(&file).unwrap();
            contents.truncate(at.index(contents.len()));
        });
    }

    #[test]
    fn a_zeroed_block_is_harmless_or_reported(at: Index) {
        is_reported(|files| {
            let mut blocks: Vec<_> = files.get_mut(&log(files)).unwrap().chunks_mut(4096).collect();
            at.get_mut(&mut blocks).fill(0);
        });
    }
}

#[test]
fn a_deleted_file_is_harmless_or_reported() {
    for file in HISTORY[1].keys() {
        let reported = is_reported(|files| drop(files.remove(file)));
        assert!(reported || !(file.ends_with("db") || file.ends_with("receipt")));
    }
}

#[test]
fn an_emptied_log_is_reported() {
    assert!(is_reported(|files| files.get_mut(&log(files)).unwrap().clear()));
}

#[test]
fn a_log_from_the_past_is_reported() {
    let past = &HISTORY[0];
    assert!(is_reported(|files| {
        let (then, now) = (log(past), log(files));
        files.retain(|path, _| path.ends_with("receipt"));
        for (path, contents) in past {
            if let Ok(inner) = path.strip_prefix(then.parent().unwrap()) {
                files.insert(now.with_file_name(inner), contents.clone());
            }
        }
    }));
}

#[test]
fn a_receipt_from_the_past_is_reported() {
    let receipt = PathBuf::from("receipt");
    assert!(is_reported(|files| drop(files.insert(receipt.clone(), HISTORY[0][&receipt].clone()))));
}

/// Opens a damaged copy of the database, and fails unless it is whole or called damaged.
fn is_reported(damage: impl FnOnce(&mut Files)) -> bool {
    let mut files = HISTORY[1].clone();
    damage(&mut files);
    let dir = tempdir().unwrap();
    write_files(dir.path(), &files);

    let reported = block_on(async {
        match Database::open(dir.path(), 1).await {
            Ok(database) => {
                assert!(
                    database.scan(b"").await.unwrap() == entries_after(COMMITS),
                    "data is lost"
                );
                false
            }
            Err(Error::Damaged { .. }) => true,
            Err(other) => panic!("damage was reported as: {other}"),
        }
    });
    assert!(read_files(dir.path()) == files, "opening changed the files");
    reported
}

/// Favours the log, which holds most of the data.
fn any_file() -> impl Strategy<Value = PathBuf> {
    let all: Vec<_> = HISTORY[1].keys().cloned().collect();
    prop_oneof![Just(log(&HISTORY[1])), prop::sample::select(all)]
}

fn log(files: &Files) -> PathBuf {
    files.keys().find(|path| path.ends_with("db")).unwrap().clone()
}
