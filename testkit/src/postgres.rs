//! A real PostgreSQL, in a scratch folder and on a loopback port.
#![expect(clippy::expect_used, clippy::missing_panics_doc, reason = "a panic is how a test fails")]

use std::fs::{self, Permissions};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::tools_dir;

/// PostgreSQL refuses to run as root, so root runs it as `nobody`.
const NOBODY: u32 = 65534;

/// A cluster of its own, which is stopped and deleted when this is dropped.
#[derive(Debug)]
pub struct Database {
    folder: TempDir,
    /// Its port.
    pub port: u16,
}

impl Database {
    /// The password of its user `ferrule`.
    pub const PASSWORD: &str = "pass-7Qx2Lm9V";

    /// Makes a cluster and starts it.
    pub fn start() -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a port is free");
        let port = listener.local_addr().expect("a listener has an address").port();
        let database = Self { folder: TempDir::new().expect("there is a scratch folder"), port };
        hand_over(database.folder.path());
        database.write("password", Self::PASSWORD);
        database.run(
            "initdb",
            &[
                "-U",
                "ferrule",
                "-E",
                "UTF8",
                "--locale=C",
                "--no-sync",
                "--pwfile=password",
                "-A",
                "scram-sha-256",
            ],
        );
        let settings = format!(
            "port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n"
        );
        database.write("data/postgresql.conf", &settings);
        drop(listener);
        database.resume();
        database
    }

    /// Its URL, with the password.
    pub fn url(&self) -> String {
        self.url_at(self.port)
    }

    /// The same, by way of another port.
    pub fn url_at(&self, port: u16) -> String {
        format!("postgres://ferrule:{}@127.0.0.1:{port}/postgres", Self::PASSWORD)
    }

    /// Stops it as a crash would.
    pub fn crash(&self) {
        self.run("pg_ctl", &["stop", "--mode=immediate"]);
    }

    /// Starts it again.
    pub fn resume(&self) {
        self.run("pg_ctl", &["start", "--log=log"]);
    }

    /// Restarts it with a certificate and its key, both in PEM form.
    pub fn serve_tls(&self, certificate: &str, key: &str) {
        self.write("data/server.crt", certificate);
        self.write("data/server.key", key);
        self.sql("alter system set ssl = on");
        self.run("pg_ctl", &["restart", "--log=log"]);
    }

    /// Runs statements, and gives the rows of the last.
    pub fn sql(&self, statements: &str) -> String {
        self.run("psql", &["-qAtX", "-v", "ON_ERROR_STOP=1", "-c", statements, &self.url()])
            .trim()
            .to_owned()
    }

    /// All of its tables and their data, as SQL.
    pub fn dump(&self) -> String {
        let dump = self.run("pg_dump", &["--inserts", &self.url()]);
        // These have a random key.
        dump.lines().filter(|line| !line.starts_with('\\')).collect::<Vec<_>>().join("\n")
    }

    /// Takes in a [dump](Self::dump).
    pub fn load(&self, dump: &str) {
        self.write("dump.sql", dump);
        self.run("psql", &["-qX", "-v", "ON_ERROR_STOP=1", "-f", "dump.sql", &self.url()]);
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        let written = fs::write(&path, text)
            .and_then(|()| fs::set_permissions(&path, Permissions::from_mode(0o600)));
        written.expect("the scratch folder takes a file");
        hand_over(&path);
    }

    fn run(&self, program: &str, arguments: &[&str]) -> String {
        let output = self
            .command(program)
            .args(arguments)
            .output()
            .expect("`scripts/test` installs PostgreSQL");
        let log = fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
        assert!(
            output.status.success(),
            "{program}: {}\n{log}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    fn command(&self, program: &str) -> Command {
        // By its real path, since `nobody` may have no way into the checkout.
        let programs = tools_dir().join("postgres/bin").canonicalize().unwrap_or_default();
        let mut command = Command::new(programs.join(program));
        command.env_clear().env("PGDATA", "data").current_dir(self.folder.path());
        if is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let _may_be_down = self.command("pg_ctl").args(["stop", "--mode=immediate"]).output();
    }
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

fn hand_over(path: &Path) {
    if is_root() {
        chown(path, Some(NOBODY), Some(NOBODY)).expect("root can give a file away");
    }
}
