//! Widening a sandbox, and taking that back.

use std::num::NonZeroU32;
use std::os::unix::fs::symlink;

use ferrule_connector_core::isolation::Environment;
use ferrule_connector_core::{Error, Network, SandboxError, Status};
use ferrule_testkit::{eventually, local_service};
use futures::StreamExt;

use super::*;

#[tokio::test]
async fn a_path_is_given_to_read_then_to_write_and_is_taken_back() {
    let (world, run) = confined(Sandbox::default()).await;
    let file = world.file("notes/a");
    let (nothing, notes) = (Sandbox::default, world.folder.path("notes"));
    let access = async || (can(&run, "read", &file).await, can(&run, "write", &file).await);
    assert_eq!(access().await, (false, false));

    world.allow(FIXTURE, nothing().read(&notes)).await.unwrap();
    assert_eq!(access().await, (true, false));
    world.allow(FIXTURE, nothing().write(&notes)).await.unwrap();
    assert_eq!(access().await, (true, true));
    world.disallow(FIXTURE, &nothing().write(&notes)).await.unwrap();
    assert_eq!(access().await, (false, false));
    assert_eq!(world.audited("sandbox-changed")[1]["sandbox"]["write"], json!([notes]));
}

#[tokio::test]
async fn every_process_is_stopped_and_nothing_drifts() {
    let (world, run) = confined(Sandbox::default()).await;
    let before = [pid(&run).await, pid(&world.run(Audience::TEAM)).await];

    world.allow(FIXTURE, Sandbox::default().host("a.example")).await.unwrap();
    assert!(!before.iter().any(ferrule_testkit::Instance::is_running));
    assert!(world.status() == Status::Idle && world.review(FIXTURE).unwrap().is_empty());
    assert!(pid(&run).await.is_running());
}

#[tokio::test]
async fn a_stored_change_holds_although_its_caller_gave_up() {
    let service = local_service();
    let (world, run) = confined(Sandbox::default().host(&service)).await;
    assert!(can(&run, "dial", &service).await);

    let mut events = Box::pin(world.events());
    let mut closing = Box::pin(world.allow(FIXTURE, Sandbox::default().network(Network::None)));
    assert!(futures::poll!(&mut closing).is_pending());
    events.next().await.unwrap().unwrap();
    drop(closing);
    assert_eq!(world.sandbox().network, Network::None);
    assert!(!can(&run, "dial", &service).await);
}

#[tokio::test]
async fn it_outlasts_reopening_and_replacing() {
    let (world, _) = confined(Sandbox::default()).await;
    let (file, service) = (world.file("a"), local_service());
    let mut more = Sandbox::default().read(&file).host(&service).network(Network::Listed);
    (more.memory_mib, more.processes) = (NonZeroU32::new(512), NonZeroU32::new(64));
    world.allow(FIXTURE, more).await.unwrap();

    let world = world.reopen().await;
    world.replace(reaching(Sandbox::default())).await.unwrap();
    let (run, sandbox) = (world.run(Audience::PERSONAL), world.sandbox());
    assert!(can(&run, "read", &file).await && can(&run, "dial", &service).await);
    assert_eq!(
        (sandbox.network, sandbox.memory_mib, sandbox.processes),
        (Network::Listed, 512, 64)
    );
    let limits = attempt(&run, "read", "/proc/self/limits").await.unwrap();
    assert_says(&limits, &(512 << 20).to_string());
}

#[tokio::test]
async fn a_host_never_changes_the_network_but_from_none() {
    let (world, _) = confined(Sandbox::default()).await;
    let host = || Sandbox::default().host("A.example");
    world.allow(FIXTURE, host()).await.unwrap();
    assert_eq!(
        (world.sandbox().network, world.hosts()),
        (Network::Public, vec!["a.example".into()])
    );

    world.allow(FIXTURE, Sandbox::default().network(Network::None)).await.unwrap();
    assert!(world.hosts().is_empty());
    world.allow(FIXTURE, host()).await.unwrap();
    assert_eq!(world.sandbox().network, Network::Listed);
}

#[tokio::test]
async fn taking_back_the_last_host_does_not_open_the_public_ones() {
    let host = || Sandbox::default().host("a.example");
    let (world, _) = confined(host()).await;

    world.disallow(FIXTURE, &host()).await.unwrap();
    assert_eq!((world.sandbox().network, world.hosts()), (Network::Listed, vec![]));
}

#[tokio::test]
async fn what_the_command_names_can_be_taken_back_too() {
    let world = World::new().await;
    let (file, service) = (world.file("a.db"), local_service());
    let draft =
        reaching(Sandbox::default()).env("DB", &*file).env("URL", format!("http://{service}"));
    let run = share(&world, draft).await;
    assert!(can(&run, "read", &file).await && can(&run, "dial", &service).await);

    world.disallow(FIXTURE, &Sandbox::default().write(&file).host(&service)).await.unwrap();
    assert!(!can(&run, "read", &file).await && !can(&run, "dial", &service).await);
}

#[tokio::test]
async fn a_folder_to_read_leaves_the_data_below_it_writable() {
    let world = World::new().await;
    let (data, other) = (world.file("project/a.db"), world.file("project/other"));
    let run = share(&world, reaching(Sandbox::default()).env("DB", &*data)).await;

    world.allow(FIXTURE, Sandbox::default().read(world.folder.path("project"))).await.unwrap();
    assert!(can(&run, "read", &other).await && !can(&run, "write", &other).await);
    assert!(can(&run, "write", &data).await);
    world.allow(FIXTURE, Sandbox::default().read(&data)).await.unwrap();
    assert!(!can(&run, "write", &data).await);
}

#[tokio::test]
async fn a_relative_path_starts_in_the_hub_s_folder_and_a_link_still_leads_there() {
    let (world, _) = confined(Sandbox::default()).await;
    let (file, here) = (world.file("real/a"), world.folder.path(""));
    symlink("real", here.join("link")).unwrap();
    let in_here = |hub: HubBuilder| hub.environment(Environment::default(), Some(here.clone()));
    let world = world.close().await.into_world(in_here).await;
    let run = world.run(Audience::PERSONAL);

    world.allow(FIXTURE, Sandbox::default().read("link")).await.unwrap();
    assert!(world.sandbox().read.contains(&here.join("real")));
    assert!(can(&run, "read", &world.folder.arg("link/a")).await);
    world.disallow(FIXTURE, &Sandbox::default().read("link")).await.unwrap();
    assert!(!can(&run, "read", &file).await);
}

#[tokio::test]
async fn a_path_that_is_gone_is_logged_and_can_be_taken_back() {
    let (world, run) = confined(Sandbox::default()).await;
    let file = world.file("a");
    world.allow(FIXTURE, Sandbox::default().read(&file)).await.unwrap();
    fs::remove_file(&file).unwrap();

    pid(&run).await;
    assert_eq!(world.logs(FIXTURE).unwrap().pop().unwrap().denials[0].target, file);
    world.disallow(FIXTURE, &Sandbox::default().read(&file)).await.unwrap();
    assert!(!world.sandbox().read.contains(&file.into()));
}

#[tokio::test]
async fn a_change_with_one_bad_part_changes_nothing() {
    let host = || Sandbox::default().host("a.example");
    let (world, run) = confined(host()).await;
    let before = pid(&run).await;

    let more = Sandbox::default().host("b.example").read(world.folder.path("state/audit"));
    assert_like!(world.allow(FIXTURE, more).await, Err(Error::Sandbox(SandboxError::State(_))));
    let less = world.disallow(FIXTURE, &host().host("b.example")).await;
    assert_like!(less, Err(Error::Sandbox(SandboxError::NotAllowed(host))) if host == "b.example");
    assert_like!(world.allow("other", host()).await, Err(Error::Unknown(_)));
    assert_eq!((world.hosts(), pid(&run).await), (vec!["a.example".into()], before));
}

#[tokio::test]
async fn a_start_under_the_old_sandbox_is_ended() {
    let world = World::new().await;
    world.register(world.fixture(&["--start-delay-ms", "600000"])).await.unwrap();

    let (connected, ()) = tokio::join!(world.connect(FIXTURE), async {
        eventually("the server starts", || !world.started().is_empty()).await;
        world.allow(FIXTURE, Sandbox::default().network(Network::None)).await.unwrap();
        assert!(world.nothing_runs());
    });
    assert_says(&connected.unwrap_err(), "stopped while it was starting");
}

#[tokio::test]
async fn a_disabled_connector_stays_so_and_a_removed_one_passes_nothing_on() {
    let (world, _) = confined(Sandbox::default()).await;
    world.disable(FIXTURE).await.unwrap();
    world.allow(FIXTURE, Sandbox::default().host("a.example")).await.unwrap();
    assert_eq!(world.status(), Status::Disabled);

    world.remove(FIXTURE).await.unwrap();
    world.add(reaching(Sandbox::default())).await.unwrap();
    assert!(world.hosts().is_empty());
}
