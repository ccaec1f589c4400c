//! Who shares a process and its home.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use ferrule_connector_core::catalog::{Sharing, Timeouts};
use ferrule_connector_core::{Agent, Audience, Identity, Run};
use ferrule_testkit::eventually;

use crate::support::*;

async fn share_a_process(a: &Run, b: &Run) -> bool {
    let same_process = pid(a).await == pid(b).await;
    assert_eq!(home(a).await == home(b).await, same_process, "a home goes with its process");
    same_process
}

#[tokio::test]
async fn by_default_each_audience_has_its_own_and_the_owner_counts_as_personal() {
    let world = World::new().await;
    let personal = share(&world, world.fixture(&[])).await;
    let (team, public) = (world.run(Audience::TEAM), world.run(Audience::PUBLIC));

    assert!(share_a_process(&personal, &world.run(Identity::Owner)).await);
    assert!(share_a_process(&team, &world.run(Agent::new("bot", Audience::TEAM))).await);
    assert!(!share_a_process(&personal, &team).await);
    assert!(!share_a_process(&team, &public).await);
    assert_eq!(home(&team).await.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[tokio::test]
async fn audiences_whose_names_look_alike_have_different_homes() {
    let world = World::new().await;
    share(&world, world.fixture(&[])).await;

    let [a, b] = ["Team", "../team"].map(|name| world.run(Audience::from(name)));
    assert!(!share_a_process(&a, &b).await);
    assert_eq!(home(&a).await.ancestors().nth(2), home(&b).await.ancestors().nth(2));
}

#[tokio::test]
async fn a_definition_may_ask_for_one_for_all() {
    let world = World::new().await;
    let personal = share(&world, world.fixture(&[]).sharing(Sharing::All)).await;

    assert!(share_a_process(&personal, &world.run(Audience::PUBLIC)).await);
}

#[tokio::test]
async fn a_run_s_own_process_and_home_end_with_it() {
    let world = World::new().await;
    let ending = share(&world, world.fixture(&[]).sharing(Sharing::Run)).await;
    let staying = world.run(Audience::PERSONAL);
    assert!(share_a_process(&ending, &ending.clone()).await);
    assert!(!share_a_process(&ending, &staying).await);
    let (server, folder, other) = (pid(&ending).await, home(&ending).await, pid(&staying).await);

    drop(ending);
    eventually("the run's home is deleted", || !folder.exists()).await;
    assert!(!server.is_running());
    assert_eq!(pid(&staying).await, other);
}

#[tokio::test]
async fn a_run_s_home_outlasts_an_idle_stop_but_not_the_run() {
    let world = World::new().await;
    let timeouts = Timeouts { unused: Duration::from_millis(250), ..Timeouts::default() };
    let draft = world.fixture(&[]).sharing(Sharing::Run).stateless().timeouts(timeouts);
    let run = share(&world, draft).await;
    let notes = home(&run).await.join("notes");
    fs::write(&notes, "").unwrap();

    eventually("the idle server stops", || world.nothing_runs()).await;
    pid(&run).await;
    assert!(notes.exists());

    world.stop_fixture().await;
    drop(run);
    eventually("the run's home is deleted", || !notes.exists()).await;
}

#[tokio::test]
async fn an_open_run_s_home_goes_with_its_connector_or_the_hub() {
    let world = World::new().await;
    let draft = world.fixture(&[]).sharing(Sharing::Run);
    let run = share(&world, draft.clone()).await;
    let folder = home(&run).await;
    world.remove(FIXTURE).await.unwrap();
    assert!(!folder.exists());

    share(&world, draft).await;
    let folder = home(&run).await;
    world.shutdown().await;
    assert!(!folder.exists());
}

#[tokio::test]
async fn a_removal_deletes_a_home_that_has_read_only_folders() {
    let world = World::new().await;
    let home = home(&share(&world, world.fixture(&[])).await).await;
    fs::create_dir_all(home.join("cache/module")).unwrap();
    fs::set_permissions(home.join("cache"), fs::Permissions::from_mode(0o555)).unwrap();

    world.remove(FIXTURE).await.unwrap();
    assert!(!home.exists());
}
