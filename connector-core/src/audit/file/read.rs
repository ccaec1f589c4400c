//! Pages of records.

use std::io;
use std::ops::RangeInclusive;

use ferrule_wire::Json;
use serde::{Deserialize, Serialize};

use super::chain::{Kind, Sealed};
use super::filter::{Filter, Matcher};
use super::lines::{Lines, lines_after};
use super::log::Snapshot;

/// Which of the matching records a page holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Start {
    /// The last ones.
    Latest,
    /// The last ones whose `seq` is lower than this.
    Before(u64),
    /// The first ones whose `seq` is higher than this.
    After(u64),
}

/// Some records, and where the next ones begin.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Page {
    /// Oldest first.
    pub records: Vec<Json>,
    /// The last `seq` that was considered, match or not. [`Start::After`] goes on from it.
    pub cursor: u64,
}

pub(super) fn after(log: &Snapshot, filter: &Filter, seq: u64, limit: usize) -> io::Result<Page> {
    let (matcher, range) = (Matcher::new(filter), seq + 1..=log.head.seq);
    let mut page = Page { records: Vec::new(), cursor: seq };
    for lines in lines_after(&log.segments, seq)? {
        let mut lines = lines?;
        while page.records.len() < limit
            && let Some((seq, record)) = next_match(&mut lines, &matcher, &range)?
        {
            page.records.push(record);
            page.cursor = page.cursor.max(seq);
        }
    }
    if page.records.len() < limit {
        page.cursor = log.head.seq;
    }
    Ok(page)
}

pub(super) fn before(log: &Snapshot, filter: &Filter, seq: u64, limit: usize) -> io::Result<Page> {
    let (matcher, range) = (Matcher::new(filter), 1..=log.head.seq.min(seq.saturating_sub(1)));
    let mut records = Vec::new();
    let segments = log.segments.iter().rev();
    for lines in segments.flat_map(|file| file.windows_backwards().map(|part| file.lines(part))) {
        if records.len() >= limit {
            break;
        }
        let (mut lines, mut found) = (lines?, Vec::new());
        while let Some((_, record)) = next_match(&mut lines, &matcher, &range)? {
            found.push(record);
        }
        records.extend(found.into_iter().rev());
    }
    records.truncate(limit);
    records.reverse();
    Ok(Page { records, cursor: *range.end() })
}

fn next_match(
    lines: &mut Lines<'_>,
    matcher: &Matcher,
    range: &RangeInclusive<u64>,
) -> io::Result<Option<(u64, Json)>> {
    while let Some(line) = lines.next_line()? {
        if matcher.might_select(line)
            && let Some(Sealed { kind: Kind::Record, link, .. }) = Sealed::parse(line)
            && range.contains(&link.seq)
            && let Some(record) = matcher.select(line)
        {
            return Ok(Some((link.seq, record)));
        }
    }
    Ok(None)
}
