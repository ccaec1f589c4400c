//! Chooses one row for each name, and then the entries that fit the limit.

use std::cmp::Reverse;

use ferrule_catalog::{Entry, Snapshot};
use jiff::Timestamp;
use serde_json::value::RawValue;

use super::document::Document;
use super::schema::Head;
use super::{Error, Ingested, LeftOut, MAX_ROWS, Note, Reason, entry};

struct Kept {
    row: usize,
    version: String,
    entry: Entry,
    notes: Vec<String>,
}

pub(super) fn from(document: Document<'_>, limit: Option<usize>) -> Result<Ingested, Error> {
    let (mut kept, mut left_out) = match document {
        Document::Rows(rows) if rows.len() > MAX_ROWS => return Err(Error::TooLarge),
        Document::Rows(rows) => convert(&rows),
        Document::Snapshot(snapshot) => {
            let keep =
                |(entry, row)| Kept { row, version: String::new(), entry, notes: Vec::new() };
            (snapshot.into_entries().into_iter().zip(1..).map(keep).collect(), Vec::new())
        }
    };
    let rows = kept.len() + left_out.len();

    let limit = limit.unwrap_or(usize::MAX).min(Snapshot::MAX_ENTRIES);
    if kept.len() > limit {
        // The sort is stable, so a tie goes by name.
        kept.sort_by_cached_key(|it| Reverse(it.entry.updated.clone()));
        left_out.extend(kept.drain(limit..).map(|Kept { row, version, entry, .. }| LeftOut {
            row,
            name: entry.id,
            version,
            reason: Reason::OverLimit,
        }));
    }
    left_out.sort_unstable_by_key(|it| it.row);

    let (mut entries, mut all_notes) = (Vec::with_capacity(kept.len()), Vec::new());
    for Kept { entry, notes, .. } in kept {
        all_notes.extend(notes.into_iter().map(|note| Note { name: entry.id.clone(), note }));
        entries.push(entry);
    }
    Ok(Ingested { snapshot: Snapshot::new(entries)?, rows, left_out, notes: all_notes })
}

/// What is kept is in order of name. Only a name's newest row is read in full, and no older one
/// stands in for it: that may be the version which its publisher had to replace.
fn convert(rows: &[&RawValue]) -> (Vec<Kept>, Vec<LeftOut>) {
    let (mut heads, mut kept, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
    for (text, row) in rows.iter().zip(1..) {
        match Head::read(text) {
            Ok(head) => heads.push((row, head)),
            Err(why) => {
                let (name, version) = Default::default();
                left_out.push(LeftOut { row, name, version, reason: Reason::Malformed(why) });
            }
        }
    }
    let mut heads: Vec<_> = heads.iter().collect();
    heads.sort_by(|(_, one), (_, other)| str::cmp(&one.name, &other.name));

    for namesakes in heads.chunk_by(|(_, one), (_, other)| *one.name == *other.name) {
        let newest = namesakes.iter().max_by_key(|(_, head)| age(head));
        let Some((winner, newest)) = newest else { continue };
        for &&(row, ref head) in namesakes {
            let version = head.version.to_string();
            let outcome = if row == *winner {
                entry::convert(head)
            } else if version == *newest.version {
                Err(Reason::Duplicate)
            } else {
                Err(Reason::Superseded(format!("{:.200}", &*newest.version)))
            };
            match outcome {
                Ok((entry, notes)) => kept.push(Kept { row, version, entry, notes }),
                Err(reason) => {
                    left_out.push(LeftOut { row, name: head.name.to_string(), version, reason });
                }
            }
        }
    }
    (kept, left_out)
}

/// The newer is the greater. The last step only keeps the rows' order from deciding.
fn age<'a>(head: &Head<'a>) -> impl Ord + use<'a> {
    let version = semver::Version::parse(head.version.trim_start_matches('v')).ok();
    (head.is_latest, version, head.updated.parse::<Timestamp>().ok(), head.row.get())
}
