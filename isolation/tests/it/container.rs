//! Containers, against the stand-in at `tests/programs/docker`.

use std::fs;
use std::path::{Path, PathBuf};

use ferrule_isolation::{Child, Spec, container_engine};
use tempfile::tempdir;

use crate::support::{SHORT, launch, spec, stop, test_program};
use crate::wait::{eventually, read_line};

/// A command for the stand-in, whose containers are the files in `folder/daemon`.
pub(crate) fn docker_run(folder: &Path, args: &[&str]) -> Spec {
    let daemon = folder.join("daemon");
    fs::create_dir_all(&daemon).unwrap();
    let mut spec = spec(folder, test_program("docker"), args);
    spec.env.push(("DOCKER_HOST".into(), daemon.to_str().unwrap().into()));
    spec
}

/// The container's file, and the command that it was given.
async fn started(child: &mut Child, daemon: &Path) -> (PathBuf, String) {
    let line = read_line(child).await;
    let (id, command) = line.split_once(' ').unwrap();
    (daemon.join(id), command.to_owned())
}

#[tokio::test]
async fn stop_kills_its_own_container_and_no_other() {
    let folder = tempdir().unwrap();
    let daemon = folder.path().join("daemon");
    let spec = docker_run(folder.path(), &["run", "-i", "--label", "a=b", "image", "run", "-v"]);
    let (mut child, mut bystander) = (launch(&spec, SHORT).await, launch(&spec, SHORT).await);
    let (container, command) = started(&mut child, &daemon).await;
    let (other, _) = started(&mut bystander, &daemon).await;
    assert_eq!(command, "image run -v");
    assert!(fs::read_to_string(&container).unwrap().contains("label=a=b"));

    stop(child).await;
    assert!(!container.exists());
    assert!(other.exists());
    stop(bystander).await;
}

#[tokio::test]
async fn the_kill_goes_to_the_daemon_that_the_command_named() {
    let folder = tempdir().unwrap();
    let daemon = folder.path().join("it's $elsewhere");
    fs::create_dir(&daemon).unwrap();
    let spec = docker_run(folder.path(), &["--host", daemon.to_str().unwrap(), "run", "image"]);
    let mut child = launch(&spec, SHORT).await;
    let (container, _) = started(&mut child, &daemon).await;
    assert!(container.exists());

    stop(child).await;
    assert!(!container.exists());
}

#[tokio::test]
async fn a_container_goes_when_its_client_exits() {
    let folder = tempdir().unwrap();
    let mut child = launch(&docker_run(folder.path(), &["run", "--detach", "image"]), SHORT).await;
    let (container, _) = started(&mut child, &folder.path().join("daemon")).await;
    assert!(eventually(|| !container.exists()).await);
}

#[test]
fn only_run_commands_name_an_engine() {
    for (command, engine) in [
        ("docker run image", Some("Docker")),
        ("/usr/bin/docker container run image", Some("Docker")),
        ("docker --context run --debug -lwarn --config=x run image", Some("Docker")),
        ("podman --remote --url x run image", Some("Podman")),
        ("docker --context run ps", None),
        ("docker exec -i name run", None),
        ("docker compose run service", None),
        ("docker --host", None),
        ("docker", None),
        ("uv run server", None),
    ] {
        let words: Vec<_> = command.split(' ').collect();
        assert_eq!(container_engine(words[0].as_ref(), &words[1..]), engine, "{command}");
    }
}
