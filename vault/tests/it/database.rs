//! `disk::Database` on a healthy disk.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use ferrule_vault::disk::{Database, Error};
use tempfile::tempdir;

use crate::support::{entries_after, nth_commit, on_disk, put, read_files};

#[tokio::test]
async fn commits_survive_reopening() {
    let dir = tempdir().unwrap();
    for round in 0..10 {
        let database = Database::open(dir.path(), 1).await.unwrap();
        assert_eq!(database.scan(b"").await.unwrap(), entries_after(round * 20));
        for number in round * 20..(round + 1) * 20 {
            database.commit(nth_commit(number)).await.unwrap();
        }
    }
}

#[tokio::test]
async fn reads_see_the_last_change_to_each_key() {
    let dir = tempdir().unwrap();
    let database = Database::open(dir.path(), 1).await.unwrap();
    let changes = vec![put("ab", "1"), put("aa", ""), put("b", "2"), put("ab", "3"), put("", "4")];
    database.commit(changes).await.unwrap();
    database.commit(vec![("b".into(), None), ("never set".into(), None)]).await.unwrap();
    drop(database);

    let database = Database::open(dir.path(), 1).await.unwrap();
    assert_eq!(database.get(b"").await.unwrap(), Some("4".into()));
    assert_eq!(database.get(b"b").await.unwrap(), None);
    let expected = [("aa".into(), vec![]), ("ab".into(), "3".into())];
    assert_eq!(database.scan(b"a").await.unwrap(), expected);
}

#[tokio::test]
async fn a_folder_has_one_user_at_a_time() {
    let dir = tempdir().unwrap();
    let first = Database::open(dir.path(), 1).await.unwrap();
    assert!(matches!(Database::open(dir.path(), 1).await, Err(Error::InUse { .. })));
    first.commit(vec![put("still", "works")]).await.unwrap();
    drop(first);
    assert!(Database::open(dir.path(), 1).await.is_ok());
}

#[tokio::test]
async fn only_a_commit_raises_the_format_or_changes_a_file() {
    let dir = tempdir().unwrap();
    Database::open(dir.path(), 1).await.unwrap().commit(vec![put("a", "1")]).await.unwrap();
    let before = read_files(dir.path());
    Database::open(dir.path(), 2).await.unwrap().scan(b"").await.unwrap();
    assert!(read_files(dir.path()) == before);

    Database::open(dir.path(), 2).await.unwrap().commit(vec![]).await.unwrap();
    let before = read_files(dir.path());
    let error = Database::open(dir.path(), 1).await.unwrap_err();
    assert!(matches!(error, Error::Newer { found: 2, supported: 1, .. }), "{error}");
    assert!(read_files(dir.path()) == before);
}

#[tokio::test]
async fn a_reset_leaves_no_trace_of_old_values() {
    let dir = tempdir().unwrap();
    let database = Database::open(dir.path(), 1).await.unwrap();
    database.commit(vec![put("old", "an old value")]).await.unwrap();
    assert!(on_disk(dir.path(), b"an old value"));

    database.reset(entries_after(3)).await.unwrap();
    assert!(!on_disk(dir.path(), b"an old value"));
    assert_eq!(database.scan(b"").await.unwrap(), entries_after(3));
}

#[tokio::test]
async fn overwriting_does_not_grow_the_folder_without_bound() {
    const MIB: usize = 1 << 20;
    let dir = tempdir().unwrap();
    Database::open(dir.path(), 1).await.unwrap().commit(vec![put("small", "kept")]).await.unwrap();
    for round in 0..30 {
        let database = Database::open(dir.path(), 1).await.unwrap();
        database.commit(vec![("large".into(), Some(vec![round; MIB / 2]))]).await.unwrap();
        assert_eq!(database.get(b"large").await.unwrap(), Some(vec![round; MIB / 2]));
        assert_eq!(database.get(b"small").await.unwrap(), Some("kept".into()));
    }
    assert!(read_files(dir.path()).values().map(Vec::len).sum::<usize>() < 6 * MIB);
}

#[tokio::test]
async fn a_failed_commit_is_taken_back_and_the_handle_goes_on() {
    let dir = tempdir().unwrap();
    let (receipt, aside) = (dir.path().join("receipt"), dir.path().join("aside"));
    let database = Database::open(dir.path(), 1).await.unwrap();
    database.commit(vec![put("a", "1")]).await.unwrap();

    fs::rename(&receipt, &aside).unwrap();
    for _ in 0..2 {
        let failed = database.commit(vec![put("a", "2"), put("b", "2")]).await;
        assert!(matches!(failed, Err(Error::Io { .. })));
        assert_eq!(database.scan(b"").await.unwrap(), [("a".into(), "1".into())]);
    }
    fs::rename(&aside, &receipt).unwrap();
    database.commit(vec![put("c", "3")]).await.unwrap();
    drop(database);

    let database = Database::open(dir.path(), 1).await.unwrap();
    let expected = [("a".into(), "1".into()), ("c".into(), "3".into())];
    assert_eq!(database.scan(b"").await.unwrap(), expected);
}

#[tokio::test]
async fn folders_are_private() {
    let dir = tempdir().unwrap();
    let existing = dir.path().join("existing");
    fs::create_dir(&existing).unwrap();
    fs::set_permissions(&existing, fs::Permissions::from_mode(0o755)).unwrap();

    Database::open(&existing, 1).await.unwrap();
    Database::open(&dir.path().join("new/nested"), 1).await.unwrap();
    for folder in ["existing", "new", "new/nested"] {
        let mode = fs::metadata(dir.path().join(folder)).unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o700, "{folder}");
    }
}
