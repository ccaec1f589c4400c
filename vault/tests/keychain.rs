//! The keychain source against a real gnome-keyring, on a bus of its own.
//!
//! The client finds its bus through the environment, so the test starts one and runs itself
//! again with nothing else in its environment. The user's own keychain is out of its reach.

#![cfg(test)]

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, thread};

use ferrule_vault::{Error, ExposeSecret, Keychain, SledSecrets, Vault, default_key_sources};
use rustix::process::{Pid, Signal, kill_process};

const INSIDE: &str = "VAULT_TEST_PRIVATE_HOME";
const START_ATTEMPTS: u32 = 100;
const START_PAUSE: Duration = Duration::from_millis(50);

/// Names no service folders, so that the bus starts nothing by itself.
const BUS_CONFIG: &str = r#"<busconfig>
  <listen>unix:dir={home}</listen>
  <policy context="default">
    <allow send_destination="*"/> <allow receive_sender="*"/> <allow own="*"/>
  </policy>
</busconfig>"#;

#[tokio::test]
async fn a_vault_keeps_its_key_in_gnome_keyring() {
    let Some(home) = env::var_os(INSIDE) else {
        return rerun_on_a_private_bus();
    };
    let home = Path::new(&home);

    // With no keychain running, a new vault takes the file, and keeps to it afterwards.
    assert_eq!(open(home, "early").await.unwrap().key_source(), "file");
    let keyring = start_keyring(home).await;
    assert_eq!(open(home, "early").await.unwrap().key_source(), "file");

    // Each vault has an entry of its own, so rotating one spares the other.
    for name in ["first", "second"] {
        let vault = open(home, name).await.unwrap();
        assert_eq!(vault.key_source(), "keychain");
        vault.set("s", "n", &name.into()).await.unwrap();
    }
    assert_eq!(open(home, "first").await.unwrap().rotate_key(None).await.unwrap(), 1);

    // A keychain that is gone is an error, and never a reason to switch.
    drop(keyring);
    assert!(matches!(open(home, "first").await, Err(Error::KeySource { .. })));
    assert!(!home.join("first.key").exists());

    // The keys outlive the daemon.
    let keyring = start_keyring(home).await;
    for name in ["first", "second"] {
        let secret = open(home, name).await.unwrap().get("s", "n").await.unwrap().unwrap();
        assert_eq!(secret.expose_secret(), name);
    }

    // A keychain that hangs is given up on.
    kill_process(Pid::from_child(&keyring.0), Signal::STOP).unwrap();
    tokio::time::pause();
    let error = open(home, "first").await.unwrap_err();
    assert!(error.to_string().contains("no answer within 30s"), "{error}");
}

async fn open(home: &Path, name: &str) -> Result<Vault, Error> {
    let store = Arc::new(SledSecrets::open(home.join(name)).await?);
    Vault::open(store, default_key_sources(&home.join(name).with_extension("key"), None)).await
}

fn rerun_on_a_private_bus() {
    let home = tempfile::tempdir().unwrap();
    let config = home.path().join("bus.conf");
    fs::write(&config, BUS_CONFIG.replace("{home}", home.path().to_str().unwrap())).unwrap();
    let mut bus = Daemon::start(
        Command::new("dbus-daemon")
            .args(["--nofork", "--print-address", "--config-file"])
            .arg(config)
            .stdout(Stdio::piped()),
    );
    let address = BufReader::new(bus.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();

    let status = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap()])
        .env_clear()
        .env("PATH", env::var_os("PATH").unwrap())
        .env("DBUS_SESSION_BUS_ADDRESS", address)
        .envs([INSIDE, "HOME", "XDG_RUNTIME_DIR"].map(|name| (name, home.path())))
        .status()
        .unwrap();
    assert!(status.success());
}

/// Starts an unlocked keyring, and waits until it can hold a vault's key.
async fn start_keyring(home: &Path) -> Daemon {
    let mut keyring = Daemon::start(
        Command::new("gnome-keyring-daemon")
            .args(["--foreground", "--unlock", "--components=secrets"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null()),
    );
    keyring.0.stdin.take().unwrap().write_all(b"test password").unwrap();
    let probe = Arc::new(SledSecrets::open(home.join("probe")).await.unwrap());
    for _ in 0..START_ATTEMPTS {
        if Vault::open(probe.clone(), vec![Arc::new(Keychain::new())]).await.is_ok() {
            return keyring;
        }
        tokio::time::sleep(START_PAUSE).await;
    }
    panic!("gnome-keyring did not start");
}

/// A child that ends with the test.
struct Daemon(Child);

impl Daemon {
    fn start(command: &mut Command) -> Self {
        Self(command.spawn().expect("this test needs dbus-daemon and gnome-keyring"))
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}
