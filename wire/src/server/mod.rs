//! The side that answers a client.

mod conversation;
mod in_flight;
mod job;
mod legacy;
pub(crate) mod lifecycle;
mod link;
mod notices;
mod parking;
mod service;

use std::io;
use std::sync::Arc;

use futures::future::{Abortable, Aborted};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};

pub(crate) use self::conversation::{Conversation, Step};
pub(crate) use self::in_flight::InFlight;
pub(crate) use self::job::Job;
pub(crate) use self::legacy::Legacy;
pub(crate) use self::parking::Parking;
pub use self::service::{OnUpdate, Service, Subscription};
use crate::message::Message;
use crate::outbox::{Full, Outbox};
use crate::{Arrival, Frame, Incoming, Object, ReadError, RpcError, Transport, give_way, limits};

/// After this many calls of a burst, they are passed on, so that the server works on them while the
/// rest are read.
const BURST: usize = 8;

/// Answers one client of either era, until it closes its side and its last call has ended.
///
/// Calls run at the same time, within the returned future.
pub async fn serve(transport: impl Transport, service: impl Service) -> io::Result<()> {
    let (incoming, outgoing) = Box::new(transport).split();
    let outbox = Arc::new(Outbox::new(outgoing.max_message()));
    let legacy = Arc::new(Legacy::default());
    legacy.notify_on(Some(outbox.clone()));
    let conversation = Conversation {
        service: Arc::new(service),
        legacy: Some(legacy.clone()),
        parking: Parking::default(),
    };
    tokio::try_join!(biased; answer(incoming, &outbox, &conversation, &legacy), outbox.drain(outgoing)).map(|_| ())
}

async fn answer(
    mut incoming: Incoming,
    outbox: &Arc<Outbox>,
    conversation: &Conversation<impl Service>,
    legacy: &Legacy,
) -> io::Result<()> {
    let send = |frame| {
        outbox
            .push(frame)
            .map_err(|Full| io::Error::other("the client has stopped reading its replies"))
    };
    let no_params = Object::default();
    let announce =
        || notices::announce(conversation.service.changes(), outbox, &no_params, |_| true);
    // Apart from the calls, since the end of the input does not wait for these.
    let (mut endless, mut announcing) = (FuturesUnordered::new(), false);
    let (mut calls, mut open) = (FuturesUnordered::new(), InFlight::default());
    let mut reading = true;
    while reading || !calls.is_empty() {
        if !announcing && legacy.is_initialized() {
            announcing = true;
            endless.push(announce().map(|never| match never {}).boxed());
        }
        let behind = outbox.is_behind();
        let step = tokio::select! {
            biased;
            Some(ended) = calls.next(), if !calls.is_empty() => match ended {
                Ok((id, reply)) => {
                    open.end(&id);
                    Step::Reply(reply)
                }
                Err(Aborted) => Step::Nothing,
            },
            Some(()) = endless.next(), if !endless.is_empty() => Step::Nothing,
            () = outbox.progressed(), if behind => Step::Nothing,
            arrival = incoming.next(), if reading && !behind => match arrival {
                Some(Ok(Arrival::Message { bytes, .. })) => conversation.receive(Message::read(&bytes), outbox),
                Some(Ok(_)) => Step::Nothing,
                Some(Err(ReadError::Io(error))) => return Err(error),
                Some(Err(too_large)) => Step::Reply(Frame::complaint(&RpcError::invalid_request(too_large.to_string()))),
                None => {
                    legacy.hang_up();
                    reading = false;
                    Step::Nothing
                }
            },
        };
        match step {
            Step::Nothing => {}
            Step::Reply(frame) => send(frame)?,
            Step::Cancel(id) => open.end(&id),
            Step::Run(job) => {
                let room = has_room(&job, calls.len(), endless.len() - usize::from(announcing));
                match room.and_then(|()| open.admit(&job.id)) {
                    Err(error) => {
                        conversation.service.refused();
                        send(Frame::reply(&job.id, Err(&error)))?;
                    }
                    Ok(abort) if job.is_endless() => {
                        endless
                            .push(Abortable::new(conversation.run(job), abort).map(drop).boxed());
                    }
                    Ok(abort) => {
                        if !calls.is_empty() && calls.len().is_multiple_of(BURST) {
                            give_way().await;
                        }
                        let (id, work) = (job.id.clone(), conversation.run(job));
                        calls.push(Abortable::new(work.map(|reply| (id, reply)), abort));
                    }
                }
            }
        }
        // Lines that are already buffered would otherwise let a flood hold the thread.
        tokio::task::coop::consume_budget().await;
    }
    outbox.close();
    Ok(())
}

fn has_room(job: &Job, calls: usize, listeners: usize) -> Result<(), RpcError> {
    let (open, limit, things) = if job.is_endless() {
        (listeners, limits::SUBSCRIPTIONS, "subscriptions")
    } else {
        (calls, limits::CALLS_PER_CLIENT, "calls in flight")
    };
    if open < limit { Ok(()) } else { Err(RpcError::over_limit(limit, things)) }
}
