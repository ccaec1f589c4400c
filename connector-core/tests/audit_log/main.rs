//! The audit log's files, through the public API.

#![cfg(test)]

mod crashes;
mod reading;
mod rotation;
mod support;
mod tampering;
