//! What a server offers, apart from how it is reached.

use futures::{Stream, stream};
use rmcp::model::ErrorData;

use crate::{Call, Changed, Listing, Object, RpcError, ToolDefinition, ToolResult, Verb};

/// Is given the URI of each resource that is updated. It must not block.
pub type OnUpdate = Box<dyn Fn(&str) + Send + Sync>;

/// Keeps a subscription alive until it is dropped.
pub type Subscription = Box<dyn Send + Sync>;

/// The tools, resources and prompts that [`serve`](crate::serve) offers. Only tools are required.
pub trait Service: Send + Sync + 'static {
    /// What a client that connects now should tell its model.
    fn instructions(&self) -> Option<String> {
        None
    }

    /// An error to give a client in place of the list of tools, while that is not known.
    fn readiness(&self) -> Result<(), RpcError> {
        Ok(())
    }

    /// The tools to list now.
    fn list_tools(&self) -> Vec<ToolDefinition>;

    /// The one of those that has this name.
    fn tool(&self, name: &str) -> Option<ToolDefinition> {
        self.list_tools().into_iter().find(|tool| tool.name() == name)
    }

    /// Runs a tool. The future is dropped if the client cancels or the transport fails. A failure
    /// that the model should read is a [`ToolResult::error`]; an unknown name is an [`RpcError`].
    fn call_tool(
        &self,
        name: &str,
        call: Call,
    ) -> impl Future<Output = Result<ToolResult, RpcError>> + Send;

    /// The entries of another list.
    fn list(
        &self,
        _listing: Listing,
    ) -> impl Future<Output = Result<Vec<Object>, RpcError>> + Send {
        async { Ok(Vec::new()) }
    }

    /// Does what any other verb than [`Verb::CallTool`] says, and returns the result's members.
    fn fetch(
        &self,
        _verb: Verb,
        name: &str,
        _call: Call,
    ) -> impl Future<Output = Result<Object, RpcError>> + Send {
        async move { Err(ErrorData::invalid_params(format!("Unknown: {name:.200}"), None).into()) }
    }

    /// Starts to report the updates of a resource.
    fn subscribe(
        &self,
        uri: &str,
        _on_update: OnUpdate,
    ) -> impl Future<Output = Result<Subscription, RpcError>> + Send {
        async move { Err(RpcError::resource_not_found(uri)) }
    }

    /// Is told of each call that was refused before it could be passed on.
    fn refused(&self) {}

    /// Yields whenever a list changes.
    fn changes(&self) -> impl Stream<Item = Changed> + Send {
        stream::pending()
    }
}
