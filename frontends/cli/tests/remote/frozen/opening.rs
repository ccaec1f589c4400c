//! Opens a copy of each frozen state, by a clock that stands at the moment of its freezing.

use std::fs;
use std::future::pending;
use std::process::Command;
use std::sync::Arc;

use ferrule_composio::Composio;
use ferrule_connector_core::oauth::Saved;
use ferrule_connector_core::store::FORMAT;
use ferrule_connector_core::vault::{GivenKey, KeyFile, KeySource, SecretStore, SledSecrets};
use ferrule_connector_core::{Agent, Audience, Clock, Hub, HubBuilder, Identity};
use ferrule_gateway::ControlSocket;
use ferrule_postgres::Postgres;
use ferrule_staff::Staff;
use ferrule_testkit::Database;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::{OTHER_TENANT, PASSPHRASE, Seen, archive, put_servers, run, secrets, waiting};
use crate::home::Home;

/// An archive, unpacked. Its home is dropped first, which stops what serves the control socket.
struct Thawed {
    home: Home,
    seen: Seen,
    runtime: Runtime,
}

struct Stopped(Timestamp);

impl Clock for Stopped {
    fn now(&self) -> Timestamp {
        self.0
    }
}

#[test]
fn the_state_folder_of_each_format_opens_whole() {
    for thawed in (1..=FORMAT).map(Thawed::of) {
        let Thawed { home, seen, .. } = &thawed;
        let accepted = home.command("--json isolation").env("FERRULE_NAMESPACES", "0").output();
        let isolation: Value = serde_json::from_slice(&accepted.unwrap().stdout).unwrap();
        assert!(isolation["accepted"] == true && isolation["shortfalls"] != json!([]));
        assert_eq!(home.json("catalog show com.example/one")["entry"]["band"], "community");
        assert_eq!(home.json("audit verify")["records"], seen.records);
        home.ok("daemon stop");

        let (builder, vault, key) = thawed.on_sled();
        thawed.check(&thawed.open(builder), vault, key);
        assert!(home.json("audit verify")["records"].as_u64().unwrap() > seen.records);
    }
}

#[test]
fn the_backup_of_each_format_is_restored_whole() {
    for thawed in (1..=FORMAT).map(Thawed::for_a_restored_copy) {
        let (builder, vault, key) = thawed.on_sled();
        let (hub, file) = (thawed.open(builder), thawed.read("backup"));
        thawed.runtime.block_on(hub.restore(&file, &PASSPHRASE.into(), false)).unwrap();
        thawed.check(&hub, vault, key);
    }
}

#[test]
fn the_database_of_each_format_opens_whole() {
    for thawed in (1..=FORMAT).map(Thawed::for_a_restored_copy) {
        let database = Database::start();
        database.load(&String::from_utf8(thawed.read("postgres.sql")).unwrap());
        let address = database.url().parse().unwrap();
        let shared = Arc::new(thawed.runtime.block_on(Postgres::connect(&address)).unwrap());
        let key: Arc<dyn KeySource> = Arc::new(GivenKey::new("5a".repeat(32).parse().unwrap()));
        let builder = Hub::builder(&thawed.home.state).key_sources(vec![key.clone()]);
        let hub = thawed.open(builder.replica(shared.clone(), shared.clone(), shared.clone()));
        thawed.check(&hub, shared, key);
        let chains = thawed.runtime.block_on(hub.verify_replicas()).unwrap();
        assert_eq!(chains.iter().filter(|(_, chain)| chain.records > 0).count(), 2);
    }
}

impl Thawed {
    fn of(format: u32) -> Self {
        let home = Home::new();
        run(Command::new("tar").arg("-xzf").arg(archive(format)).current_dir(&home.scratch));
        put_servers(&home);
        let seen = fs::read(home.scratch.path().join("seen.json")).unwrap();
        Self {
            home,
            seen: serde_json::from_slice(&seen).unwrap(),
            runtime: Runtime::new().unwrap(),
        }
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.home.scratch.path().join(name)).unwrap()
    }

    /// With only the homes left of its folder. A restore drops each approval that had a yes.
    fn for_a_restored_copy(format: u32) -> Self {
        let mut thawed = Self::of(format);
        let questions = thawed.seen.shown.get_mut("approvals --all").unwrap();
        questions.as_array_mut().unwrap().retain(|question| question["state"] != "approved");
        let (state, old) = (&thawed.home.state, thawed.home.scratch.path().join("old"));
        fs::rename(state, &old).and_then(|()| fs::create_dir(state)).unwrap();
        fs::rename(old.join("homes"), state.join("homes")).unwrap();
        thawed
    }

    fn on_sled(&self) -> (HubBuilder, Arc<dyn SecretStore>, Arc<dyn KeySource>) {
        let state = &self.home.state;
        let vault =
            Arc::new(self.runtime.block_on(SledSecrets::open(state.join("vault"))).unwrap());
        let key = Arc::new(KeyFile::new(state.join("master.key")));
        (Hub::builder(state).secret_store(vault.clone()), vault, key)
    }

    /// Opens the hub, and has commands reach it.
    fn open(&self, builder: HubBuilder) -> Hub {
        let apps = Composio::at(ferrule_testkit::Composio::NOWHERE);
        let builder = builder.integration(apps).integration(Staff::default());
        self.runtime.block_on(async {
            let hub = builder.clock(Arc::new(Stopped(self.seen.now))).open().await.unwrap();
            let socket = ControlSocket::bind(hub.clone(), &self.home.state).unwrap();
            tokio::spawn(async { drop(socket.serve(pending()).await) });
            hub
        })
    }

    fn check(&self, hub: &Hub, vault: Arc<dyn SecretStore>, key: Arc<dyn KeySource>) {
        let Self { home, seen, runtime } = self;
        let secrets = runtime.block_on(secrets(vault, key));
        assert_eq!(secrets, seen.secrets);
        assert!(Saved::from_text(&secrets["oauth:web/"]["saved"]).unwrap().secrets().count() > 0);
        assert_eq!(hub.authenticate(&seen.token), Some(Identity::Registered("bot".into())));

        let other = hub.tenant(OTHER_TENANT);
        assert_eq!(other.agents(), [Agent::new("bot", Audience::TEAM)]);
        assert_eq!(runtime.block_on(other.secret_names("own")).unwrap(), ["TOKEN"]);
        assert!(other.authenticate(&seen.token).is_none() && hub.connector("own").is_err());

        assert!(hub.is_locked());
        runtime.block_on(hub.check_passphrase(&PASSPHRASE.into())).unwrap();
        runtime.block_on(hub.unlock()).unwrap();
        for (line, then) in &seen.shown {
            assert_has(&home.json(line), then, line);
        }
        use_it(home);
        home.ok("audit verify");
        runtime.block_on(hub.shutdown());
    }
}

/// Pins, hashes and homes show that they have held only when a server runs. Those of the remote
/// connectors are gone, so nothing here dials them.
fn use_it(home: &Home) {
    assert_eq!(
        home.ok(r#"call fx env '{"name": "REGION"}' --agent helper"#),
        "north-by-northwest\n"
    );
    assert_eq!(home.explain(r#"blob '{"bytes": 10}' --agent bot"#), "deny argument-rule");
    assert_eq!(home.explain("extra --agent bot"), "deny drift");
    assert_eq!(home.explain("sleep --agent bot"), "deny standing-deny");
    assert_eq!(
        home.explain(r#"env '{"name": "test-Hd72mQ9xL4"}' --agent bot"#),
        "deny carries-credential"
    );
    home.ok("resources notes note://open/a --agent bot");

    home.ok(&format!("approve {}", waiting(home, "pid")));
    home.ok("call fx pid --agent bot");
    let ran = home.ok(&format!("--json approve {}", waiting(home, "echo")));
    assert!(ran.contains(r#""ran""#) && ran.contains("123456789012345678901234567890"), "{ran}");
    assert!(home.ok("call staff get_tasks --agent bot").contains("For bot"));
}

/// A later version may show more of each thing, and never less.
#[track_caller]
fn assert_has(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(members)) => {
            for (key, then) in members {
                assert_has(&now[key], then, &format!("{place} .{key}"));
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_has(now, then, place));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}
