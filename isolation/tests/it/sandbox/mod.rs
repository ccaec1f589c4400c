//! Real programs in real sandboxes, on each kind of machine.

mod annex;
mod data_files;
mod expanded;
mod files;
mod lifetime;
mod processes;
mod refusals;
mod site;
mod sockets;
