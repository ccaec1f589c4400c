//! A connection that is ready for calls.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ferrule_grants::Permit;
use ferrule_wire::{Client, ClientError, Closed, ToolCall, ToolResult};
use tokio::sync::Notify;

use super::Failure;
use super::output::Recorder;
use crate::sandbox::{Disclosure, looks_denied};

/// How long a failed call waits to learn how its process ended.
const POST_MORTEM: Duration = Duration::from_millis(500);

/// The longest that a suspect server gets to answer a ping.
const PING: Duration = Duration::from_secs(15);

/// The client is private to the supervisor, so a [`Permit`] is the only way to a tool.
pub(crate) struct Session {
    pub(super) client: Client,
    pub(super) pid: Option<u32>,
    pub(super) recorder: Arc<Recorder>,
    /// Set by each call, and cleared by the check for idleness.
    pub(super) used: AtomicBool,
    /// A call has timed out, so the server may have hung.
    pub(super) suspect: Notify,
}

impl Session {
    pub(crate) async fn dispatch(
        &self,
        permit: Permit<'_>,
        call: ToolCall,
    ) -> Result<ToolResult, ClientError> {
        let result = self.client.call_tool(permit.name(), call).await;
        self.used.store(true, Ordering::Relaxed);
        if matches!(result, Err(ClientError::Silent(_) | ClientError::Overdue(_))) {
            self.suspect.notify_one();
        }
        result
    }

    /// Returns if a call times out and the server then ignores a ping too.
    pub(super) async fn until_hung(&self, call_idle: Duration) {
        loop {
            self.suspect.notified().await;
            if !self.client.is_alive(call_idle.min(PING)).await {
                return;
            }
        }
    }

    /// Why a call failed, with the exit status and last words of a process that is gone.
    pub(crate) async fn explain(&self, error: &ClientError, since: Instant) -> Failure {
        if let ClientError::Lost(Closed::ByServer) | ClientError::Closed(Closed::ByServer) = error
            && let Ok(cause) = tokio::time::timeout(POST_MORTEM, self.recorder.ended()).await
        {
            return self.recorder.failure(cause, since, false);
        }
        self.recorder.failure(&error.to_string(), since, false)
    }

    /// If the server says that a call sent at `since` failed, adds the sandbox's possible part in that.
    pub(crate) fn advise(
        &self,
        answer: Result<ToolResult, ClientError>,
        since: Instant,
        disclosure: Disclosure,
    ) -> Result<ToolResult, ClientError> {
        let advice =
            |message: &str| self.recorder.denials.advice(since, looks_denied(message), disclosure);
        match answer {
            Ok(result) if result.is_error() => Ok(match advice(&result.texts().join("\n")) {
                Some(advice) => result.with_note(&advice),
                None => result,
            }),
            Err(ClientError::Rpc(error)) => {
                Err(ClientError::Rpc(match advice(&error.json().to_string()) {
                    Some(advice) => error.with_note(&advice),
                    None => error,
                }))
            }
            other => other,
        }
    }
}
