//! What the fuzz targets share.

use std::iter;

use tokio::runtime::{Builder, Runtime};

/// A byte that is in no UTF-8, and so is free to mean "repeat".
const REPEAT: u8 = 0xfe;
const REPEATS: usize = 4;
const LONG_RUN: usize = 20_000;

/// Runs `future` on this thread.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    thread_local! {
        static RUNTIME: Runtime = Builder::new_current_thread().enable_time().build().unwrap();
    }
    RUNTIME.with(|runtime| runtime.block_on(future))
}

/// Reads `0xfe N` as N more of the byte before, and `0xfe 0xff` as very many. One mutation then
/// moves a token across a block's edge, nests deeply, or passes a size at which the code changes.
pub fn stretched(input: &[u8]) -> Vec<u8> {
    let mut parts = input.splitn(REPEATS + 1, |byte| *byte == REPEAT);
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for (count, rest) in parts.filter_map(<[u8]>::split_first) {
        let count = if *count == u8::MAX { LONG_RUN } else { usize::from(*count) };
        bytes.extend(iter::repeat_n(bytes.last().copied().unwrap_or(b' '), count));
        bytes.extend(rest);
    }
    bytes
}
