//! A call's audit record, in the making.

use std::io;
use std::sync::atomic::Ordering;
use std::time::Instant;

use ferrule_grants::Caller;
use ferrule_wire::{ToolResult, give_way};

use super::{CallError, Cause, Identity, Run};
use crate::audit::{Attempt, Call, Change, Ending, Event};

/// Dropped before its end, it records that the caller stopped waiting.
pub(super) struct Trail<'a> {
    run: &'a Run,
    started: Instant,
    pub(super) record: Attempt,
    pub(super) sent: bool,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Open,
    Appended,
    Flushed,
}

impl<'a> Trail<'a> {
    pub(super) fn new(run: &'a Run, arguments: String) -> Self {
        let agent = if let Identity::Registered(name) = &run.shared.identity {
            Some(name.clone())
        } else {
            None
        };
        let call = run.shared.calls.fetch_add(1, Ordering::Relaxed) + 1;
        let record = Attempt { agent, arguments, ..Attempt::new(run.shared.id.clone(), call) };
        run.tenant().parts().load.begin();
        Self { run, started: Instant::now(), record, sent: false, stage: Stage::Open }
    }

    pub(super) fn made_by(&mut self, caller: Caller<'_>) {
        if let Some(agent) = caller.agent() {
            self.record.agent.clone_from(&agent.name);
            self.record.audience = Some(agent.audience.clone());
        }
    }

    /// Keeps the caller's W3C `traceparent`, if it has the form of one.
    pub(super) fn traced_by(&mut self, call: &ferrule_wire::Call) {
        let parent = call.meta("traceparent").and_then(|json| json.decode::<&str>().ok());
        let is_part = |(part, digits): (&str, usize)| {
            part.len() == digits && part.bytes().all(|it| it.is_ascii_hexdigit())
        };
        let is_one =
            |text: &&str| text.len() == 55 && text.split('-').zip([2, 32, 16, 2]).all(is_part);
        self.record.traceparent = parent.filter(is_one).map(str::to_owned);
    }

    pub(super) fn check_readiness(&mut self) -> Result<(), CallError> {
        self.run.check_readiness().inspect_err(|_| self.record.reason = Cause::NotReady)
    }

    /// Returns `result` once its record has reached the operating system.
    pub(super) async fn end(
        &mut self,
        result: Result<ToolResult, CallError>,
    ) -> Result<ToolResult, CallError> {
        let ran = self.sent;
        let unrecorded = |_| CallError::Unrecorded { ran };
        self.append(result.as_ref().map_or_else(CallError::ending, |result| {
            if result.is_error() { Ending::Error } else { Ending::Ok }
        }))
        .map_err(unrecorded)?;
        // Other calls that have just ended append too, and one write serves them all.
        give_way().await;
        self.stage = Stage::Flushed;
        self.run.tenant().parts().audit.flush().map_err(unrecorded)?;
        result
    }

    /// Records that a slow call has been sent, in case the process does not live to see its end.
    pub(super) fn under_way(&self) {
        let _noted = self.run.tenant().record_changes([Change::UnderWay(self.record.clone())]);
    }

    /// Records a call that was too malformed to be decided.
    pub(super) fn malformed(mut self) {
        self.record.reason = Cause::Malformed;
        let _noted = self.append(Ending::Denied);
    }

    fn append(&mut self, outcome: Ending) -> io::Result<()> {
        self.stage = Stage::Appended;
        let spent = Attempt::new(self.record.run.clone(), self.record.call);
        let attempt = std::mem::replace(&mut self.record, spent);
        let micros = self.started.elapsed().as_micros().try_into().unwrap_or(u64::MAX);
        self.run.tenant().record(Event::Call(Call { attempt, outcome, micros }))
    }
}

impl Drop for Trail<'_> {
    fn drop(&mut self) {
        // Nobody is left to tell of an error, and the audit log notes its own.
        if self.stage == Stage::Open {
            let _noted = self.append(if self.sent { Ending::Cancelled } else { Ending::NotSent });
        }
        if self.stage == Stage::Appended {
            let _noted = self.run.tenant().parts().audit.flush();
        }
        self.run.tenant().parts().load.end();
    }
}
