//! Draws a report as an SVG bar chart of Ferrule's time, with the baseline's as the full width.

use std::io::{self, Write};

use crate::report::{Report, Row};
use crate::workload::Metric;

const LABELS: f64 = 250.0;
const FULL: f64 = 420.0;
const ROW: f64 = 26.0;
const TOP: f64 = 52.0;

pub(crate) fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let (mut bars, mut y) = (Vec::new(), TOP);
    for (row, share) in report.rows.iter().filter_map(|row| Some((row, share_of_time(row)?))) {
        let (label, width, text) = (row.measure.label, share * FULL, y + 14.0);
        writeln!(
            bars,
            r##"<text x="{}" y="{text}" text-anchor="end">{label}</text>
<rect x="{LABELS}" y="{y}" width="{FULL}" height="18" fill="#e3e6ea"/>
<rect x="{LABELS}" y="{y}" width="{width:.0}" height="18" fill="#1f6feb"/>
<text x="{}" y="{text}">{share:.2}×</text>"##,
            LABELS - 10.0,
            LABELS + FULL + 8.0,
        )?;
        y += ROW;
    }
    let (width, height, half) = (LABELS + FULL + 60.0, y + 22.0, LABELS + FULL / 2.0);
    writeln!(
        out,
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%" height="100%" fill="#fff"/>
<text x="16" y="28" font-size="15">Time per call: Ferrule with every protection on (blue), and a proxy with none (grey)</text>"##
    )?;
    out.write_all(&bars)?;
    writeln!(
        out,
        r##"<path d="M{half} {TOP}V{y}" stroke="#1f2328" stroke-dasharray="3"/>
<text x="{half}" y="{}" text-anchor="middle">twice as fast</text>
</svg>"##,
        y + 12.0
    )
}

fn share_of_time(row: &Row) -> Option<f64> {
    match row.measure.metric {
        Metric::P50Micros => row.ratio_to_baseline,
        Metric::CallsPerSecond => row.ratio_to_baseline.map(f64::recip),
        Metric::P99Micros | Metric::RssMib | Metric::ServeRssMib => None,
    }
}
