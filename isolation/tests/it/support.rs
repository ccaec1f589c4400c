//! Scripts to launch, and ways to watch what becomes of them.

use std::fs;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ferrule_isolation::{Child, Launcher, ProcessLauncher, Spec};
use tokio::io::AsyncReadExt;

use crate::wait::{read_line, soon};

/// A grace for tests that sit through it.
pub(crate) const SHORT: Duration = Duration::from_millis(50);
/// A grace that must not run out, however busy the machine is.
pub(crate) const ENDLESS: Duration = Duration::MAX;

/// Prints the ids of five processes that ignore EOF and `SIGTERM`: the wrapper, its child, one in
/// a session of its own, one that double-forked, and one that did both.
pub(crate) const STUBBORN_TREE: &str = r"
    trap '' TERM
    sleep 60 & child=$!
    leader=$(setsid sh -c 'echo $$; exec sleep 60 >&-' &)
    orphan=$(sleep 60 >&- & echo $!)
    setsid sleep 60 &
    echo $$ $child $! $orphan $leader
    wait
";

pub(crate) fn spec(folder: &Path, program: impl Into<PathBuf>, args: &[&str]) -> Spec {
    Spec {
        program: program.into(),
        args: args.iter().map(|&arg| arg.into()).collect(),
        env: vec![("PATH".into(), "/usr/bin:/bin".into())],
        working_dir: folder.into(),
        home: folder.join("home"),
        sandbox: None,
    }
}

pub(crate) fn script(folder: &Path, text: &str) -> Spec {
    spec(folder, "/bin/sh", &["-c", text])
}

/// These are checked in: a file that a test wrote could still be open in another test's fork, and
/// would then be refused as busy.
pub(crate) fn test_program(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs").join(name)
}

pub(crate) async fn launch(spec: &Spec, grace: Duration) -> Child {
    ProcessLauncher::default().with_grace(grace).launch(spec).await.unwrap()
}

/// Everything that the program prints.
pub(crate) async fn output(spec: &Spec) -> String {
    let mut child = launch(spec, SHORT).await;
    let mut text = String::new();
    soon(child.stdout.read_to_string(&mut text)).await.unwrap();
    text
}

pub(crate) async fn read_ids(child: &mut Child) -> Vec<u32> {
    parse_ids(&read_line(child).await)
}

pub(crate) fn parse_ids(line: &str) -> Vec<u32> {
    line.split_whitespace().map(|id| id.parse().unwrap()).collect()
}

/// Closes stdin and stops the tree, as a host does.
pub(crate) async fn stop(mut child: Child) {
    drop(child.stdin);
    soon(child.process.stop()).await;
}

/// Whether the process is there, be it only as a zombie.
pub(crate) fn exists(id: u32) -> bool {
    Path::new(&format!("/proc/{id}")).exists()
}

/// A field of the process's `status` file.
pub(crate) fn status_field(id: u32, name: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    status.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(":\t")?.to_owned()))
}

/// A descriptor that `exec` would pass on, numbered above any that a program opens by itself.
pub(crate) fn stray_descriptor() -> OwnedFd {
    let stray = rustix::io::fcntl_dupfd_cloexec(fs::File::open("/dev/null").unwrap(), 200).unwrap();
    rustix::io::fcntl_setfd(&stray, rustix::io::FdFlags::empty()).unwrap();
    stray
}
