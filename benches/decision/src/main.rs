//! Times Ferrule's decision against Cedar's, and prints a Markdown table.

mod cedar;
mod ferrule;
mod workload;

use std::hint::black_box;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::cedar::Cedar;
use crate::ferrule::Ferrule;

const ROUNDS: usize = 31;
const MEASUREMENT: Duration = Duration::from_millis(40);
/// The decisions between two readings of the clock.
const BATCH: u16 = 1024;

const FEW: usize = 10;
const MANY: usize = 10_000;

const HEADER: &str = "\
| Measure | Time | Baseline | Ratio | Target | Result |
| --- | ---: | ---: | ---: | --- | --- |";

fn main() -> Result<()> {
    let (cedar, few) = contestants(FEW, FEW)?;
    let (_, many) = contestants(MANY, FEW)?;
    let (busy_cedar, busy) = contestants(MANY, MANY)?;
    let [cedar, few, many, busy, busy_cedar] = interleave([
        &|| nanos_each(|| cedar.decisions()),
        &|| nanos_each(|| few.decisions()),
        &|| nanos_each(|| many.decisions()),
        &|| nanos_each(|| busy.decisions()),
        &|| nanos_each(|| busy_cedar.decisions()),
    ]);

    let mut out = io::stdout().lock();
    writeln!(out, "{HEADER}")?;
    for (label, times, baseline, limit) in [
        ("10 grants, to Cedar with 10 policies", &few, &cedar, Some(1.0 / 40.0)),
        ("10,000 grants and 10 callers, to 10 grants", &many, &few, Some(2.0)),
        ("10,000 grants and 10,000 callers, to 10 grants", &busy, &few, Some(2.0)),
        ("10,000 grants and 10,000 callers, to Cedar with as many", &busy, &busy_cedar, None),
    ] {
        let ratio = median(times.iter().zip(baseline).map(|(time, base)| time / base).collect());
        let (time, baseline) = (median(times.clone()), median(baseline.clone()));
        write!(out, "| {label} | {time:.0} ns | {baseline:.0} ns | {} ", factor(ratio))?;
        match limit {
            Some(limit) if ratio <= limit => writeln!(out, "| at most {} | met |", factor(limit)),
            Some(limit) => writeln!(out, "| at most {} | **missed** |", factor(limit)),
            None => writeln!(out, "| | no target |"),
        }?;
    }
    Ok(writeln!(out, "\nRounds: {ROUNDS}. Figures and ratios are medians.")?)
}

/// Both contestants, once they have agreed on every call.
fn contestants(agents: usize, callers: usize) -> Result<(Cedar, Ferrule)> {
    let calls = workload::calls(agents, callers);
    let (cedar, ferrule) = (Cedar::new(agents, &calls)?, Ferrule::new(agents, &calls)?);
    let expected: Vec<_> = cedar.decisions().collect();
    ensure!(expected.contains(&true) && expected.contains(&false), "every call ends alike");
    ensure!(ferrule.decisions().eq(expected), "Ferrule and Cedar disagree, with {agents} grants");
    Ok((cedar, ferrule))
}

/// Takes each measurement once in each round, in an order that rotates.
fn interleave<const N: usize>(measurements: [&dyn Fn() -> f64; N]) -> [Vec<f64>; N] {
    let mut series = measurements.map(|measure| (measure, Vec::new()));
    for round in 0..ROUNDS {
        let (last, first) = series.split_at_mut(round % N);
        for (measure, times) in first.iter_mut().chain(last) {
            times.push(measure());
        }
    }
    series.map(|(_, times)| times)
}

/// The mean time of a decision, going through the calls again and again.
fn nanos_each<I: Iterator<Item = bool>>(decisions: impl Fn() -> I) -> f64 {
    let mut endless = std::iter::repeat_with(decisions).flatten();
    let (start, mut count) = (Instant::now(), 0.0);
    while start.elapsed() < MEASUREMENT {
        black_box(endless.by_ref().take(BATCH.into()).filter(|allowed| *allowed).count());
        count += f64::from(BATCH);
    }
    start.elapsed().as_secs_f64() * 1e9 / count
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

fn factor(ratio: f64) -> String {
    if ratio < 0.5 { format!("1/{:.0}", ratio.recip()) } else { format!("{ratio:.2}×") }
}
