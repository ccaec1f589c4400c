//! Holds `wire` to `serde_json`: what it accepts, what a decision reads, and what it passes on.

#![no_main]

mod json;
mod model;
mod peers;
mod reply;
mod request;

use ferrule_fuzz::{block_on, stretched};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let input = stretched(input);
    let within = |before: &str, after: &str| [before.as_bytes(), &input, after.as_bytes()].concat();
    json::check(&input);
    // The input as a whole message, and then as a payload, which few mutations would keep in place.
    block_on(async {
        request::check(&input).await;
        request::check(&within(
            r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t","arguments":{"a":"#,
            "}}}",
        ))
        .await;
        reply::check(&input).await;
        reply::check(&within(r#"{"result":{"content":"#, r#"},"jsonrpc":"2.0","id":700002}"#))
            .await;
    });
});
