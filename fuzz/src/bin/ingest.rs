//! The registry's rows, which anybody may publish, on their way into a snapshot.

#![no_main]

use ferrule_catalog::{Entry, Recipe, Snapshot};
use ferrule_fuzz::stretched;
use ferrule_registry_ingest::registry::{Ingested, ingest};
use serde_json::value::RawValue;

const NEIGHBOUR: &str =
    r#"{"name":"z.neighbour/good","remotes":[{"url":"https://example.com/mcp"}]}"#;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let input = stretched(input);
    check_company(&input);
    let Ok(Ingested { snapshot, rows, left_out, .. }) = ingest(&input, None) else { return };
    let entries = snapshot.as_entries();
    assert_eq!(entries.len() + left_out.len(), rows, "each row is kept or explained");
    entries.iter().for_each(check_entry);

    let text = snapshot.to_text();
    assert_eq!(Snapshot::parse(&text).unwrap(), snapshot);
    assert_eq!(text.lines().count(), entries.len().max(1) + 2, "an entry has one line");
    let newest = ingest(&input, Some(1)).unwrap().snapshot.into_entries();
    assert_eq!(newest.len(), entries.len().min(1));
    assert!(newest.iter().all(|kept| entries.iter().all(|other| other.updated <= kept.updated)));
});

/// Neither the order of the rows nor another publisher's row changes what becomes of one.
fn check_company(input: &[u8]) {
    let Ok(rows) = serde_json::from_slice::<Vec<&RawValue>>(input) else { return };
    let mut rows: Vec<_> = rows.into_iter().map(RawValue::get).chain([NEIGHBOUR]).collect();
    let read =
        |rows: &[&str]| ingest(format!("[{}]", rows.join(",")).as_bytes(), None).unwrap().snapshot;
    let forwards = read(&rows);
    rows.reverse();
    assert_eq!(read(&rows), forwards);
    let neighbour = &read(&[NEIGHBOUR]).into_entries()[0];
    let has_namesake = String::from_utf8_lossy(input).contains("neighbour");
    assert!(has_namesake || forwards.as_entries().contains(neighbour));
}

fn check_entry(entry: &Entry) {
    let prose = [&entry.id, &entry.title, &entry.description].into_iter();
    let mut prose = prose.chain(entry.inputs.iter().flat_map(|it| [&it.name, &it.description]));
    assert!(prose.all(|text| !text.contains(|c: char| c.is_control() || c == '\u{202e}')));
    match &entry.recipe {
        Recipe::Package(package) => {
            let command = entry.command();
            assert!(["npx", "uvx", "docker"].contains(&command[0].as_str()));
            assert!(command.concat().bytes().all(|byte| matches!(byte, b' '..=b'~')));
            assert!(!package.name.starts_with(['-', '.', '/']) && !package.name.contains("://"));
        }
        // As the client will read it, once a person has filled its holes.
        Recipe::Remote(remote) if !remote.url.0.contains('{') => {
            let Ok(url) = url::Url::parse(&remote.url.0) else { return };
            let name = url.domain().expect("a name, and no address").trim_end_matches('.');
            assert!(url.scheme() == "https" && name.contains('.') && !name.ends_with(".localhost"));
        }
        Recipe::Remote(remote) => assert!(remote.url.0.starts_with("https://")),
        Recipe::Hosted(_) => panic!("a row would run the host's own code"),
    }
}
