#![cfg(test)]
//! The hub, through its public interface, with real processes behind it.

mod agents;
mod audit;
mod calls;
mod changes;
mod grants;
#[cfg(feature = "handler")]
mod hosted;
mod naming;
mod peers;
mod secrets;
mod sharing;
mod starting;
mod stopping;
mod storage;
mod support;
mod tenants;
