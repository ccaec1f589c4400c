//! Every bound that this crate puts on a peer.

/// The bytes in one message, unless [`Lines::max_message`](crate::Lines::max_message) sets another.
pub const MESSAGE_BYTES: usize = 64 << 20;

/// The bytes that a client may leave unread before no more of its requests are read.
pub const BEHIND_BYTES: usize = 16 << 20;

/// The bytes that a peer may leave unread, or twice the largest message if that is more. Past it, a
/// client is disconnected, and a server is sent no more requests.
pub const UNREAD_BYTES: usize = 128 << 20;

/// The members of an object that is taken apart: `params`, `result`, `_meta` or a tool.
pub const MEMBERS: usize = 256;

/// The nesting of a value that is put in canonical form. Payloads that only pass through have no
/// such limit.
pub const DEPTH: usize = 100;

/// The calls that one client may have in flight.
pub const CALLS_PER_CLIENT: usize = 1024;

/// The requests that may wait for one server.
pub const CALLS_PER_SERVER: usize = 8192;

/// The `subscriptions/listen` streams of one client.
pub const SUBSCRIPTIONS: usize = 64;

/// The pages of one tool list.
pub const PAGES: usize = 1000;

/// The tools of one server.
pub const TOOLS: usize = 20_000;

/// The bytes in one tool's definition.
pub const TOOL_BYTES: usize = 1 << 20;

/// The bytes in all of one server's tool definitions.
pub const TOOL_LIST_BYTES: usize = 32 << 20;

/// The bytes in a tool's name.
pub const TOOL_NAME_BYTES: usize = 512;
