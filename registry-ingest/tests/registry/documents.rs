//! Every generation of the schema, every shape of file, and files that are something else.

use ferrule_registry_ingest::registry::{Error, MAX_BYTES, MAX_ROWS, Reason, ingest, ingest_file};
use serde_json::json;

use crate::rows::{read, row};

const TIME: &str = "2025-09-01T10:00:00.123456+02:00";

#[test]
fn every_generation_gives_the_same_entry() {
    let camel = json!([{ "registryType": "npm", "identifier": "notes", "version": "1.0.0",
        "environmentVariables": [{ "name": "PIN", "isSecret": true, "isRequired": true }] }]);
    let variables = json!([{ "name": "PIN", "is_secret": true, "is_required": true }]);
    let snake = json!([{ "registry_type": "npm", "identifier": "notes", "version": "1.0.0",
        "environment_variables": variables }]);
    let first = json!([{ "registry_name": "npm", "name": "notes", "version": "1.0.0",
        "environment_variables": variables }]);
    let (name, official) = ("com.example/notes", "io.modelcontextprotocol.registry/official");

    let today = read(
        &json!({ "server": { "name": name, "packages": camel }, "_meta": { official: { "updatedAt": TIME } } }),
    );
    assert_eq!(today.snapshot.as_entries()[0].updated.as_deref(), Some("2025-09-01T08:00:00Z"));
    for older in [
        json!({ "name": name, "packages": camel, "_meta": { official: { "updatedAt": TIME } } }),
        json!({ "name": name, "packages": snake, "remotes": null, "_meta": { official: { "updated_at": TIME } } }),
        json!({ "server": { "name": name, "packages": first }, "x-io.modelcontextprotocol.registry": { "updated_at": TIME } }),
        json!({ "name": name, "packages": first, "version_detail": { "release_date": TIME } }),
    ] {
        assert_eq!(read(&older).snapshot, today.snapshot, "{older}");
    }
}

#[test]
fn every_shape_of_file_gives_the_same_snapshot() {
    let [one, two] = ["com.example/one", "com.example/two"].map(|it| row(it, "1.0.0", &json!({})));
    let snapshot = read(&json!({ "servers": [one, two], "metadata": { "count": 68 } })).snapshot;
    assert_eq!(snapshot.as_entries().len(), 2);
    for text in [
        json!([two, one]).to_string(),
        json!([{ "servers": [one] }, { "servers": null }, { "servers": [two] }]).to_string(),
        format!("{one}\n{}\n", json!({ "servers": [two] })),
        format!("\u{feff}{:#}", json!([one, two])).replace('\n', "\r\n"),
        snapshot.to_text().replace('\n', "\r\n"),
        format!("{:#}", json!(snapshot)),
    ] {
        assert_eq!(ingest(text.as_bytes(), None).unwrap().snapshot, snapshot, "{text}");
    }
}

#[test]
fn a_bad_row_fails_alone() {
    let good = row("com.example/good", "1.0.0", &json!({}));
    let bad_packages = json!({ "name": "com.example/bad", "packages": "npm" });
    let ingested = read(&json!({ "servers": [null, 7, {}, { "name": [] }, bad_packages, good] }));
    assert_eq!(ingested.snapshot.as_entries()[0].id, "com.example/good");
    assert_eq!(ingested.left_out.iter().map(|it| it.row).collect::<Vec<_>>(), [1, 2, 3, 4, 5]);
    assert!(ingested.left_out.iter().all(|it| matches!(it.reason, Reason::Malformed(_))));
    assert_eq!(ingested.left_out[4].name, "com.example/bad");
}

#[test]
fn another_kind_of_file_is_named_for_what_it_is() {
    let snapshot = read(&row("com.example/one", "1.0.0", &json!({}))).snapshot.to_text();
    for (bytes, said) in [
        (b"\xff\xfe[\0]\0".as_slice(), "UTF-8"),
        (b"[\0]\0", "UTF-8"),
        (b"<html>", "not valid JSON"),
        (br#"{"servers": [{"name": "a/b"}"#, "line 1 column"),
        (b"", "no registry rows"),
        (br#"{"servers": {"notes": {"command": "npx"}}}"#, "no registry rows"),
        (snapshot.replace("1.0.0", "1.0.1").as_bytes(), "digest"),
    ] {
        let error = ingest(bytes, None).unwrap_err().to_string();
        assert!(error.contains(said), "{error}");
    }
}

#[test]
fn too_many_rows_or_bytes_are_refused() {
    let rows = "0,".repeat(MAX_ROWS + 1);
    assert!(matches!(ingest(format!("[{rows}0]").as_bytes(), None), Err(Error::TooLarge)));
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(MAX_BYTES as u64 + 1).unwrap();
    assert!(matches!(ingest_file(file.path(), None), Err(Error::TooLarge)));
}

#[test]
fn a_row_that_is_too_large_or_has_too_many_ways_to_run_fails_alone() {
    let mut remotes = vec![json!({ "url": "http://example.com" }); 64];
    remotes.push(json!({ "url": "https://example.com" }));
    let mut large = row("com.example/large", "1.0.0", &json!({}));
    large["padding"] = "x".repeat(1 << 20).into();
    let many = json!({ "name": "com.example/many", "remotes": remotes });
    let ingested = read(&json!([large, many, row("com.example/good", "1.0.0", &json!({}))]));
    let reasons: Vec<_> = ingested.left_out.iter().map(|it| it.reason.to_string()).collect();
    assert!(reasons[0].contains("too long") && reasons[1].contains("HTTPS"), "{reasons:?}");
    assert_eq!(ingested.snapshot.as_entries().len(), 1);
}
