//! JSON-RPC with a server: requests out, and whatever it sends back.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::StreamExt;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::pending::{Pending, Reply};
use super::{ClientError, Closed, OnNoise};
use crate::call::OnProgress;
use crate::message::Message;
use crate::outbox::{Full, Outbox};
use crate::protocol::{META, PING, PROGRESS, PROGRESS_TOKEN, TOOLS_CHANGED};
use crate::{Frame, Incoming, Object, RpcError, Transport};

/// How long answers are still read after the server has stopped reading.
const LAST_ANSWERS: Duration = Duration::from_secs(1);

/// The places in a line of noise at which a reply is looked for.
const REPLY_STARTS: usize = 4;

pub(super) struct Connection {
    shared: Arc<Shared>,
    max_message: usize,
    task: AbortOnDropHandle<()>,
}

struct Shared {
    pending: Pending,
    outbox: Outbox,
    tools_changed: Notify,
    ended: CancellationToken,
    on_noise: OnNoise,
}

impl Connection {
    pub(super) fn open(transport: Box<dyn Transport>, on_noise: OnNoise) -> Self {
        let (incoming, outgoing) = transport.split();
        let max_message = outgoing.max_message();
        let outbox = Outbox::new(max_message);
        let (pending, tools_changed, ended) = Default::default();
        let shared = Arc::new(Shared { pending, outbox, tools_changed, ended, on_noise });
        let driver = shared.clone();
        let task = tokio::spawn(async move {
            let write = async {
                let _broken = driver.outbox.drain(outgoing).await;
                tokio::time::sleep(LAST_ANSWERS).await;
            };
            let cause = tokio::select! {
                biased;
                cause = driver.read(incoming) => cause,
                () = write => Closed::ByServer,
            };
            driver.close(cause);
        });
        Self { shared, max_message, task: AbortOnDropHandle::new(task) }
    }

    /// Sends a request whose `params` are written by `params`, which is given the request's id.
    pub(super) fn request(
        &self,
        method: &'static str,
        on_progress: Option<OnProgress>,
        params: impl FnOnce(Frame, u64) -> Frame,
    ) -> Result<Reply<'_>, ClientError> {
        let reply = self.shared.pending.add(&self.shared.outbox, on_progress)?;
        let frame = params(Frame::request(reply.id, method), reply.id).end();
        if frame.size() > self.max_message {
            return Err(ClientError::TooLarge(self.max_message));
        }
        self.send(frame).map(|()| reply)
    }

    /// Sends a request of our own, with `meta` if that is not empty.
    pub(super) fn ask(
        &self,
        method: &'static str,
        mut params: Object,
        meta: &Object,
    ) -> Result<Reply<'_>, ClientError> {
        if *meta != Object::default() {
            params.set(META, meta.to_json());
        }
        self.request(method, None, |frame, _| frame.object(&params))
    }

    pub(super) fn send(&self, frame: Frame) -> Result<(), ClientError> {
        self.shared.outbox.push(frame).map_err(|Full| ClientError::Busy)
    }

    pub(super) async fn tools_changed(&self) {
        self.shared.tools_changed.notified().await;
    }

    pub(super) async fn closed(&self) -> Closed {
        self.shared.ended.cancelled().await;
        self.shared.pending.closed().unwrap_or(Closed::ByClient)
    }

    pub(super) fn is_closed(&self) -> bool {
        self.shared.pending.closed().is_some()
    }

    pub(super) fn close(&self) {
        self.shared.close(Closed::ByClient);
        self.task.abort();
    }
}

impl Shared {
    async fn read(&self, mut incoming: Incoming) -> Closed {
        while let Some(line) = incoming.next().await {
            match line {
                Ok(line) => self.receive(&line),
                Err(error) => return Closed::Failed(error.into()),
            }
            // Lines that are already buffered would otherwise let a flood hold the thread.
            tokio::task::coop::consume_budget().await;
        }
        Closed::ByServer
    }

    fn receive(&self, line: &Bytes) {
        let answer = |id, outcome: Result<&Object, &RpcError>| {
            let _not_reading = self.outbox.push(Frame::reply(&id, outcome));
        };
        match Message::read(line) {
            Message::Response { id, outcome } => {
                self.pending.finish(&id, outcome.map_err(ClientError::Rpc));
            }
            Message::BadResponse { id, flaw } => {
                self.pending.finish(&id, Err(ClientError::Malformed(flaw)));
            }
            Message::Request { id, method, .. } if method == PING => {
                answer(id, Ok(&Object::default()));
            }
            Message::Request { id, method, .. } => {
                answer(id, Err(&RpcError::method_not_found(&method)));
            }
            Message::BadRequest { id, flaw } => answer(id, Err(&RpcError::invalid_request(flaw))),
            Message::Notification { method, params } => match method.as_str() {
                TOOLS_CHANGED => self.tools_changed.notify_one(),
                PROGRESS => {
                    if let Some(token) = params.get(PROGRESS_TOKEN).cloned() {
                        self.pending.progress(&token, params);
                    }
                }
                _ => {}
            },
            Message::Complaint => (self.on_noise)(line),
            Message::Noise(_) => self.sift(line),
        }
    }

    /// A server that prints without a line break puts that text in front of its next reply.
    fn sift(&self, line: &Bytes) {
        for start in memchr::memmem::find_iter(line, br#"{""#).take(REPLY_STARTS) {
            if let Message::Response { id, outcome } = Message::read(&line.slice(start..)) {
                (self.on_noise)(&line.slice(..start));
                return self.pending.finish(&id, outcome.map_err(ClientError::Rpc));
            }
        }
        (self.on_noise)(line);
    }

    fn close(&self, cause: Closed) {
        self.pending.close(cause);
        self.ended.cancel();
    }
}
