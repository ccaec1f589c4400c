//! `rmcp-proxy COMMAND...`: the ungoverned pass-through that a Rust host would write for itself.
//!
//! It is the baseline, so it takes rmcp's fastest options: one thread, and pipes in place of
//! `tokio::io::stdin`. It is a binary of its own so that its memory holds nothing of the harness.

use std::env;

use anyhow::{Context, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::transport::{TokioChildProcess, io::stdio_pipes};
use rmcp::{ErrorData, Peer, RoleClient, RoleServer, ServerHandler, ServiceError, ServiceExt};
use tokio::process::Command;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let mut words = env::args_os().skip(1);
    let mut command = Command::new(words.next().context("usage: rmcp-proxy COMMAND...")?);
    command.args(words);
    let client = ().serve(TokioChildProcess::new(command)?).await?;
    Proxy(client.peer().clone()).serve(stdio_pipes()).await?.waiting().await?;
    Ok(())
}

struct Proxy(Peer<RoleClient>);

impl ServerHandler for Proxy {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn list_tools(
        &self,
        params: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.0.list_tools(params).await.map_err(|error| internal(&error))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        self.0.call_tool_once(params).await.map_err(|error| internal(&error))
    }
}

fn internal(error: &ServiceError) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}
