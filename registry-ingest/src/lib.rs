//! Reads other people's descriptions of MCP servers.
//!
//! [`registry`] makes the MCP registry's rows into a catalog's snapshot. [`clients`] makes the servers
//! in another client's settings into drafts of connectors, and points that client at Ferrule.

pub mod clients;
mod limits;
pub mod registry;
