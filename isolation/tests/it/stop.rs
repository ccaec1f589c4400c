//! The ways in which a tree ends while its host lives.

use std::os::unix::process::ExitStatusExt;
use std::time::Duration;
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::tempdir;
use tokio::runtime::Handle;
use tokio::time::timeout;

use crate::support::{
    ENDLESS, SHORT, STUBBORN_TREE, exists, launch, parse_ids, read_ids, script, status_field, stop,
};
use crate::wait::{eventually, read_line, soon};

fn keeper_of(program: u32) -> u32 {
    status_field(program, "PPid").unwrap().parse().unwrap()
}

#[tokio::test]
async fn a_program_that_exits_on_eof_is_not_signalled() {
    let folder = tempdir().unwrap();
    let mut child = launch(&script(folder.path(), "cat; sleep 0.1; exit 7"), ENDLESS).await;
    drop(child.stdin);
    soon(child.process.stop()).await;
    assert_eq!(child.process.wait().await.unwrap().code(), Some(7));
}

#[tokio::test]
async fn term_comes_before_kill() {
    let folder = tempdir().unwrap();
    for (setup, signal) in [("", Signal::TERM), ("trap '' TERM;", Signal::KILL)] {
        let spec = script(folder.path(), &format!("{setup} echo; exec sleep 60"));
        let mut child = launch(&spec, SHORT).await;
        read_line(&mut child).await;
        soon(child.process.stop()).await;
        assert_eq!(child.process.wait().await.unwrap().signal(), Some(signal.as_raw()));
    }
}

#[tokio::test]
async fn term_reaches_a_grandchild_in_another_session() {
    let folder = tempdir().unwrap();
    // The parent holds out, so the grandchild is never the keeper's own child.
    let text = r#"
        sh -c 'trap : TERM; setsid sh -c "echo; exec sleep 60"; echo $? >status' &
        read -r _
    "#;
    let mut child = launch(&script(folder.path(), text), ENDLESS).await;
    read_line(&mut child).await;
    stop(child).await;
    assert_eq!(fs::read_to_string(folder.path().join("status")).unwrap(), "143\n");
}

#[tokio::test]
async fn stop_returns_when_nothing_is_left_and_spares_other_trees() {
    let folder = tempdir().unwrap();
    let spec = script(folder.path(), STUBBORN_TREE);
    let (mut child, mut bystander) = (launch(&spec, SHORT).await, launch(&spec, SHORT).await);
    let (mut ids, others) = (read_ids(&mut child).await, read_ids(&mut bystander).await);
    ids.push(keeper_of(ids[0]));
    assert_eq!(ids.iter().filter(|&&id| exists(id)).count(), 6);

    stop(child).await;
    assert!(!ids.into_iter().any(exists));
    assert!(others.into_iter().all(exists));
    stop(bystander).await;
}

#[tokio::test]
async fn a_tree_that_keeps_forking_is_stopped() {
    let folder = tempdir().unwrap();
    let text = "trap '' TERM; for _ in $(seq 300); do sleep 60 & echo $! >>ids; echo; done; wait";
    let mut child = launch(&script(folder.path(), text), Duration::ZERO).await;
    read_line(&mut child).await;
    soon(child.process.stop()).await;

    // End of file shows that not even a process too young to have been listed holds the pipe.
    soon(tokio::io::copy(&mut child.stdout, &mut tokio::io::sink())).await.unwrap();
    let ids = fs::read_to_string(folder.path().join("ids")).unwrap();
    assert!(!parse_ids(&ids).into_iter().any(exists));
}

#[tokio::test]
async fn a_name_that_looks_like_a_stat_line_does_not_hide_a_process() {
    let folder = tempdir().unwrap();
    let text = "trap '' TERM; printf 'x) S 1 (' >/proc/$$/comm; echo $$; read -r _";
    let mut child = launch(&script(folder.path(), text), SHORT).await;
    let ids = read_ids(&mut child).await;
    soon(child.process.stop()).await;
    assert!(!exists(ids[0]));
}

#[tokio::test]
async fn leftovers_go_when_the_program_exits() {
    let folder = tempdir().unwrap();
    let spec = script(folder.path(), &STUBBORN_TREE.replace("wait", "exit 3"));
    let mut child = launch(&spec, SHORT).await;
    let ids = read_ids(&mut child).await;
    assert_eq!(soon(child.process.wait()).await.unwrap().code(), Some(3));
    assert!(eventually(|| !ids.iter().copied().any(exists)).await);
}

#[tokio::test]
async fn wait_can_be_cancelled_and_repeated() {
    let folder = tempdir().unwrap();
    let mut child = launch(&script(folder.path(), "cat; exit 3"), ENDLESS).await;
    assert!(timeout(SHORT, child.process.wait()).await.is_err());

    drop(child.stdin);
    for _ in 0..2 {
        assert_eq!(soon(child.process.wait()).await.unwrap().code(), Some(3));
        assert_eq!(child.process.id(), None);
        soon(child.process.stop()).await;
    }
}

#[tokio::test]
async fn dropping_ends_the_tree_and_leaves_no_zombie() {
    let folder = tempdir().unwrap();
    let mut child = launch(&script(folder.path(), STUBBORN_TREE), SHORT).await;
    let mut ids = read_ids(&mut child).await;
    ids.push(keeper_of(ids[0]));

    drop(child.process);
    assert!(eventually(|| !ids.iter().copied().any(exists)).await);
}

#[tokio::test]
async fn the_program_outlives_the_thread_that_launched_it() {
    let folder = tempdir().unwrap();
    let spec = script(folder.path(), "cat; exit 7");
    let runtime = Handle::current();
    let launcher = thread::spawn(move || runtime.block_on(launch(&spec, ENDLESS)));
    let mut child = launcher.join().unwrap();

    drop(child.stdin);
    assert_eq!(soon(child.process.wait()).await.unwrap().code(), Some(7));
}

#[tokio::test]
async fn a_program_that_kills_its_own_group_spares_the_keeper() {
    let folder = tempdir().unwrap();
    let mut child = launch(&script(folder.path(), "kill -KILL -$$"), ENDLESS).await;
    assert_eq!(soon(child.process.wait()).await.unwrap().signal(), Some(Signal::KILL.as_raw()));
}

#[tokio::test]
async fn a_killed_keeper_takes_the_program_along_and_is_reported() {
    let folder = tempdir().unwrap();
    let mut child = launch(&script(folder.path(), "echo $PPID; exec sleep 60"), SHORT).await;
    let keeper = read_ids(&mut child).await[0];
    assert_eq!(status_field(keeper, "PPid"), Some(std::process::id().to_string()));

    kill_process(Pid::from_raw(keeper.cast_signed()).unwrap(), Signal::KILL).unwrap();
    assert!(soon(child.process.wait()).await.is_err());
    assert_eq!(child.process.id(), None);
    assert_eq!(soon(tokio::io::copy(&mut child.stdout, &mut tokio::io::sink())).await.unwrap(), 0);
}
