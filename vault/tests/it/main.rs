//! The vault and its store, through the public API.

#![cfg(test)]

mod crash;
mod damage;
mod database;
mod format;
mod key_sources;
mod rotation;
mod secrets;
mod support;
