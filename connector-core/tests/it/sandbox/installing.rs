//! An installation that is under way when its connector changes.

use ferrule_connector_core::Definition;

use super::*;

/// An `npx` command, whose `npm` is this script.
fn package(world: &World, npm: &str) -> Draft {
    world.script("npm", npm);
    Definition::command(FIXTURE, world.script("npx", "exit 1"), ["-y", "notes"])
}

fn is_installing(world: &World) -> bool {
    let npm = world.folder.arg("bin/npm");
    let mut processes = fs::read_dir("/proc").unwrap().flatten();
    processes.any(|one| {
        fs::read_to_string(one.path().join("cmdline")).is_ok_and(|line| line.contains(&npm))
    })
}

async fn during_an_installation(interrupt: impl AsyncFnOnce(&World)) {
    let world = World::new().await;
    world.register(package(&world, "echo downloading >&2; sleep 600; exit")).await.unwrap();

    let (connected, ()) = tokio::join!(world.connect(FIXTURE), async {
        world.until_logged("downloading").await;
        assert!(is_installing(&world));
        interrupt(&world).await;
        assert!(!is_installing(&world));
    });
    assert_says(&connected.unwrap_err(), "stopped while it was starting");
    assert!(world.audited("package-installed").is_empty());
}

#[tokio::test]
async fn disabling_ends_it() {
    during_an_installation(async |world| world.disable(FIXTURE).await.unwrap()).await;
}

#[tokio::test]
async fn allowing_ends_it() {
    let more = Sandbox::default().host("a.example");
    during_an_installation(async |world| world.allow(FIXTURE, more).await.unwrap()).await;
}

#[tokio::test]
async fn removing_ends_it_and_leaves_no_file() {
    during_an_installation(async |world| {
        world.remove(FIXTURE).await.unwrap();
        assert_eq!(fs::read_dir(world.folder.path("state/homes")).unwrap().count(), 0);
    })
    .await;
}

#[tokio::test]
async fn replacing_ends_it_and_starts_the_new_command() {
    during_an_installation(async |world| {
        assert_eq!(world.replace(fixture(FIXTURE, &[])).await.unwrap().pids.len(), 1);
    })
    .await;
}

#[tokio::test]
async fn a_failed_one_is_reported_with_its_last_words_and_gives_up_its_turn() {
    let world = World::new().await;
    let error = world.add(package(&world, "echo no such package >&2; exit 1")).await.unwrap_err();
    assert_says(&error, "no such package");
    assert_says(&error, "a sandbox of their own");

    let again = ferrule_testkit::promptly("it is tried again", world.connect(FIXTURE)).await;
    assert_says(&again.unwrap_err(), "no such package");
}
