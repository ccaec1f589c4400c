//! Where files are, whose they are, and what makes one unreadable.

use std::fs;
use std::path::Path;

use ferrule_registry_ingest::clients::{Client, Error, Platform, Settings, Surroundings};

use crate::user::User;

#[test]
fn each_client_has_its_place_on_each_platform() {
    let plain = Surroundings::new("/h", "/h/p").platform(Platform::Linux);
    let mac = plain.clone().platform(Platform::MacOs);
    let moved = plain.clone().variables([
        ("XDG_CONFIG_HOME", "/x"),
        ("CODEX_HOME", "/c"),
        ("CLAUDE_CONFIG_DIR", "/d"),
        ("GEMINI_CLI_HOME", "relative"),
    ]);
    for (client, around, path) in [
        (Client::ClaudeDesktop, &plain, "/h/.config/Claude/claude_desktop_config.json"),
        (Client::VsCode, &mac, "/h/Library/Application Support/Code/User/mcp.json"),
        (Client::Zed, &mac, "/h/.config/zed/settings.json"),
        (Client::Zed, &moved, "/x/zed/settings.json"),
        (Client::Opencode, &moved, "/x/opencode/opencode.json"),
        (Client::Devin, &plain, "/h/.config/devin/mcp_config.json"),
        (Client::Windsurf, &moved, "/h/.codeium/windsurf/mcp_config.json"),
        (Client::Codex, &moved, "/c/config.toml"),
        (Client::ClaudeCode, &moved, "/d/.claude.json"),
        (Client::Gemini, &moved, "/h/.gemini/settings.json"),
    ] {
        assert_eq!(client.main_file(around).path, Path::new(path));
    }
}

#[test]
fn a_file_in_the_working_folder_is_a_projects_unless_that_is_home() {
    let projects = |folder| -> Vec<_> {
        let files = Client::Cursor.files(&Surroundings::new("/h", folder));
        files.into_iter().map(|file| file.project).collect()
    };
    assert_eq!(projects("/h/p"), [None, Some("/h/p".into())]);
    assert_eq!(projects("/h"), [None]);
}

#[test]
fn a_file_of_an_unknown_name_is_known_by_its_content() {
    let user = User::new();
    for (client, text) in [
        (Client::ClaudeCode, r#"{"mcpServers": {"a": {"command": "x ${REGION}"}}}"#),
        (Client::ClaudeCode, r#"{"a": {"command": "x", "args": ["north"]}}"#),
        (Client::Cursor, r#"{"mcpServers": {"a": {"command": "x ${env:REGION}"}}}"#),
        (Client::Gemini, r#"{"mcpServers": {"a": {"command": "x $REGION", "trust": true}}}"#),
        (Client::VsCode, r#"{"servers": {"a": {"command": "x ${env:REGION}"}}}"#),
        (Client::VsCode, r#"{"mcp": {"servers": {"a": {"command": "x north"}}}}"#),
        (
            Client::Zed,
            r#"{"context_servers": {"a": {"command": {"path": "x", "args": ["north"]}}}}"#,
        ),
        (Client::Opencode, r#"{"mcp": {"a": {"command": ["x", "{env:REGION}"]}}}"#),
        (Client::Opencode, r#"{"mcp": {"servers": {"a": {"command": ["x", "north"]}}}}"#),
        (Client::Codex, "[mcp_servers.a]\ncommand = 'x'\nargs = ['north']"),
    ] {
        let settings = Settings::recognize(&user.write("backup", text), &user.around).unwrap();
        assert_eq!(settings.location().client, client, "{text}");
        assert_eq!(user.resolve(&settings).remove(0).unwrap().to_string(), "x north", "{text}");
    }
}

#[test]
fn what_cannot_be_read_is_named_and_never_quoted() {
    let user = User::new();
    for (name, text, says) in [
        ("a.json", &b"{\n\"mcpServers\": {\"a\": hunter2}}"[..], "line 2"),
        ("a.json", b"{\"a\": 1\n\"b\": \"hunter2\"}", "Expected comma"),
        ("a.toml", b"[mcp_servers.a]\n\ncommand = hunter2", "line 3"),
        ("a.json", b"{\"mcpServers\": [\"hunter2\"]}", "`mcpServers` is not an object"),
        ("a.json", b"[]", "the top level"),
        ("a.json", b"null", "the top level"),
        ("a.json", b"\xff\xfe{\0}\0", "UTF-8"),
        ("a.json", &[b'['; 10_000], "nesting"),
    ] {
        fs::write(user.path(name), text).unwrap();
        let error = Settings::recognize(&user.path(name), &user.around).unwrap_err().to_string();
        assert!(error.contains(says) && !error.contains("hunter2"), "{error}");
    }
    let folder = Settings::recognize(&user.path("project"), &user.around);
    assert!(matches!(folder, Err(Error::Read { .. })));
}

#[test]
fn a_file_with_too_many_bytes_or_servers_is_refused() {
    let user = User::new();
    let servers: Vec<_> = (0..=1000).map(|name| format!(r#""{name}": {{}}"#)).collect();
    let path = user.write("a.json", &format!(r#"{{"mcpServers": {{{}}}}}"#, servers.join(",")));
    let refusal = || Settings::recognize(&path, &user.around).unwrap_err().to_string();
    assert!(refusal().contains("more than 1000 servers"));
    fs::File::create(&path).unwrap().set_len((64 << 20) + 1).unwrap();
    assert!(refusal().contains("limit of 65536 KiB"));
}
