//! Times each command against `ferrule --version`, and the TUI, on a small and a large state.

mod groups;
mod state;
mod tui;

use std::collections::BTreeMap;
use std::env;
use std::fs::File;
use std::io::Write;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Args;

use self::groups::{GROUPS, Group, Kind};
use self::state::{INPUT, LARGE, SMALL, Size};
use crate::ferrule::{self, Ferrule};
use crate::report::median;
use crate::timing::verdict;

const VERSION: &str = "--version";
const MOST_RATIO: f64 = 3.0;
/// For the commands that take up to seconds.
const FEW_ROUNDS: usize = 3;

#[derive(Args)]
pub(crate) struct Options {
    /// How many times to run each command.
    #[arg(long, default_value_t = 11)]
    rounds: usize,
    /// Print each command, and not only the slowest of each group.
    #[arg(long)]
    each: bool,
}

/// The milliseconds that each command or key has taken, each time.
#[derive(Default)]
struct Times(BTreeMap<&'static str, Vec<f64>>);

impl Times {
    fn take(&mut self, what: &'static str, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let start = Instant::now();
        work()?;
        self.0.entry(what).or_default().push(start.elapsed().as_secs_f64() * 1000.0);
        Ok(())
    }

    /// The first time only warms up.
    fn median(&self, what: &str) -> f64 {
        median(self.0.get(what).into_iter().flatten().skip(1).copied()).unwrap_or(f64::NAN)
    }

    fn ratio(&self, command: &str) -> f64 {
        self.median(command) / self.median(VERSION)
    }
}

pub(crate) fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let both = [measure(&SMALL, options.rounds)?, measure(&LARGE, options.rounds)?];
    let cells = |cell: &dyn Fn(&Times) -> String| both.each_ref().map(cell).join(" | ");
    writeln!(out, "| Commands | Slowest | Small state | Large state | Target |")?;
    writeln!(out, "| --- | --- | ---: | ---: | --- |")?;
    let version = cells(&|times| format!("{:.1} ms", times.median(VERSION)));
    writeln!(out, "| The floor | `{VERSION}` | {version} | |")?;
    for Group { label, kind, commands } in GROUPS {
        let worst = |command: &str| both.iter().map(|it| it.ratio(command)).fold(0.0, f64::max);
        let mut commands = commands.to_vec();
        commands.sort_by(|a, b| worst(b).total_cmp(&worst(a)));
        commands.truncate(if options.each { usize::MAX } else { 1 });
        for command in commands {
            let figures =
                cells(&|it| format!("{:.1} ms, {:.1}×", it.median(command), it.ratio(command)));
            let target = (*kind == Kind::Everyday)
                .then(|| verdict(&format!("at most {MOST_RATIO}×"), worst(command) <= MOST_RATIO));
            writeln!(
                out,
                "| {label} | `{command}` | {figures} | {} |",
                target.unwrap_or_default()
            )?;
        }
    }
    writeln!(out, "\n| The TUI | Small state | Large state |\n| --- | ---: | ---: |")?;
    for tui::Step { label, .. } in &tui::STEPS {
        writeln!(
            out,
            "| {label} | {} |",
            cells(&|times| format!("{:.1} ms", times.median(label)))
        )?;
    }
    Ok(())
}

fn measure(size: &Size, rounds: usize) -> Result<Times> {
    let program = env::current_exe()?.with_file_name("ferrule");
    let (ferrule, mut times) = (Ferrule::new(&program)?, Times::default());
    let mut measure = || {
        state::fill(&ferrule, size)?;
        (0..=rounds).try_for_each(|_| tui::visit(&ferrule, &mut times))?;
        for Group { kind, commands, .. } in GROUPS {
            for round in 0..=if *kind == Kind::Rare { FEW_ROUNDS } else { rounds } {
                for command in [VERSION].iter().chain(*commands) {
                    time(&ferrule, command, round, &mut times)?;
                }
            }
        }
        anyhow::Ok(())
    };
    measure().and(ferrule.run("daemon stop").map(drop)).map(|()| times)
}

/// Runs one of a [`Group`]'s commands.
fn time(
    ferrule: &Ferrule<'_>,
    template: &'static str,
    round: usize,
    times: &mut Times,
) -> Result<()> {
    let mut words = template.replace("YARDSTICK", &env::current_exe()?.to_string_lossy());
    words = words.replace("MODE", if round.is_multiple_of(2) { "ask-writes" } else { "ask" });
    words = words.replace("NEW", &format!("new-{round}"));
    if words.contains("QUESTION") {
        words =
            words.replace("QUESTION", &state::ask(ferrule, &format!("{round}-{}", words.len()))?);
    }
    let mut command = ferrule.command(words.trim_end_matches(" <"));
    if words.ends_with(" <") {
        command.stdin(File::open(ferrule.working_folder().join(INPUT)).context("no input")?);
    }
    times.take(template, || ferrule::run(&mut command).map(drop))
}
