//! Requests that wait for their replies.

use std::sync::OnceLock;
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};

use super::{ClientError, Closed};
use crate::call::OnProgress;
use crate::outbox::Outbox;
use crate::protocol::CANCELLED;
use crate::{Frame, Json, Object, limits};

/// Ids start high, so that a reply from another conversation, which a server logs, fits none.
const FIRST_ID: u64 = 700_000;

type Outcome = Result<Object, ClientError>;

/// The table of requests in flight, by id. A request's id is its progress token too.
#[derive(Default)]
pub(super) struct Pending {
    table: Mutex<Table>,
    closed: OnceLock<Closed>,
}

#[derive(Default)]
struct Table {
    last_id: u64,
    waiting: HashMap<u64, Waiter>,
}

struct Waiter {
    reply: oneshot::Sender<Outcome>,
    on_progress: Option<OnProgress>,
    last_progress: Option<Instant>,
}

impl Pending {
    /// Makes room for one more request.
    pub(super) fn add<'a>(
        &'a self,
        outbox: &'a Outbox,
        on_progress: Option<OnProgress>,
    ) -> Result<Reply<'a>, ClientError> {
        let mut table = self.table.lock();
        if let Some(closed) = self.closed() {
            return Err(ClientError::Closed(closed));
        }
        if table.waiting.len() == limits::CALLS_PER_SERVER {
            return Err(ClientError::Busy);
        }
        table.last_id += 1;
        let (id, (reply, receiver)) = (FIRST_ID + table.last_id, oneshot::channel());
        table.waiting.insert(id, Waiter { reply, on_progress, last_progress: None });
        Ok(Reply { id, receiver, pending: self, outbox, cancel: false })
    }

    /// Ends the request `id`. A reply to none is late, and is dropped.
    pub(super) fn finish(&self, id: &Json, outcome: Outcome) {
        let waiter = number(id).and_then(|id| self.table.lock().waiting.remove(&id));
        if let Some(waiter) = waiter {
            let _gone = waiter.reply.send(outcome);
        }
    }

    pub(super) fn progress(&self, token: &Json, params: Object) {
        let on_progress = number(token).and_then(|id| {
            let mut table = self.table.lock();
            let waiter = table.waiting.get_mut(&id)?;
            waiter.last_progress = Some(Instant::now());
            waiter.on_progress.clone()
        });
        if let Some(on_progress) = on_progress {
            on_progress(params);
        }
    }

    /// Fails every request, now and from now on. The first cause is kept.
    pub(super) fn close(&self, cause: Closed) {
        let mut table = self.table.lock();
        self.closed.get_or_init(|| cause);
        table.waiting.clear();
    }

    pub(super) fn closed(&self) -> Option<Closed> {
        self.closed.get().cloned()
    }
}

/// Some servers give a number back as a string.
fn number(id: &Json) -> Option<u64> {
    str::from_utf8(id.as_bytes()).ok()?.trim_matches('"').parse().ok()
}

/// A request's place in the table. Dropping it gives the place up.
pub(super) struct Reply<'a> {
    pub(super) id: u64,
    receiver: oneshot::Receiver<Outcome>,
    pending: &'a Pending,
    outbox: &'a Outbox,
    cancel: bool,
}

impl Reply<'_> {
    /// Also tells the server, if this is dropped unanswered.
    pub(super) fn cancel_on_drop(mut self) -> Self {
        self.cancel = true;
        self
    }

    /// Waits for the answer. It can be called again after being dropped, but not after returning.
    pub(super) async fn wait(&mut self) -> Outcome {
        let lost = |_| Err(ClientError::Lost(self.pending.closed().unwrap_or(Closed::ByClient)));
        (&mut self.receiver).await.unwrap_or_else(lost)
    }

    /// Waits at most `total`, and at most `idle` since the last progress notice.
    pub(super) async fn within(mut self, idle: Duration, total: Duration) -> Outcome {
        let start = Instant::now();
        let mut allowed = idle.min(total);
        loop {
            let Some(deadline) = start.checked_add(allowed) else { return self.wait().await };
            if let Ok(outcome) = timeout_at(deadline, self.wait()).await {
                return outcome;
            }
            if allowed == total {
                return Err(ClientError::Overdue(total));
            }
            let heard =
                self.pending.table.lock().waiting.get(&self.id).map(|waiter| waiter.last_progress);
            let Some(heard) = heard else { return self.wait().await };
            let extended = (heard.unwrap_or(start) - start).saturating_add(idle).min(total);
            if extended == allowed {
                return Err(ClientError::Silent(idle));
            }
            allowed = extended;
        }
    }
}

impl Drop for Reply<'_> {
    fn drop(&mut self) {
        if self.receiver.is_terminated() {
            return;
        }
        let unanswered = self.pending.table.lock().waiting.remove(&self.id).is_some();
        if unanswered && self.cancel {
            let params = Object::default().with("requestId", Json::model(&self.id));
            // A server whose queue is full is not reading, and would not see this either.
            let _full = self.outbox.push(Frame::notification(CANCELLED, &params));
        }
    }
}
