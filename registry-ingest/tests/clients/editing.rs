//! Adding Ferrule to a file.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use ferrule_registry_ingest::clients::{Client, Error, Gateway, Settings};

use crate::user::User;

fn gateway() -> Gateway {
    Gateway {
        program: "/bin/ferrule".into(),
        agent: "me".into(),
        options: Vec::new(),
        variables: vec![("FERRULE_HOME".into(), "/s".into())],
    }
}

/// `text` with Ferrule, and without the entry `old`.
fn edited(client: Client, text: &str) -> String {
    let user = User::new();
    let settings = user.settings(client, text);
    let old: Vec<_> = settings.servers().into_iter().filter(|it| it.name() == "old").collect();
    settings.revise(&gateway(), &old).unwrap().write(&user.path("backups")).unwrap();
    fs::read_to_string(&settings.location().path).unwrap()
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[test]
fn json_keeps_its_comments_order_mark_and_line_endings() {
    let before = r#"// Mine
{
	"z": 1.10, // last
	"mcpServers": {
		// Notes
		"old": { "command": "x" },
		/* stays */ "kept": { "command": "y" },
	},
	"a": [],
}
"#;
    let after = r#"// Mine
{
	"z": 1.10, // last
	"mcpServers": {
		// Notes
		/* stays */ "kept": { "command": "y" },
		"ferrule": {
			"command": "/bin/ferrule",
			"args": ["serve", "--agent", "me"],
			"env": {
				"FERRULE_HOME": "/s",
			},
		},
	},
	"a": [],
}
"#;
    assert_eq!(edited(Client::Cursor, before), after);
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(edited(Client::Cursor, &windows(before)), windows(after));
}

#[test]
fn toml_does_too() {
    let before = r#"model = 'm' # mine

# My servers
[mcp_servers.old]
command = "x"

[mcp_servers.old.env]
A = "b"

[mcp_servers.kept]
command = "y"

[zone]
a = 1_000
# The end
"#;
    let after = r#"model = 'm' # mine

# My servers

[mcp_servers.kept]
command = "y"

[mcp_servers.ferrule]
command = "/bin/ferrule"
args = ["serve", "--agent", "me"]

[mcp_servers.ferrule.env]
FERRULE_HOME = "/s"

[zone]
a = 1_000
# The end
"#;
    assert_eq!(edited(Client::Codex, before), after);
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(edited(Client::Codex, &windows(before)), windows(after));
}

#[test]
fn mixed_line_endings_do_not_change_a_string() {
    let text = edited(Client::Codex, "model = 'm'\r\nkey = '''a\nb\r\nc'''\n");
    assert!(text.contains("'''a\nb\r\nc'''"), "{text:?}");
}

#[test]
fn a_comment_on_an_entrys_last_line_stays() {
    for (client, text) in [
        (Client::Cursor, "{\"mcpServers\": {\n\"old\": {}, // mine\n\"kept\": {}\n}}"),
        (Client::Cursor, "{\"mcpServers\": {\n\"kept\": {}, // mine\n\"old\": {}\n}}"),
        (Client::Cursor, "{\"mcpServers\": { /* mine */ \"old\": {} }}"),
        (Client::Codex, "[mcp_servers]\nold = { command = 'x' } # mine\n"),
        (Client::Codex, "[mcp_servers.old]\ncommand = 'x' # mine\n"),
    ] {
        let text = edited(client, text);
        assert!(text.matches("mine").count() == 1 && !text.contains("old"), "{text}");
    }
}

#[test]
fn strict_json_stays_strict_and_every_form_gets_one_entry() {
    for (client, text) in [
        (Client::ClaudeDesktop, r#"{"mcpServers":{"old":{"command":"x"}}}"#),
        (Client::ClaudeDesktop, r#"{"mcpServers": null}"#),
        (Client::ClaudeDesktop, r#"{"mcpServers": {}, "mcpServers": {"old": {}, "old": {}}}"#),
        (Client::ClaudeDesktop, "\n"),
        (Client::Opencode, r#"{"mcp": {"servers": {"old": {"command": ["x"]}}}}"#),
        (Client::Codex, "mcp_servers = { old = { command = 'x' } }"),
        (Client::Codex, "mcp_servers.old.command = 'x'\nmodel = 'm'"),
        (Client::Codex, "[mcp_servers]\n# mine\nold = { command = 'x' }"),
    ] {
        let text = edited(client, text);
        assert!(
            client == Client::Codex || serde_json::from_str::<serde_json::Value>(&text).is_ok(),
            "{text}"
        );
        let settings = User::new().settings(client, &text);
        assert!(matches!(&*settings.servers(), [one] if one.is_ferrule()), "{text}");
    }
}

#[test]
fn each_clients_missing_file_is_made_and_then_left_alone() {
    let user = User::new();
    for client in Client::ALL {
        let open = || Settings::open(client.main_file(&user.around)).unwrap();
        assert_eq!(
            open().revise(&gateway(), &[]).unwrap().write(&user.path("backups")).unwrap(),
            None
        );
        let settings = open();
        assert!(settings.servers()[0].is_ferrule());
        assert!(!settings.revise(&gateway(), &[]).unwrap().is_change());
        assert_eq!(mode(&settings.location().path), 0o600);
    }
}

#[test]
fn its_own_entry_is_updated_and_another_of_that_name_is_not() {
    let own = r#"{"mcpServers": {"gate": {"command": "/old/ferrule", "args": ["serve", "--agent", "me"], "env": {"A": "b"}}}}"#;
    let text = edited(Client::Cursor, own);
    assert!(
        text.contains(r#""A": "b""#) && !text.contains("/old") && !text.contains("\"ferrule\"")
    );

    let other = r#"{"mcpServers": {"ferrule": {"command": "ferrule serve --audience public"}}}"#;
    let text = edited(Client::Cursor, other);
    assert!(text.contains("--audience public") && text.contains("\"ferrule-2\""), "{text}");
}

#[test]
fn a_link_and_a_mode_stay_and_no_backup_replaces_another() {
    let user = User::new();
    let (real, link) = (user.write("dotfiles/mcp.json", ""), user.path("mcp.json"));
    symlink("dotfiles/mcp.json", &link).unwrap();
    fs::set_permissions(&real, Permissions::from_mode(0o644)).unwrap();
    let texts = ["{ /* first */ }", "{ /* second */ }"];
    let backups = texts.map(|text| {
        fs::write(&real, text).unwrap();
        let settings = Settings::open(Client::Cursor.file(&link, &user.around)).unwrap();
        settings.revise(&gateway(), &[]).unwrap().write(&user.path("backups")).unwrap().unwrap()
    });
    assert_eq!(backups.each_ref().map(|backup| fs::read_to_string(backup).unwrap()), texts);
    assert_eq!([&backups[0], &backups[1], &real].map(|path| mode(path)), [0o600, 0o600, 0o644]);
    assert!(link.is_symlink() && fs::read_to_string(&real).unwrap().contains("ferrule"));
    assert_eq!(fs::read_dir(user.path("dotfiles")).unwrap().count(), 1);
}

#[test]
fn a_file_that_changed_meanwhile_is_not_written() {
    let user = User::new();
    let settings = user.settings(Client::Cursor, "{}");
    let path = user.write(".cursor/mcp.json", "{ }");
    assert!(matches!(
        settings.revise(&gateway(), &[]).unwrap().write(&user.path("backups")),
        Err(Error::Changed(_))
    ));
    assert_eq!(fs::read_to_string(path).unwrap(), "{ }");
    assert_eq!(fs::read_dir(user.path(".cursor")).unwrap().count(), 1);
}

#[test]
fn an_entry_that_is_there_thousands_of_times_goes_in_one_pass() {
    let text = format!(r#"{{"mcpServers": {{{}"kept": {{}}}}}}"#, r#""old": 0, "#.repeat(5000));
    assert_eq!(
        edited(Client::Cursor, &text),
        edited(Client::Cursor, r#"{"mcpServers": {"kept": {}}}"#)
    );
}

#[test]
fn a_file_with_too_many_backups_is_not_written() {
    let user = User::new();
    let settings = user.settings(Client::Cursor, "{}");
    user.write("backups/mcp.json", "");
    for number in 2..=1000 {
        user.write(&format!("backups/mcp.json.{number}"), "");
    }
    let error = settings.revise(&gateway(), &[]).unwrap().write(&user.path("backups")).unwrap_err();
    assert!(error.to_string().contains("1000 backups"), "{error}");
    assert_eq!(fs::read_to_string(&settings.location().path).unwrap(), "{}");
}
