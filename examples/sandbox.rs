//! Runs any command in a sandbox, with the `ferrule-isolation` crate alone.
//!
//! ```sh
//! cargo run --example sandbox -- wc README.md           # a file that it names is granted
//! cargo run --example sandbox -- ls ~/.ssh              # unless it holds credentials
//! cargo run --example sandbox -- curl example.com       # and a host only if a URL names it
//! ```
#![expect(clippy::print_stderr, reason = "it is a command")]

use std::env;
use std::error::Error;
use std::process::ExitCode;

use ferrule_isolation::{
    Environment, Launcher, Needs, Network, Policy, ProcessLauncher, Spec, resolve,
};
use tokio::io;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut words = env::args().skip(1);
    let program = words.next().ok_or("usage: sandbox COMMAND [ARG]...")?;
    let (shell, working_dir) = (Environment::inherit(env::vars_os()), env::current_dir()?);
    let home = tempfile::tempdir()?;
    let mut spec = Spec {
        program: resolve(&program, shell.get("PATH"), &working_dir)?,
        args: words.map(Into::into).collect(),
        env: shell.iter().map(|(name, value)| (name.into(), value.into())).collect(),
        working_dir,
        home: home.path().into(),
        sandbox: None,
    };

    // It gets its own code, the files and hosts that its words name, and never a credential.
    let needs = Needs::of(&spec, shell.home(), shell.protected());
    let mut policy = Policy::default();
    needs.grant_paths(&mut policy);
    policy.protected.clone_from(shell.protected());
    policy.network = Network::Listed(needs.hosts.into_iter().collect());
    spec.sandbox = Some(policy);

    // This fails, and says why, on a machine that cannot enforce all of that.
    let mut child = ProcessLauncher::default().launch(&spec).await?;
    drop(child.stdin);
    let (mut out, mut err) = (io::stdout(), io::stderr());
    tokio::try_join!(io::copy(&mut child.stdout, &mut out), io::copy(&mut child.stderr, &mut err))?;
    let status = child.process.wait().await?;
    child.process.stop().await;

    for denial in child.denials.take() {
        eprintln!("sandbox: denied {denial}");
    }
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
