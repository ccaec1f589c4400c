//! Starts a child process in a sandbox, and stops its whole tree.
//!
//! A child gets the arguments and variables that its [`Spec`] lists, a private home, three pipes,
//! and the files and hosts that its [`Policy`] allows. Whatever it starts ends with it, and none of
//! it outlives the host, even one that dies of `SIGKILL`. The host needs no root, no helper program
//! and no set-up.
//!
//! ```
//! use ferrule_isolation::{Access, Launcher, Policy, ProcessLauncher, Spec};
//! use tokio::io::AsyncReadExt;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let folder = tempfile::tempdir()?;
//! let (notes, keys) = (folder.path().join("notes"), folder.path().join("keys"));
//! std::fs::write(&notes, "granted")?;
//! std::fs::write(&keys, "not granted")?;
//!
//! let launcher = ProcessLauncher::default();
//! let mut policy = Policy::default();
//! policy.allow(&notes, Access::Read)?;
//! policy.accepted = launcher.machine().shortfalls(); // A real host asks a person first.
//!
//! let spec = Spec {
//!     program: "/bin/cat".into(),
//!     args: [notes, keys].map(|path| path.display().to_string().into()).into(),
//!     env: Vec::new(),
//!     working_dir: folder.path().into(),
//!     home: folder.path().join("home"),
//!     sandbox: Some(policy),
//! };
//! let mut child = launcher.launch(&spec).await?;
//! let mut output = String::new();
//! child.stdout.read_to_string(&mut output).await?;
//! child.process.stop().await;
//! assert_eq!(output, "granted");
//! # Ok(())
//! # }
//! ```
//!
//! [`Needs`] reads from a typed command what its policy should hold, and [`Environment`] knows
//! which variables to pass on and which paths to protect. A [`Plan`] says what a policy comes to on
//! a [`Machine`]. A [`Package`] is an `npx` or `uvx` command, installed apart from running it.
//!
//! # Platforms
//!
//! Linux is tested, with namespaces and without. The path for macOS has never been run; it follows
//! the program's process group, so a descendant that leaves the group is not stopped there.

mod confinement;
mod container;
mod detach;
mod environment;
mod files;
mod keeper;
mod kept;
mod launcher;
mod limits;
#[cfg(target_os = "linux")]
mod linux;
mod machine;
mod memory;
mod needs;
mod net;
mod package;
mod pipe;
mod plan;
mod policy;
mod process;
mod repository;
mod resolve;
mod sys;
mod tree;

pub use container::container_engine;
pub use detach::detach;
pub use environment::Environment;
pub use launcher::{Child, LaunchError, Launcher, Process, Spec};
pub use machine::{Kernel, Machine, Shortfall};
pub use memory::release_free_memory;
pub use needs::Needs;
pub use net::{Denial, Denials, HostPattern, PatternError, Refusal, SystemUplink, Uplink};
pub use package::{InstallError, Installed, Installer, Package};
pub use pipe::GrowingPipe;
pub use plan::{Disk, Kind, Plan, PlanError, SystemDisk};
pub use policy::{Access, Annex, Limits, Network, Policy};
pub use process::ProcessLauncher;
pub use repository::Repository;
pub use resolve::{ResolveError, resolve};
