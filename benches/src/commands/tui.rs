//! `ferrule permissions` in a pseudo-terminal, from a key until its result is on the screen.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use ferrule_testkit::{PATIENCE, Terminal};

use super::Times;
use crate::ferrule::Ferrule;

const POLL: Duration = Duration::from_micros(200);

pub(super) struct Step {
    pub(super) label: &'static str,
    keys: &'static str,
    /// Text that is on the screen only once they have taken effect.
    result: &'static str,
}

pub(super) const STEPS: [Step; 6] = [
    Step { label: "The first screen", keys: "", result: "server-1" },
    Step { label: "Opening the largest connector", keys: "\r", result: "tools granted" },
    Step { label: "Moving the cursor", keys: "\x1b[F", result: "─ tool_9" },
    Step {
        label: "Filtering by non-ASCII text", keys: "/НОМЕР 17.\r", result: "─ tool_17 ─"
    },
    Step { label: "Ticking a tool", keys: " ", result: "]* tool_17" },
    Step { label: "Saving", keys: "s", result: "Saved." },
];

pub(super) fn visit(ferrule: &Ferrule<'_>, times: &mut Times) -> Result<()> {
    let mut terminal = None;
    for Step { label, keys, result } in &STEPS {
        times.take(label, || {
            let start = || Terminal::start(&ferrule.command("permissions"), 120, 40);
            let (terminal, pressed) =
                (terminal.get_or_insert_with(start).press(keys), Instant::now());
            while !terminal.screen().contains(result) {
                ensure!(pressed.elapsed() < PATIENCE, "no {result:?} in:\n{terminal:?}");
                thread::sleep(POLL);
            }
            Ok(())
        })?;
    }
    Ok(())
}
