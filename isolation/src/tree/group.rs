//! Where there are no subreapers, as on macOS, the tree is the program's process group.

use std::io;

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

pub(crate) struct Tree {
    /// Forgotten once seen empty, since from then on the id may be reused.
    group: Option<Pid>,
}

#[expect(clippy::unnecessary_wraps, reason = "these steps can fail on Linux")]
impl Tree {
    pub(crate) fn check_support() -> io::Result<()> {
        Ok(())
    }

    pub(crate) fn adopt_orphans() -> io::Result<()> {
        Ok(())
    }

    pub(crate) fn of(program: Pid) -> Self {
        Self { group: Some(program) }
    }

    /// Whether the tree has members although the keeper has no children.
    pub(crate) fn has_strays(&mut self) -> bool {
        self.group = self.group.filter(|&group| test_kill_process_group(group).is_ok());
        self.group.is_some()
    }

    pub(crate) fn signal(&self, signal: Signal) {
        if let Some(group) = self.group {
            // The keeper goes by who is left, not by who could be signalled.
            let _ = kill_process_group(group, signal);
        }
    }
}
