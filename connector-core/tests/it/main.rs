#![cfg(test)]
//! The hub, through its public interface, with real processes behind it.

mod agents;
mod approvals;
mod audit;
mod calls;
mod ceilings;
mod changes;
mod crashes;
mod data_flow;
mod delegation;
mod drift;
mod events;
mod grants;
mod grids;
#[cfg(feature = "handler")]
mod hosted;
mod leaks;
mod naming;
mod passphrase;
mod peers;
mod proposals;
mod protocol;
mod removal;
mod requests;
mod restrictions;
mod sandbox;
mod search_mode;
mod secrets;
mod sharing;
mod starting;
mod stopping;
mod storage;
mod support;
mod tenants;
mod waiting;
mod working_day;
