//! The leak guard: finds a tenant's credentials in JSON, however its strings are escaped.

use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::BuildError;
use ferrule_catalog::{ConnectorName, Secrets, credential};
use ferrule_wire::model::ErrorData;
use ferrule_wire::{Json, Object, RpcError, ToolResult};
use memchr::memmem::Finder;

use crate::mask::{MASK, Mask, credentials};
use crate::sieve::Sieve;
use crate::{Verdict, limits};

/// Every credential of one tenant's. The default has none.
#[derive(Default)]
pub(crate) struct LeakGuard(Option<Credentials>);

struct Credentials {
    mask: Mask,
    /// Spares the mask nearly every text that has no credential.
    sieve: Sieve,
    /// The connectors that hold each of the mask's values.
    owners: BTreeMap<String, BTreeSet<ConnectorName>>,
    /// How the escapes start that can spell a credential's character in another way.
    escapes: Vec<Finder<'static>>,
}

/// The credentials that a call carries.
#[derive(Default)]
pub(crate) struct Carried<'a>(Vec<&'a BTreeSet<ConnectorName>>);

impl Carried<'_> {
    pub(crate) fn any(&self) -> bool {
        !self.0.is_empty()
    }

    /// Whether that overrules `verdict`. A connector's own credential may go to it, but not into the
    /// queue, where it would be stored and shown.
    pub(crate) fn forbids(&self, connector: &ConnectorName, verdict: Verdict) -> bool {
        match verdict {
            Verdict::Allow => self.0.iter().any(|owners| !owners.contains(connector)),
            Verdict::Ask | Verdict::Propose => self.any(),
            Verdict::Deny => false,
        }
    }
}

impl LeakGuard {
    /// The `shared` secrets are no connector's own, so no call may carry them.
    pub(crate) fn new(
        own: &[(ConnectorName, Secrets)],
        shared: &[Secrets],
    ) -> Result<Self, BuildError> {
        let mut owners = BTreeMap::<_, BTreeSet<_>>::new();
        let own = own.iter().map(|(connector, secrets)| (Some(connector), secrets));
        for (connector, secrets) in own.chain(shared.iter().map(|secrets| (None, secrets))) {
            for spelling in
                credentials(secrets).filter(|value| is_distinctive(value)).flat_map(Mask::spellings)
            {
                owners.entry(spelling).or_default().extend(connector.cloned());
            }
        }
        if owners.is_empty() {
            return Ok(Self(None));
        }
        let values = || owners.keys().map(String::as_str);
        let unicode = if values().all(str::is_ascii) { r"\u00" } else { r"\u" };
        let slash = values().any(|value| value.contains('/')).then_some(r"\/");
        let escapes = [unicode].into_iter().chain(slash).map(Finder::new).collect();
        let (mask, sieve) = (Mask::new(owners.keys())?, Sieve::new(values())?);
        Ok(Self(Some(Credentials { mask, sieve, owners, escapes })))
    }

    pub(crate) fn find(&self, payloads: impl Iterator<Item = Json>) -> Carried<'_> {
        let mut carried = Carried::default();
        if let Some(credentials) = &self.0 {
            for json in payloads {
                credentials.rewrite(&json, |value| {
                    carried.0.extend(
                        credentials.owners.get(value).filter(|new| !carried.0.contains(new)),
                    );
                });
            }
        }
        carried
    }

    /// `json` with each credential masked, if it has any.
    pub(crate) fn mask(&self, json: &Json) -> Option<Json> {
        self.0.as_ref()?.rewrite(json, |_| ())
    }

    pub(crate) fn mask_text(&self, text: &str) -> String {
        self.0.as_ref().map_or_else(|| text.to_owned(), |credentials| credentials.mask.apply(text))
    }

    pub(crate) fn mask_members(&self, mut object: Object) -> Object {
        let Some(credentials) = &self.0 else { return object };
        let masked = object.iter().filter_map(|(key, value)| match self.mask(value) {
            None if !credentials.are_in(key.as_bytes()) => None,
            masked => Some((key.to_owned(), masked.unwrap_or_else(|| value.clone()))),
        });
        for (key, value) in masked.collect::<Vec<_>>() {
            let masked_key = credentials.mask.apply(&key);
            if masked_key != key {
                object.remove(&key);
            }
            object.set(masked_key, value);
        }
        object
    }

    pub(crate) fn mask_result(&self, result: ToolResult) -> ToolResult {
        self.mask_members(result.into()).into()
    }

    pub(crate) fn mask_error(&self, error: RpcError) -> RpcError {
        let Some(masked) = self.mask(error.json()) else { return error };
        masked.decode().unwrap_or_else(|_| ErrorData::new(error.code(), MASK, None)).into()
    }

    /// The start of `arguments`, without the vault's credentials or anything that looks like one.
    pub(crate) fn preview(&self, arguments: &Json, carried: &Carried<'_>) -> String {
        let masked = carried.any().then(|| self.mask(arguments)).flatten();
        let bytes = masked.as_ref().unwrap_or(arguments).as_bytes();
        // Past the end too, so that a credential which the cut goes through is still recognised.
        let window = bytes.get(..limits::PREVIEW_BYTES + 64).unwrap_or(bytes);
        let mut preview = String::from_utf8_lossy(window).into_owned();
        for range in credential::find("", &preview).into_iter().rev() {
            preview.replace_range(range, MASK);
        }
        if preview.len() > limits::PREVIEW_BYTES || window.len() < bytes.len() {
            preview.truncate(preview.floor_char_boundary(limits::PREVIEW_BYTES - '…'.len_utf8()));
            preview.push('…');
        }
        preview
    }
}

/// A password such as `postgres` or `1234` is also ordinary text. Masking it would corrupt results,
/// and show where it stood.
fn is_distinctive(value: &str) -> bool {
    let is_word = value.len() <= 10 && value.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_number = value.len() <= 8 && value.bytes().all(|byte| byte.is_ascii_digit());
    value.len() >= 6 && !is_word && !is_number
}

impl Credentials {
    /// Masks token by token, so that what is left is JSON, and all else keeps its spelling.
    fn rewrite(&self, json: &Json, mut found: impl FnMut(&str)) -> Option<Json> {
        let bytes = json.as_bytes();
        let is_spelled_out = self.are_in(bytes);
        if !is_spelled_out && !self.has_escapes(bytes) {
            return None;
        }
        let (mut rewritten, mut copied, mut rest) = (Vec::new(), 0, bytes);
        while !rest.is_empty() {
            let (start, token) = (bytes.len() - rest.len(), rest.split_at(token_length(rest)).0);
            rest = rest.split_at(token.len()).1;
            let is_suspect = token.len() > 1
                && (self.has_escapes(token) || (is_spelled_out && self.are_in(token)));
            let text = is_suspect.then(|| {
                // A number, or a string with half a surrogate pair, is searched as it is written.
                serde_json::from_slice(token)
                    .unwrap_or_else(|_| String::from_utf8_lossy(token).into_owned())
            });
            if let Some(text) = text.filter(|text| self.are_in(text.as_bytes())) {
                self.mask.matches(&text).for_each(&mut found);
                rewritten.extend(bytes.get(copied..start).unwrap_or_default());
                rewritten.extend(Json::string(&self.mask.apply(&text)).as_bytes());
                copied = start + token.len();
            }
        }
        (copied > 0).then(|| {
            rewritten.extend(bytes.split_at(copied).1);
            serde_json::from_slice(&rewritten).unwrap_or_else(|_| Json::string(MASK))
        })
    }

    fn are_in(&self, bytes: &[u8]) -> bool {
        self.sieve.may_hold_one(bytes) && self.mask.is_match(bytes)
    }

    fn has_escapes(&self, bytes: &[u8]) -> bool {
        self.escapes.iter().any(|escape| escape.find(bytes).is_some())
    }
}

/// The length of the string, the number or word, or the one other byte that `json` starts with.
fn token_length(json: &[u8]) -> usize {
    if json.first() != Some(&b'"') {
        return json
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
            .count()
            .max(1);
    }
    let mut at = 1;
    while let Some(offset) = json.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if json.get(at + offset) == Some(&b'"') {
            return at + offset + 1;
        }
        at += offset + 2;
    }
    json.len()
}
