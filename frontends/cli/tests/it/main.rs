//! The real binary, as people and MCP clients use it.
#![cfg(test)]

mod add;
mod calls;
mod daemon;
mod grants;
mod home;
mod secrets;
mod serve;
mod stock_clients;
