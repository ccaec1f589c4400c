//! A small command line for a state folder, which the `daemon` example can then serve.
//!
//! Any MCP server's command can be added. This one is the server inside `quickstart`:
//!
//! ```text
//! cargo build --examples -p ferrule-examples
//! PATH="$PWD/target/debug/examples:$PATH"
//! cli state add greeter quickstart --serve
//! cli state grant greeter greet
//! cli state tools
//! cli state call mcp__greeter__greet '{"name": "Ada"}'
//! ```

#![expect(clippy::print_stdout, clippy::print_stderr, reason = "a command prints")]

use std::env;
use std::error::Error;
use std::process::ExitCode;

use ferrule_connector_core::isolation::Environment;
use ferrule_connector_core::{Approval, Audience, Definition, GrantEdit, Hub, Json};

const USAGE: &str = "usage: cli STATE \
    (add NAME PROGRAM [ARG]... | grant NAME TOOL | tools | call TOOL JSON)";

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let words: Vec<_> = env::args().skip(1).collect();
    let Err(error) = run(&words.iter().map(String::as_str).collect::<Vec<_>>()).await else {
        return ExitCode::SUCCESS;
    };
    eprintln!("{error}");
    ExitCode::FAILURE
}

async fn run(words: &[&str]) -> Result<(), Box<dyn Error>> {
    let [state, command @ ..] = words else { return Err(USAGE.into()) };
    // A connector records this shell's `PATH` when it is added, so the daemon needs none.
    let shell = Environment::inherit(env::vars_os());
    let hub = Hub::builder(state).environment(shell, env::current_dir().ok()).open().await?;
    let outcome = execute(&hub, command).await;
    hub.shutdown().await;
    outcome
}

async fn execute(hub: &Hub, command: &[&str]) -> Result<(), Box<dyn Error>> {
    match *command {
        ["add", name, program, ref args @ ..] => {
            let added = hub.add(Definition::command(name, program, args.iter().copied())).await?;
            println!("added {name} with {} tools", added.tools);
        }
        ["grant", name, tool] => {
            let steps = [GrantEdit::Allow(tool.parse()?), GrantEdit::Mode(Approval::Auto)];
            hub.edit_grants(name, &[Audience::PERSONAL.into()], &steps).await?;
            println!("granted {tool}");
        }
        ["tools"] => {
            for tool in hub.run(Audience::PERSONAL).tools() {
                println!("{}", tool.name());
            }
        }
        ["call", tool, arguments] => {
            let result = hub.run(Audience::PERSONAL).call(tool, arguments.parse::<Json>()?).await?;
            let text = result.texts().join("\n");
            if result.is_error() {
                return Err(text.into());
            }
            println!("{text}");
        }
        _ => return Err(USAGE.into()),
    }
    Ok(())
}
