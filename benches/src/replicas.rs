//! Times three replicas on a real PostgreSQL: a call, and a change on a small and a large state.

use std::env;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;
use ferrule_testkit::Database;

use crate::compare::{Upstream, echo_server};
use crate::drive;
use crate::ferrule::{Face, Ferrule};
use crate::timing::{Trial, compare, timed, verdict};
use crate::workload::{Metric, Workload, percentile, rss_mib};

const AGENTS: usize = 10_000;
/// In the large state, each agent has a grant on each of them.
const CONNECTORS: usize = 10;
const MEASUREMENT: Duration = Duration::from_millis(500);
const MOST_CALL_RATIO: f64 = 1.2;
const MOST_REVOKE_MS: f64 = 100.0;

#[derive(Args)]
pub(crate) struct Options {
    /// How many times each call figure is measured.
    #[arg(long, default_value_t = 9)]
    rounds: usize,
    /// How many changes of each kind to time.
    #[arg(long, default_value_t = 300)]
    changes: usize,
}

pub(crate) fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let (yardstick, database) = (env::current_exe()?, Database::start());
    let program = yardstick.with_file_name("ferrule");
    let replica = || Ferrule::new(&program).map(|ferrule| ferrule.on(database.url()));
    let (alone, replicas) = (Ferrule::new(&program)?, [replica()?, replica()?, replica()?]);
    let mut measure = || {
        let [first, ..] = &replicas;
        let upstream = Upstream::Command(echo_server(&yardstick, 1));
        [first, &alone].iter().try_for_each(|it| it.add(&upstream, 1, None))?;
        on_each(&replicas, "daemon start")?;
        calls([first, &alone], options.rounds, out)?;

        writeln!(out, "\n| Until all three have it | p50 | p99 | Target |")?;
        writeln!(out, "| --- | ---: | ---: | --- |")?;
        first.run("agent add model --audience team")?;
        changes(&replicas, "1 agent", options.changes, out)?;
        enlarge(&replicas, &database, &yardstick)?;
        let start = timed(|| first.run("daemon start"))?;
        let memory = rss_mib(serde_json::from_value(first.json("daemon status", "/pid")?)?)?;
        on_each(&replicas, "daemon start")?;
        changes(&replicas, &format!("{AGENTS} agents"), options.changes, out)?;
        Ok(writeln!(out, "\nA start on the large state: {start:.0} ms and {memory:.0} MiB.")?)
    };
    measure().and(on_each(&replicas, "daemon stop")).and(alone.run("daemon stop").map(drop))
}

fn on_each(replicas: &[Ferrule<'_>], words: &str) -> Result<()> {
    replicas.iter().try_for_each(|replica| replica.run(words).map(drop))
}

fn calls(sides: [&Ferrule<'_>; 2], rounds: usize, out: &mut impl Write) -> Result<()> {
    writeln!(out, "| Call | PostgreSQL | sled | Ratio | Target |")?;
    writeln!(out, "| --- | ---: | ---: | ---: | --- |")?;
    for (label, workload) in
        [("64 B, p50", Workload::Small), ("64 B, 16 in flight, each", Workload::Throughput)]
    {
        let trials = sides.map(|side| -> Trial<'_> {
            Box::new(move || {
                let figures = drive::run(side.start(Face::Stdio)?, workload, MEASUREMENT)?.finish();
                let each = figures.get(&Metric::CallsPerSecond).map(|rate| 1e6 / rate);
                each.or(figures.get(&Metric::P50Micros).copied()).context("no figure")
            })
        });
        let [ours, sled, ratio] = compare(rounds, trials)?;
        let target = verdict(&format!("at most {MOST_CALL_RATIO}×"), ratio <= MOST_CALL_RATIO);
        writeln!(out, "| {label} | {ours:.1} µs | {sled:.1} µs | {ratio:.2}× | {target} |")?;
    }
    Ok(())
}

/// The replicas take turns at making each change, and every one is asked for its decision afterwards.
fn changes(
    replicas: &[Ferrule<'_>],
    state: &str,
    count: usize,
    out: &mut impl Write,
) -> Result<()> {
    let (mut revokes, mut edits) = (Vec::new(), Vec::new());
    let time = |replica: &Ferrule<'_>, words: &str| {
        let start = Instant::now();
        replica.run(words).map(|_| start.elapsed())
    };
    let all_deny = |denies: bool| {
        replicas.iter().try_for_each(|replica| {
            let decision = replica.json("explain echo echo --agent model", "/decision")?;
            ensure!((decision == "deny") == denies, "a replica is behind, and says {decision}");
            Ok(())
        })
    };
    for (round, replica) in (0..count).zip(replicas.iter().cycle()) {
        replica.run("grant add echo --agent model --tools echo")?;
        all_deny(false)?;
        revokes.push(time(replica, "grant revoke echo --agent model")?);
        all_deny(true)?;
        edits.push(time(replica, &format!("agent edit model --team team-{round}"))?);
    }
    for (what, mut times, has_target) in
        [("A revoke", revokes, true), ("An agent's edit", edits, false)]
    {
        times.sort_unstable();
        let [p50, p99] = [50, 99].map(|percent| percentile(&times, percent) / 1000.0);
        let target = verdict(&format!("p99 at most {MOST_REVOKE_MS} ms"), p99 <= MOST_REVOKE_MS);
        let target = if has_target { &target } else { "" };
        writeln!(out, "| {what}, with {state} | {p50:.1} ms | {p99:.1} ms | {target} |")?;
    }
    Ok(())
}

/// Leaves the replicas stopped. A command for each row would take an hour, so SQL copies one agent's.
fn enlarge(replicas: &[Ferrule<'_>; 3], database: &Database, yardstick: &Path) -> Result<()> {
    let [first, ..] = replicas;
    first.run("grant add echo --agent model --tools echo")?;
    for number in 1..CONNECTORS {
        first.run(&format!("add echo-{number} -- {} serve", yardstick.display()))?;
        first.run(&format!("grant add echo-{number} --agent model --tools echo"))?;
    }
    on_each(replicas, "daemon stop")?;
    let copied = database.sql(&format!(
        r#"with copies as (
            insert into ferrule.rows
            select tenant, replace(key, 'model', name), replace(regexp_replace(
                value, '"token":"\w+"', '"token":"' || md5(name) || md5(name) || '"'
            ), 'model', name), revision, written
            from ferrule.rows, generate_series(2, {AGENTS}) as n, concat('agent-', n) as name
            where key like '%model%' and value is not null
            returning 1
        ) select count(*) from copies"#
    ));
    ensure!(copied.parse() == Ok((AGENTS - 1) * (CONNECTORS + 1)), "{copied} rows were copied");
    Ok(())
}
