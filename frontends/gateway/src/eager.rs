//! Stays awake for a client that is in a tight loop.
//!
//! Waking a sleeping core can take longer than deciding and recording a call, most of all in a
//! virtual machine. So while a client's messages come within a short window of each other, the
//! runtime polls for that long before it sleeps. A client at a model's pace never sets this off.

use std::io;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use tokio::io::{AsyncRead, ReadBuf};

pub(crate) struct Eager<R> {
    reader: R,
    window: Duration,
    last_read: Instant,
    in_loop: bool,
}

impl<R> Eager<R> {
    pub(crate) fn new(reader: R, window: Duration) -> Self {
        Self { reader, window, last_read: Instant::now(), in_loop: false }
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for Eager<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let read = Pin::new(&mut self.reader).poll_read(cx, buffer);
        let now = Instant::now();
        let recent = now - self.last_read < self.window;
        if read.is_ready() {
            (self.last_read, self.in_loop) = (now, recent);
        } else if self.in_loop && recent {
            // A task that yields is woken once the runtime has polled for I/O without sleeping.
            let _pending = pin!(tokio::task::yield_now()).poll(cx);
        }
        read
    }
}
