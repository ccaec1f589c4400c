//! One process, under a name that is the same inside its sandbox and outside.

use std::convert::Infallible;
use std::str::FromStr;
use std::{fmt, fs, process};

use crate::is_running;

/// What the fixture's `pid` tool and its journal give. A bare id would not do: in a PID namespace
/// every server has the same one, and the host knows it by another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instance(String);

impl Instance {
    /// The calling process.
    pub fn own() -> Self {
        Self::of("self").unwrap_or_else(|| Self(process::id().to_string()))
    }

    /// The host's id for it, while it runs.
    pub fn pid(&self) -> Option<u32> {
        let search = || {
            let names = fs::read_dir("/proc").ok()?.flatten().map(|entry| entry.file_name());
            let mut pids = names.filter_map(|name| name.to_str()?.parse::<u32>().ok());
            pids.find(|pid| Self::of(&pid.to_string()).as_ref() == Some(self))
        };
        self.0.parse().ok().or_else(search).filter(|pid| is_running(*pid))
    }

    /// Whether it has yet to exit.
    pub fn is_running(&self) -> bool {
        self.pid().is_some()
    }

    /// The kernel reuses a namespace's number, so the start time is part of the name.
    fn of(entry: &str) -> Option<Self> {
        let read = |file| fs::read_to_string(format!("/proc/{entry}/{file}")).ok();
        let namespace = fs::read_link(format!("/proc/{entry}/ns/pid")).ok()?;
        let (status, stat) = (read("status")?, read("stat")?);
        let ids = status.lines().find(|line| line.starts_with("NSpid:"))?;
        let id = ids.split_whitespace().last()?;
        let started = stat.rsplit_once(')')?.1.split_whitespace().nth(19)?;
        Some(Self(format!("{id} in {} since {started}", namespace.display())))
    }
}

impl FromStr for Instance {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self(text.trim().to_owned()))
    }
}

impl fmt::Display for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
