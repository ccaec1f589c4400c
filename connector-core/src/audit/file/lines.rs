//! Reads the lines of a file from any offset, in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Take};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use super::chain::{LINE_BYTES, Link, Sealed};

/// The bytes that are read at a time, and the precision of a search.
const WINDOW_BYTES: u64 = 32 << 10;

/// One file of the log, as long as it was when it was opened. Rotation does not disturb it.
pub(super) struct Segment {
    pub(super) name: String,
    file: File,
    length: u64,
}

impl Segment {
    pub(super) fn new(name: String, file: File) -> io::Result<Self> {
        Ok(Self { name, length: file.metadata()?.len(), file })
    }

    /// The lines that begin within `range`.
    pub(super) fn lines(&self, range: Range<u64>) -> io::Result<Lines<'_>> {
        // The byte before the range tells whether a line begins with it.
        let mut offset = range.start.saturating_sub(1);
        (&self.file).seek(SeekFrom::Start(offset))?;
        let mut reader = BufReader::new((&self.file).take(self.length - offset));
        if range.start > 0 {
            offset += (&mut reader).take(range.end - offset).skip_until(b'\n')? as u64;
        }
        Ok(Lines { reader, rest: offset..range.end, line: Vec::new() })
    }

    pub(super) fn lines_from(&self, offset: u64) -> io::Result<Lines<'_>> {
        self.lines(offset..self.length)
    }

    /// Whether its last line lacks a line break.
    pub(super) fn is_torn(&self) -> io::Result<bool> {
        let mut last = *b"\n";
        self.file.read_at(&mut last, self.length.saturating_sub(1))?;
        Ok(is_unfinished(&last))
    }

    /// Ranges that cover the file, from its end to its start.
    pub(super) fn windows_backwards(&self) -> impl Iterator<Item = Range<u64>> {
        let starts = (0..self.length.div_ceil(WINDOW_BYTES)).rev().map(|n| n * WINDOW_BYTES);
        starts.map(|start| start..self.length.min(start + WINDOW_BYTES))
    }

    /// What `pick` makes of the last line that it takes.
    pub(super) fn find_last<T>(&self, pick: impl Fn(&[u8]) -> Option<T>) -> io::Result<Option<T>> {
        for window in self.windows_backwards() {
            let (mut lines, mut last) = (self.lines(window)?, None);
            while let Some(line) = lines.next_line()? {
                last = pick(line).or(last);
            }
            if last.is_some() {
                return Ok(last);
            }
        }
        Ok(None)
    }

    /// An offset shortly before the first record above `seq`, unless the file begins with one.
    fn bisect(&self, seq: u64) -> io::Result<Option<u64>> {
        let is_before = |range| -> io::Result<bool> {
            Ok(self.lines(range)?.next_link()?.is_some_and(|link| link.seq <= seq))
        };
        let (mut low, mut high) = (0, self.length);
        if !is_before(low..high)? {
            return Ok(None);
        }
        while high - low > WINDOW_BYTES {
            let middle = low.midpoint(high);
            if is_before(middle..high)? { low = middle } else { high = middle }
        }
        Ok(Some(low))
    }
}

/// The lines of each file, beginning shortly before the first record above `seq`.
pub(super) fn lines_after(
    segments: &[Segment],
    seq: u64,
) -> io::Result<impl Iterator<Item = io::Result<Lines<'_>>>> {
    let mut starts = Vec::new();
    for segment in segments.iter().rev() {
        let offset = segment.bisect(seq)?;
        starts.push((segment, offset.unwrap_or(0)));
        if offset.is_some() {
            break;
        }
    }
    Ok(starts.into_iter().rev().map(|(segment, offset)| segment.lines_from(offset)))
}

pub(super) struct Lines<'a> {
    reader: BufReader<Take<&'a File>>,
    rest: Range<u64>,
    line: Vec<u8>,
}

impl Lines<'_> {
    /// The next line, with its line break if it has one. One that is too long is only a break.
    pub(super) fn next_line(&mut self) -> io::Result<Option<&[u8]>> {
        if self.rest.is_empty() {
            return Ok(None);
        }
        self.line.clear();
        let mut read =
            (&mut self.reader).take(LINE_BYTES as u64).read_until(b'\n', &mut self.line)?;
        if read == LINE_BYTES && is_unfinished(&self.line) {
            read += self.reader.skip_until(b'\n')?;
            self.line = vec![b'\n'];
        }
        self.rest.start += read as u64;
        Ok((read > 0).then_some(&self.line))
    }

    fn next_link(&mut self) -> io::Result<Option<Link>> {
        while let Some(line) = self.next_line()? {
            if let Some(line) = Sealed::parse(line) {
                return Ok(Some(line.link));
            }
        }
        Ok(None)
    }
}

pub(super) fn is_unfinished(line: &[u8]) -> bool {
    !line.ends_with(b"\n")
}
