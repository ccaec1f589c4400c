//! The side that calls a server.

mod connection;
mod error;
mod handshake;
mod list;
mod pending;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use error::{ClientError, Closed};
pub use list::ToolList;

use self::connection::Connection;
use self::handshake::Agreement;
use crate::protocol::{CALL_TOOL, META, PING, PROGRESS_TOKEN};
use crate::{Era, Object, ToolCall, ToolResult, Transport};

type OnNoise = Arc<dyn Fn(&[u8]) + Send + Sync>;

/// How a [`Client`] connects and how long it waits.
#[derive(Clone)]
#[non_exhaustive]
pub struct ClientOptions {
    /// The era to try first. A server that exits when asked in the modern way needs
    /// [`Era::Legacy`].
    pub try_first: Era,
    /// How long a call may go without a reply or a progress notice.
    pub call_idle: Duration,
    /// How long a call may take in all.
    pub call_total: Duration,
    /// Is given each line that is not JSON-RPC. It must not block.
    pub on_noise: OnNoise,
}

impl Default for ClientOptions {
    fn default() -> Self {
        Self {
            try_first: Era::Modern,
            call_idle: Duration::from_mins(5),
            call_total: Duration::from_hours(1),
            on_noise: Arc::new(|_| ()),
        }
    }
}

impl fmt::Debug for ClientOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientOptions").field("try_first", &self.try_first).finish_non_exhaustive()
    }
}

/// A connection to one server, for any number of calls at once. Dropping it closes it.
pub struct Client {
    connection: Connection,
    agreement: Agreement,
    options: ClientOptions,
}

impl Client {
    /// Finds the server's era and agrees on a version. It waits as long as the server takes to
    /// start, so the caller sets the timeout.
    pub async fn connect(
        transport: impl Transport + 'static,
        options: ClientOptions,
    ) -> Result<Self, ClientError> {
        let connection = Connection::open(Box::new(transport), options.on_noise.clone());
        let agreement = handshake::agree(&connection, options.try_first).await?;
        Ok(Self { connection, agreement, options })
    }

    /// The era in use.
    pub fn era(&self) -> Era {
        self.agreement.era
    }

    /// Calls the tool `name`, once. Dropping the future tells the server to stop.
    pub async fn call_tool(&self, name: &str, call: ToolCall) -> Result<ToolResult, ClientError> {
        let ToolCall { params, meta, on_progress } = call;
        let reply = self.connection.request(CALL_TOOL, on_progress, |frame, id| {
            let frame = frame.text("{").key("name").value(name).members(&params);
            // Progress is always asked for, since it is what keeps a long call from timing out.
            let frame = frame.key(META).text("{").key(PROGRESS_TOKEN).value(&id);
            frame.members(&self.agreement.meta).members(&meta).end().end()
        })?;
        // The arguments hold the buffer that they were read into.
        drop((params, meta));
        let result = reply.cancel_on_drop().within(self.options.call_idle, self.options.call_total);
        result.await.map(ToolResult::from)
    }

    /// Whether the server answers within `time`. Any answer counts, an error too.
    pub async fn is_alive(&self, time: Duration) -> bool {
        let Ok(ping) = self.connection.ask(PING, Object::default(), &self.agreement.meta) else {
            return false;
        };
        matches!(
            ping.within(time, time).await,
            Ok(_) | Err(ClientError::Rpc(_) | ClientError::Malformed(_))
        )
    }

    /// Waits until the server says that its tools changed. Notices that came since the last wait
    /// count as one.
    pub async fn tools_changed(&self) {
        self.connection.tools_changed().await;
    }

    /// Waits until the connection has ended.
    pub async fn closed(&self) -> Closed {
        self.connection.closed().await
    }

    /// Whether the connection has ended.
    pub fn is_closed(&self) -> bool {
        self.connection.is_closed()
    }

    /// Ends the connection, and with it every call in flight.
    pub fn close(&self) {
        self.connection.close();
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("era", &self.era()).finish_non_exhaustive()
    }
}
