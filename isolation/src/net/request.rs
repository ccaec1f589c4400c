//! An HTTP/1 request: the hosts that it names, and how to pass on that one and no other.

use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite};

use super::host::{Host, Url, split_port};
use super::relay::{Broken, Flow, pump};
use crate::limits;

const CLOSE: &[u8] = b"Connection: close\r\n";

/// The head of a request.
pub(super) struct Request {
    pub(super) method: String,
    pub(super) target: String,
    minor_version: u8,
    headers: Vec<(String, Vec<u8>)>,
    /// Its length as it was sent.
    pub(super) bytes: usize,
}

/// A request for a next hop that must get nothing after it.
pub(super) struct SingleRequest {
    head: Vec<u8>,
    /// The length of the head that it replaces.
    replaces: u64,
    body: Body,
}

enum Body {
    Bytes(u64),
    Chunked,
}

impl Request {
    pub(super) fn new(parsed: &httparse::Request<'_, '_>, bytes: usize) -> Option<Self> {
        let headers = parsed.headers.iter().map(|one| (one.name.to_owned(), one.value.to_vec()));
        Some(Self {
            method: parsed.method?.to_owned(),
            target: parsed.path?.to_owned(),
            minor_version: parsed.version?,
            headers: headers.collect(),
            bytes,
        })
    }

    /// Every host that a server might take it to be for, or `None` if one cannot be read.
    pub(super) fn hosts(&self) -> Option<Vec<Host>> {
        let in_headers = self.values("host").filter(|value| !value.is_empty());
        let in_headers =
            in_headers.map(|value| Host::parse(split_port(str::from_utf8(value).ok()?)?.0));
        let url = Url::parse(&self.target).filter(|_| !self.target.starts_with('/'));
        in_headers.chain(url.map(|url| Some(url.hosts().next()?.0))).collect()
    }

    /// The same for `target`, with the whole lines of `extra`. `None` if its end is unclear.
    pub(super) fn single(&self, target: &str, extra: &str) -> Option<SingleRequest> {
        let Self { method, minor_version, .. } = self;
        let mut head = format!("{method} {target} HTTP/1.{minor_version}\r\n{extra}").into_bytes();
        for (name, value) in &self.headers {
            let lower = name.to_ascii_lowercase();
            if lower != "connection" && !lower.starts_with("proxy-") {
                head.extend([name.as_bytes(), b": ", value, b"\r\n"].concat());
            }
        }
        head.extend([CLOSE, b"\r\n"].concat());
        Some(SingleRequest { head, replaces: self.bytes.try_into().ok()?, body: self.body()? })
    }

    /// Whether it gives a proxy this `USER:PASSWORD` (RFC 7617).
    pub(super) fn logs_in_as(&self, login: &str) -> bool {
        let encoded = self
            .values("proxy-authorization")
            .filter_map(|value| value.rsplit(u8::is_ascii_whitespace).next());
        encoded.take(1).any(|encoded| {
            BASE64_STANDARD.decode(encoded).is_ok_and(|given| given == login.as_bytes())
        })
    }

    /// RFC 9112, 6.3, without the cases that two readers could take differently.
    fn body(&self) -> Option<Body> {
        let all = |name| self.values(name).collect::<Vec<_>>();
        match (all("content-length").as_slice(), all("transfer-encoding").as_slice()) {
            ([], []) => Some(Body::Bytes(0)),
            ([digits], []) if digits.iter().all(u8::is_ascii_digit) => {
                str::from_utf8(digits).ok()?.parse().ok().map(Body::Bytes)
            }
            ([], [coding]) if coding.eq_ignore_ascii_case(b"chunked") && self.minor_version > 0 => {
                Some(Body::Chunked)
            }
            _ => None,
        }
    }

    fn values(&self, name: &str) -> impl Iterator<Item = &[u8]> {
        let named = self.headers.iter().filter(|(one, _)| one.eq_ignore_ascii_case(name));
        named.map(|(_, value)| value.trim_ascii())
    }
}

impl SingleRequest {
    /// Sends it in place of the request that `from` starts with, and returns once `from` has ended
    /// or begun another.
    pub(super) async fn send(
        &self,
        from: &mut (impl AsyncBufRead + Unpin),
        to: &mut (impl AsyncWrite + Unpin),
    ) -> Flow {
        pump(from.take(self.replaces), &mut tokio::io::sink()).await?;
        pump(self.head.as_slice(), to).await?;
        match self.body {
            Body::Bytes(length) => pump(from.take(length), to).await?,
            Body::Chunked => send_chunks(from, to).await?,
        }
        from.fill_buf().await.map(drop).map_err(|_| Broken::Source)
    }
}

/// Passes on the reply to a [`SingleRequest`], and has it say that it is the last. A server may
/// leave that out, and the program would then send its next request the same way.
pub(super) async fn last_reply(
    mut from: impl AsyncBufRead + Unpin,
    to: &mut (impl AsyncWrite + Unpin),
) -> Flow {
    loop {
        let mut head = line(&mut from).await?;
        let is_interim = head.get("HTTP/1.1 ".len()) == Some(&b'1');
        if !is_interim {
            head.extend(CLOSE);
            return pump(head.as_slice().chain(from), to).await;
        }
        while head != b"\r\n" {
            pump(head.as_slice(), to).await?;
            head = line(&mut from).await?;
        }
        pump(head.as_slice(), to).await?;
    }
}

/// Frames them anew and leaves out the trailers, so that the next hop sees the same end.
async fn send_chunks(
    from: &mut (impl AsyncBufRead + Unpin),
    to: &mut (impl AsyncWrite + Unpin),
) -> Flow {
    loop {
        let Ok(httparse::Status::Complete((_, size))) =
            httparse::parse_chunk_size(&line(from).await?)
        else {
            return Err(Broken::Source);
        };
        pump(format!("{size:x}\r\n").as_bytes(), to).await?;
        pump(from.take(size), to).await?;
        while line(from).await? != b"\r\n" {
            if size > 0 {
                return Err(Broken::Source);
            }
        }
        pump(b"\r\n".as_slice(), to).await?;
        if size == 0 {
            return Ok(());
        }
    }
}

async fn line(from: &mut (impl AsyncBufRead + Unpin)) -> Result<Vec<u8>, Broken> {
    let mut line = Vec::new();
    let read = from.take(limits::LINE_BYTES).read_until(b'\n', &mut line).await;
    (read.is_ok() && line.ends_with(b"\n")).then_some(line).ok_or(Broken::Source)
}
