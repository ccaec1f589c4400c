//! Answers clients over Streamable HTTP, within any server that has `http`'s types.

mod body;
mod checks;
mod read;
mod refusal;
mod respond;
mod session;
mod sessions;

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use http::request::Parts;
use http::{Method, Request, Response, StatusCode, header};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub use self::body::Body;
use self::read::Reader;
pub use self::refusal::Refusal;
use self::respond::Channel;
use self::session::Session;
use self::sessions::Sessions;
use super::headers::{self, JSON, SESSION};
use crate::message::Message;
use crate::protocol::INITIALIZE;
use crate::server::{Conversation, Parking, Step};
use crate::{Era, Frame, RpcError, Service, limits};

/// One principal's side of an MCP endpoint: its sessions, its waiting calls and its limits.
///
/// It checks neither credentials nor `Origin`. Give each principal its own, so that none can reach
/// or crowd out another's. Dropping it ends its sessions and their calls.
pub struct Endpoint<S> {
    sessions: Sessions<S>,
    parking: Parking,
    reader: Reader,
    /// A place for each request in flight, open streams included.
    requests: Arc<Semaphore>,
}

/// What a service is wanted for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Opening {
    /// A new legacy session, which keeps it.
    Session,
    /// One modern request.
    Request,
}

impl<S: Service> Endpoint<S> {
    /// Accepts messages of up to `max_message` bytes.
    pub fn new(max_message: usize) -> Self {
        Self {
            sessions: Sessions::default(),
            parking: Parking::default(),
            reader: Reader::new(max_message),
            requests: Arc::new(Semaphore::new(limits::CALLS_PER_CLIENT)),
        }
    }

    /// Answers a request of either era. `open` supplies the service, where one is needed.
    pub async fn answer(
        &self,
        request: Request<impl http_body::Body<Data = Bytes>>,
        open: impl FnOnce(&Parts, Opening) -> Result<S, Refusal>,
    ) -> Result<Response<Body>, Refusal> {
        let (head, content) = request.into_parts();
        match head.method {
            Method::POST if headers::is_type(head.headers.get(header::CONTENT_TYPE), &JSON) => {
                let message = Message::read(&self.reader.read(content).await?);
                self.post(&head, message, |opening| open(&head, opening)).await
            }
            Method::POST => Err(Refusal::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "the body must be `application/json`",
            )),
            Method::GET if head.headers.contains_key(SESSION) => {
                Ok(self.sessions.find(&head)?.notices(self.channel(Some(self.place()?))))
            }
            Method::DELETE if head.headers.contains_key(SESSION) => {
                self.sessions.remove(&head).map(|()| Body::empty(StatusCode::OK))
            }
            _ => Err(Refusal::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "only POST is served, and GET and DELETE within a session",
            )),
        }
    }

    /// Ends the sessions that have long been unused. Call it every minute or so.
    pub fn sweep(&self) {
        self.sessions.sweep();
    }

    async fn post(
        &self,
        head: &Parts,
        message: Message,
        open: impl FnOnce(Opening) -> Result<S, Refusal>,
    ) -> Result<Response<Body>, Refusal> {
        let method = match &message {
            Message::Request { method, .. } => Some(method.as_ref()),
            Message::Noise(error) => return Ok(reject(&message, &error.clone().into())),
            _ => None,
        };
        // A client at its limit must still be able to cancel, and to answer questions.
        let channel = self.channel(method.map(|_| self.place()).transpose()?);
        let in_body = checks::version_in(&message);
        match checks::era(&head.headers, in_body.as_deref(), method == Some(INITIALIZE)) {
            Ok(Era::Modern) => {
                let service = open(Opening::Request)?;
                Ok(match checks::agree(&head.headers, in_body.as_deref(), &message, &service) {
                    Ok(()) => self.modern(service, message, channel).await,
                    Err(error) => reject(&message, &error),
                })
            }
            Ok(Era::Legacy) if method == Some(INITIALIZE) => {
                let session = Session::new(open(Opening::Session)?);
                let mut response = session.clone().post(message, channel).await;
                if session.is_initialized() {
                    response.headers_mut().insert(SESSION, self.sessions.insert(session, head)?);
                }
                Ok(response)
            }
            Ok(Era::Legacy) => Ok(self.sessions.find(head)?.post(message, channel).await),
            Err(error) => Ok(reject(&message, &error)),
        }
    }

    /// A modern client cancels by going away, which drops the work.
    async fn modern(&self, service: S, message: Message, channel: Channel) -> Response<Body> {
        let conversation = Conversation {
            service: Arc::new(service),
            legacy: None,
            parking: self.parking.clone(),
        };
        match conversation.receive(message, channel.outbox()) {
            Step::Nothing | Step::Cancel(_) => Body::empty(StatusCode::ACCEPTED),
            Step::Reply(reply) => Body::message(checks::status_of(&reply, true), reply),
            Step::Run(job) => {
                let work = Box::pin(async move { Some(conversation.run(job).await) });
                channel.respond(work, |reply| checks::status_of(reply, false)).await
            }
        }
    }

    fn place(&self) -> Result<OwnedSemaphorePermit, Refusal> {
        let place = self.requests.clone().try_acquire_owned();
        place.map_err(|_| Refusal::busy(limits::CALLS_PER_CLIENT, "requests in flight"))
    }

    fn channel(&self, place: Option<OwnedSemaphorePermit>) -> Channel {
        Channel::new(self.reader.max_message(), place)
    }
}

impl<S> fmt::Debug for Endpoint<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint").finish_non_exhaustive()
    }
}

fn reject(message: &Message, error: &RpcError) -> Response<Body> {
    let reply = match message {
        Message::Request { id, .. } => Frame::reply(id, Err(error)),
        _ => Frame::complaint(error),
    };
    Body::message(StatusCode::BAD_REQUEST, reply)
}
