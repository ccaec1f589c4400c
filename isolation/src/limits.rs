//! The bounds on a sandbox's network. Those on its memory and processes are part of its policy.

use std::time::Duration;

/// The addresses and ports that one sandbox's host rules may come to.
pub(crate) const POSTS: usize = 1024;

/// The connections of one program that are open at once. More wait their turn.
pub(crate) const CONNECTIONS: usize = 256;

/// The bytes of a DNS query.
pub(crate) const DNS_BYTES: usize = 512;

/// The bytes of a host's name.
pub(crate) const NAME_BYTES: usize = 253;

/// The names that are remembered. The address of one that is forgotten leads nowhere.
pub(crate) const REMEMBERED_NAMES: usize = 1 << 14;

/// The bytes of a TLS greeting, or of an HTTP request's head.
pub(crate) const GREETING_BYTES: usize = 64 << 10;

/// The headers in such a head.
pub(crate) const HEADERS: usize = 128;

/// The bytes of a status line, a chunk's size line or a trailer.
pub(crate) const LINE_BYTES: u64 = 8 << 10;

/// How long a request's head may take. Any process of this machine can connect and say nothing.
pub(crate) const HEAD_WAIT: Duration = Duration::from_secs(10);

/// The bytes of a proxy's answer to `CONNECT`.
pub(crate) const PROXY_ANSWER_BYTES: usize = 16 << 10;

/// How long a connection may take, with its lookup and its proxy.
pub(crate) const DIAL_WAIT: Duration = Duration::from_secs(30);

/// The addresses of one name that are tried.
pub(crate) const ADDRESSES: usize = 8;

/// The denials that wait to be taken. Beyond that, the oldest are dropped.
pub(crate) const DENIALS: usize = 64;
