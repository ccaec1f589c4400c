//! Plans, made on a disk in memory.

mod access;
mod disk;
mod machines;
mod seatbelt;
