//! Remote connectors and their sign-in, through the real binary.
#![cfg(test)]

mod adding;
mod backups;
mod console;
mod doctor;
mod everything;
mod frozen;
mod headers;
#[expect(dead_code, reason = "the other tests use the rest")]
#[path = "../it/home.rs"]
mod home;
mod monitoring;
mod network;
mod protected;
mod replicas;
mod server;
mod sign_in;
mod tokens;
