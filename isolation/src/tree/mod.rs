//! How a keeper finds and signals its descendants. Only `check_support` runs in the host; the rest
//! is async-signal-safe.

#[cfg(not(target_os = "linux"))]
mod group;
#[cfg(target_os = "linux")]
mod procfs;

#[cfg(not(target_os = "linux"))]
pub(crate) use group::Tree;
#[cfg(target_os = "linux")]
pub(crate) use procfs::Tree;
