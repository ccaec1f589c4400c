//! Connectors whose code is the host's own.

use async_trait::async_trait;
use ferrule_catalog::{ConnectorName, Secrets};
use ferrule_wire::Transport;

use crate::BoxError;

/// The capacity of an in-memory stream between the hub and a peer in the same process.
pub(crate) const DUPLEX_BYTES: usize = 256 << 10;

/// A source of connections to an MCP server that the hub does not launch itself. Calls to it pass
/// the same broker as any other. See [`Tenant::attach`](crate::Tenant::attach).
#[async_trait]
pub trait Connector: Send + Sync {
    /// Opens a fresh connection, which shares no state with another. The hub opens one for each
    /// audience, opens another after a failure, and drops the transport to close it.
    async fn connect(&self, context: Context<'_>) -> Result<Box<dyn Transport>, BoxError>;
}

/// What a connection is opened for.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Context<'a> {
    /// The tenant's id.
    pub tenant: &'a str,
    /// The connector's name.
    pub connector: &'a ConnectorName,
    /// The connector's secrets.
    pub secrets: &'a Secrets,
}

/// Makes a [`Connector`] of a function that returns an rmcp `ServerHandler`.
///
/// ```
/// use ferrule_connector_core::{Definition, Handler, Hub, Status};
///
/// struct Nothing;
/// impl rmcp::ServerHandler for Nothing {}
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let state = tempfile::tempdir()?;
/// let hub = Hub::builder(&state).open().await?;
/// let info = hub.attach(Definition::hosted("nothing"), Handler(|| Nothing)).await?;
/// assert_eq!(info.status, Status::Connected);
/// # Ok(())
/// # }
/// ```
#[cfg(feature = "handler")]
#[derive(Debug, Clone)]
pub struct Handler<F>(pub F);

#[cfg(feature = "handler")]
#[async_trait]
impl<F, H> Connector for Handler<F>
where
    F: Fn() -> H + Send + Sync,
    H: rmcp::ServerHandler,
{
    async fn connect(&self, _: Context<'_>) -> Result<Box<dyn Transport>, BoxError> {
        let (near, far) = tokio::io::duplex(DUPLEX_BYTES);
        let handler = (self.0)();
        tokio::spawn(async move {
            match rmcp::serve_server(handler, far).await {
                Ok(server) => drop(server.waiting().await),
                Err(error) => {
                    tracing::debug!(%error, "a handler's connection ended before it began");
                }
            }
        });
        Ok(Box::new(ferrule_wire::Lines::over(near)))
    }
}
