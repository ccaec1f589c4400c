//! The side that answers a client.

mod lifecycle;
mod session;

use std::io;
use std::pin::pin;
use std::sync::Arc;

use futures::future::Abortable;
use futures::stream::{self, FuturesUnordered};
use futures::{Stream, StreamExt};

use self::session::{Accepted, Action, Session};
use crate::message::Message;
use crate::outbox::{Full, Outbox};
use crate::{
    Frame, Incoming, Json, ReadError, RpcError, ToolCall, ToolDefinition, ToolResult, Transport,
    give_way,
};

/// After this many calls of a burst, they are passed on, so that the server works on them while the
/// rest are read.
const BURST: usize = 8;

/// The tools that [`serve`] offers.
pub trait Service: Send + Sync {
    /// The tools to list now.
    fn list_tools(&self) -> Vec<ToolDefinition>;

    /// Runs a tool. The future is dropped if the client cancels or the transport fails. A failure
    /// that the model should read is a [`ToolResult::error`]; an unknown name is an [`RpcError`].
    fn call_tool(
        &self,
        name: &str,
        call: ToolCall,
    ) -> impl Future<Output = Result<ToolResult, RpcError>> + Send;

    /// Is told of each call that was refused before it could be passed on.
    fn refused(&self) {}

    /// Yields whenever the list changes.
    fn tool_changes(&self) -> impl Stream<Item = ()> + Send {
        stream::pending()
    }
}

/// Answers one client of either era, until it closes its side and its last call has ended.
///
/// Calls run at the same time, within the returned future: nothing is spawned.
pub async fn serve(transport: impl Transport, service: impl Service) -> io::Result<()> {
    let (incoming, outgoing) = Box::new(transport).split();
    let outbox = Arc::new(Outbox::new(outgoing.max_message()));
    tokio::try_join!(biased; answer(incoming, &outbox, &service), outbox.drain(outgoing))
        .map(|_| ())
}

async fn answer(
    mut incoming: Incoming,
    outbox: &Arc<Outbox>,
    service: &impl Service,
) -> io::Result<()> {
    let send = |frame| {
        outbox
            .push(frame)
            .map_err(|Full| io::Error::other("the client has stopped reading its replies"))
    };
    let mut session = Session::new(outbox.clone());
    let mut changes = pin!(service.tool_changes().fuse());
    let mut calls = FuturesUnordered::new();
    let mut reading = true;
    while reading || !calls.is_empty() {
        let behind = outbox.is_behind();
        let action = tokio::select! {
            biased;
            Some(ended) = calls.next(), if !calls.is_empty() => match ended {
                Ok((id, reply)) => session.finish(&id, reply),
                Err(futures::future::Aborted) => Action::Nothing,
            },
            Some(()) = changes.next() => session.announce_change(),
            () = outbox.progressed(), if behind => Action::Nothing,
            line = incoming.next(), if reading && !behind => match line {
                Some(Ok(line)) => session.receive(Message::read(&line), service),
                Some(Err(ReadError::Io(error))) => return Err(error),
                Some(Err(too_large)) => {
                    let error = RpcError::invalid_request(too_large.to_string());
                    Action::Send(Frame::complaint(&error))
                }
                None => {
                    reading = false;
                    Action::Nothing
                }
            },
        };
        match action {
            Action::Nothing => {}
            Action::Send(frame) => send(frame)?,
            Action::SendAll(frames) => frames.into_iter().try_for_each(send)?,
            Action::Call(accepted, abort) => {
                calls.push(Abortable::new(call(accepted, service), abort));
                if calls.len().is_multiple_of(BURST) {
                    give_way().await;
                }
            }
        }
        // Lines that are already buffered would otherwise let a flood hold the thread.
        tokio::task::coop::consume_budget().await;
    }
    outbox.close();
    Ok(())
}

async fn call(accepted: Accepted, service: &impl Service) -> (Json, Frame) {
    let Accepted { id, era, name, call } = accepted;
    let outcome = service.call_tool(&name, call).await.map(|result| result.for_era(era));
    let reply = Frame::reply(&id, outcome.as_ref());
    (id, reply)
}
