//! JSON numbers, compared exactly. As floats, two long ids would be equal.

use std::cmp::Ordering;

use serde::de::IgnoredAny;

/// `0.DIGITS` times ten to the `exponent`, with no zero at either end of the digits.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Number {
    /// How it compares with zero.
    sign: Ordering,
    exponent: i128,
    digits: String,
}

impl Number {
    pub(super) fn parse(text: &str) -> Option<Self> {
        serde_json::from_str::<IgnoredAny>(text).ok()?;
        let (sign, text) =
            text.strip_prefix('-').map_or((Ordering::Greater, text), |text| (Ordering::Less, text));
        if !text.starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = format!("{whole}{fraction}");
        let significant = all.trim_start_matches('0');
        if significant.is_empty() {
            return Some(Self { sign: Ordering::Equal, exponent: 0, digits: String::new() });
        }
        let exponent = i128::from(exponent.parse::<i64>().ok()?) + significant.len() as i128
            - fraction.len() as i128;
        Some(Self { sign, exponent, digits: significant.trim_end_matches('0').to_owned() })
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        let size = (self.exponent, &self.digits).cmp(&(other.exponent, &other.digits));
        self.sign.cmp(&other.sign).then(if self.sign.is_lt() { size.reverse() } else { size })
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
