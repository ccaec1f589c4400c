//! A user with a home and a daemon of their own.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::{fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

const NOBODY: u32 = 65534;
pub(crate) const CANARY: &str = "tweet";
pub(crate) const STATE: &str = "home/.local/state/ferrule";

/// What the daemon is held to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mode {
    Full,
    OldLandlock,
    NoNamespaces,
}

#[derive(Debug)]
pub(crate) struct World {
    pub(crate) mode: Mode,
    /// Whom to become, for tests that run as root.
    user: Option<u32>,
    scratch: TempDir,
}

impl World {
    /// One in each mode for the current user, and if that is root, for an ordinary one too. Each
    /// has the probe with no sandbox, as `free`.
    pub(crate) fn each() -> impl Iterator<Item = Self> {
        let ordinary = rustix::process::geteuid().is_root().then_some(Some(NOBODY));
        let modes = [Mode::Full, Mode::OldLandlock, Mode::NoNamespaces];
        [None]
            .into_iter()
            .chain(ordinary)
            .flat_map(move |user| modes.map(|mode| (mode, user)))
            .map(Self::new)
    }

    fn new((mode, user): (Mode, Option<u32>)) -> Self {
        // Not in `/tmp`, of which a sandbox has its own.
        let scratch = TempDir::new_in(fs::canonicalize("/var/tmp").unwrap()).unwrap();
        fs::set_permissions(&scratch, fs::Permissions::from_mode(0o755)).unwrap();
        let world = Self { mode, user, scratch };
        world.install_programs();
        world.hand_over("");
        world.sh("mkdir home");
        world.check_machine();
        world.add("free", "--no-sandbox");
        world
    }

    /// Another user may not get to where they were built. A copy that this process wrote could
    /// still be open in another test's fork, and would then be refused as busy.
    fn install_programs(&self) {
        let probe = ferrule_testkit::fixture().with_file_name("ferrule-probe");
        let mut install = Command::new("sh");
        install.args(["-c", r#"mkdir bin && { ln "$@" bin 2>&- || cp "$@" bin; }"#, "sh"]);
        let install = install.arg(env!("CARGO_BIN_EXE_ferrule")).arg(probe);
        assert!(install.current_dir(&self.scratch).status().unwrap().success());
    }

    /// No test may pass by running with other means than it was meant to.
    fn check_machine(&self) {
        let Value::Object(info) = self.ferrule("isolation") else { panic!("no report") };
        let (machine, is_bare) = (&info["machine"], self.mode == Mode::NoNamespaces);
        let landlock = machine["landlock"].as_u64().unwrap();
        assert!(if self.mode == Mode::Full { landlock >= 9 } else { landlock == 4 }, "{machine}");
        assert_eq!(machine["root"], self.user.is_none() && rustix::process::geteuid().is_root());
        assert_eq!(machine["namespaces"], !is_bare);
        assert_eq!(info["shortfalls"] != json!([]), is_bare);
        if is_bare {
            self.ferrule("isolation --accept");
        }
    }

    pub(crate) fn path(&self, name: &str) -> String {
        PathBuf::from_iter([self.scratch.path(), name.as_ref()]).to_str().unwrap().to_owned()
    }

    /// Gives what the test itself made to the world's user.
    pub(crate) fn hand_over(&self, name: &str) {
        std::os::unix::fs::chown(self.path(name), self.user, self.user).unwrap();
    }

    pub(crate) fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.scratch).env_clear();
        command.env("PATH", "/usr/bin:/bin").env("HOME", self.path("home"));
        command.env("FERRULE_HOME", self.path(STATE));
        // No test may reach the keychain of whoever runs it.
        command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", self.path("no-bus")));
        command.envs((self.mode != Mode::Full).then_some(("FERRULE_LANDLOCK_ABI", "4")));
        command.envs((self.mode == Mode::NoNamespaces).then_some(("FERRULE_NAMESPACES", "0")));
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }

    #[track_caller]
    pub(crate) fn sh(&self, script: &str) -> String {
        let output = self.command("sh").args(["-ec", script]).output().unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "`{script}` in {self:?} said: {complaint}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub(crate) fn ferrule(&self, line: &str) -> Value {
        serde_json::from_str(&self.sh(&format!("bin/ferrule --json {line}"))).unwrap()
    }

    #[track_caller]
    pub(crate) fn add(&self, name: &str, options: &str) {
        self.ferrule(&format!("add {name} {options} -- {}", self.path("bin/ferrule-probe")));
    }

    /// What the probe found, or the error that it met.
    #[track_caller]
    pub(crate) fn attempt(&self, name: &str, tool: &str, target: &str) -> Result<String, String> {
        let result = self.ferrule(&format!("call {name} {tool} '{}'", json!({ "target": target })));
        match result["content"][0]["text"].as_str().and_then(|text| text.split_once(": ")) {
            Some(("done", found)) => Ok(found.to_owned()),
            Some(("failed", error)) => Err(error.to_owned()),
            _ => panic!("the probe said {result}"),
        }
    }

    #[track_caller]
    pub(crate) fn can(&self, name: &str, tool: &str, target: &str) -> String {
        let outcome = self.attempt(name, tool, target);
        outcome.unwrap_or_else(|error| panic!("{name}: {tool} {target} in {self:?}: {error}"))
    }

    /// Checks that `name` cannot do what `free` can, and returns what `free` found.
    #[track_caller]
    pub(crate) fn cannot(&self, name: &str, tool: &str, target: &str) -> String {
        let outcome = self.attempt(name, tool, target);
        assert!(outcome.is_err(), "{name}: {tool} {target} in {self:?} gave {outcome:?}");
        self.can("free", tool, target)
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let stopped = self.command(&self.path("bin/ferrule")).args(["daemon", "stop"]).output();
        assert!(thread::panicking() || stopped.unwrap().status.success());
    }
}
