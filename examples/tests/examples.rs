//! Runs each example as a user would. `cargo test` builds them, unless it is given one target.

#![cfg(test)]

use std::env;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use rmcp::ServiceExt;
use rmcp::model::CallToolRequestParams;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::{Child, Command};

/// `examples` is beside `deps`, which holds this test.
fn built_examples() -> PathBuf {
    env::current_exe().unwrap().ancestors().nth(2).unwrap().join("examples")
}

fn example(name: &str) -> Command {
    let mut command = Command::new(built_examples().join(name));
    command.kill_on_drop(true);
    command
}

/// What it printed if it succeeded, and its complaint if it failed.
async fn finish(command: &mut Command) -> Result<String, String> {
    let output = command.output().await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

async fn cli(state: &Path, words: &str) -> Result<String, String> {
    finish(example("cli").env("PATH", built_examples()).arg(state).args(words.split(' '))).await
}

async fn start_daemon(state: &Path) -> Child {
    let mut daemon =
        example("daemon").env_clear().arg(state).stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(daemon.stdout.as_mut().unwrap()).lines().next_line().await.unwrap();
    assert_eq!(line.unwrap(), format!("listening on {}/mcp.sock", state.display()));
    daemon
}

#[tokio::test]
async fn quickstart_is_refused_then_granted_then_called() {
    let expected = "\
added:   greeter, a child process with 2 tools
refused: Unknown tool: mcp__greeter__greet
granted: mcp__greeter__greet
called:  Hello, Ada!
";
    assert_eq!(finish(&mut example("quickstart")).await.unwrap(), expected);
}

#[tokio::test]
async fn two_users_share_no_secret_and_no_grant() {
    let expected = "\
alice sees mcp__greeter__greet
alice sees mcp__greeter__whoami
alice is signed in as alice@example.com
bob sees mcp__greeter__whoami
bob is signed in as bob@example.com
";
    assert_eq!(finish(&mut example("two_users")).await.unwrap(), expected);
}

#[tokio::test]
async fn the_cli_keeps_its_state_between_commands() {
    let folder = tempfile::tempdir().unwrap();
    let cli = |words| cli(folder.path(), words);
    let greet = r#"call mcp__greeter__greet {"name":"Ada"}"#;

    assert_eq!(
        cli("add greeter quickstart --serve").await.unwrap(),
        "added greeter with 2 tools\n"
    );
    assert_eq!(cli("tools").await.unwrap(), "");
    assert_eq!(cli(greet).await.unwrap_err(), "Unknown tool: mcp__greeter__greet\n");
    assert_eq!(cli("grant greeter greet").await.unwrap(), "granted greet\n");
    assert_eq!(cli("grant greeter whoami").await.unwrap(), "granted whoami\n");
    assert_eq!(cli("tools").await.unwrap(), "mcp__greeter__greet\nmcp__greeter__whoami\n");
    assert_eq!(cli(greet).await.unwrap(), "Hello, Ada!\n");
    assert!(cli("call mcp__greeter__greet {}").await.unwrap_err().contains("name"));
    assert!(cli("help").await.unwrap_err().starts_with("usage: "));
}

#[tokio::test]
async fn the_daemon_serves_what_the_cli_set_up() {
    let folder = tempfile::tempdir().unwrap();
    let (state, socket) = (folder.path(), folder.path().join("mcp.sock"));
    cli(state, "add greeter quickstart --serve").await.unwrap();
    cli(state, "grant greeter greet").await.unwrap();

    // A daemon that is killed leaves its socket for the next one to replace.
    start_daemon(state).await.kill().await.unwrap();
    let mut daemon = start_daemon(state).await;

    let connect = async || ().serve(UnixStream::connect(&socket).await.unwrap()).await.unwrap();
    for client in [connect().await, connect().await] {
        assert_eq!(client.list_all_tools().await.unwrap().len(), 1);
        let arguments = serde_json::from_value(json!({ "name": "Ada" })).unwrap();
        let call = CallToolRequestParams::new("mcp__greeter__greet").with_arguments(arguments);
        let result = client.call_tool(call).await.unwrap();
        assert_eq!(result.content[0].as_text().unwrap().text, "Hello, Ada!");
    }

    let pid = Pid::from_raw(daemon.id().unwrap().try_into().unwrap()).unwrap();
    kill_process(pid, Signal::INT).unwrap();
    assert!(daemon.wait().await.unwrap().success());
    assert!(!socket.exists());
    assert_eq!(cli(state, "tools").await.unwrap(), "mcp__greeter__greet\n");
}

#[tokio::test]
async fn the_sandbox_reads_the_file_that_is_named_and_no_credential() {
    let home = tempfile::tempdir().unwrap();
    std::fs::create_dir(home.path().join(".ssh")).unwrap();
    let cat = async |name| {
        let file = home.path().join(name);
        std::fs::write(&file, name).unwrap();
        finish(example("sandbox").env("HOME", home.path()).arg("cat").arg(file)).await
    };

    assert_eq!(cat("notes.txt").await.unwrap(), "notes.txt");
    assert!(cat(".ssh/id_ed25519").await.unwrap_err().contains("No such file"));
}
