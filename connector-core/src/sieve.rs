//! Rules out, from a few samples of a text, that it holds any of many values.
//!
//! An automaton for hundreds of values reads every byte, at a tenth of the speed at which one value
//! is found. But wherever a value lies, a sample that is taken at fixed steps falls wholly inside it.

use aho_corasick::{AhoCorasick, BuildError};
use foldhash::HashSet;

/// This many values are searched for directly, which vector instructions do well.
const FEW: usize = 8;
/// Shorter values are kept apart, since a group's shortest sets the step for all of it.
const LONG_BYTES: usize = 24;
/// A longer step gains nothing, since memory is read a cache line at a time.
const LONGEST_STEP: usize = 32;
const SAMPLE_BYTES: usize = size_of::<u64>();

pub(crate) struct Sieve(Vec<Group>);

enum Group {
    Few(AhoCorasick),
    Many(Samples),
}

/// Every sample that can be taken from the end of a value. Its start is often a vendor's prefix.
struct Samples {
    known: HashSet<u64>,
    width: usize,
    step: usize,
}

impl Sieve {
    pub(crate) fn new<'a>(values: impl Iterator<Item = &'a str>) -> Result<Self, BuildError> {
        let (short, long): (Vec<_>, _) =
            values.map(str::as_bytes).partition(|value| value.len() < LONG_BYTES);
        let groups = [short, long].into_iter().filter(|values| !values.is_empty());
        let groups = groups.map(|values| match values.len() {
            ..=FEW => AhoCorasick::new(values).map(Group::Few),
            _ => Ok(Group::Many(Samples::new(&values))),
        });
        groups.collect::<Result<_, _>>().map(Self)
    }

    /// It is false only if `text` has none of the values.
    pub(crate) fn may_hold_one(&self, text: &[u8]) -> bool {
        self.0.iter().any(|group| match group {
            Group::Few(values) => values.is_match(text),
            Group::Many(samples) => samples.knows_one_of(text),
        })
    }
}

impl Samples {
    fn new(values: &[&[u8]]) -> Self {
        let shortest = values.iter().map(|value| value.len()).min().unwrap_or_default();
        let width = SAMPLE_BYTES.min(shortest / 2 + 1);
        let step = LONGEST_STEP.min(shortest.saturating_sub(width) + 1);
        let ends = values.iter().flat_map(|value| value.windows(width).rev().take(step));
        Self { known: ends.map(|end| sample(end, width)).collect(), width, step }
    }

    fn knows_one_of(&self, text: &[u8]) -> bool {
        let mut rests = (0..text.len()).step_by(self.step).map(|at| text.split_at(at).1);
        rests.any(|rest| self.known.contains(&sample(rest, self.width)))
    }
}

/// The first `width` bytes of `text`, as a number.
fn sample(text: &[u8], width: usize) -> u64 {
    let word = match text.first_chunk() {
        Some(word) => u64::from_le_bytes(*word),
        None => text.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    word << (8 * (SAMPLE_BYTES - width))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_is_found_at_every_offset_and_other_text_is_ruled_out() {
        for length in 6..=48 {
            let value = |index: usize| format!("{:z>length$}", format!("{index}QX{index}Y"));
            let values: Vec<_> = (0..2 * FEW).map(value).collect();
            let sieve = Sieve::new(values.iter().map(String::as_str)).unwrap();
            assert!(!sieve.may_hold_one("some other text, ".repeat(9).as_bytes()));
            for (value, before) in values.iter().flat_map(|it| (0..40).map(move |at| (it, at))) {
                for after in [0, 1, 9] {
                    let text = format!("{}{value}{}", "-".repeat(before), "-".repeat(after));
                    assert!(sieve.may_hold_one(text.as_bytes()), "{text}");
                }
            }
        }
    }
}
