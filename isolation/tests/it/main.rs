//! Tests of the public API, with real processes. They read `/proc`, so they need Linux.

#![cfg(test)]

mod container;
mod detach;
mod environment;
mod host_death;
mod launch;
mod plan;
mod resolve;
mod sandbox;
mod stop;
mod support;
mod wait;
