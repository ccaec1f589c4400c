//! Each client's variables, inputs and files.

use ferrule_catalog::Catalog;
use ferrule_registry_ingest::clients::Client::{
    ClaudeCode, ClaudeDesktop, Codex, Cursor, Devin, Gemini, Opencode, VsCode, Windsurf,
};
use ferrule_registry_ingest::clients::{Question, Settings, Surroundings};
use serde_json::json;

use crate::user::{Stored, User};

#[test]
fn a_credential_from_a_variable_is_filled_in_and_never_shown() {
    let user = User::new();
    user.write("key", "hunter2\n");
    for (client, word) in [
        (ClaudeCode, "${API_TOKEN}"),
        (ClaudeCode, "${UNSET_TOKEN:-hunter2}"),
        (Cursor, "${env:API_TOKEN}"),
        (VsCode, "${env:API_TOKEN}"),
        (Windsurf, "${env:API_TOKEN}"),
        (Devin, "${file:~/key}"),
        (Gemini, "$API_TOKEN"),
        (Gemini, "${API_TOKEN}"),
        (Opencode, "{env:API_TOKEN}"),
        (Opencode, "{file:../../key}"),
    ] {
        let server =
            user.server(client, &json!({ "command": ["x", format!("as/{word}/é")] })).unwrap();
        assert_eq!(Stored::of(&server).words(), ["x", "as/hunter2/é"], "{word}");
        assert_eq!(format!("{server} {server:?}"), r#"x as/***/é Server("x as/***/é")"#);

        let entry = json!({ "url": format!("https://example.com/{word}/mcp") });
        assert_eq!(user.server(client, &entry).unwrap().to_string(), "https://example.com/***/mcp");
    }
    let settings = json!({ "command": "x ${REGION} ${EMPTY:-south} ${EMPTY}." });
    assert_eq!(user.server(ClaudeCode, &settings).unwrap().to_string(), "x north south .");
}

#[test]
fn no_placeholder_is_imported_as_it_is_written() {
    let user = User::new();
    for (client, word, says) in [
        (ClaudeCode, "${UNSET}", "UNSET is not set"),
        (Gemini, "$UNSET", "UNSET is not set"),
        (Opencode, "{env:UNSET}", "UNSET is not set"),
        (VsCode, "${input:key}", "`key` needs an answer"),
        (VsCode, "${config:editor.font}", "${config:editor.font}"),
        (Cursor, "${API_TOKEN}", "for Cursor"),
        (ClaudeDesktop, "${API_TOKEN}", "for Claude Desktop"),
    ] {
        let problem = user.problem(client, &json!({ "command": "x", "env": { "A": word } }));
        assert!(problem.contains(says), "{problem}");
    }
    let text =
        "[mcp_servers.a]\nurl = 'https://example.com'\nbearer_token_env_var = 'Bearer hunter2'";
    let problem = user.resolve(&user.settings(Codex, text)).remove(0).unwrap_err();
    assert!(!problem.to_string().contains("hunter2"), "{problem}");
}

#[test]
fn other_dollars_and_braces_stay() {
    let user = User::new();
    for (client, words) in [
        (Gemini, ["x", "pa$WORD1 $x", "${"]),
        (ClaudeCode, ["x", "$REGION", r#"{"a":{"b":1}}"#]),
        (ClaudeDesktop, ["sh", "-c", "exec x ${A} $B"]),
    ] {
        assert_eq!(user.stored(client, &json!({ "command": words })).words(), words);
    }
}

#[test]
fn an_input_is_asked_for_once_and_a_password_is_concealed() {
    let user = User::new();
    let inputs = json!([
        { "id": "word", "password": true, "description": "Yours" },
        { "id": "team", "default": "blue" },
    ]);
    let servers = json!({ "a": { "command": "x ${input:word} ${input:team} ${input:word}" } });
    let settings =
        user.settings(VsCode, &json!({ "inputs": inputs, "servers": servers }).to_string());
    let mut asked = Vec::new();
    let mut ask = |question: &Question<'_>| {
        asked.push(format!("{} {:?} {}", question.name, question.description, question.is_secret));
        Some(if question.is_secret { "sesame" } else { "" }.to_owned())
    };
    let server =
        settings.servers()[0].resolve(&user.around, &Catalog::curated(), &mut ask).unwrap();
    assert_eq!(server.to_string(), "x *** blue ***");
    assert_eq!(asked, [r#"word Some("Yours") true"#, "team None false"]);
}

#[test]
fn a_projects_server_has_its_folder_and_its_env_file() {
    let user = User::new();
    user.write(
        "other/.env",
        "\u{feff}# keys\r\nexport A=p$REGION#1 # mine\r\nB = \"x\r\ny\"\r\nC='#'\nD=old\nnonsense",
    );
    let entry = json!({ "command": "x ${workspaceFolderBasename}", "envFile": "${workspaceFolder}/.env", "env": { "D": "new" } });
    let file =
        user.write("other/.vscode/mcp.json", &json!({ "servers": { "a": entry } }).to_string());
    let settings = Settings::recognize(&file, &user.around).unwrap();
    let stored = Stored::of(&user.resolve(&settings).remove(0).unwrap());
    assert_eq!(stored.words(), ["x", "other"]);
    assert_eq!(stored.command().working_dir, Some(user.path("other")));
    assert_eq!(
        ["A", "B", "C", "D"].map(|it| stored.secret(it)),
        ["p$REGION#1", "x\ny", "#", "new"]
    );
}

#[test]
fn a_server_for_every_project_gets_the_working_folder_but_never_the_home() {
    let mut user = User::new();
    let entries = ["x .", "x ${workspaceFolder}"].map(|command| json!({ "command": command }));
    let stored = user.stored(Cursor, &entries[0]);
    assert_eq!(stored.command().working_dir, Some(user.path("project")));

    user.around = Surroundings::new(user.home.path(), user.home.path());
    for entry in &entries {
        assert!(user.problem(Cursor, entry).contains("your whole home"));
    }
}

#[test]
fn an_entry_cannot_multiply_a_file_or_a_variable_without_bound() {
    let user = User::new();
    let file = format!("{{file:{}}}", user.write("large", &"x".repeat(100 << 10)).display());
    for (placeholder, times, says) in
        [(&*file, 3, "256 KiB"), ("{env:REGION}", 1001, "1000 placeholders")]
    {
        let entry = json!({ "command": vec![placeholder; times] });
        assert!(user.problem(Opencode, &entry).contains(says), "{says}");
    }
}

#[test]
fn a_credential_is_refused_where_it_could_not_be_hidden() {
    let user = User::new();
    for entry in [
        json!({ "command": "/opt/${API_TOKEN}/server" }),
        json!({ "command": "server", "cwd": "/${API_TOKEN}" }),
        json!({ "command": "/opt/${DB_PASSWORD}/server" }),
        json!({ "command": "mcp-remote https://example.com --${API_TOKEN}" }),
        json!({ "url": "https://example.com", "oauth": { "scopes": ["${API_TOKEN}"] } }),
    ] {
        assert!(user.problem(ClaudeCode, &entry).contains("kept secret"), "{entry}");
    }
    let entry = json!({ "url": "https://example.com", "oauth": { "clientId": "${API_TOKEN}" } });
    assert!(user.server(ClaudeCode, &entry).is_ok());
}
