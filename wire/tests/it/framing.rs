//! Properties that hold for any bytes, however they arrive.

use std::io::Cursor;

use ferrule_wire::{Arrival, Client, ClientOptions, Lines, Transport, serve};
use futures::StreamExt;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde::de::IgnoredAny;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, empty, sink};

use crate::support::{Peer, Tools, unstuck};

const LIMIT: usize = 6;

const MESSAGES: [&str; 5] = [
    r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}"#,
    r#"{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"slow","_meta":{"progressToken":1}}}"#,
    r#"{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"a"}}"#,
    r#"{"jsonrpc":"2.0","id":1,"result":{"supportedVersions":["2026-07-28"]}}"#,
    r#"{"jsonrpc":"2.0","id":1,"error":{"code":-32022,"message":"é","data":{"supported":[]}}}"#,
];

fn block_on<T>(future: impl Future<Output = T>) -> T {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_time().start_paused(true).build().unwrap().block_on(unstuck(future))
}

/// The messages in `chunks`, each of which is one read. `None` is one that was too large.
fn split(chunks: &[Vec<u8>]) -> Vec<Option<Vec<u8>>> {
    let start: Box<dyn AsyncRead + Send + Unpin> = Box::new(empty());
    let reader =
        chunks.iter().fold(start, |all, next| Box::new(all.chain(Cursor::new(next.clone()))));
    let (incoming, _) = Box::new(Lines::new(reader, sink()).max_message(LIMIT)).split();
    let text = |arrival| match arrival {
        Ok(Arrival::Message { bytes, .. }) => Some(Vec::from(bytes)),
        _ => None,
    };
    block_on(incoming.map(text).collect())
}

/// Lines of random bytes, and of real messages with a few bytes changed, which get further.
fn input() -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![any::<u8>(), select(&b"{}[]\",:\\\r0n"[..])];
    let damaged = (select(&MESSAGES[..]), vec((any::<Index>(), byte), 0..3));
    let damaged = damaged.prop_map(|(message, changes)| {
        let mut line = message.as_bytes().to_vec();
        for (place, byte) in changes {
            *place.get_mut(&mut line) = byte;
        }
        line
    });
    let line = prop_oneof![1 => vec(any::<u8>(), 0..40), 4 => damaged];
    vec(line, 0..12).prop_map(|lines| lines.join(&b'\n'))
}

/// Pieces of JSON, good and bad, some of them longer than what is tested at once.
#[rustfmt::skip]
const PIECES: [&str; 36] = [
    "{", "}", "[", "]", "[]", "{}", ":", ",", ",", " ", "\t", "\"", "\"", "\"k\":", "\"é\"", "\\",
    "\\n", "\\x", "\\u00e9", "\\u12g4", "\\ud800", "\u{1}", "\u{7f}", "0", "12", "-", "+", ".", "e",
    "1.5E-3", "true", "fals", "null", "{\"a\":[1,{\"b\":null}]}", "fifteen letters", "\"a text of more than sixteen bytes\"",
];

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_chunking_gives_the_same_messages(
        chunks in vec(vec(select(&b"\n\r    x\xff"[..]), 1..10), 0..30),
    ) {
        let whole = chunks.concat();
        let expected: Vec<_> = whole
            .split(|byte| *byte == b'\n')
            .map(|line| (line.len() <= LIMIT).then(|| line.to_vec()))
            .filter(|line| line.as_ref().is_none_or(|line| !line.trim_ascii().is_empty()))
            .collect();
        prop_assert_eq!(&split(&chunks), &expected);
        prop_assert_eq!(&split(&[whole]), &expected);
    }

    #[test]
    fn exactly_the_syntax_that_serde_json_accepts_is_accepted(
        values in vec((select(&["", "\""][..]), vec(select(&PIECES[..]), 0..5)), 40),
    ) {
        block_on(async {
            let (mut client, pipe) = Peer::new();
            let _serving = tokio::spawn(serve(pipe, Tools::default()));
            for (quote, pieces) in values {
                let value = format!("{quote}{}{quote}", pieces.concat());
                let line = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"ping","x":[{value}]}}"#);
                client.write(format!("{line}\n")).await;
                let is_valid = serde_json::from_str::<IgnoredAny>(&line).is_ok();
                assert_eq!(client.line().await.contains("\"result\""), is_valid, "{value}");
            }
        });
    }

    #[test]
    fn serve_answers_any_bytes_with_json_rpc(input in input()) {
        block_on(async {
            let (mut client, pipe) = Peer::new();
            client.write(input).await;
            client.finish().await;
            serve(pipe, Tools::default()).await.unwrap();
            while let Some(line) = client.line().await.strip_suffix('\n') {
                assert!(!line.contains('\r'));
                assert_eq!(serde_json::from_str::<Value>(line).unwrap()["jsonrpc"], "2.0");
            }
        });
    }

    #[test]
    fn a_client_reads_any_bytes_to_their_end(input in input()) {
        block_on(async {
            let transport = Lines::new(Cursor::new(input), sink());
            if let Ok(client) = Client::connect(transport, ClientOptions::default()).await {
                assert!(client.list_tools().await.is_err());
            }
        });
    }
}
