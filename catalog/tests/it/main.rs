//! Definitions, through the public API.
#![cfg(test)]

mod credentials;
mod drafts;
mod names;
mod sandboxes;
