//! Another client's file: reading it, and adding Ferrule to it while all else stays.

#![no_main]

mod editing;
mod outline;

use std::fs;
use std::sync::LazyLock;

use ferrule_catalog::Catalog;
use ferrule_registry_ingest::clients::{Client, Error, Listed, Settings, Surroundings};
use secrecy::ExposeSecret;

const SECRET: &str = "q7Zr2mVx9Lp4Tn8w";

// The first byte chooses the client, and each bit of the second an entry to remove.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [client, removed, text @ ..] = input else { return };
    let Ok(text) = str::from_utf8(text) else { return };
    let client = Client::ALL[usize::from(client.wrapping_sub(b'0')) % Client::ALL.len()];
    let home = tempfile::tempdir().unwrap();
    let around = Surroundings::new(home.path(), home.path().join("project"));
    let around = around.variables([("API_TOKEN", SECRET), ("REGION", "north")]);
    let location = client.file(&home.path().join("settings"), &around);
    fs::write(&location.path, text).unwrap();

    match Settings::open(location) {
        Ok(settings) => {
            settings.servers().iter().for_each(|listed| check_entry(listed, &around));
            editing::check(&settings, text, *removed);
        }
        Err(error @ Error::Syntax { .. }) => {
            assert!(client == Client::Codex || !outline::is_strict_json(text), "{error}");
        }
        Err(_) => {}
    }
});

/// A credential that a placeholder stood for is shown nowhere, and is stored only as a secret.
fn check_entry(listed: &Listed<'_>, around: &Surroundings) {
    static CATALOG: LazyLock<Catalog> = LazyLock::new(Catalog::curated);
    // The first two would have files read that are not the fuzzer's.
    let content = listed.content();
    if ["file:", "envFile", SECRET].iter().any(|word| content.expose_secret().contains(word)) {
        return;
    }
    let shown = match listed.resolve(around, &CATALOG, &mut |_| None) {
        Ok(server) => {
            let (definition, _) = server.draft("name", []).finish().unwrap();
            format!("{server} {:?} {:?} {definition:?}", server.settings(), server.notes())
        }
        Err(problem) => format!("{problem} {:?}", problem.fix()),
    };
    assert!(!shown.contains(SECRET) || listed.label().contains(SECRET), "{shown}");
}
