//! What a call carries, and the check that it came back.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

/// Each payload holds its request's id in this many digits, so that no two are equal.
const ID_DIGITS: usize = 10;
const DEPTH: usize = 100;
const PANGRAMS: &str = "Съешь ещё этих булок. Γαζέες καὶ μυρτιές. いろはにほへと、天地玄黄。🦀🔧\n";

/// The argument of a call to the echo tool: JSON text, split where the request's id goes.
pub(crate) struct Payload {
    kind: Kind,
    head: &'static str,
    tail: String,
}

enum Kind {
    /// Sent as `text`, and echoed as text content.
    Text,
    /// Sent as `data`, and echoed as `structuredContent`.
    Data,
}

impl Payload {
    /// ASCII prose, with a line break to escape in every 64 bytes.
    pub(crate) fn ascii(bytes: usize) -> Self {
        let line = "the quick brown fox jumps over the lazy dog, then does it again\n";
        Self::text(line.chars().cycle(), bytes)
    }

    /// Prose in characters of two, three and four bytes.
    pub(crate) fn non_ascii(bytes: usize) -> Self {
        Self::text(PANGRAMS.chars().cycle(), bytes)
    }

    /// The same prose as Python writes it by default, with each character as an escape.
    pub(crate) fn escaped(bytes: usize) -> Self {
        let mut payload = Self::non_ascii(bytes);
        let spell = |unit| match u8::try_from(unit) {
            Ok(byte @ ..0x80) => char::from(byte).to_string(),
            _ => format!("\\u{unit:04x}"),
        };
        payload.tail = payload.tail.encode_utf16().map(spell).collect();
        payload
    }

    /// One unbroken run of random base64 digits, like an encoded image.
    pub(crate) fn base64(bytes: usize) -> Self {
        let digits: Vec<_> = ('A'..='Z').chain('a'..='z').chain("0123456789+/".chars()).collect();
        let mut rng = Rng::with_seed(0);
        Self::text(std::iter::from_fn(|| rng.choice(&digits).copied()), bytes)
    }

    /// Nested records of short values, like a page from a web API.
    pub(crate) fn structured(bytes: usize) -> Self {
        Self::data((0..).map(record), bytes)
    }

    /// Trees that are nested nearly as deeply as the baseline can read.
    pub(crate) fn deep(bytes: usize) -> Self {
        let nest = |leaf| (0..DEPTH / 2).fold(leaf, |child, _| json!({ "children": [child] }));
        Self::data((0..).map(|index| nest(json!(index))), bytes)
    }

    fn data(records: impl Iterator<Item = Value>, bytes: usize) -> Self {
        let records = records.map(|record| record.to_string());
        let records: Vec<_> = fill(records, bytes, |record| record.len() + ",".len()).collect();
        let tail = format!(r#"","records":[{}]}}"#, records.join(","));
        Self { kind: Kind::Data, head: r#"{"id":""#, tail }
    }

    fn text(source: impl Iterator<Item = char>, bytes: usize) -> Self {
        let text: String = fill(source, bytes - ID_DIGITS, |c| c.len_utf8()).collect();
        let mut tail = json!(text).to_string();
        tail.remove(0); // The opening quote goes before the id.
        Self { kind: Kind::Text, head: "\"", tail }
    }

    /// The `arguments` object of request `id`.
    pub(crate) fn arguments(&self, id: u64) -> String {
        let name = match self.kind {
            Kind::Text => "text",
            Kind::Data => "data",
        };
        format!(r#"{{"{name}":{}}}"#, self.value(id))
    }

    /// Checks that `result` echoes what request `id` carried.
    pub(crate) fn verify(&self, id: u64, result: &CallResult) -> Result<()> {
        ensure!(!result.is_error, "the call failed: {:.300}", format!("{:?}", result.content));
        let echoed = match self.kind {
            Kind::Text => result.content.first().map(|content| content.text),
            Kind::Data => result.structured_content,
        };
        let (echoed, sent) = (echoed.context("wrong echo: no content")?.get(), self.value(id));
        // A gateway may encode the same value in another way.
        let decode = serde_json::from_str::<Value>;
        ensure!(echoed == sent || decode(echoed)? == decode(&sent)?, "wrong echo: {echoed:.300}");
        Ok(())
    }

    fn value(&self, id: u64) -> String {
        format!("{}{id:0ID_DIGITS$}{}", self.head, self.tail)
    }
}

/// As many of `items` as fit in `bytes`.
fn fill<T>(
    items: impl Iterator<Item = T>,
    bytes: usize,
    size: impl Fn(&T) -> usize,
) -> impl Iterator<Item = T> {
    let mut used = 0;
    items.take_while(move |item| {
        used += size(item);
        used <= bytes
    })
}

fn record(index: u32) -> Value {
    json!({
        "number": index,
        "title": format!("Record \"{index}\""),
        "open": index.is_multiple_of(3),
        "score": f64::from(index) / 4.0,
        "parent": null,
        "labels": [{ "name": "bug", "color": [215, 58, 74] }, { "name": "docs", "color": [] }],
        "author": { "login": format!("user{}", index % 17), "team": { "path": ["eng", "core"] } },
    })
}

/// The result of `tools/call`, with its payloads still encoded.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CallResult<'a> {
    #[serde(borrow)]
    content: Vec<Content<'a>>,
    structured_content: Option<&'a RawValue>,
    #[serde(default)]
    is_error: bool,
}

#[derive(Debug, Deserialize)]
struct Content<'a> {
    #[serde(borrow)]
    text: &'a RawValue,
}
