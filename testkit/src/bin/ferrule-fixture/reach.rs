//! The tools of `--reach`, which use files and the network as an ordinary server would.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::{env, fs};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::Fallible;

pub(crate) const TOOLS: [(&str, &str); 4] = [
    ("dial", "Sends a line to `target` or to the variable of that name, and returns the answer."),
    ("fail", "Fails with `target` as its message."),
    ("read", "Returns the text of the file `target`."),
    ("write", "Writes `written` to the file `target`."),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    target: String,
    /// Fail with a protocol error, in place of a result.
    #[serde(default)]
    rpc: bool,
}

pub(crate) fn has(tool: &str) -> bool {
    TOOLS.iter().any(|(name, _)| *name == tool)
}

pub(crate) fn call(tool: &str, arguments: &str) -> Fallible<Value> {
    let Arguments { target, rpc } = serde_json::from_str(arguments)?;
    let outcome = match tool {
        "dial" => dial(&target),
        "read" => fs::read_to_string(target),
        "write" => fs::write(target, "written").map(|()| "written".to_owned()),
        _ => Err(io::Error::other(target)),
    };
    let (text, failed) = match outcome {
        Ok(text) => (text, false),
        Err(error) if rpc => return Err(error.into()),
        Err(error) => (error.to_string(), true),
    };
    Ok(json!({"content": [{"type": "text", "text": text}], "isError": failed}))
}

/// Looks the name up in lower case, as a URL's parser would have it.
pub(crate) fn dial(target: &str) -> io::Result<String> {
    let target = env::var(target).unwrap_or_else(|_| target.to_owned());
    let (mut stream, mut answer) = (TcpStream::connect(target.to_lowercase())?, String::new());
    stream.write_all(b"hello\n")?;
    stream.read_to_string(&mut answer)?;
    if answer.is_empty() { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(answer) }
}
