//! What a sandboxed program sends to its only way out, and the patterns that it is held to.
//!
//! Only a running sandbox reaches these parsers, so their source is compiled in here.

#![no_main]

mod dns;
mod patterns;
mod streams;

#[path = "../../../../isolation/src/net/greeting.rs"]
mod greeting;
#[expect(dead_code, reason = "only its parsers are fuzzed")]
#[path = "../../../../isolation/src/net/host.rs"]
mod host;
#[expect(dead_code, reason = "only its parsers are fuzzed")]
#[path = "../../../../isolation/src/limits.rs"]
mod limits;
#[expect(dead_code, reason = "only its parsers are fuzzed")]
#[path = "../../../../isolation/src/net/names.rs"]
mod names;
#[expect(dead_code, reason = "only its parsers are fuzzed")]
#[path = "../../../../isolation/src/net/pattern.rs"]
mod pattern;
#[expect(dead_code, reason = "only its parsers are fuzzed")]
#[path = "../../../../isolation/src/net/relay.rs"]
mod relay;
#[expect(dead_code, reason = "only its parsers are fuzzed")]
#[path = "../../../../isolation/src/net/request.rs"]
mod request;

use ferrule_fuzz::{block_on, stretched};

use self::host::Host;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let input = stretched(input);
    if let Ok(text) = str::from_utf8(&input) {
        patterns::check(text);
    }
    dns::check(&input);
    block_on(streams::check(&input));
});
