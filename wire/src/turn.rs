//! A yield that costs no system call.

use std::future::poll_fn;
use std::mem;
use std::task::Poll;

/// Lets the tasks and calls that are ready run first. Unlike tokio's `yield_now`, it does not wait
/// for the runtime to poll for I/O.
pub async fn give_way() {
    let mut waited = false;
    poll_fn(|cx| {
        if mem::replace(&mut waited, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
