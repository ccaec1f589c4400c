//! Host rules, tried by real programs in real sandboxes. Whatever name or address a program asks
//! for, its connection leads to a loopback listener of the test's own.

#![cfg(test)]

mod addresses;
mod denials;
mod front;
mod greetings;
mod leftovers;
mod lookups;
mod modes;
mod outside;
mod patterns;
mod sandbox;
mod servers;
mod streams;
mod upstream;
#[path = "../it/wait.rs"]
mod wait;
