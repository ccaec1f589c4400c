//! Servers to test against, and ways to wait for them.
//!
//! [`fixture`] is a small MCP server that misbehaves on request, and [`tool`] finds the real
//! servers that `scripts/test` installs. Whatever is missing fails the test: nothing is skipped.

mod instance;
mod programs;
mod service;
mod wait;

pub use self::instance::Instance;
pub use self::programs::{fixture, is_running, tool, tools_dir, write_script};
pub use self::service::local_service;
pub use self::wait::{PATIENCE, eventually, promptly, wait_until};
