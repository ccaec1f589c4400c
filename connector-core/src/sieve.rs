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
    /// A bit for each of `known`, which rules most samples out in a third of a lookup's time.
    bits: Vec<u64>,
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
        let known: HashSet<_> = ends.map(|end| sample(end, width)).collect();
        let mut bits = vec![0; known.len().next_power_of_two()];
        for &sample in &known {
            let (word, bit) = place(sample, bits.len());
            bits.get_mut(word).into_iter().for_each(|word| *word |= bit);
        }
        Self { known, bits, width, step }
    }

    fn knows_one_of(&self, text: &[u8]) -> bool {
        let mut rest = text;
        while !rest.is_empty() {
            let sample = sample(rest, self.width);
            let (word, bit) = place(sample, self.bits.len());
            if self.bits.get(word).is_some_and(|word| word & bit != 0)
                && self.known.contains(&sample)
            {
                return true;
            }
            rest = rest.get(self.step..).unwrap_or_default();
        }
        false
    }
}

/// The word and the bit that stand for `sample`, among a power of two of `words`.
fn place(sample: u64, words: usize) -> (usize, u64) {
    // Fibonacci hashing, whose high bits are the well mixed ones.
    let hash = sample.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((hash >> 32) as usize & (words - 1), 1 << (hash >> 58))
}

/// The first `width` bytes of `text`, as a number.
fn sample(text: &[u8], width: usize) -> u64 {
    let word = match text.first_chunk() {
        Some(word) => u64::from_le_bytes(*word),
        None => text.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    };
    word & (u64::MAX >> (8 * (SAMPLE_BYTES - width)))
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
