//! From a remote connector's definition to what its requests are made with.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ferrule_catalog::{OAuth, Remote, Secrets, Template, VariableName, roots};
use ferrule_oauth_loopback::{Account, Flow, MemoryStore, Redirect, RedirectHost, Settings};
use ferrule_vault::ExposeSecret;
use ferrule_wire::Undelivered;
use ferrule_wire::http::HttpError;
use http::{HeaderMap, HeaderValue};
use percent_encoding::percent_decode_str;
use reqwest::{Certificate, ClientBuilder, NoProxy, Proxy};
use url::{Host, Url};

use super::{AUTHORIZATION, RemoteError};
use crate::{Error, limits};

/// A proxy has another machine's loopback.
const LOOPBACK: &str = "localhost,127.0.0.0/8,::1";

type Inherited = BTreeMap<VariableName, Template>;

pub(crate) fn check(remote: &Remote, secrets: &Secrets) -> Result<(), Error> {
    let (settings, http) = (settings(remote, secrets)?, http(&remote.inherited, secrets)?);
    if !is_exposed(&settings.server) {
        // It sends nothing, so the system's roots need not be read.
        Account::new(settings, http.tls_certs_only([]), Arc::new(MemoryStore::default()))
            .map_err(|error| RemoteError::Setting(error.to_string()))?;
    }
    Ok(())
}

/// Whether the server could not be connected to at all.
pub(crate) fn is_gone(failure: &Undelivered) -> bool {
    matches!(failure.cause.downcast_ref(), Some(HttpError::Connect(_) | HttpError::Certificate(_)))
}

pub(crate) fn same_origin(both: [(&Remote, &Secrets); 2]) -> bool {
    let [one, other] = both.map(|(remote, secrets)| url(remote, secrets).map(|url| url.origin()));
    one.is_ok_and(|one| other.is_ok_and(|other| one == other))
}

/// The logins in its URL and its proxies' as they are sent (RFC 7617), named for the leak guard.
pub(crate) fn basic_credentials(remote: &Remote, secrets: &Secrets) -> Secrets {
    let texts = remote.inherited.values().chain([&remote.url]).flat_map(|text| text.fill(secrets));
    let urls = texts.flat_map(|text| Url::parse(text.expose_secret())).filter(has_login);
    let named = urls.enumerate().map(|(index, url)| {
        let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let encoded = STANDARD.encode(percent_decode_str(&login).collect::<Vec<_>>());
        (format!("basic:{index}"), encoded.into())
    });
    named.collect()
}

fn has_login(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}

pub(super) fn url(remote: &Remote, secrets: &Secrets) -> Result<Url, Error> {
    parse(remote.url.fill(secrets)?.expose_secret(), remote.allow_http)
}

pub(crate) fn parse(text: &str, allow_http: bool) -> Result<Url, Error> {
    let url = Url::parse(text).map_err(|error| RemoteError::Url(error.to_string()))?;
    match url.scheme() {
        _ if is_exposed(&url) && !allow_http => Err(RemoteError::Insecure.into()),
        "http" | "https" => Ok(url),
        _ => Err(RemoteError::Url("it is neither https nor http".into()).into()),
    }
}

/// Whether it is plain HTTP to another machine.
pub(super) fn is_exposed(url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    url.scheme() == "http" && !is_loopback
}

pub(super) fn headers(remote: &Remote, secrets: &Secrets) -> Result<HeaderMap, Error> {
    let mut headers = HeaderMap::new();
    for (name, value) in &remote.headers {
        let unusable = || ferrule_catalog::Error::HeaderValue(name.clone());
        let value = HeaderValue::from_str(value.fill(secrets)?.expose_secret().trim());
        let mut value = value.map_err(|_| unusable())?;
        value.set_sensitive(true);
        headers.insert(name.as_str().parse::<http::HeaderName>().map_err(|_| unusable())?, value);
    }
    Ok(headers)
}

/// As [`http`], for requests to `url` alone.
pub(crate) fn http_for(
    url: &Url,
    inherited: &Inherited,
    secrets: &Secrets,
) -> Result<ClientBuilder, Error> {
    let http = http(inherited, secrets)?;
    // If it never leaves this machine, the system's roots need not be read.
    Ok(if url.scheme() == "http" && !is_exposed(url) { http.tls_certs_only([]) } else { http })
}

/// With the proxies and roots that were recorded, and none of this process's own proxies.
pub(super) fn http(inherited: &Inherited, secrets: &Secrets) -> Result<ClientBuilder, Error> {
    let unusable = |what: &str, cause: &dyn std::fmt::Display| RemoteError::Environment {
        what: what.to_owned(),
        cause: cause.to_string(),
    };
    let variable = |name: &str| {
        let spellings = [name.to_ascii_lowercase(), name.to_owned()];
        let values = spellings.iter().filter_map(|name| inherited.get(name.as_str()));
        let mut values = values.filter_map(|value| value.fill(secrets).ok());
        values.find(|value| !value.expose_secret().is_empty())
    };
    let exempt = variable("NO_PROXY").unwrap_or_default();
    // reqwest takes `*` for every name, but for no address.
    let all = if exempt.expose_secret().trim() == "*" { "0.0.0.0/0,::/0" } else { LOOPBACK };
    let exempt = NoProxy::from_string(&format!("{all},{}", exempt.expose_secret()));

    let mut http = reqwest::Client::builder().no_proxy();
    let kinds: [(_, fn(String) -> _); 3] =
        [("HTTPS_PROXY", Proxy::https), ("HTTP_PROXY", Proxy::http), ("ALL_PROXY", Proxy::all)];
    for (name, proxy) in kinds {
        if let Some(address) = variable(name) {
            let proxy = proxy(address.expose_secret().to_owned());
            let proxy = proxy.map_err(|_| unusable(name, &"it is not a proxy's URL"))?;
            http = http.proxy(proxy.no_proxy(exempt.clone()));
        }
    }
    for path in roots(inherited).map(ToString::to_string).filter(|path| !path.is_empty()) {
        let found = fs::metadata(&path).map_err(|error| unusable(&path, &error))?;
        if !found.is_file() || found.len() > limits::AUTHORITIES_BYTES {
            let most = limits::AUTHORITIES_BYTES >> 20;
            return Err(unusable(&path, &format!("it is not a file of at most {most} MiB")).into());
        }
        let pem = fs::read(&path).map_err(|error| unusable(&path, &error))?;
        let roots = Certificate::from_pem_bundle(&pem).map_err(|error| unusable(&path, &error))?;
        http = http.tls_certs_merge(roots);
    }
    Ok(http)
}

/// Whether it brings its own credential, which takes the place of a sign-in.
pub(super) fn has_own_credential(remote: &Remote, url: &Url) -> bool {
    remote.headers.contains_key(AUTHORIZATION) || has_login(url)
}

pub(super) fn settings(remote: &Remote, secrets: &Secrets) -> Result<Settings, Error> {
    let OAuth { client_id, client_metadata_url, scopes, issuer, redirect_uri, .. } = &remote.oauth;
    let mut settings = Settings::new(url(remote, secrets)?);
    "Ferrule".clone_into(&mut settings.client_name);
    settings.client_id.clone_from(client_id);
    settings.client_secret = secrets.get(OAuth::CLIENT_SECRET).cloned();
    settings.scopes.clone_from(scopes);
    settings.issuer.clone_from(issuer);
    settings.send_resource = !remote.oauth.omit_resource;
    if let Some(text) = client_metadata_url {
        let url = Url::parse(text).ok().filter(|url| url.scheme() == "https");
        let unusable =
            RemoteError::Setting("a client id metadata document needs an https URL".into());
        settings.client_metadata_url = Some(url.ok_or(unusable)?);
    }
    if let Some(text) = redirect_uri {
        settings.redirect = redirect(text).ok_or(RemoteError::Setting(
            "a redirect URI must be http://localhost or http://127.0.0.1, with any port and path"
                .into(),
        ))?;
    }
    if remote.oauth.client_credentials {
        settings.flow = Flow::ClientCredentials;
    }
    Ok(settings)
}

fn redirect(text: &str) -> Option<Redirect> {
    let url =
        Url::parse(text).ok().filter(|url| url.scheme() == "http" && url.query().is_none())?;
    let host = match url.host_str()? {
        "localhost" => RedirectHost::Localhost,
        "127.0.0.1" => RedirectHost::Ip,
        _ => return None,
    };
    Some(Redirect { host, port: url.port(), path: url.path().to_owned() })
}
