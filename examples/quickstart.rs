//! A real child server's tool is refused, then granted, then called.
//!
//! ```text
//! cargo run --example quickstart
//! ```

#![expect(clippy::print_stdout, reason = "an example shows what happens")]

use std::env;
use std::error::Error;

use ferrule_connector_core::{Agent, Approval, Audience, Definition, Grant, Hub};
use ferrule_examples as greeter;
use serde_json::json;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    if greeter::is_server() {
        return greeter::serve().await;
    }
    let state = tempfile::tempdir()?;
    let hub = Hub::builder(&state).open().await?;

    // Adding a connector starts it and learns its tools. It gives agents nothing.
    let server = Definition::command("greeter", env::current_exe()?, [greeter::SERVE]);
    let added = hub.add(server).await?;
    println!("added:   {}, a child process with {} tools", added.name, added.tools);

    // To an agent, a tool without a grant does not exist.
    let run = hub.run(Agent::new("assistant", Audience::PERSONAL));
    let greet = || run.call("mcp__greeter__greet", json!({ "name": "Ada" }));
    let refusal = greet().await.err().ok_or("the call should have been refused")?;
    println!("refused: {refusal}");

    // A grant takes effect at once, also in a run that has begun.
    let grant = Grant::to(Audience::PERSONAL).on("greeter").tools(["greet"]);
    hub.grant(grant.approval(Approval::Auto)).await?;
    for tool in run.tools() {
        println!("granted: {}", tool.name());
    }

    println!("called:  {}", greet().await?.texts().concat());

    hub.shutdown().await;
    Ok(())
}
