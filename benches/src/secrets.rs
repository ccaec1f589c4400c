//! Made-up credentials, so that the leak guard has something to look for in every payload.

use std::iter;

use fastrand::Rng;

/// Prefixes and lengths as vendors' tokens and people's passwords have them. The first is the usual.
const SHAPES: [(&str, usize); 6] =
    [("", 40), ("ghp_", 36), ("sk-proj-", 96), ("xoxb-", 50), ("a/", 38), ("P", 11)];

/// `count` variables, each with its own credential.
pub(crate) fn variables(count: usize) -> impl Iterator<Item = (String, String)> {
    let mut rng = Rng::with_seed(1);
    SHAPES.into_iter().cycle().take(count).enumerate().map(move |(index, (prefix, length))| {
        let random = iter::repeat_with(|| rng.alphanumeric()).take(length);
        (format!("S{index}_API_KEY"), prefix.chars().chain(random).collect())
    })
}
