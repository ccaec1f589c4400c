//! Finds where a log that is being opened goes on.
//!
//! It goes on from the anchor, and past it only along true seals. So whatever was cut from the end
//! stays behind as a gap in the chain, which no later record can close.

use std::io;

use super::anchor::{Anchor, Rotated};
use super::chain::{Key, Kind, Link, Sealed};
use super::folder::Folder;
use super::lines::{Segment, is_unfinished, lines_after};

/// The highest number that is taken on trust. It leaves room to count on from a forged one.
const PLAUSIBLE: u64 = u64::MAX / 2;

/// The anchor, and the last line that is known to follow it.
pub(super) fn recover(folder: &Folder, key: &Key) -> io::Result<(Anchor, Link)> {
    let Some(mut anchor) = Anchor::load(folder, key)? else {
        let anchor = rebuild(folder)?;
        let head = anchor.head;
        return Ok((anchor, head));
    };
    // A rotation is anchored before it is made, and a crash may have come between the two.
    anchor.kept.pop_back_if(|last| last.end == anchor.head && !folder.has_rotated(last.number));

    let mut head = anchor.head;
    let segments = folder.segments(anchor.dropped.number)?;
    for lines in lines_after(&segments, head.seq.saturating_sub(1))? {
        let mut lines = lines?;
        while let Some(line) = lines.next_line()? {
            let next = Sealed::parse(line).filter(|line| key.follows(head, line));
            head = next.map_or(head, |line| line.link);
        }
    }
    Ok((anchor, head))
}

/// The bytes that finish a torn last line, and the link after them.
///
/// The seal is what tells this line from one that was inserted. If it is torn in turn, the whole is
/// still one unfinished line.
pub(super) fn mend(folder: &Folder, key: &Key, head: Link) -> io::Result<(Vec<u8>, Link)> {
    let current = match folder.current()? {
        Some(current) if current.is_torn()? => current,
        _ => return Ok((Vec::new(), head)),
    };
    let last = current.find_last(|line| Some(line.to_vec()))?;
    let sealed = last.filter(|line| is_unfinished(line)).and_then(|mut line| {
        let torn = line.len();
        let link = key.seal(&mut line, 0, Kind::Torn, head).ok()?;
        Some((line.split_off(torn), link))
    });
    // What is too long to seal was never a record.
    Ok(sealed.unwrap_or_else(|| (vec![b'\n'], head)))
}

/// An anchor for whatever is in `folder`, which remembers that the true one was not.
fn rebuild(folder: &Folder) -> io::Result<Anchor> {
    let mut anchor = Anchor::EMPTY;
    for number in folder.numbers()?.into_iter().filter(|&number| number <= PLAUSIBLE) {
        anchor.head = end_of(folder.rotated(number)?, anchor.head)?;
        anchor.kept.push_back(Rotated { number, end: anchor.head });
    }
    // The first anchor is saved before the first file is made, so even an empty file had one.
    let had_anchor = folder.is_begun() || !anchor.kept.is_empty();
    anchor.head = end_of(folder.current()?, anchor.head)?;
    anchor.lost_after = had_anchor.then_some(anchor.head.seq);
    Ok(anchor)
}

/// Where a file that begins at `start` claims to end.
fn end_of(segment: Option<Segment>, start: Link) -> io::Result<Link> {
    let Some(segment) = segment else {
        return Ok(start);
    };
    let link = |line: &[u8]| Some(Sealed::parse(line)?.link).filter(|link| link.seq <= PLAUSIBLE);
    Ok(segment.find_last(link)?.unwrap_or(start))
}
