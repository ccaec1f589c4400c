//! Finds where each JSON value ends, and checks its syntax (RFC 8259) on the way.
//!
//! Every byte of every payload passes here, and `serde_json` skips text several times as slowly. It
//! accepts the same texts, which the fuzzer holds this to, and it still does all the decoding.

use std::borrow::Cow;

use bytes::Bytes;

use crate::Json;

/// How many bytes of a string are tested at once: one vector register.
const BLOCK: usize = 16;

/// A place in UTF-8 text. A method that meets invalid syntax returns `None`.
pub(crate) struct Scanner<'a> {
    source: &'a Bytes,
    rest: &'a [u8],
    /// The closing bracket of each array and object around the place, so that no nesting recurses.
    open: Vec<u8>,
}

impl<'a> Scanner<'a> {
    /// `rest` is the end of `source`, or all of it.
    pub(crate) fn new(source: &'a Bytes, rest: &'a [u8]) -> Self {
        Self { source, rest, open: Vec::new() }
    }

    /// The first byte of the next token.
    pub(crate) fn peek(&mut self) -> Option<u8> {
        while let [b' ' | b'\t' | b'\n' | b'\r', rest @ ..] = self.rest {
            self.rest = rest;
        }
        self.rest.first().copied()
    }

    /// Reads an object. `each` is given a member's key, and must read its value.
    pub(crate) fn members(
        &mut self,
        mut each: impl FnMut(&mut Self, Cow<'a, str>) -> Option<()>,
    ) -> Option<()> {
        self.token(b'{')?;
        if self.token(b'}').is_some() {
            return Some(());
        }
        loop {
            let key = decode(self.key()?)?;
            each(self, key)?;
            if self.token(b',').is_none() {
                return self.token(b'}');
            }
        }
    }

    /// Reads any value, which then points into the source.
    pub(crate) fn value(&mut self) -> Option<Json> {
        Some(Json::checked(self.source.slice_ref(self.skip()?)))
    }

    /// Reads any value, and returns its text.
    pub(crate) fn skip(&mut self) -> Option<&'a [u8]> {
        self.peek();
        let start = self.rest;
        loop {
            if self.descend()? && self.ascend()? {
                return Some(self.since(start));
            }
        }
    }

    /// Reads the start of a value, and says whether that was all of it.
    fn descend(&mut self) -> Option<bool> {
        let closing = match self.peek()? {
            b'{' => b'}',
            b'[' => b']',
            _ => return self.scalar().map(|()| true),
        };
        self.advance(1);
        if self.token(closing).is_some() {
            return Some(true);
        }
        self.open.push(closing);
        self.enter(closing).map(|()| false)
    }

    /// Goes from the end of a value to the start of the next, and says whether none is left open.
    fn ascend(&mut self) -> Option<bool> {
        while let Some(&closing) = self.open.last() {
            if self.token(b',').is_some() {
                return self.enter(closing).map(|()| false);
            }
            self.token(closing)?;
            self.open.pop();
        }
        Some(true)
    }

    /// Goes to the value of the next member, or stays at the next element.
    fn enter(&mut self, closing: u8) -> Option<()> {
        if closing == b'}' { self.key().map(drop) } else { Some(()) }
    }

    fn key(&mut self) -> Option<&'a [u8]> {
        self.peek().filter(|first| *first == b'"')?;
        let start = self.rest;
        self.rest = after_string(start)?;
        let key = self.since(start);
        self.token(b':').map(|()| key)
    }

    fn scalar(&mut self) -> Option<()> {
        self.rest = match self.rest {
            [b'"', ..] => after_string(self.rest)?,
            [b't', b'r', b'u', b'e', rest @ ..]
            | [b'f', b'a', b'l', b's', b'e', rest @ ..]
            | [b'n', b'u', b'l', b'l', rest @ ..] => rest,
            number => after_number(number)?,
        };
        Some(())
    }

    fn token(&mut self, wanted: u8) -> Option<()> {
        (self.peek()? == wanted).then(|| self.advance(1))
    }

    fn advance(&mut self, bytes: usize) {
        self.rest = self.rest.split_at(bytes).1;
    }

    fn since(&self, start: &'a [u8]) -> &'a [u8] {
        start.split_at(start.len() - self.rest.len()).0
    }
}

/// The text of a valid value, if that is a string of whole characters.
pub(crate) fn decode(value: &[u8]) -> Option<Cow<'_, str>> {
    match value {
        [b'"', text @ .., b'"'] if !text.contains(&b'\\') => {
            str::from_utf8(text).ok().map(Into::into)
        }
        escaped => serde_json::from_slice::<String>(escaped).ok().map(Into::into),
    }
}

/// What follows the string that `text` starts with.
fn after_string(text: &[u8]) -> Option<&[u8]> {
    let mut rest = after_plain(text.get(1..)?);
    loop {
        rest = match rest {
            [b'"', rest @ ..] => return Some(rest),
            [b'\\', b'u', rest @ ..] => {
                let (digits, rest) = rest.split_first_chunk::<4>()?;
                digits.iter().all(u8::is_ascii_hexdigit).then_some(rest)?
            }
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', rest @ ..] => rest,
            _ => return None,
        };
        if rest.first() != Some(&b'\\') {
            rest = after_plain(rest);
        }
    }
}

/// `text` from its first quote, backslash or control character on.
#[expect(clippy::needless_bitwise_bool, reason = "a branch would keep it from being vectorized")]
fn after_plain(text: &[u8]) -> &[u8] {
    let is_special = |byte: &u8| (*byte == b'"') | (*byte == b'\\') | (*byte < b' ');
    let has_one =
        |block: &[u8; BLOCK]| block.iter().fold(false, |any, byte| any | is_special(byte));
    let (blocks, _) = text.as_chunks();
    let rest = text.split_at(BLOCK * blocks.iter().position(has_one).unwrap_or(blocks.len())).1;
    rest.split_at(rest.iter().position(is_special).unwrap_or(rest.len())).1
}

fn after_number(text: &[u8]) -> Option<&[u8]> {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    let mut rest = unsigned.strip_prefix(b"0").or_else(|| after_digits(unsigned))?;
    if let [b'.', fraction @ ..] = rest {
        rest = after_digits(fraction)?;
    }
    match rest {
        [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] => {
            after_digits(exponent)
        }
        rest => Some(rest),
    }
}

/// There must be at least one.
fn after_digits(text: &[u8]) -> Option<&[u8]> {
    let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (digits > 0).then(|| text.split_at(digits).1)
}
