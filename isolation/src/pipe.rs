//! Pipes that grow when large messages pass through them.

use std::io::{self, IoSlice};
use std::os::fd::AsFd;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// Half of what a Linux pipe holds by default.
const LARGE_BYTES: usize = 32 << 10;
#[cfg(target_os = "linux")]
const GROWN_BYTES: usize = 256 << 10;

/// One end of a pipe, whose capacity is raised the first time that much is moved at once.
///
/// Each time a pipe fills, its two processes must wake each other. Capacity counts against a quota
/// that all of a user's programs share, so only the pipes that need more are given it.
#[derive(Debug)]
pub struct GrowingPipe<P> {
    pipe: P,
    grown: bool,
}

impl<P: AsFd> GrowingPipe<P> {
    /// Wraps `pipe`. Anything else than a Linux pipe works as it did.
    pub fn new(pipe: P) -> Self {
        Self { pipe, grown: false }
    }

    fn moving(&mut self, bytes: usize) {
        if bytes >= LARGE_BYTES && !self.grown {
            self.grown = true;
            #[cfg(target_os = "linux")]
            let _over_quota = rustix::pipe::fcntl_setpipe_size(&self.pipe, GROWN_BYTES);
        }
    }
}

impl<P: AsFd + AsyncRead + Unpin> AsyncRead for GrowingPipe<P> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        ready!(Pin::new(&mut self.pipe).poll_read(cx, buffer))?;
        self.moving(room - buffer.remaining());
        Poll::Ready(Ok(()))
    }
}

impl<P: AsFd + AsyncWrite + Unpin> AsyncWrite for GrowingPipe<P> {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.moving(slices.iter().map(|slice| slice.len()).sum());
        Pin::new(&mut self.pipe).poll_write_vectored(cx, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.pipe.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.pipe).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.pipe).poll_shutdown(cx)
    }
}
