//! Carries bytes between two connections, so that they end as one connection would.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::io::{
    AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader, Interest,
};
use tokio::net::TcpStream;
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::time::sleep;

const BUFFER_BYTES: usize = 32 << 10;
/// The silence after which a peer is probed. A program's own probes reach only the gate.
const KEEPALIVE: Duration = Duration::from_secs(30);
/// How long it may take to pass on what a peer sent before it stopped listening.
const LAST_WORDS: Duration = Duration::from_secs(5);

/// How one direction ended.
pub(super) type Flow = Result<(), Broken>;

pub(super) enum Broken {
    /// The sender failed, or sent what may not pass.
    Source,
    /// The receiver takes no more.
    Sink,
}

/// What the two directions know of each other.
#[derive(Default)]
pub(super) struct Relay {
    one_has_ended: AtomicBool,
}

impl Relay {
    /// Ends the direction that had this `flow`. Returns once the whole connection is over, with
    /// whether that was in order.
    pub(super) async fn end(&self, flow: Flow, from: ReadHalf<'_>, mut to: WriteHalf<'_>) -> bool {
        let flow = match flow {
            Ok(()) => to.shutdown().await.map_err(|_| Broken::Sink),
            broken => broken,
        };
        match flow {
            Err(Broken::Source) => false,
            _ if self.one_has_ended.swap(true, Ordering::Relaxed) => true,
            // A sender that has finished may still listen. If it has gone, a probe will fail.
            Ok(()) => from.ready(Interest::ERROR).await.is_ok(),
            Err(Broken::Sink) => {
                sleep(LAST_WORDS).await;
                false
            }
        }
    }
}

/// Copies all of `from`.
pub(super) async fn pump(
    mut from: impl AsyncBufRead + Unpin,
    to: &mut (impl AsyncWrite + Unpin),
) -> Flow {
    loop {
        let bytes = from.fill_buf().await.map_err(|_| Broken::Source)?;
        let length @ 1.. = bytes.len() else { return Ok(()) };
        to.write_all(bytes).await.map_err(|_| Broken::Sink)?;
        from.consume(length);
    }
}

pub(super) fn buffered<R: AsyncRead>(from: R) -> BufReader<R> {
    BufReader::with_capacity(BUFFER_BYTES, from)
}

pub(super) fn tune(stream: &TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    SockRef::from(stream).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE))
}

/// Has `stream` close with a reset, so that its peer cannot take a failure for an orderly end.
pub(super) fn abort(stream: &TcpStream) {
    let _already_closed = SockRef::from(stream).set_linger(Some(Duration::ZERO));
}
