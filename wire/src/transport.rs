//! What carries messages.

use std::io;

use async_trait::async_trait;
use bytes::Bytes;
use futures::stream::BoxStream;

use crate::Frame;

/// Carries whole JSON-RPC messages both ways. [`Lines`](crate::Lines) is the one for stdio.
pub trait Transport: Send {
    /// Parts the two directions, which are then driven at the same time.
    fn split(self: Box<Self>) -> (Incoming, Box<dyn Outgoing>);
}

impl Transport for Box<dyn Transport> {
    fn split(self: Box<Self>) -> (Incoming, Box<dyn Outgoing>) {
        (*self).split()
    }
}

/// A peer's messages, unchecked. It ends when the peer closes its side.
pub type Incoming = BoxStream<'static, Result<Bytes, ReadError>>;

/// The sending side of a [`Transport`].
#[async_trait]
pub trait Outgoing: Send {
    /// Sends `frames` in order, and holds none back. An error ends the connection.
    async fn send(&mut self, frames: &[Frame]) -> io::Result<()>;

    /// The size of the largest message that should be sent.
    fn max_message(&self) -> usize;
}

/// Why a message could not be read.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// A message is over the limit. It is skipped, and later ones can still be read.
    #[error("a message is over the message size limit of {}", size(*limit))]
    TooLarge {
        /// The limit, in bytes.
        limit: usize,
    },
    /// The transport failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

fn size(bytes: usize) -> String {
    if bytes.is_multiple_of(1 << 20) {
        format!("{} MiB", bytes >> 20)
    } else {
        format!("{bytes} bytes")
    }
}
