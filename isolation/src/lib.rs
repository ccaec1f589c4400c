//! Starts a child process apart from its host, and stops its whole tree.
//!
//! A child gets the arguments and variables that its [`Spec`] lists, a private home, three pipes
//! and nothing else of the host's. Whatever it starts ends with it, and none of it outlives the
//! host, even one that dies of `SIGKILL`. The host installs no helper program and needs no set-up.
//!
//! Files and the network are **not** confined: a child can reach whatever the host's user can.
//!
//! ```
//! use ferrule_isolation::{Environment, Launcher, ProcessLauncher, Spec, resolve};
//! use tokio::io::{AsyncReadExt, AsyncWriteExt};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let folder = tempfile::tempdir()?;
//! let environment = Environment::inherit(std::env::vars_os());
//! let spec = Spec {
//!     program: resolve("tr", environment.get("PATH"), folder.path())?,
//!     args: vec!["a-z".into(), "A-Z".into()],
//!     env: environment.iter().map(|(name, value)| (name.into(), value.into())).collect(),
//!     working_dir: folder.path().into(),
//!     home: folder.path().join("home"),
//! };
//!
//! let mut child = ProcessLauncher::default().launch(&spec).await?;
//! child.stdin.write_all(b"hello").await?;
//! drop(child.stdin);
//!
//! let mut reply = String::new();
//! child.stdout.read_to_string(&mut reply).await?;
//! child.process.stop().await;
//! assert_eq!(reply, "HELLO");
//! # Ok(())
//! # }
//! ```
//!
//! # Platforms
//!
//! Linux is tested. The path for macOS has never been run; it follows the program's process group,
//! so a descendant that leaves the group is not stopped there.

mod container;
mod detach;
mod environment;
mod keeper;
mod launcher;
mod pipe;
mod process;
mod resolve;
mod sys;
mod tree;

pub use container::container_engine;
pub use detach::detach;
pub use environment::Environment;
pub use launcher::{Child, LaunchError, Launcher, Process, Spec};
pub use pipe::GrowingPipe;
pub use process::ProcessLauncher;
pub use resolve::{ResolveError, resolve};
