//! Definitions, through the public API.
#![cfg(test)]

mod drafts;
mod names;
