//! A host that embeds the hub for two users. Each has a connector named `greeter`, with a secret,
//! a process and grants of their own, and each one's agent is a stock rmcp client.
//!
//! ```text
//! cargo run --example two_users
//! ```

#![expect(clippy::print_stdout, reason = "an example shows what happens")]

use std::env;
use std::error::Error;

use ferrule_connector_core::{Agent, Approval, Audience, Definition, Grant, Hub, Tenant};
use ferrule_examples as greeter;
use rmcp::ServiceExt;
use rmcp::model::CallToolRequestParams;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    if greeter::is_server() {
        return greeter::serve().await;
    }
    let state = tempfile::tempdir()?;
    let hub = Hub::builder(&state).open().await?;
    let (alice, bob) = (hub.tenant("alice"), hub.tenant("bob"));

    set_up(&alice, "alice@example.com:first-password", &["greet", "whoami"]).await?;
    set_up(&bob, "bob@example.com:second-password", &["whoami"]).await?;
    converse(&alice).await?;
    converse(&bob).await?;

    hub.shutdown().await;
    Ok(())
}

/// The token goes into the vault, and from there only to this user's process.
async fn set_up(user: &Tenant, token: &str, tools: &[&str]) -> Result<(), Box<dyn Error>> {
    let server = Definition::command("greeter", env::current_exe()?, [greeter::SERVE]);
    user.add(server.env("GREETER_TOKEN", token)).await?;

    let grant = Grant::to(Audience::PERSONAL).on("greeter").tools(tools.iter().copied());
    Ok(user.grant(grant.approval(Approval::Auto)).await?)
}

/// The client sees an ordinary MCP server, which has just the tools that were granted.
async fn converse(user: &Tenant) -> Result<(), Box<dyn Error>> {
    let run = user.run(Agent::new("assistant", Audience::PERSONAL));
    let client = ().serve(run.into_transport()).await?;

    for tool in client.list_all_tools().await? {
        println!("{} sees {}", user.id(), tool.name);
    }
    let result = client.call_tool(CallToolRequestParams::new("mcp__greeter__whoami")).await?;
    for account in result.content.iter().filter_map(|block| block.as_text()) {
        println!("{} is signed in as {}", user.id(), account.text);
    }

    client.cancel().await?;
    Ok(())
}
