//! A folder of files, a policy on them, and shell commands that are tried against it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use ferrule_isolation::{Access, Child, Launcher, Machine, Policy, ProcessLauncher, Spec};
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;

use crate::support::{SHORT, script};
use crate::wait::{read_line, run_out};

/// What a machine is held to: a Landlock ABI, and whether it has namespaces.
pub(super) type Level = (u8, bool);

pub(super) const FULL: Level = (u8::MAX, true);
pub(super) const TYPICAL: Level = (4, true);
pub(super) const NO_NAMESPACES: Level = (4, false);
pub(super) const LEVELS: [Level; 3] = [FULL, TYPICAL, NO_NAMESPACES];

static LAUNCHER: LazyLock<ProcessLauncher> = LazyLock::new(|| {
    let launcher = ProcessLauncher::default().with_grace(SHORT);
    let machine = launcher.machine();
    let is_new = matches!(machine, Machine::Linux(kernel) if kernel.landlock >= 9);
    assert!(is_new && machine.shortfalls().is_empty(), "these tests need more than {machine}");
    launcher
});

/// Python's own folder and program, past any version manager's shim.
static PYTHON: LazyLock<[PathBuf; 2]> = LazyLock::new(|| {
    let ask = "import os, sys; print(sys.base_prefix, os.path.realpath(sys.executable), sep='\\n')";
    let said = Command::new("python3").args(["-c", ask]).output().unwrap().stdout;
    let lines: Vec<_> = str::from_utf8(&said).unwrap().lines().map(PathBuf::from).collect();
    lines.try_into().unwrap()
});

pub(super) struct Site {
    pub(super) level: Level,
    pub(super) policy: Policy,
    /// Where commands start.
    pub(super) root: PathBuf,
    scratch: TempDir,
}

impl Site {
    /// One for each level. They are not in `/tmp`, of which a sandbox has its own.
    pub(super) fn each(files: &str) -> [Self; 3] {
        LEVELS.map(|level| Self::new(level, files))
    }

    pub(super) fn new(level: Level, files: &str) -> Self {
        Self::within("/var/tmp", level, files)
    }

    pub(super) fn within(parent: &str, level: Level, files: &str) -> Self {
        let scratch = TempDir::new_in(fs::canonicalize(parent).unwrap()).unwrap();
        let root = scratch.path().join("site");
        fs::create_dir(&root).unwrap();
        let mut site = Self { level, policy: Policy::default(), root, scratch };
        site.policy.accepted = site.launcher().machine().shortfalls();
        site.policy.shown.insert(site.root.clone());
        site.put(files);
        site
    }

    /// Writes each of `files`, with its own name for its text.
    pub(super) fn put(&self, files: &str) {
        for name in files.split_whitespace() {
            let path = self.root.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, name).unwrap();
        }
    }

    pub(super) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub(super) fn grant(&mut self, name: impl AsRef<Path>, access: Access) -> &mut Self {
        self.policy.paths.insert(self.root.join(name).components().collect(), access);
        self
    }

    pub(super) fn protect(&mut self, names: &str) -> &mut Self {
        self.policy.protected.extend(names.split_whitespace().map(|name| self.root.join(name)));
        self
    }

    /// Lets commands run `$PYTHON`.
    pub(super) fn with_python(&mut self) -> &mut Self {
        if !PYTHON[0].starts_with("/usr") {
            self.policy.allow(&PYTHON[0], Access::Read).unwrap();
        }
        self
    }

    pub(super) fn launcher(&self) -> ProcessLauncher {
        LAUNCHER.clone().held_to(self.level.0, self.level.1)
    }

    pub(super) fn spec(&self, command: &str) -> Spec {
        let mut spec = script(&self.root, command);
        spec.env.push(("PYTHON".into(), PYTHON[1].to_str().unwrap().into()));
        Spec { home: self.scratch.path().join("home"), sandbox: Some(self.policy.clone()), ..spec }
    }

    pub(super) async fn launch(&self, command: &str) -> Child {
        self.launcher().launch(&self.spec(command)).await.unwrap()
    }

    /// What `command` prints. It must succeed.
    pub(super) async fn ok(&self, command: &str) -> String {
        let outcome = finish(self.launch(command).await).await;
        outcome.unwrap_or_else(|error| panic!("`{command}` failed at {:?}: {error}", self.level))
    }

    /// The same, with no sandbox.
    pub(super) async fn outside(&self, command: &str) -> String {
        let spec = Spec { sandbox: None, ..self.spec(command) };
        let outcome = finish(self.launcher().launch(&spec).await.unwrap()).await;
        outcome.unwrap_or_else(|error| panic!("`{command}` failed with no sandbox: {error}"))
    }

    /// Each command fails, and works in a copy of the site with no sandbox.
    pub(super) async fn refuses(&self, commands: &[&str]) {
        for command in commands {
            self.outside(&format!("rm -rf ../copy && cp -a . ../copy && cd ../copy && {command}"))
                .await;
            let outcome = finish(self.launch(command).await).await;
            assert!(outcome.is_err(), "`{command}` worked at {:?}: {outcome:?}", self.level);
        }
    }

    /// Starts a shell, so that files can be changed between its start and its commands.
    pub(super) async fn shell(&self) -> Shell {
        let each =
            r#"while read -r line; do (eval "$line") </dev/null >/dev/null 2>&1; echo $?; done"#;
        Shell(self.launch(each).await)
    }
}

pub(super) struct Shell(Child);

impl Shell {
    pub(super) async fn can(&mut self, command: &str) -> bool {
        self.0.stdin.write_all(format!("{command}\n").as_bytes()).await.unwrap();
        read_line(&mut self.0).await == "0"
    }
}

/// The output of a program that succeeds, or the complaint of one that fails.
pub(super) async fn finish(child: Child) -> Result<String, String> {
    Ok(run_out(child).await?.trim_end().to_owned())
}

/// A command that runs `code`, which has no double quote, in Python.
pub(super) fn python(code: &str) -> String {
    format!("$PYTHON -IS -c \"{code}\"")
}
