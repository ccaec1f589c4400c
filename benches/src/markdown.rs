//! Prints a report as a Markdown table.

use std::io::{self, Write};

use crate::compare::Contestant;
use crate::report::{Report, Row, Target};
use crate::workload::Metric;

const HEADER: &str = "\
| Measure | Relay | rmcp-proxy | Ferrule | To relay | To rmcp-proxy | Target | Result |
| --- | ---: | ---: | ---: | ---: | ---: | --- | --- |";

pub(crate) fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    writeln!(out, "{HEADER}")?;
    for row in &report.rows {
        writeln!(out, "| {} |", cells(row).map(Option::unwrap_or_default).join(" | "))?;
    }
    writeln!(out, "\nRounds: {}. Figures and Ferrule's ratios are medians.", report.rounds)
}

fn cells(row: &Row) -> [Option<String>; 8] {
    let metric = row.measure.metric;
    let figure = |contestant| row.medians.get(&contestant).map(|&value| quantity(value, metric));
    let ratio = |ratio| format!("{ratio:.2}×");
    let target = row.measure.target.map(|target| match target {
        Target::RatioAtMost(limit) => format!("at most {limit}×"),
        Target::RatioAtLeast(limit) => format!("at least {limit}×"),
        Target::Under(limit) => format!("under {}", quantity(limit, metric)),
    });
    let result = match (&target, row.met) {
        (None, _) => "no target",
        (Some(_), None) => "not measured",
        (Some(_), Some(true)) => "met",
        (Some(_), Some(false)) => "**missed**",
    };
    [
        Some(row.measure.label.into()),
        figure(Contestant::Relay),
        figure(Contestant::RmcpProxy),
        figure(Contestant::Ferrule),
        row.ratio_to_floor.map(ratio),
        row.ratio_to_baseline.map(ratio),
        target,
        Some(result.into()),
    ]
}

fn quantity(value: f64, metric: Metric) -> String {
    match metric {
        Metric::P50Micros | Metric::P99Micros if value < 1e3 => format!("{value:.1} µs"),
        Metric::P50Micros | Metric::P99Micros => format!("{:.2} ms", value / 1e3),
        Metric::CallsPerSecond => format!("{value:.0}/s"),
        Metric::RssMib | Metric::ServeRssMib => format!("{value:.1} MiB"),
    }
}
