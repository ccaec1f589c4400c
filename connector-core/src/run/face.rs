//! A run as an MCP server.

use std::io;

use ferrule_wire::model::{CallToolResult, ContentBlock, ErrorData, MetaObject};
use ferrule_wire::{
    Call, Changed, Lines, Listing, Object, OnUpdate, RpcError, Service, Subscription,
    ToolDefinition, ToolResult, Verb,
};
use futures::Stream;
use tokio::io::{AsyncRead, AsyncWrite, DuplexStream};

use super::trail::Trail;
use super::{Builtin, CallError, Run, builtin};
use crate::hosted::DUPLEX_BYTES;

impl Run {
    /// Serves the run to an MCP client of either era, one message on each line, until the client
    /// closes its side. The client is told when its lists change.
    pub async fn serve(
        self,
        reader: impl AsyncRead + Send + 'static,
        writer: impl AsyncWrite + Send + Unpin + 'static,
    ) -> io::Result<()> {
        let lines = Lines::new(reader, writer).max_message(self.tenant().max_message());
        ferrule_wire::serve(lines, self).await
    }

    /// Serves the run on a new task, and returns the client's end: a transport for rmcp.
    ///
    /// ```
    /// use ferrule_connector_core::{Audience, Hub};
    /// use rmcp::ServiceExt;
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let state = tempfile::tempdir()?;
    /// # let hub = Hub::builder(&state).open().await?;
    /// let client = ().serve(hub.run(Audience::TEAM).into_transport()).await?;
    /// assert!(client.list_all_tools().await?.is_empty());
    /// # Ok(())
    /// # }
    /// ```
    pub fn into_transport(self) -> DuplexStream {
        let (near, far) = tokio::io::duplex(DUPLEX_BYTES);
        let (reader, writer) = tokio::io::split(far);
        tokio::spawn(self.serve(reader, writer));
        near
    }
}

impl Service for Run {
    fn instructions(&self) -> Option<String> {
        (self.searches || self.offers).then(|| self.brief(self.offers))
    }

    fn readiness(&self) -> Result<(), RpcError> {
        self.check_readiness().map_err(protocol_error)
    }

    fn list_tools(&self) -> Vec<ToolDefinition> {
        self.tools()
    }

    fn tool(&self, name: &str) -> Option<ToolDefinition> {
        Self::tool(self, name)
    }

    async fn call_tool(&self, name: &str, call: Call) -> Result<ToolResult, RpcError> {
        self.call_with(name, call).await.or_else(|error| match error {
            // To the client the name is only an argument, which the model can correct.
            CallError::UnknownTool(_) if self.builtin(name) == Some(Builtin::Call) => {
                Ok(builtin::unknown(&error))
            }
            error => answer(error),
        })
    }

    async fn list(&self, listing: Listing) -> Result<Vec<Object>, RpcError> {
        Self::list(self, listing).await.map_err(protocol_error)
    }

    async fn fetch(&self, verb: Verb, name: &str, call: Call) -> Result<Object, RpcError> {
        Self::fetch(self, verb, name, call).await.map_err(protocol_error)
    }

    async fn subscribe(&self, uri: &str, on_update: OnUpdate) -> Result<Subscription, RpcError> {
        Self::subscribe(self, uri, on_update).await.map_err(protocol_error)
    }

    fn refused(&self) {
        Trail::new(self, String::new()).malformed();
    }

    fn changes(&self) -> impl Stream<Item = Changed> + Send {
        Self::changes(self)
    }
}

/// What the model can act on is a result; the rest is a protocol error (Tools, "Error Handling").
fn answer(error: CallError) -> Result<ToolResult, RpcError> {
    let text = error.to_string();
    let (key, id) = match error {
        CallError::Server(_) | CallError::UnknownTool(_) | CallError::Invalid(_) => {
            return Err(protocol_error(error));
        }
        CallError::ApprovalRequired { id } | CallError::ApprovalTimedOut { id } => {
            ("ferrule/approvalRequired", id)
        }
        // Not a success, since a client would look for the tool's structured content.
        CallError::Proposed { id } => ("ferrule/proposal", id),
        _ => return Ok(ToolResult::error(text)),
    };
    let meta = MetaObject([(key.to_owned(), id.into())].into_iter().collect());
    Ok(CallToolResult::error(vec![ContentBlock::text(text)]).with_meta(Some(meta)).into())
}

/// Only a tool's result can say that it failed.
fn protocol_error(error: CallError) -> RpcError {
    match error {
        CallError::Server(error) => error,
        CallError::UnknownResource(uri) => RpcError::resource_not_found(&uri),
        CallError::UnknownTool(_) | CallError::UnknownPrompt(_) | CallError::Invalid(_) => {
            ErrorData::invalid_params(error.to_string(), None).into()
        }
        error => ErrorData::internal_error(error.to_string(), None).into(),
    }
}
