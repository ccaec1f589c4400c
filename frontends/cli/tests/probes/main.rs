//! A probe connector, under the real daemon, against files, processes and listeners that the tests
//! made. Whatever it cannot do there, it must be able to do with `--no-sandbox`.

#![cfg(test)]
#![cfg(target_os = "linux")]

mod files;
mod processes;
mod sockets;
mod world;
