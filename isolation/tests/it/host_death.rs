//! Nothing outlives a host that dies of `SIGKILL`.
//!
//! The host is this binary once more, running the same test with `HOST_FOLDER` set.

use std::path::Path;
use std::process::Stdio;
use std::{env, fs, future, thread};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tempfile::tempdir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use crate::container::docker_run;
use crate::support::{SHORT, STUBBORN_TREE, exists, launch, parse_ids, script};
use crate::wait::{eventually, read_line, soon};

const HOST_FOLDER: &str = "ISOLATION_TEST_HOST_FOLDER";

#[tokio::test]
async fn killing_the_host_ends_trees_and_containers() {
    assert!(nothing_survives(kill_process).await);
}

#[tokio::test]
async fn killing_the_hosts_group_ends_trees_and_containers() {
    assert!(nothing_survives(kill_process_group).await);
}

async fn nothing_survives(kill: fn(Pid, Signal) -> rustix::io::Result<()>) -> bool {
    if let Some(folder) = env::var_os(HOST_FOLDER) {
        return be_the_host(folder.as_ref()).await;
    }
    let folder = tempdir().unwrap();
    let mut host = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap(), "--nocapture"])
        .env(HOST_FOLDER, folder.path())
        .process_group(0)
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(host.stderr.take().unwrap()).lines();
    let ids = parse_ids(&soon(lines.next_line()).await.unwrap().unwrap());

    let processes = || ids.iter().filter(|&&id| exists(id)).count();
    let containers = || fs::read_dir(folder.path().join("daemon")).unwrap().count();
    assert_eq!((processes(), containers()), (5, 1));

    kill(Pid::from_raw(host.id().unwrap().cast_signed()).unwrap(), Signal::KILL).unwrap();
    host.wait().await.unwrap();
    eventually(|| (processes(), containers()) == (0, 0)).await
}

#[expect(clippy::print_stderr, reason = "the test that started this host reads the ids there")]
async fn be_the_host(folder: &Path) -> bool {
    let mut tree = launch(&script(folder, STUBBORN_TREE), SHORT).await;
    let mut container = launch(&docker_run(folder, &["run", "image"]), SHORT).await;
    read_line(&mut container).await;
    eprintln!("{}", read_line(&mut tree).await);
    soon(future::pending()).await
}
