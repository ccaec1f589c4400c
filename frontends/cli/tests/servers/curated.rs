//! The curated entries whose packages the tests' registry has, connected by their slugs.

use ferrule_connector_core::catalog::{Catalog, Check};
use serde_json::{Value, json};

use crate::user::User;
use crate::web::{self, Reply};

/// Connects an entry, whose tools must be those that `scripts/check-catalog` recorded.
fn connect(user: &User, slug: &str, options: &str) {
    user.ok(&format!("connect {slug} {options}"));
    let tools = user.ok(&format!("tools {slug} --owner --json"));
    let tools: Vec<Value> = serde_json::from_str(&tools).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let pin = |tool: &Value| (text(&tool["name"]), text(&tool["pin"]));
    let pins = tools.iter().map(pin).collect();
    assert_eq!(Catalog::curated().entry(slug).unwrap().check, Check::Started { pins });
}

#[test]
fn filesystem_reads_in_each_of_its_folders() {
    let user = User::new();
    let files = ["notes", "papers"].map(|name| (user.write(&format!("{name}/one"), name), name));
    connect(&user, "filesystem", "--input folder=~/notes --input folder=~/papers");
    for (path, text) in files {
        assert_eq!(user.call("filesystem read_text_file", &json!({ "path": path })).trim(), text);
    }
}

#[test]
fn memory_outlasts_its_process() {
    let user = User::new();
    connect(&user, "memory", "");
    let entity = json!({ "name": "Ada", "entityType": "person", "observations": [] });
    user.call("memory create_entities", &json!({ "entities": [entity] }));
    user.ok("daemon stop");
    assert!(user.ok("call memory read_graph").contains("Ada"));
}

#[test]
fn git_sees_a_new_file() {
    let user = User::new();
    let repo = user.write("repo/notes", "text").with_file_name("");
    user.shell("git init -q repo");
    connect(&user, "git", "--input repository=~/repo");
    assert!(user.call("git git_status", &json!({ "repo_path": repo })).contains("notes"));
}

/// Its tools' descriptions name the local zone, so their pins hold for one zone.
#[test]
fn time_converts_between_zones() {
    let user = User::new();
    connect(&user, "time", "--input timezone=UTC");
    let noon =
        json!({ "source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo" });
    assert!(user.call("time convert_time", &noon).contains("T21:00:00+09:00"));
}

/// The server refuses a loopback address, so the page comes through a proxy under a public name.
#[test]
fn fetch_reads_a_page_as_markdown() {
    let mut user = User::new();
    let proxy = web::serve(|_| Reply::page("Words on loopback"));
    user.env.insert("HTTP_PROXY", format!("http://{proxy}"));
    connect(&user, "fetch", "");
    user.ok("allow fetch --host pages.ferrule.test");

    let page = user.call("fetch fetch", &json!({ "url": "http://pages.ferrule.test/" }));
    assert!(page.contains("Words on loopback") && !page.contains("<p>"), "{page}");
}

#[test]
fn sqlite_makes_its_database() {
    let user = User::new();
    connect(&user, "sqlite", "--input database=~/notes.db");
    user.call("sqlite create_table", &json!({ "query": "CREATE TABLE notes (text)" }));
    assert!(user.ok("call sqlite list_tables").contains("notes"));
    assert!(user.home.join("notes.db").exists());
}
