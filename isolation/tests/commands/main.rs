//! What is read from a typed command. The CLI's `servers` tests run such commands for real.
#![cfg(test)]

mod home;
mod packages;
mod projects;
mod words;
