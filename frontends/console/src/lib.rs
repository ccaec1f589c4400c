//! Ferrule's web console: static pages, and a guarded way from them to the control API.
//!
//! No policy lives here. A host that mounts a [`Console`] on its control socket gets
//! `ferrule console` for its own hub.
//!
//! ```
//! use ferrule_connector_core::Hub;
//! use ferrule_console::Console;
//! use ferrule_gateway::ControlSocket;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! let hub = Hub::builder(&folder).open().await?;
//! let socket = ControlSocket::bind(hub, folder.path())?.with_console(Console::default());
//! # Ok(())
//! # }
//! ```

mod api;
mod assets;
mod attempts;
mod limits;
mod live;
mod requests;
mod routes;
mod sessions;

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::{fmt, io};

use async_trait::async_trait;
use axum::serve::ListenerExt;
use ferrule_gateway::operations::OpenConsole;
use ferrule_gateway::{ConsoleHost, Controller, Fault};
use tokio::net::TcpListener;
use tokio::sync::Mutex;
use tokio_util::task::AbortOnDropHandle;

use self::sessions::Sessions;

/// Listens on loopback from the first time that a link is asked for, until it is dropped.
#[derive(Default)]
pub struct Console {
    sessions: Arc<Sessions>,
    /// By port.
    servers: Mutex<BTreeMap<u16, AbortOnDropHandle<io::Result<()>>>>,
}

impl Console {
    /// The port that is served: the one that is `wanted`, or else any.
    async fn listen(&self, wanted: Option<u16>) -> io::Result<u16> {
        let mut servers = self.servers.lock().await;
        if let Some(port) = servers.keys().find(|port| wanted.is_none_or(|it| it == **port)) {
            return Ok(*port);
        }
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, wanted.unwrap_or(0))).await?;
        let port = listener.local_addr()?.port();
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let server = axum::serve(listener, routes::router(self.sessions.clone()));
        servers.insert(port, AbortOnDropHandle::new(tokio::spawn(server.into_future())));
        Ok(port)
    }
}

#[async_trait]
impl ConsoleHost for Console {
    async fn link(&self, controller: Controller, request: OpenConsole) -> Result<String, Fault> {
        let port = self.listen(request.port).await.map_err(|error| {
            Fault::new(format!("cannot listen for the console: {error}"))
                .fix("give `--port` another port, or leave it out")
        })?;
        let ticket = self.sessions.invite(controller, request, port)?;
        Ok(format!("http://127.0.0.1:{port}/open/{ticket}"))
    }

    fn has_been_used(&self) -> bool {
        self.sessions.has_been_used()
    }
}

impl fmt::Debug for Console {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Console").finish_non_exhaustive()
    }
}
