//! JSON-RPC with a server: requests out, and whatever it sends back.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use foldhash::HashMap;
use futures::future::{AbortHandle, BoxFuture, abortable};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use parking_lot::Mutex;
use tokio::sync::{Notify, broadcast};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::elicitations::Elicitations;
use super::pending::{Addressee, Pending, Reply};
use super::roots::Roots;
use super::{ClientError, Closed, OnNoise, questions};
use crate::call::Origin;
use crate::message::Message;
use crate::outbox::{Full, Outbox};
use crate::protocol::{
    ACKNOWLEDGED, CANCELLED, ELICITED, LOG, META, PING, PROGRESS, PROGRESS_TOKEN, RESOURCE_UPDATED,
    SUBSCRIPTION_ID,
};
use crate::{
    Arrival, Changed, Frame, Incoming, Input, Json, LogLevel, Object, RpcError, Transport, limits,
};

/// How long answers are still read after the server has stopped reading.
const LAST_ANSWERS: Duration = Duration::from_secs(1);

/// The places in a line of noise at which a reply is looked for.
const REPLY_STARTS: usize = 4;

/// The notices that a subscriber may fall behind by.
const NOTICES: usize = 64;

pub(super) struct Connection {
    pub(super) pending: Pending,
    outbox: Outbox,
    max_message: usize,
    /// Whether the transport repeats parts of a request in headers.
    pub(super) has_headers: bool,
    /// In the order of [`Changed::ALL`].
    changed: [Notify; 3],
    pub(super) notices: broadcast::Sender<Notice>,
    /// What a legacy server has been told since `initialize`.
    pub(super) log_level: Mutex<Option<LogLevel>>,
    pub(super) roots: Roots,
    pub(super) elicitations: Elicitations,
    ended: CancellationToken,
    on_noise: OnNoise,
}

/// What a subscriber to a resource hears. A modern server says which of its listeners that is for.
#[derive(Clone)]
pub(super) enum Notice {
    Acknowledged(u64),
    Updated {
        uri: Arc<str>,
        listener: Option<u64>,
    },
    /// The server has forgotten every subscription.
    Forgotten,
}

/// A legacy server's requests that are being answered, each of which ends with its id.
#[derive(Default)]
struct Asked<'a> {
    answers: FuturesUnordered<BoxFuture<'a, Json>>,
    by_id: HashMap<Json, AbortHandle>,
}

impl Connection {
    /// Runs until the task is dropped, or the server closes its side.
    pub(super) fn open(
        transport: Box<dyn Transport>,
        on_noise: OnNoise,
    ) -> (Arc<Self>, AbortOnDropHandle<()>) {
        let (incoming, outgoing) = transport.split();
        let (max_message, has_headers) = (outgoing.max_message(), outgoing.has_headers());
        let (outbox, notices) = (Outbox::new(max_message), broadcast::Sender::new(NOTICES));
        let (pending, changed, log_level, roots, elicitations, ended) = Default::default();
        let connection = Arc::new(Self {
            pending,
            outbox,
            max_message,
            has_headers,
            changed,
            notices,
            log_level,
            roots,
            elicitations,
            ended,
            on_noise,
        });
        let driver = connection.clone();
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
        (connection, AbortOnDropHandle::new(task))
    }

    /// Sends a request whose `params` are written by `params`, which is given the request's id.
    pub(super) fn request(
        &self,
        method: &'static str,
        origin: Option<Origin>,
        params: impl FnOnce(Frame, u64) -> Frame,
    ) -> Result<Reply<'_>, ClientError> {
        let reply = self.pending.add(&self.outbox, origin)?;
        let frame = params(Frame::request(reply.id, method), reply.id).end();
        if frame.size() > self.max_message {
            self.pending.finish(Some(reply.id), Ok(Object::default()));
            return Err(ClientError::TooLarge(self.max_message));
        }
        self.send(frame).map(|()| reply)
    }

    /// Sends a request of our own. It is a modern one if it has `meta`.
    pub(super) fn ask(
        &self,
        method: &'static str,
        mut params: Object,
        meta: &Object,
    ) -> Result<Reply<'_>, ClientError> {
        let is_modern = *meta != Object::default();
        if is_modern {
            params.set(META, meta.to_json());
        }
        self.request(method, None, |frame, _| {
            let frame = frame.object(&params);
            if is_modern { frame.modern(Vec::new()) } else { frame }
        })
    }

    pub(super) fn send(&self, frame: Frame) -> Result<(), ClientError> {
        self.outbox.push(frame).map_err(|Full| ClientError::Busy)
    }

    pub(super) async fn changed(&self, list: Changed) {
        self.bell(list).notified().await;
    }

    pub(super) fn assume_changed(&self) {
        self.changed.iter().for_each(Notify::notify_one);
    }

    pub(super) async fn closed(&self) -> Closed {
        self.ended.cancelled().await;
        self.pending.closed().unwrap_or(Closed::ByClient)
    }

    pub(super) fn is_closed(&self) -> bool {
        self.pending.closed().is_some()
    }

    pub(super) fn close(&self, cause: Closed) {
        self.pending.close(cause);
        self.ended.cancel();
    }

    fn bell(&self, list: Changed) -> &Notify {
        let [tools, resources, prompts] = &self.changed;
        match list {
            Changed::Tools => tools,
            Changed::Resources => resources,
            Changed::Prompts => prompts,
        }
    }

    async fn read(&self, mut incoming: Incoming) -> Closed {
        let mut asked = Asked::default();
        loop {
            let arrival = tokio::select! {
                biased;
                Some(id) = asked.answers.next(), if !asked.answers.is_empty() => {
                    asked.by_id.remove(&id);
                    continue;
                }
                arrival = incoming.next() => arrival,
            };
            match arrival {
                Some(Ok(Arrival::Message { bytes, about })) => {
                    self.receive(&bytes, about, &mut asked);
                }
                Some(Ok(Arrival::Failed { request, failure })) => {
                    self.pending.finish(Some(request), Err(ClientError::Transport(failure)));
                }
                Some(Ok(Arrival::Renewed)) => {
                    *self.log_level.lock() = None;
                    self.roots.forget();
                    self.assume_changed();
                    let _nobody_subscribed = self.notices.send(Notice::Forgotten);
                }
                Some(Err(error)) => return Closed::Failed(error.into()),
                None => return Closed::ByServer,
            }
            // Lines that are already buffered would otherwise let a flood hold the thread.
            tokio::task::coop::consume_budget().await;
        }
    }

    fn receive<'a>(&'a self, line: &Bytes, about: Option<u64>, asked: &mut Asked<'a>) {
        match Message::read(line) {
            Message::Response { id, outcome } => {
                self.pending.finish(id.as_request_number(), outcome.map_err(ClientError::Rpc));
            }
            Message::BadResponse { id, flaw } => {
                self.pending.finish(id.as_request_number(), Err(ClientError::Malformed(flaw)));
            }
            Message::Request { id, method, params } => match Input::of(&method) {
                Some(input) if asked.answers.len() < limits::OPEN_QUESTIONS => {
                    let copy =
                        (input == Input::Roots).then(|| self.roots.answer(&self.pending, about));
                    if let Some(copy) = copy.flatten() {
                        return self.answer(&id, Ok(&copy));
                    }
                    let (relayed, handle) = abortable(questions::relay(self, input, params, about));
                    asked.by_id.insert(id.clone(), handle);
                    asked.answers.push(Box::pin(relayed.map(move |answer| {
                        if input == Input::Roots {
                            self.roots.bypassed(&self.pending, matches!(answer, Ok(Ok(_))));
                        }
                        if let Ok(outcome) = answer {
                            self.answer(&id, outcome.as_ref());
                        }
                        id
                    })));
                }
                Some(_) => self.answer(
                    &id,
                    Err(&RpcError::over_limit(limits::OPEN_QUESTIONS, "open questions")),
                ),
                None if method == PING => self.answer(&id, Ok(&Object::default())),
                None => self.answer(&id, Err(&RpcError::method_not_found(&method))),
            },
            Message::BadRequest { id, flaw } => {
                self.answer(&id, Err(&RpcError::invalid_request(flaw)));
            }
            Message::Notification { method, params } if method == CANCELLED => {
                params
                    .get("requestId")
                    .and_then(|id| asked.by_id.get(id))
                    .inspect(|open| open.abort());
            }
            Message::Notification { method, params } if method == LOG => {
                match self.pending.addressee(&self.pending.suspects(about), about.is_some()) {
                    Addressee::Call(_, peer) => peer.log(params),
                    Addressee::Unclear | Addressee::Nobody => (self.on_noise)(line),
                }
            }
            Message::Notification { method, params } => self.notice(&method, params),
            Message::Complaint => (self.on_noise)(line),
            Message::Noise(_) => self.sift(line),
        }
    }

    fn notice(&self, method: &str, params: Object) {
        let subscription =
            || Object::parse(params.get(META)?).ok()?.get(SUBSCRIPTION_ID)?.as_request_number();
        let notice = match method {
            ACKNOWLEDGED => subscription().map(Notice::Acknowledged),
            RESOURCE_UPDATED => {
                params.field("uri").map(|uri| Notice::Updated { uri, listener: subscription() })
            }
            ELICITED => return self.elicitations.finish(&params),
            PROGRESS => {
                return params
                    .get(PROGRESS_TOKEN)
                    .cloned()
                    .map_or((), |token| self.pending.progress(&token, params));
            }
            _ => {
                let list = Changed::ALL.into_iter().find(|list| list.method() == method);
                return list.map_or((), |list| self.bell(list).notify_one());
            }
        };
        let _nobody_subscribed = notice.map(|notice| self.notices.send(notice));
    }

    fn answer(&self, id: &Json, outcome: Result<&Object, &RpcError>) {
        let _not_reading = self.outbox.push(Frame::reply(id, outcome));
    }

    /// A server that prints without a line break puts that text in front of its next reply.
    fn sift(&self, line: &Bytes) {
        for start in memchr::memmem::find_iter(line, br#"{""#).take(REPLY_STARTS) {
            if let Message::Response { id, outcome } = Message::read(&line.slice(start..)) {
                (self.on_noise)(&line.slice(..start));
                return self
                    .pending
                    .finish(id.as_request_number(), outcome.map_err(ClientError::Rpc));
            }
        }
        (self.on_noise)(line);
    }
}
