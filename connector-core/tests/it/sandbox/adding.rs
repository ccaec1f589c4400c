//! What a connector gets when it is added, and what is refused then.

use std::os::unix::fs::symlink;

use ferrule_connector_core::{Definition, Error, Network, SandboxError, catalog};

use super::*;

#[tokio::test]
async fn by_default_it_gets_its_program_what_its_command_names_and_public_hosts() {
    let world = World::new().await;
    let (named, other) = (world.file("notes/a"), world.file("private/a"));
    let draft = reaching(Sandbox::default())
        .env("NOTES_DIR", world.folder.arg("notes"))
        .env("DATABASE_URL", "postgres://app:hunter2@db.example/app");
    let run = share(&world, draft).await;

    let sandbox = world.sandbox();
    assert!(sandbox.read.iter().any(|path| ferrule_testkit::fixture().starts_with(path)));
    assert_eq!(sandbox.write, [world.folder.path("notes")]);
    assert_eq!((sandbox.network, world.hosts()), (Network::Public, vec!["db.example:5432".into()]));
    assert!(can(&run, "write", &named).await && !can(&run, "read", &other).await);
}

#[tokio::test]
async fn a_stated_path_overrules_what_the_command_suggests() {
    let world = World::new().await;
    let (file, notes) = (world.file("notes/a"), world.folder.arg("notes"));
    let run =
        share(&world, reaching(Sandbox::default().read(&notes)).env("NOTES_DIR", notes)).await;

    assert!(can(&run, "read", &file).await && !can(&run, "write", &file).await);
}

#[tokio::test]
async fn running_without_one_is_shown_and_audited() {
    let (world, run) = confined(Sandbox::default()).await;
    let file = world.file("a");
    assert!(!can(&run, "read", &file).await);

    let info = world.replace(reaching(Sandbox::default()).unconfined()).await.unwrap();
    assert_like!(info.isolation, Isolation::Off);
    assert!(can(&run, "read", &file).await);
    assert_eq!(world.audited("connector-added")[0]["sandbox"]["network"], "public");
    assert_eq!(world.audited("connector-replaced")[0].get("sandbox"), Some(&json!(null)));
}

#[tokio::test]
async fn what_cannot_be_given_is_refused_and_nothing_is_stored() {
    let world = World::new().await;
    let (file, link) = (world.file("a"), world.folder.path("link"));
    symlink(&file, &link).unwrap();
    symlink(world.folder.path("state/audit"), world.folder.path("inward")).unwrap();
    let (nothing, path) = (Sandbox::default, |name| world.folder.path(name));
    let cases = [
        (nothing().read(path("missing")), "No such file"),
        (nothing().write(path("missing/a")), "No such file"),
        (nothing().read("."), "full path"),
        (nothing().read(""), "full path"),
        (nothing().read(&file).write(&file), "choose one"),
        (nothing().read(&file).write(&link), "choose one"),
        (nothing().read(path("state")), "own state"),
        (nothing().write(path("inward")), "own state"),
        (nothing().host("a.example").network(Network::None), "no list of hosts"),
        (nothing().host("a.example").network(Network::Open), "no list of hosts"),
        (nothing().host("a.example:0"), "a port is"),
        (nothing().host("a.*.example"), "a host is"),
        (nothing().host("https://me:hunter2@a.example/"), "not a URL"),
    ];
    for (sandbox, words) in cases {
        let error = world.add(reaching(sandbox).env("API_KEY", "a-secret")).await.unwrap_err();
        assert_says(&error, words);
        assert!(!format!("{error} {error:?}").contains("hunter2"));
    }
    let both = world.add(reaching(nothing().read(&file)).unconfined()).await;
    assert_like!(both, Err(Error::Definition(catalog::Error::NoSandbox)));

    assert!(world.connectors().is_empty() && world.audited("connector-added").is_empty());
    assert_eq!(world.rotate_key(None).await.unwrap(), 0);
}

#[tokio::test]
async fn a_refused_replacement_leaves_the_connector_as_it_was() {
    let (world, run) = confined(Sandbox::default()).await;
    let before = pid(&run).await;

    world.replace(reaching(Sandbox::default().read(world.folder.path("no")))).await.unwrap_err();
    assert_eq!(pid(&run).await, before);
}

#[tokio::test]
async fn a_container_is_its_engine_s_to_confine() {
    let world = World::new().await;
    let docker = world.script("docker", "exit 1");
    let draft = Definition::command(FIXTURE, docker, ["run", "-i", "image"]);
    let closed = || Sandbox::default().network(Network::None);

    let refused = world.register(draft.clone().sandbox(closed())).await;
    assert_like!(refused, Err(Error::Sandbox(SandboxError::Container("Docker"))));
    world.register(draft).await.unwrap();
    let isolation = world.connector(FIXTURE).unwrap().isolation;
    assert_like!(isolation, Isolation::Container { engine } if engine == "Docker");
    let allowed = world.allow(FIXTURE, closed()).await;
    assert_like!(allowed, Err(Error::Sandbox(SandboxError::NotSandboxed(_))));
}

#[tokio::test]
async fn what_the_host_protects_and_the_state_stay_out_of_a_granted_parent() {
    let world = World::new().await;
    let (open, key) = (world.file("open"), world.file("keys/key"));
    let (parent, keys) = (world.folder.path(""), world.folder.path("keys"));
    let run = share(&world, reaching(Sandbox::default().write(parent))).await;
    assert!(can(&run, "read", &key).await);
    drop(run);

    let world = world.close().await.into_world(|hub| hub.protect(&keys)).await;
    let run = world.run(Audience::PERSONAL);
    assert!(can(&run, "read", &open).await && !can(&run, "read", &key).await);
    assert!(!can(&run, "read", &world.folder.arg("state/audit/audit.jsonl")).await);
}

#[tokio::test]
async fn a_protected_path_that_the_command_names_waits_for_the_operator_s_word() {
    let world = World::new().await;
    let key = world.file("keys/key");
    let keys = world.folder.path("keys");
    let world = world.close().await.into_world(|hub| hub.protect(&keys)).await;
    let run = share(&world, reaching(Sandbox::default()).env("KEY_FILE", &*key)).await;
    assert_eq!(world.sandbox().withheld, [Path::new(&key)]);
    assert!(!can(&run, "read", &key).await);

    world.allow(FIXTURE, Sandbox::default().read(&key)).await.unwrap();
    assert!(world.sandbox().withheld.is_empty() && can(&run, "read", &key).await);
}
