//! What a plan gives for each path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ferrule_isolation::Access::{self, Read, Write};
use ferrule_isolation::{Kernel, Machine, Policy};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngAlgorithm, TestRng, TestRunner};

use super::disk::{Memory, kernel, linux, policy};

fn machines() -> [Machine; 4] {
    [linux(9, true), linux(4, true), linux(4, false), Machine::MacOs]
}

/// Checks, on every machine, the paths that can be written, only read, and not reached.
#[track_caller]
fn check(disk: &Memory, policy: &Policy, [write, read, shut]: [&str; 3]) {
    for machine in machines() {
        let plan = disk.plan(policy, machine);
        for (paths, expected) in [(write, Some(Write)), (read, Some(Read)), (shut, None)] {
            for path in paths.split_whitespace() {
                assert_eq!(plan.access(path.as_ref(), disk), expected, "{path} with {machine}");
            }
        }
    }
}

#[test]
fn by_default_there_is_only_the_system_and_the_home() {
    let expected = ["/state/homes/own/new", "/usr/bin/env", "/ /me/a /state/homes/other /dev/sda"];
    check(&Memory::with(&["/me/a"]), &Policy::default(), expected);
}

#[test]
fn the_longest_path_decides_by_whole_names() {
    let disk = Memory::with(&["/a/b/c/", "/a/bc/", "/ab/"]);
    let policy = policy(&[("/a", Write), ("/a/b", Read), ("/a/b/c", Write)], &[]);
    check(&disk, &policy, ["/a/new /a/bc /a/b/c/new", "/a/b /a/b/new", "/ab"]);
}

#[test]
fn a_protected_path_is_shut_unless_it_is_granted_by_name() {
    let disk = Memory::with(&["/me/keys/id", "/me/keys/known", "/me/cloud/"]);
    let paths = [("/me", Write), ("/me/keys/known", Read), ("/me/cloud", Read), ("/state", Write)];
    let policy = policy(&paths, &["/me/keys", "/me/cloud", "/me/not/yet", "/state/homes"]);
    let shut = "/me/keys/id /me/not/yet/a /state/homes/other";
    check(&disk, &policy, ["/me/not /state/homes/own/a", "/me/keys/known /me/cloud/a", shut]);
}

#[test]
fn a_protected_path_is_followed_through_links() {
    let disk = Memory::with(&["/me/config@../sync/config", "/sync/config/cloud/"]);
    let policy = policy(&[("/me", Write), ("/sync", Write)], &["/me/config/cloud"]);
    check(&disk, &policy, ["/sync/config/other", "", "/me/config /sync/config/cloud"]);
}

#[test]
fn a_folder_that_looks_like_a_home_is_protected_like_one() {
    let disk = Memory::with(&["/backup/.ssh/id", "/project/"]);
    let policy = policy(&[("/backup", Write), ("/project", Write)], &[]);
    check(&disk, &policy, ["/project/.npmrc", "", "/backup/.ssh/id /backup/.npmrc"]);
}

#[test]
fn a_granted_path_with_a_link_in_it_or_nothing_there_is_ignored() {
    let disk = Memory::with(&["/keys/id", "/a/last@/keys", "/a/mid@../keys", "/a/ring@ring"]);
    let paths = ["/a/gone/db", "/a/last", "/a/mid/id", "/a/ring"];
    let policy = policy(&paths.map(|path| (path, Write)), &[]);
    check(&disk, &policy, ["", "", "/keys /keys/id /a/last /a/mid/id /a/ring /a/gone/db"]);
    assert_eq!(disk.plan(&policy, linux(9, true)).ignored(), paths.map(PathBuf::from));
}

#[test]
fn a_grant_on_the_root_leaves_out_the_kernels_files() {
    let policy = policy(&[("/", Write), ("/usr", Read)], &["/me/keys"]);
    let expected = ["/me/a /etc/new", "/usr/bin/env", "/me/keys /dev/sda /proc/1/environ"];
    check(&Memory::with(&["/me/a"]), &policy, expected);
}

#[test]
fn a_data_file_comes_with_its_journals_only() {
    let journals = "/d/db /d/db-wal /d/db-shm /d/db-journal /d/db.lock /d/db.7.tmp /d/.db.7.tmp";
    let shut = "/d /d/db2 /d/db.bak /d/dbx.tmp /d/other-wal /d/db-wal/a /d/sub/db /d/db.tmp";
    let policy = policy(&[("/d/db", Write), ("/d", Read)], &["/d/db.tmp"]);
    let disk = Memory::with(&["/d/"]);
    check(&disk, &policy, [journals, "/d/db2", "/d/db.tmp"]);

    let mut alone = policy;
    alone.paths.remove(Path::new("/d"));
    check(&disk, &alone, [journals, "", shut]);
}

#[test]
fn the_systems_secrets_are_kept_from_root() {
    let disk = Memory::with(&[]);
    let access = |root| {
        let plan =
            disk.plan(&Policy::default(), Machine::Linux(Kernel { root, ..kernel(9, true) }));
        plan.access("/etc/shadow".as_ref(), &disk)
    };
    assert_eq!([access(false), access(true)], [Some(Read), None]);
}

#[test]
fn any_policy_on_folders_agrees_with_a_naive_model() {
    let mut folders = vec![String::new()];
    for parent in 0..13 {
        folders.extend(["a", "b", "ab"].map(|name| format!("{}/{name}", folders[parent])));
    }
    folders.remove(0);
    let entries: Vec<_> = folders.iter().map(|folder| format!("{folder}/")).collect();
    let disk = Memory::with(&entries.iter().map(String::as_str).collect::<Vec<_>>());
    let word = select(vec![Some(Write), Some(Read), None]);
    let words = prop::collection::btree_map(select(folders.clone()), word, 0..12);

    let agrees = |(words, machine): (BTreeMap<String, Option<Access>>, Machine)| {
        let mut policy = Policy::default();
        for (path, word) in &words {
            match word {
                Some(access) => policy.paths.extend([(path.into(), *access)]),
                None => policy.protected.extend([path.into()]),
            }
        }
        let plan = disk.plan(&policy, machine);
        for path in folders.iter().map(|folder| format!("{folder}/new")) {
            let above = words.iter().filter(|(folder, _)| path.starts_with(&format!("{folder}/")));
            let expected = above.max_by_key(|(folder, _)| folder.len()).and_then(|(_, word)| *word);
            prop_assert_eq!(plan.access(path.as_ref(), &disk), expected, "{}", path);
        }
        Ok(())
    };
    let config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    let seeded = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let cases = (words, select(machines().to_vec()));
    TestRunner::new_with_rng(config, seeded).run(&cases, agrees).unwrap();
}
