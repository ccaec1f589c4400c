//! Reduces the rounds to medians and ratios, and holds them against the targets.

use std::collections::BTreeMap;

use clap::ValueEnum;
use serde::Serialize;

use crate::compare::{Contestant, Round, Route};
use crate::workload::{Metric, Workload};

const MEASURES: &[(&str, Workload, Metric)] = &[
    ("64 B call, p50", Workload::Small, Metric::P50Micros),
    ("64 B call, p99", Workload::Small, Metric::P99Micros),
    ("64 KiB call, p50", Workload::Medium, Metric::P50Micros),
    ("1 MiB call, p50", Workload::Large, Metric::P50Micros),
    ("64 B calls, 16 in flight", Workload::Throughput, Metric::CallsPerSecond),
    ("List of tools, p50", Workload::List, Metric::P50Micros),
    ("Idle RSS (Ferrule's daemon)", Workload::Idle, Metric::RssMib),
    ("Idle RSS of `ferrule serve`", Workload::Idle, Metric::ServeRssMib),
    ("64 KiB of non-ASCII text, p50", Workload::NonAscii, Metric::P50Micros),
    ("The same in escapes, p50", Workload::Escaped, Metric::P50Micros),
    ("1 MiB of base64, p50", Workload::Base64, Metric::P50Micros),
    ("64 KiB of nested JSON, p50", Workload::Structured, Metric::P50Micros),
    ("64 KiB of JSON 100 deep, p50", Workload::Deep, Metric::P50Micros),
];

fn target(route: Route, workload: Workload, metric: Metric) -> Option<Target> {
    Some(match (route, workload, metric) {
        (Route::Remote | Route::Library, ..) => return None,
        (Route::Stdio, Workload::List, _) => Target::RatioAtMost(0.2),
        (_, _, Metric::P50Micros) => Target::RatioAtMost(0.5),
        (_, _, Metric::CallsPerSecond) => Target::RatioAtLeast(3.0),
        (Route::Stdio, _, Metric::RssMib) => Target::Under(16.0),
        _ => return None,
    })
}

#[derive(Serialize)]
pub(crate) struct Report {
    pub(crate) rounds: usize,
    pub(crate) rows: Vec<Row>,
}

impl Report {
    pub(crate) fn new(rounds: &[Round], route: Route) -> Self {
        let rows = MEASURES.iter().map(|&(label, workload, metric)| {
            let target = target(route, workload, metric);
            Row::new(Measure { label, workload, metric, target }, rounds)
        });
        Self { rounds: rounds.len(), rows: rows.filter(|row| !row.medians.is_empty()).collect() }
    }
}

#[derive(Serialize)]
pub(crate) struct Row {
    #[serde(flatten)]
    pub(crate) measure: Measure,
    pub(crate) medians: BTreeMap<Contestant, f64>,
    /// Ferrule's figure over the proxy's.
    pub(crate) ratio_to_baseline: Option<f64>,
    /// Ferrule's figure over the relay's.
    pub(crate) ratio_to_floor: Option<f64>,
    /// Absent without a target, or without the contestants that it needs.
    pub(crate) met: Option<bool>,
}

impl Row {
    fn new(measure: Measure, rounds: &[Round]) -> Self {
        let figure = |round: &Round, contestant| {
            round.get(&(measure.workload, contestant))?.get(&measure.metric).copied()
        };
        let median_of = |contestant| median_over(rounds, |round| figure(round, contestant));
        // Dividing within a round cancels the machine's drift between rounds.
        let ratio_to = |other| {
            median_over(rounds, |round| {
                Some(figure(round, Contestant::Ferrule)? / figure(round, other)?)
            })
        };

        let ratio_to_baseline = ratio_to(Contestant::RmcpProxy);
        let met = measure.target.and_then(|target| match target {
            Target::RatioAtMost(limit) => Some(ratio_to_baseline? <= limit),
            Target::RatioAtLeast(limit) => Some(ratio_to_baseline? >= limit),
            Target::Under(limit) => Some(median_of(Contestant::Ferrule)? < limit),
        });
        let medians = Contestant::value_variants()
            .iter()
            .filter_map(|&contestant| Some((contestant, median_of(contestant)?)))
            .collect();
        Self {
            measure,
            medians,
            ratio_to_baseline,
            ratio_to_floor: ratio_to(Contestant::Relay),
            met,
        }
    }
}

fn median_over(rounds: &[Round], value: impl Fn(&Round) -> Option<f64>) -> Option<f64> {
    median(rounds.iter().filter_map(value))
}

pub(crate) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    let last = values.len().checked_sub(1)?;
    Some(values.get(last / 2)?.midpoint(*values.get(last.div_ceil(2))?))
}

/// What a row shows.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Measure {
    pub(crate) label: &'static str,
    workload: Workload,
    pub(crate) metric: Metric,
    pub(crate) target: Option<Target>,
}

/// A bound on Ferrule's ratio to the baseline, or on its own figure.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Target {
    RatioAtMost(f64),
    RatioAtLeast(f64),
    Under(f64),
}
