#![cfg(test)]
//! The crate through its public API, over in-memory streams and on a paused clock.

mod bounds;
mod calling;
mod elicitations;
mod eras;
mod framing;
#[cfg(feature = "http-server")]
mod http_server;
mod json;
mod listing;
mod notes;
mod payloads;
mod rmcp_peers;
mod roots;
mod serving;
mod subscriptions;
mod support;
