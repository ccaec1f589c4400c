//! Waiting for a condition, with a deadline that only a fault reaches.

use std::thread;
use std::time::{Duration, Instant};

/// How long a test waits for anything: enough for a machine under heavy load.
pub const PATIENCE: Duration = Duration::from_mins(1);

const POLL: Duration = Duration::from_millis(10);

/// Blocks until `condition` holds. `what` completes "timed out waiting until".
///
/// # Panics
///
/// After [`PATIENCE`].
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "timed out waiting until {what}");
        thread::sleep(POLL);
    }
}

/// As [`wait_until`], and other tasks run meanwhile.
pub async fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let holds = async {
        while !condition() {
            tokio::time::sleep(POLL).await;
        }
    };
    promptly(what, holds).await;
}

/// The output of `future`. `what` completes "timed out waiting until".
///
/// # Panics
///
/// After [`PATIENCE`].
#[expect(clippy::panic, reason = "a panic is how a test fails")]
pub async fn promptly<T>(what: &str, future: impl Future<Output = T>) -> T {
    let output = tokio::time::timeout(PATIENCE, future).await;
    output.unwrap_or_else(|_| panic!("timed out waiting until {what}"))
}
