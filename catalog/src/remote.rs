//! A server that is reached by its URL.

use std::collections::BTreeMap;
use std::path::Path;

use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};

use crate::{Error, Secret, Secrets, Template, VariableName, credential};

/// The variables that name a file of certificate authorities.
const ROOTS: [&str; 2] = ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"];
/// The headers that HTTP and MCP set themselves, besides those that start with `mcp-`.
const RESERVED: [&str; 7] = [
    "accept",
    "connection",
    "content-length",
    "content-type",
    "host",
    "last-event-id",
    "transfer-encoding",
];

/// A server's URL, and all that goes with each request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Remote {
    /// The MCP endpoint.
    pub url: Template,
    /// It speaks only the older HTTP+SSE. Otherwise that is the fallback.
    pub sse: bool,
    /// The URL may be plain HTTP although it leads to another machine.
    pub allow_http: bool,
    /// Its own headers, in lower case. With `authorization` among them, OAuth is not used.
    pub headers: BTreeMap<VariableName, Template>,
    /// How to sign in, if it asks for that.
    pub oauth: OAuth,
    /// The proxies and certificate authorities of the shell that added it.
    pub inherited: BTreeMap<VariableName, Template>,
}

/// How to sign in. The default suits a provider that registers clients by itself.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OAuth {
    /// An id that was registered with the provider beforehand.
    pub client_id: Option<String>,
    /// The URL of a client id metadata document, for a provider that takes those.
    pub client_metadata_url: Option<String>,
    /// The scopes to ask for, in place of those that the server names.
    pub scopes: Vec<String>,
    /// The issuer to expect, for a provider whose metadata names another than its own address.
    pub issuer: Option<String>,
    /// Leaves out the `resource` parameter, for a provider that rejects it.
    pub omit_resource: bool,
    /// The redirect URI, for a provider that accepts only one. It must lead to this machine.
    pub redirect_uri: Option<String>,
    /// Signs in as the client itself, with no person and no browser.
    pub client_credentials: bool,
}

impl OAuth {
    /// The name under which the client's secret is kept.
    pub const CLIENT_SECRET: &str = "oauth:client-secret";
}

impl Remote {
    /// The names of the secrets that it needs.
    pub fn secret_names(&self) -> impl Iterator<Item = &str> {
        let values = self.headers.values().chain(self.inherited.values());
        values.chain([&self.url]).flat_map(Template::secret_names)
    }

    /// Names the server and the client that a sign-in is for. Other settings may change under it.
    pub fn account(&self) -> String {
        let OAuth { client_id, issuer, client_credentials, .. } = &self.oauth;
        let [client_id, issuer] =
            [client_id, issuer].map(|text| text.as_deref().unwrap_or_default());
        format!("{}\n{client_id}\n{issuer}\n{client_credentials}", self.url)
    }

    /// The name of the secret by which it proves itself with no person's help, if it has one.
    pub fn credential(&self) -> Option<&str> {
        let headers = || self.headers.keys().map(VariableName::as_str);
        let authorization = headers().find(|name| *name == "authorization");
        authorization
            .or(self.oauth.client_credentials.then_some(OAuth::CLIENT_SECRET))
            .or_else(|| headers().find(|name| credential::is_named_by(name)))
            .or_else(|| self.url.secret_names().next())
    }

    /// `name` in lower case, if a connector may send a header of that name.
    pub fn header_name(name: &str) -> Result<VariableName, Error> {
        let lower = name.trim().to_ascii_lowercase();
        let header = lower.parse().map_err(|_| Error::HeaderName)?;
        if lower.starts_with("mcp-") || RESERVED.contains(&lower.as_str()) {
            return Err(Error::ReservedHeader(header));
        }
        Ok(header)
    }

    /// Checks a header, and has it sent. Returns the name under which its value must be kept.
    pub fn add_header(&mut self, name: &str, value: &str) -> Result<String, Error> {
        let header = Self::header_name(name)?;
        if value.trim().is_empty() || value.trim().contains(char::is_control) {
            return Err(Error::HeaderValue(header));
        }
        let secret = header.to_string();
        self.headers.insert(header, Template::secret(&secret));
        Ok(secret)
    }
}

/// Those of a connector's inherited variables that name a file of certificate authorities.
pub fn roots(inherited: &BTreeMap<VariableName, Template>) -> impl Iterator<Item = &Template> {
    ROOTS.iter().filter_map(|name| inherited.get(*name))
}

/// Those of a shell's variables that an HTTP client needs.
pub(crate) fn for_http(
    mut inherited: BTreeMap<VariableName, Template>,
    working_dir: Option<&Path>,
    secrets: &mut Secrets,
) -> Result<BTreeMap<VariableName, Template>, Error> {
    inherited.retain(|name, _| {
        name.as_str().to_ascii_uppercase().ends_with("_PROXY") || ROOTS.contains(&name.as_str())
    });
    // Whoever reads those files has another working folder.
    for (_, file) in inherited.iter_mut().filter(|(name, _)| ROOTS.contains(&name.as_str())) {
        let path = file.fill(secrets)?;
        if let Some(folder) = working_dir.filter(|_| !path.expose_secret().is_empty()) {
            *file = Template::text(folder.join(path.expose_secret()).to_string_lossy());
        }
    }
    secrets
        .retain(|name, _| inherited.values().flat_map(Template::secret_names).any(|it| it == name));
    Ok(inherited)
}

/// Whether what a person gave for a server is a URL, and not a program.
pub fn is_url(word: &str) -> bool {
    let scheme = word.trim_start().split_once("://").map(|(scheme, _)| scheme);
    scheme.is_some_and(|scheme| scheme.chars().all(|letter| letter.is_ascii_alphabetic()))
}

/// The parts of a [`Draft`](crate::Draft) that only a remote connector has.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct RemoteDraft {
    pub(crate) sse: bool,
    pub(crate) allow_http: bool,
    pub(crate) headers: Vec<(String, Secret)>,
    pub(crate) oauth: OAuth,
    pub(crate) client_secret: Option<Secret>,
}

impl RemoteDraft {
    pub(crate) fn is_empty(&self) -> bool {
        let Self { sse, allow_http, headers, oauth, client_secret } = self;
        let is_plain = *oauth == OAuth::default() && client_secret.is_none();
        is_plain && !sse && !allow_http && headers.is_empty()
    }

    pub(crate) fn finish(
        &self,
        url: Template,
        inherited: BTreeMap<VariableName, Template>,
        secrets: &mut Secrets,
    ) -> Result<Remote, Error> {
        let mut remote = Remote {
            url,
            sse: self.sse,
            allow_http: self.allow_http,
            headers: BTreeMap::new(),
            oauth: self.oauth.clone(),
            inherited,
        };
        for (name, value) in &self.headers {
            let value = value.checked("a header")?;
            secrets.insert(remote.add_header(name, value)?, value.trim().into());
        }
        let client_secret = self.client_secret.iter().map(|secret| secret.0.clone());
        secrets.extend(client_secret.map(|secret| (OAuth::CLIENT_SECRET.to_owned(), secret)));
        Ok(remote)
    }
}
