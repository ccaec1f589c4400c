//! Fixtures that several topics share.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ferrule_vault::disk::Change;
use ferrule_vault::{Error, ExposeSecret, GivenKey, KeyFile, MasterKey, SledSecrets, Vault};
use proptest::test_runner::{Config, RngSeed};

/// The contents of every file under a folder, by relative path.
pub(crate) type Files = BTreeMap<PathBuf, Vec<u8>>;

pub(crate) fn key(digit: char) -> MasterKey {
    digit.to_string().repeat(64).parse().unwrap()
}

pub(crate) async fn store(dir: &Path) -> Arc<SledSecrets> {
    Arc::new(SledSecrets::open(dir.join("vault")).await.unwrap())
}

pub(crate) fn key_path(dir: &Path) -> PathBuf {
    dir.join("master.key")
}

pub(crate) async fn open_with_file(dir: &Path) -> Result<Vault, Error> {
    Vault::open(store(dir).await, vec![Arc::new(KeyFile::new(key_path(dir)))]).await
}

pub(crate) async fn open_with_key(dir: &Path, key: MasterKey) -> Result<Vault, Error> {
    Vault::open(store(dir).await, vec![Arc::new(GivenKey::new(key))]).await
}

/// A scope's secrets, as `name=value`.
pub(crate) async fn reveal(vault: &Vault, scope: &str) -> Vec<String> {
    let secrets = vault.all(scope).await.unwrap();
    secrets.iter().map(|(name, value)| format!("{name}={}", value.expose_secret())).collect()
}

pub(crate) fn put(key: &str, value: &str) -> Change {
    (key.into(), Some(value.into()))
}

pub(crate) fn read_files(root: &Path) -> Files {
    let mut files = Files::new();
    let mut pending = vec![root.to_owned()];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else {
            files.insert(path.strip_prefix(root).unwrap().into(), fs::read(path).unwrap());
        }
    }
    files
}

pub(crate) fn write_files(root: &Path, files: &Files) {
    for (path, contents) in files {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
}

pub(crate) fn on_disk(root: &Path, needle: &[u8]) -> bool {
    read_files(root).values().any(|file| file.windows(needle.len()).any(|window| window == needle))
}

/// Runs `cases` fixed cases, or as many as `PROPTEST_CASES` asks for.
pub(crate) fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |it| it.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub(crate) fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(future)
}

/// The changes of commit `number` in an endless history. It overwrites and deletes, and its values
/// range from empty to large enough for sled to give them files of their own.
pub(crate) fn nth_commit(number: usize) -> Vec<Change> {
    let length = if number % 11 == 10 { 40_000 } else { number * 397 % 3_000 };
    vec![
        put("commits", &(number + 1).to_string()),
        put(&format!("key {}", number * 7 % 101), &(number % 10).to_string().repeat(length)),
        (format!("key {}", number * 13 % 97).into(), None),
    ]
}

/// The entries that the first `commits` of [`nth_commit`] leave.
pub(crate) fn entries_after(commits: usize) -> Vec<(Vec<u8>, Vec<u8>)> {
    let latest: BTreeMap<_, _> = (0..commits).flat_map(nth_commit).collect();
    latest.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}
