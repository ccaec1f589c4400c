//! Sets Ferrule up as an operator would, in a throwaway home.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::compare::Upstream;
use crate::drive::{Server, Session};
use crate::secrets;
use crate::workload::{Figures, Metric, rss_mib};

const MASTER_KEY: &str = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Face {
    Stdio,
    Http,
}

/// Puts `program` in front of `upstream`, and has `drive` measure its `face`. The vault has that many
/// `secrets`. With a `rule`, the grant has that and a ceiling.
pub(crate) fn measure(
    program: &Path,
    (face, upstream): (Face, &Upstream),
    (secrets, rule): (usize, Option<&str>),
    drive: impl FnOnce(Server) -> Result<Session>,
) -> Result<Figures> {
    let ferrule = Ferrule::new(program)?;
    let outcome = ferrule.add(upstream, secrets, rule).and_then(|()| {
        let logged_by_setup = ferrule.audit_bytes()?;
        Ok((logged_by_setup, ferrule.serve(face, drive)?))
    });
    // The daemon is stopped whatever happened, but the first error is the one to report.
    let stopped = ferrule.run("daemon stop");
    let (logged_by_setup, figures) = outcome?;
    stopped?;
    ensure!(ferrule.audit_bytes()? > logged_by_setup, "the calls left nothing in the audit log");
    Ok(figures)
}

pub(crate) struct Ferrule<'a> {
    program: &'a Path,
    home: TempDir,
    /// Apart from the home, which no connector may see.
    working_folder: TempDir,
    store: String,
}

impl<'a> Ferrule<'a> {
    pub(crate) fn new(program: &'a Path) -> Result<Self> {
        let (home, working_folder) = (TempDir::new()?, TempDir::new()?);
        Ok(Self { program, home, working_folder, store: "sled".into() })
    }

    /// Makes it a replica, on the database at this URL.
    pub(crate) fn on(self, store: String) -> Self {
        Self { store, ..self }
    }

    pub(crate) fn run(&self, words: &str) -> Result<Vec<u8>> {
        run(&mut self.command(words))
    }

    pub(crate) fn add(
        &self,
        upstream: &Upstream,
        secrets: usize,
        rule: Option<&str>,
    ) -> Result<()> {
        let mut add = self.command("add echo --grant-all");
        for (name, value) in secrets::variables(secrets) {
            match upstream {
                Upstream::Url(_) => add.arg(format!("--header={name}:{value}")),
                Upstream::Command(_) => add.arg(format!("--env={name}={value}")),
            };
        }
        match upstream {
            Upstream::Url(url) => drop(run(add.arg(url))?),
            Upstream::Command(words) => {
                run(add.arg("--").args(words))?;
                let shortfalls = self.json("get echo", "/isolation/enforced/shortfalls")?;
                ensure!(shortfalls == json!([]), "the server is not in a whole sandbox");
            }
        }
        self.run("policy echo --audience personal --mode auto")?;
        if let Some(rule) = rule {
            run(self
                .command("grant add echo --audience personal --ceiling 100000000/1h --rule")
                .arg(rule))?;
        }
        Ok(())
    }

    pub(crate) fn start(&self, face: Face) -> Result<Server> {
        if face == Face::Stdio {
            return Server::on_stdio(self.command("serve --audience personal"));
        }
        let token = self.json("agent add load --audience personal", "/token")?;
        self.run("daemon stop")?;
        Server::on_http(self.command("daemon run --listen 0"), token.as_str().context("no token")?)
    }

    fn serve(&self, face: Face, drive: impl FnOnce(Server) -> Result<Session>) -> Result<Figures> {
        let mut session = drive(self.start(face)?)?;
        if face == Face::Http {
            self.run("daemon stop")?;
        } else if let Some(serve_rss) = session.figures.remove(&Metric::RssMib) {
            // The process that was driven is not the one that carries the calls.
            let daemon = serde_json::from_value(self.json("daemon status", "/pid")?)?;
            session.figures.insert(Metric::ServeRssMib, serve_rss);
            session.figures.insert(Metric::RssMib, rss_mib(daemon)?);
        }
        Ok(session.finish())
    }

    pub(crate) fn json(&self, words: &str, pointer: &str) -> Result<Value> {
        let all: Value = serde_json::from_slice(&self.run(&format!("--json {words}"))?)?;
        all.pointer(pointer).cloned().with_context(|| format!("`{words}` gave no {pointer}"))
    }

    /// Where its commands run.
    pub(crate) fn working_folder(&self) -> &Path {
        self.working_folder.path()
    }

    pub(crate) fn audit_bytes(&self) -> Result<u64> {
        let folder = self.home.path().join("audit");
        let mut bytes = 0;
        if folder.try_exists()? {
            for entry in folder.read_dir()? {
                let path = entry?.path();
                if path.extension().is_some_and(|extension| extension == "jsonl") {
                    bytes += path.metadata()?.len();
                }
            }
        }
        Ok(bytes)
    }

    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = Command::new(self.program);
        command
            .args(words.split(' '))
            .current_dir(&self.working_folder)
            .env("FERRULE_HOME", self.home.path())
            .env("FERRULE_STORE", &self.store)
            .env("FERRULE_MASTER_KEY", MASTER_KEY);
        command
    }
}

/// Runs `command` to its end, and returns what it printed.
pub(crate) fn run(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed: {}", complaint.trim_end());
    Ok(output.stdout)
}
