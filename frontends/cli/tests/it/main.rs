//! The real binary, as people and MCP clients use it.
#![cfg(test)]

mod add;
mod allow;
mod approvals;
mod audit;
mod builtins;
mod calls;
mod client_files;
mod clients;
mod composio;
mod daemon;
mod drift;
mod grants;
mod guards;
mod home;
mod install;
mod limits;
mod lock;
mod permissions;
mod protocol;
mod reading;
mod refresh;
mod sandbox;
mod secrets;
mod serve;
mod stock_clients;
mod stress;
mod tasks;
