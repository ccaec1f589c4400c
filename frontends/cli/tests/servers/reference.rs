//! The protocol's reference servers, added as their READMEs say.

use std::fs;

use serde_json::json;

use crate::user::User;
use crate::web::{self, Reply};

const MEMORY: &str = "npx -y @modelcontextprotocol/server-memory";
const FILESYSTEM: &str = "npx -y @modelcontextprotocol/server-filesystem";
/// It does not start with a later `mcp`.
const SQLITE: &str = "uvx --with 'mcp<2' mcp-server-sqlite";

#[test]
fn memory_keeps_each_audiences_data_beside_its_code() {
    let user = User::new();
    survives_an_upgrade(&user, "memory", MEMORY, memory(&user));
}

#[test]
fn filesystem_keeps_its_writes() {
    let user = User::new();
    survives_an_upgrade(&user, "files", &format!("{FILESYSTEM} ~/notes"), filesystem(&user));
}

#[test]
fn sqlite_keeps_its_database() {
    let user = User::new();
    survives_an_upgrade(&user, "db", &format!("{SQLITE} --db-path ~/test.db"), sqlite(&user));
}

#[test]
fn memory_filesystem_and_sqlite_keep_their_writes_without_namespaces() {
    let user = User::without_namespaces();
    let checks: [&dyn Fn(); 3] = [&memory(&user), &filesystem(&user), &sqlite(&user)];
    user.ok("daemon stop");
    for check in checks {
        check();
    }
}

#[test]
fn git_keeps_its_commits() {
    let user = User::new();
    let repo = user.write("repo/notes", "text").with_file_name("");
    user.shell("git init -q repo");
    user.ok("add git -- uvx mcp-server-git@2026.10.10 --repository repo");
    user.call("git git_add", &json!({ "repo_path": repo, "files": ["notes"] }));
    user.call("git git_commit", &json!({ "repo_path": repo, "message": "Take notes" }));

    survives_an_upgrade(&user, "git", "uvx mcp-server-git --repository repo", || {
        assert!(user.call("git git_log", &json!({ "repo_path": repo })).contains("Take notes"));
    });
    assert_eq!(user.shell("git -C repo log --format=%s"), "Take notes\n");
}

#[test]
fn time_converts_between_zones() {
    let user = User::new();
    user.ok("add time -- uvx mcp-server-time --local-timezone=America/New_York");
    let noon =
        json!({ "source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo" });
    assert!(user.call("time convert_time", &noon).contains("T21:00:00+09:00"));
}

/// With Node at hand, it wants Node packages beside its own code to read HTML.
#[test]
fn fetch_reads_a_page_of_a_listed_host_and_of_no_other() {
    let user = User::new();
    let [listed, other] = [(); 2].map(|()| web::serve(|_| Reply::page("Words on loopback")));
    user.ok(&format!("add fetch --host {listed} -- uvx mcp-server-fetch --allow-private-ips"));

    let page = user.call("fetch fetch", &json!({ "url": format!("http://{listed}/") }));
    assert!(page.contains("Words on loopback") && !page.contains("<p>"), "{page}");
    user.fails(
        &format!(r#"call fetch fetch '{{"url":"http://{other}/"}}'"#),
        "ferrule allow fetch",
    );
}

#[test]
fn fetchs_own_guard_takes_a_public_name_for_public() {
    let mut user = User::new();
    let proxy = web::serve(|request| Reply::ok("text/plain", format!("to {:?}", request.tunnel)));
    user.env.insert("HTTP_PROXY", format!("http://{proxy}"));
    user.ok("add fetch --host pages.ferrule.test -- uvx mcp-server-fetch");

    let page = user.call("fetch fetch", &json!({ "url": "http://pages.ferrule.test/" }));
    assert!(page.contains(r#"to Some("pages.ferrule.test:80")"#), "{page}");
}

/// Like the next two, this adds an earlier version, writes, and returns a check that reads back.
fn memory(user: &User) -> impl Fn() {
    user.ok(&format!("add memory --grant-all -- {MEMORY}@2026.7.4"));
    for audience in ["personal", "team"] {
        user.ok(&format!("policy memory --audience {audience} --mode auto"));
        let entity = json!({ "name": audience, "entityType": "note", "observations": [] });
        let tool = format!("memory create_entities --audience {audience}");
        user.call(&tool, &json!({ "entities": [entity] }));
    }
    move || {
        for (own, other) in [("personal", "team"), ("team", "personal")] {
            let graph = user.ok(&format!("call memory read_graph --audience {own}"));
            assert!(graph.contains(own) && !graph.contains(other), "{graph}");
        }
    }
}

fn filesystem(user: &User) -> impl Fn() {
    let path = user.write("notes/today", "old");
    user.ok(&format!("add files -- {FILESYSTEM}@2026.7.10 ~/notes"));
    user.call("files write_file", &json!({ "path": path, "content": "new" }));
    move || {
        assert_eq!(user.call("files read_text_file", &json!({ "path": path })), "new\n");
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
    }
}

fn sqlite(user: &User) -> impl Fn() {
    user.ok(&format!("add db -- {SQLITE}@2025.1.14 --db-path ~/test.db"));
    user.call("db create_table", &json!({ "query": "CREATE TABLE notes (text)" }));
    user.call("db write_query", &json!({ "query": "INSERT INTO notes VALUES ('kept')" }));
    move || {
        let rows = user.call("db read_query", &json!({ "query": "SELECT * FROM notes" }));
        assert!(rows.contains("kept"), "{rows}");
        assert_eq!(user.shown("db", "Write"), ["~/test.db"]);
    }
}

/// Runs `check` after a restart, and again after an upgrade to `command`.
fn survives_an_upgrade(user: &User, connector: &str, command: &str, check: impl Fn()) {
    user.ok("daemon stop");
    check();
    user.upgrade(connector, command);
    check();
}
