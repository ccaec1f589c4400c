//! The face on a listener of its own.

use std::convert::Infallible;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::HttpFace;
use crate::eager::Vigil;
use crate::limits;
use crate::socket::ACCEPT_RETRY;

impl HttpFace {
    /// Serves HTTP/1.1 on `listener`, and accepts its address as a `Host`, until this is dropped.
    /// `poll` is as for [`ControlSocket::poll_for`](crate::ControlSocket::poll_for).
    pub async fn serve(mut self, listener: TcpListener, poll: Duration) -> Infallible {
        if let Ok(address) = listener.local_addr() {
            self.guard.allow_host(&address.to_string());
            self.guard.any_address = address.ip().is_unspecified();
        }
        let (serving, vigil, mut connections) = (self.start(), Vigil::new(poll), JoinSet::new());
        let mut protocol = http1::Builder::new();
        protocol.timer(TokioTimer::new()).header_read_timeout(limits::HEAD_WAIT);
        loop {
            let accepted = tokio::select! {
                accepted = listener.accept(), if connections.len() < limits::CONNECTIONS => accepted,
                Some(_ended) = connections.join_next() => continue,
            };
            match accepted.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)) {
                Ok(stream) => {
                    let serving = serving.clone();
                    let service = service_fn(move |request| {
                        let serving = serving.clone();
                        async move { Ok::<_, Infallible>(serving.answer(request).await) }
                    });
                    let (reader, writer) = stream.into_split();
                    let stream = TokioIo::new(tokio::io::join(vigil.over(reader), writer));
                    connections.spawn(protocol.serve_connection(stream, service));
                }
                Err(error) => {
                    tracing::warn!(%error, "cannot accept an HTTP connection");
                    sleep(ACCEPT_RETRY).await;
                }
            }
        }
    }
}
