//! Sandboxes end whole, leave nothing in the host, and start side by side.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::sync::Arc;
use std::{env, fs, thread};

use ferrule_isolation::Access::Write;
use ferrule_isolation::{Launcher, Network, Spec};
use rustix::process::{Pid, Signal, kill_process};
use tokio::task::JoinSet;

use super::site::Site;
use crate::support::{STUBBORN_TREE, read_ids};
use crate::wait::{eventually, read_line, soon};

const IS_ALONE: &str = "ISOLATION_TEST_IS_ALONE";

/// Sites whose sandboxes have a porter and a gate.
fn busy_sites() -> [Site; 3] {
    Site::each("data/db").map(|mut site| {
        site.grant("data/db", Write).policy.network = Network::Public(Vec::new());
        site
    })
}

#[tokio::test]
async fn a_stubborn_tree_is_stopped() {
    for site in Site::each("") {
        let mut child = site.launch(STUBBORN_TREE).await;
        assert_eq!(read_ids(&mut child).await.len(), 5);
        soon(child.process.stop()).await;
        // Each of them holds this pipe.
        soon(tokio::io::copy(&mut child.stderr, &mut tokio::io::sink())).await.unwrap();
        assert_eq!(child.process.wait().await.unwrap().signal(), Some(Signal::KILL.as_raw()));
    }
}

#[tokio::test]
async fn the_id_and_the_status_are_the_programs_own() {
    for site in Site::each("") {
        let mut child = site.launch("trap 'exit 7' USR1; echo; sleep 60 & wait").await;
        read_line(&mut child).await;
        let id = Pid::from_raw(child.process.id().unwrap().cast_signed()).unwrap();
        kill_process(id, Signal::USR1).unwrap();
        assert_eq!(soon(child.process.wait()).await.unwrap().code(), Some(7));
    }
}

#[tokio::test]
async fn no_descriptor_of_the_sandboxs_making_is_inherited() {
    for site in busy_sites() {
        assert_eq!(site.ok("exec ls /proc/self/fd").await, "0\n1\n2\n3");
    }
}

/// It counts what the whole process has, so it runs once more in a process of its own.
#[tokio::test]
async fn many_launches_leave_no_thread_or_descriptor() {
    if env::var_os(IS_ALONE).is_none() {
        let mut again = Command::new(env::current_exe().unwrap());
        again.args(["--exact", thread::current().name().unwrap()]).env(IS_ALONE, "1");
        let said = String::from_utf8(again.output().unwrap().stdout).unwrap();
        return assert!(said.contains("1 passed"), "{said}");
    }
    let held =
        || ["task", "fd"].map(|of| fs::read_dir(format!("/proc/self/{of}")).unwrap().count());
    let sites = busy_sites();
    sites[0].outside("true").await;
    let before = held();
    for site in sites.iter().cycle().take(30) {
        site.ok("cat data/db").await;
        let hidden = Spec { program: env::current_exe().unwrap(), ..site.spec("") };
        site.launcher().launch(&hidden).await.unwrap_err();
    }
    let running = sites[0].launch("cat").await;
    assert!(held()[0] > before[0] && held()[1] > before[1]);
    drop(running);
    assert!(eventually(|| held() == before).await, "{before:?} became {:?}", held());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn many_start_at_once_from_several_threads() {
    let sites = busy_sites().map(Arc::new);
    let mut launches = JoinSet::new();
    for site in sites.iter().cycle().take(60).map(Arc::clone) {
        launches.spawn(async move { site.ok("echo >>data/db").await });
    }
    launches.join_all().await;
    assert_eq!(sites.map(|site| site.read("data/db").lines().count()), [20; 3]);
}
