//! The daemon itself, from its start to its stop.

use std::convert::Infallible;
use std::future::pending;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, io};

use clap::Args;
use ferrule_composio::Composio;
use ferrule_connector_core::{Hub, Observer, Tenant, isolation};
use ferrule_console::Console;
use ferrule_gateway::{ControlSocket, Fault, HttpFace, Monitor, Stopping, traces_from_environment};
use ferrule_staff::Staff;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;
use tokio::net::{TcpListener, TcpSocket};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::sleep;

use super::{Settings, store};
use crate::daemon::{Readiness, find};
use crate::error::{Error, Result};
use crate::ui;

/// How long a daemon on its way out may still hold the state.
const HANDOVER: Duration = Duration::from_secs(15);
const HANDOVER_POLL: Duration = Duration::from_millis(25);
/// Each client takes three descriptors and each process five, and the usual soft limit is 1,024.
const DESCRIPTORS: u64 = 16_384;
/// Connections that wait to be accepted. Past the usual 128, a burst of clients waits seconds to retry.
const BACKLOG: u32 = 4096;
/// For the last results to reach their clients.
const LAST_WRITES: Duration = Duration::from_millis(100);
/// How often a daemon with no call in flight gives its free memory back.
const RELEASE_INTERVAL: Duration = Duration::from_secs(5);
const STOPPED_EARLY: &str = "the daemon was stopped before it was ready";

#[derive(Args)]
pub(crate) struct Run {
    /// Also serve MCP over HTTP, to agents with a token. A port alone is on loopback
    #[arg(long, value_name = "[ADDRESS:]PORT", value_parser = listen_address, num_args = 0..=1, default_missing_value = "7470")]
    listen: Option<SocketAddr>,
    /// A name by which HTTP clients reach this machine
    #[arg(long, value_name = "NAME", requires = "listen")]
    allow_host: Vec<String>,
    /// An origin that HTTP requests may come from, such as `https://app.example.com`
    #[arg(long, value_name = "ORIGIN", value_parser = origin, requires = "listen")]
    allow_origin: Vec<String>,
    /// Share the state with other replicas, at this `postgres://` URL [default: `FERRULE_STORE`, or sled]
    #[arg(long, value_name = "URL")]
    store: Option<String>,
    /// Serve /metrics, /healthz and /readyz, with no token. A port alone is on loopback
    #[arg(long, value_name = "[ADDRESS:]PORT", value_parser = listen_address)]
    metrics: Option<SocketAddr>,
    /// Export a span for each call, as the `OTEL_` variables say
    #[arg(long)]
    traces: bool,
    /// After SIGTERM, go on serving for this long while /readyz fails
    #[arg(long, value_name = "SECONDS", default_value_t = 0, requires = "metrics")]
    notice: u16,
    /// Then refuse new calls, and give the others this long to end
    #[arg(long, value_name = "SECONDS", default_value_t = 20)]
    drain: u16,
    /// Report readiness on standard output, and exit when idle
    #[arg(long, hide = true)]
    on_demand: bool,
}

impl Run {
    pub(super) fn run(self, folder: &Path) -> Result {
        tracing_subscriber::fmt()
            .with_writer(io::stderr)
            // It would report a log on a full disk to that same log, and panic when it cannot.
            .log_internal_errors(false)
            .with_target(false)
            .with_max_level(tracing::Level::INFO)
            .init();
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let wanted = DESCRIPTORS.min(maximum.unwrap_or(u64::MAX));
        let _old_limit_stays = setrlimit(
            Resource::Nofile,
            Rlimit { current: current.map(|now| now.max(wanted)), maximum },
        );

        // One thread: a small call costs less than waking another would.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(Error::doing("start the daemon"))?;
        // Outside the runtime, since its exporter blocks as it starts and as it ends.
        let traces = self.traces.then(traces_from_environment).transpose()?;
        let stopping =
            runtime.block_on(runtime.spawn(self.serve(folder.to_owned(), traces.clone())));
        // Tasks hold the state open, and whoever asked for the stop waits until it is free.
        drop(runtime);
        stopping.map_err(|error| Fault::new(error.to_string()))?.map(drop)
    }

    async fn serve(self, folder: PathBuf, traces: Option<Arc<dyn Observer>>) -> Result<Stopping> {
        let mut terminate =
            signal(SignalKind::terminate()).map_err(Error::doing("handle signals"))?;
        let mut interrupt =
            signal(SignalKind::interrupt()).map_err(Error::doing("handle signals"))?;
        let settings = Settings::read()?;
        let poll = settings.poll;
        // Before the control socket, so that a daemon which answers there answers here too.
        let listener = self.listen.map(|address| bind(address, "--listen")).transpose()?;
        let watchers = self.metrics.map(|address| bind(address, "--metrics")).transpose()?;
        let monitor = Monitor::default();
        let observers = traces.into_iter().chain(watchers.is_some().then(|| monitor.observer()));
        let observers: Vec<_> = observers.collect();
        // It may have to wait for another replica.
        let opened = tokio::select! {
            opened = self.open(&folder, settings, &observers) => opened,
            _ = terminate.recv() => Err(Fault::new(STOPPED_EARLY)),
            _ = interrupt.recv() => Err(Fault::new(STOPPED_EARLY)),
        };
        if self.on_demand {
            let readiness: Readiness = opened.as_ref().map(drop).map_err(Fault::clone);
            // The command that started this one may be gone, and others may still want it.
            let _unheard = ui::write(format!("{}\n", json!(readiness)).as_bytes());
        }
        let (hub, socket) = opened?;
        tracing::info!(state = %folder.display(), pid = std::process::id(), "ready");
        let drained = async {
            terminate.recv().await;
            tokio::select! {
                () = self.drain(&hub, &monitor) => {}
                _impatient = terminate.recv() => {}
            }
        };
        let signalled = async {
            tokio::select! {
                () = drained => {}
                _ = interrupt.recv() => {}
                never = self.serve_http(&hub, listener, poll) => match never {},
                never = release_memory(&hub) => match never {},
                never = serve_monitor(&monitor, &hub, watchers) => match never {},
            }
        };
        let stopping = socket.serve(signalled).await;
        hub.shutdown().await;
        Ok(stopping)
    }

    async fn drain(&self, hub: &Hub, monitor: &Monitor) {
        tracing::info!("draining");
        monitor.give_notice();
        sleep(Duration::from_secs(self.notice.into())).await;
        if !hub.drain(Duration::from_secs(self.drain.into())).await {
            tracing::warn!(
                calls = hub.health().calls,
                "some calls have not ended, and are cut short"
            );
        }
        sleep(LAST_WRITES).await;
    }

    async fn serve_http(
        &self,
        hub: &Hub,
        listener: Option<TcpListener>,
        poll: Duration,
    ) -> Infallible {
        let Some(listener) = listener else { return pending().await };
        if let Ok(address) = listener.local_addr() {
            tracing::info!("serving MCP at http://{address}/mcp");
            if !address.ip().is_loopback() {
                tracing::warn!("tokens and calls cross the network unencrypted; put TLS in front");
            }
        }
        let face = HttpFace::new(Tenant::clone(hub)).approving_in_client();
        let face = self.allow_host.iter().fold(face, |face, host| face.allow_host(host));
        let face = self.allow_origin.iter().fold(face, |face, origin| face.allow_origin(origin));
        face.serve(listener, poll).await
    }

    async fn open(
        &self,
        folder: &Path,
        settings: Settings,
        observers: &[Arc<dyn Observer>],
    ) -> std::result::Result<(Hub, ControlSocket), Fault> {
        let deadline = Instant::now() + HANDOVER;
        let hub = loop {
            if let Ok(Some(running)) = find(folder) {
                let fault =
                    Fault::new(format!("a daemon is already running, with pid {}", running.pid()));
                return Err(fault.fix("run `ferrule daemon stop` first"));
            }
            let builder = Hub::builder(folder).inherit()?.max_message(settings.max_message);
            let composio = env::var_os("FERRULE_COMPOSIO_URL").filter(|url| !url.is_empty());
            let composio =
                composio.map_or_else(Composio::default, |it| Composio::at(it.to_string_lossy()));
            let builder = builder.integration(Staff::default()).integration(composio);
            let builder =
                observers.iter().fold(builder, |builder, it| builder.observer(it.clone()));
            let builder = store::choose(builder, self.store.as_deref(), folder).await?;
            match builder.launcher(Arc::new(settings.launcher.clone())).open().await {
                Err(error) if error.is_in_use() && Instant::now() < deadline => {
                    sleep(HANDOVER_POLL).await;
                }
                opened => break opened?,
            }
        };
        let socket = ControlSocket::bind(hub.clone(), folder);
        let socket = socket.map_err(|error| {
            Fault::new(format!("cannot listen in {}: {error}", folder.display()))
        })?;
        let socket = socket.poll_for(settings.poll).with_console(Console::default());
        Ok((hub, if self.on_demand { socket.until_idle(settings.idle) } else { socket }))
    }
}

async fn release_memory(hub: &Hub) -> Infallible {
    loop {
        sleep(RELEASE_INTERVAL).await;
        if hub.health().calls == 0 {
            isolation::release_free_memory();
        }
    }
}

async fn serve_monitor(monitor: &Monitor, hub: &Hub, listener: Option<TcpListener>) -> Infallible {
    let Some(listener) = listener else { return pending().await };
    if let Ok(address) = listener.local_addr() {
        tracing::info!("serving metrics at http://{address}/metrics");
    }
    monitor.serve(hub.clone(), listener).await
}

/// `PORT`, `:PORT` and `localhost:PORT` are on loopback.
fn listen_address(text: &str) -> std::result::Result<SocketAddr, &'static str> {
    let port = text.trim_start_matches("localhost").trim_start_matches(':').parse::<u16>();
    let address =
        port.map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port))).or_else(|_| text.parse());
    address.map_err(|_| "give a port, or an address and a port, such as 127.0.0.1:7470")
}

fn origin(text: &str) -> std::result::Result<String, &'static str> {
    let text = text.trim_end_matches('/');
    let is_origin = text.split_once("://").is_some_and(|(_, host)| !host.contains(['/', '*']));
    is_origin
        .then(|| text.to_owned())
        .ok_or("give a scheme and a host, such as https://app.example.com")
}

fn bind(address: SocketAddr, option: &str) -> std::result::Result<TcpListener, Fault> {
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    listen().map_err(|error| {
        Fault::new(format!("cannot listen on {address}: {error}"))
            .fix(format!("give `{option}` another port or address, or stop what is using this one"))
    })
}
