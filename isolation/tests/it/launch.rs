//! What a child starts with, and why it may not start.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;

use ferrule_isolation::{LaunchError, Launcher, ProcessLauncher, ResolveError, Spec};
use tempfile::tempdir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::{
    ENDLESS, SHORT, launch, output, read_ids, script, spec, stop, stray_descriptor, test_program,
};
use crate::wait::soon;

async fn refusal(spec: &Spec) -> LaunchError {
    ProcessLauncher::default().launch(spec).await.unwrap_err()
}

#[tokio::test]
async fn no_shell_reads_the_arguments() {
    let folder = tempdir().unwrap();
    let spec = spec(folder.path(), "printf", &["[%s]", "two words", "$HOME", "*", "; true", ""]);
    assert_eq!(output(&spec).await, "[two words][$HOME][*][; true][]");
}

#[tokio::test]
async fn the_environment_is_the_specs_and_a_private_home() {
    let folder = tempdir().unwrap();
    let mut spec = spec(folder.path(), "/usr/bin/env", &[]);
    spec.env = vec![("KEY".into(), "early".into()), ("KEY".into(), "late".into())];

    assert_eq!(output(&spec).await, format!("HOME={}\nKEY=late\n", spec.home.display()));
    assert_eq!(fs::metadata(&spec.home).unwrap().permissions().mode() & 0o777, 0o700);
}

#[tokio::test]
async fn the_environment_may_name_another_home() {
    let folder = tempdir().unwrap();
    let mut spec = spec(folder.path(), "/usr/bin/env", &[]);
    spec.env = vec![("HOME".into(), "/elsewhere".into())];
    assert_eq!(output(&spec).await, "HOME=/elsewhere\n");
}

#[tokio::test]
async fn it_starts_in_the_working_folder() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("note"), "here").unwrap();
    assert_eq!(output(&spec(folder.path(), "cat", &["note"])).await, "here");
}

#[tokio::test]
async fn the_pipes_and_the_id_are_the_programs_own() {
    let folder = tempdir().unwrap();
    let mut child = launch(&script(folder.path(), "echo $$; exec cat >&2"), ENDLESS).await;
    assert_eq!(read_ids(&mut child).await, [child.process.id().unwrap()]);
    assert!(child.stdin.is_write_vectored());

    child.stdin.write_all(b"round trip").await.unwrap();
    drop(child.stdin);
    let mut echoed = String::new();
    soon(child.stderr.read_to_string(&mut echoed)).await.unwrap();
    assert_eq!(echoed, "round trip");
}

#[tokio::test]
async fn closing_stdout_is_seen_while_the_program_runs() {
    let folder = tempdir().unwrap();
    let mut child = launch(&script(folder.path(), "exec sleep 60 >&-"), SHORT).await;
    assert_eq!(soon(child.stdout.read(&mut [0])).await.unwrap(), 0);
    assert!(child.process.id().is_some());
    stop(child).await;
}

#[tokio::test]
async fn no_stray_descriptor_is_inherited() {
    let folder = tempdir().unwrap();
    let _stray = stray_descriptor();
    // The fourth is the listing itself.
    assert_eq!(output(&spec(folder.path(), "ls", &["/proc/self/fd"])).await, "0\n1\n2\n3\n");
}

#[tokio::test]
async fn no_signal_is_blocked_or_ignored() {
    // glibc keeps signals 32 and 33 for itself, and lets nobody reset them.
    const RESERVED: u64 = 0b11 << 31;

    let folder = tempdir().unwrap();
    let masks = output(&spec(folder.path(), "grep", &["^Sig[BI]", "/proc/self/status"])).await;
    let parse = |line: &str| u64::from_str_radix(line.split_once('\t').unwrap().1, 16).unwrap();
    assert_eq!(masks.lines().map(|line| parse(line) & !RESERVED).collect::<Vec<_>>(), [0, 0]);
}

#[test]
fn debug_shows_no_argument_or_value() {
    let mut spec = spec("/".as_ref(), "server", &["--token=hunter2"]);
    spec.env.push(("API_KEY".into(), "hunter2".into()));
    assert!(!format!("{spec:?}").contains("hunter2"));
}

#[tokio::test]
async fn a_missing_folder_program_and_interpreter_are_told_apart() {
    let folder = tempdir().unwrap();
    let error = refusal(&spec(&folder.path().join("gone"), "true", &[])).await;
    assert!(matches!(error, LaunchError::WorkingDir(_)), "{error:?}");

    let error = refusal(&spec(folder.path(), "./gone", &[])).await;
    assert!(matches!(error, LaunchError::Program(ResolveError::NotFound { .. })), "{error:?}");

    let error = refusal(&spec(folder.path(), test_program("no-interpreter"), &[])).await;
    assert!(matches!(error, LaunchError::Interpreter(_)), "{error:?}");
}

#[tokio::test]
async fn a_home_that_is_a_file_is_refused() {
    let folder = tempdir().unwrap();
    let spec = spec(folder.path(), "true", &[]);
    fs::write(&spec.home, "").unwrap();
    assert!(matches!(refusal(&spec).await, LaunchError::Home { path, .. } if path == spec.home));
}

#[tokio::test]
async fn what_exec_cannot_carry_is_refused_without_being_shown() {
    let folder = tempdir().unwrap();
    let error = refusal(&spec(folder.path(), "true", &["hunter2\0"])).await;
    assert!(!format!("{error:?}").contains("hunter2"));
    assert!(matches!(
        error,
        LaunchError::Start { source, .. } if source.kind() == ErrorKind::InvalidInput
    ));

    for name in ["", "KEY=hunter2"] {
        let mut spec = spec(folder.path(), "true", &[]);
        spec.env.push((name.into(), "value".into()));
        assert!(matches!(refusal(&spec).await, LaunchError::VariableName));
    }
}
