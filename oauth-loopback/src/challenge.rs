//! What a server says in `WWW-Authenticate` (RFC 6750, section 3).

use http::header::WWW_AUTHENTICATE;
use http::{HeaderMap, HeaderValue};
use http_auth::ChallengeParser;

use crate::scopes;

#[derive(Clone, Default)]
pub(crate) struct Challenge {
    /// Where the server says that its metadata is. Not checked yet.
    pub(crate) metadata: Option<String>,
    pub(crate) scopes: Vec<String>,
    pub(crate) error: Option<String>,
}

impl Challenge {
    /// The first well-formed Bearer challenge, or an empty one.
    pub(crate) fn of(headers: &HeaderMap) -> Self {
        let values: Vec<_> = headers.get_all(WWW_AUTHENTICATE).into_iter().map(ascii).collect();
        let bearer = values
            .iter()
            .flat_map(|value| ChallengeParser::new(value).map_while(Result::ok))
            .find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"));
        let parameter = |name: &str| {
            let mut parameters = bearer.as_ref()?.params.iter();
            let (_, value) = parameters.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
            Some(value.to_unescaped())
        };
        Self {
            metadata: parameter("resource_metadata"),
            scopes: scopes::collect(parameter("scope").unwrap_or_default().split(' ')),
            error: parameter("error"),
        }
    }

    /// Takes in a later challenge. Scopes add up, since each speaks for one operation only.
    pub(crate) fn absorb(&mut self, later: &Self) {
        self.metadata.clone_from(&later.metadata);
        self.scopes = scopes::union(&self.scopes, &later.scopes);
    }
}

/// A realm or a description may be in any language (RFC 9110, section 5.6.4), and the parser takes
/// only ASCII. Other bytes are written as a URL would have them.
fn ascii(value: &HeaderValue) -> String {
    let spelled =
        |&byte: &u8| if byte.is_ascii() { char::from(byte).into() } else { format!("%{byte:02X}") };
    value.as_bytes().iter().map(spelled).collect()
}
