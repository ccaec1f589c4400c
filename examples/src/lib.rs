//! A tiny MCP server for the examples to govern. It is plain rmcp, and knows nothing of Ferrule.
//!
//! An example runs its own executable again as that server, so there is nothing to install.

use std::env;
use std::error::Error;

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServiceExt, schemars, tool, tool_router};

/// The argument that makes an example's executable act as the server.
pub const SERVE: &str = "--serve";

/// Whether this process was started as the server.
pub fn is_server() -> bool {
    env::args_os().nth(1).is_some_and(|argument| argument == SERVE)
}

/// Serves the tools `greet` and `whoami` on standard input and output, until the input ends.
pub async fn serve() -> Result<(), Box<dyn Error>> {
    Greeter.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

struct Greeter;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Person {
    name: String,
}

#[tool_router(server_handler)]
impl Greeter {
    /// Greets a person by name.
    #[tool]
    fn greet(Parameters(Person { name }): Parameters<Person>) -> String {
        format!("Hello, {name}!")
    }

    /// Names the account that the server's token belongs to.
    #[tool]
    fn whoami() -> String {
        let token = env::var("GREETER_TOKEN").unwrap_or_default();
        token.split_once(':').map_or("nobody", |(account, _password)| account).to_owned()
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
