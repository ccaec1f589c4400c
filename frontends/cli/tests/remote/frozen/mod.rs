//! States that earlier versions wrote, which every later one must open whole.
//!
//! `format-N.tar.gz` has a state folder, a backup of it, a dump of a database that took the backup in,
//! and what the version that wrote them showed. Add one for each format, and never write one again.

mod freeze;
mod opening;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use ferrule_connector_core::vault::{ExposeSecret, KeySource, SecretStore, Vault};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::home::Home;

/// Of the lock and of the backup.
const PASSPHRASE: &str = "correct horse";
const OTHER_TENANT: &str = "acme/ü";

/// `seen.json`: what the version that froze a state knew of it.
#[derive(Serialize, Deserialize)]
struct Seen {
    /// Nothing had expired by then.
    now: Timestamp,
    /// The bearer token of the agent `bot`.
    token: String,
    /// The JSON of each command.
    shown: BTreeMap<String, Value>,
    secrets: Secrets,
    /// How many records the folder's audit log has.
    records: u64,
}

/// By scope, and then by name.
type Secrets = BTreeMap<String, BTreeMap<String, String>>;

fn archive(format: u32) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/remote/frozen");
    folder.join(format!("format-{format}.tar.gz"))
}

/// Every secret of every tenant's.
async fn secrets(store: Arc<dyn SecretStore>, key: Arc<dyn KeySource>) -> Secrets {
    let (vault, mut all) = (Vault::open(store, vec![key]).await.unwrap(), Secrets::new());
    for scope in vault.scopes().await.unwrap().into_iter().filter(|scope| scope != "hub") {
        let secrets = vault.all(&scope).await.unwrap().into_iter();
        all.insert(scope, secrets.map(|(name, it)| (name, it.expose_secret().into())).collect());
    }
    all
}

/// The one private home of `connector`.
fn private_home(home: &Home, connector: &str) -> PathBuf {
    let within = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let is_its =
        |path: &PathBuf| path.file_name().unwrap().to_str().unwrap().starts_with(connector);
    let seats = within(&home.state.join("homes")).find(is_its).unwrap();
    within(&seats).map(|seat| seat.join("home")).find(|path| path.is_dir()).unwrap()
}

/// The local connectors run `server` in their private homes, so that the state names no path of a build.
fn put_servers(home: &Home) {
    for (connector, server) in
        [("fx", ferrule_testkit::fixture()), ("notes", ferrule_testkit::notebook())]
    {
        // Not from this process, whose forks could hold the file open for writing while it is run.
        run(Command::new("cp").arg(server).arg(private_home(home, connector).join("server")));
    }
}

#[track_caller]
fn run(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}

/// The id of the question about `tool` that waits.
fn waiting(home: &Home, tool: &str) -> String {
    let all = home.json("approvals");
    let found = all.as_array().unwrap().iter().find(|question| question["tool"] == tool);
    found.unwrap()["id"].as_str().unwrap().to_owned()
}
