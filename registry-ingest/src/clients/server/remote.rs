//! A server that has a URL.

use std::collections::BTreeMap;

use ferrule_catalog::{Definition, Draft, Error, OAuth, VariableName};
use serde::Serialize;
use url::{Host, Url};

use super::values::Values;
use crate::clients::fields::Fields;
use crate::clients::listed::URLS;
use crate::clients::{Note, Problem};

#[derive(Default, Serialize)]
pub(super) struct Remote {
    pub(super) url: String,
    pub(super) sse: bool,
    pub(super) allow_http: bool,
    pub(super) headers: BTreeMap<String, String>,
    pub(super) oauth: OAuth,
    pub(super) client_secret: Option<String>,
    /// Variables that may name a proxy or certificate authorities.
    pub(super) env: BTreeMap<String, String>,
}

impl Remote {
    pub(super) fn read(fields: Fields<'_>, values: &mut Values<'_>) -> Result<Self, Problem> {
        let provider = fields.text(&["authProviderType"])?.filter(|it| *it != "dynamic_discovery");
        let helper = fields.get(&["headersHelper", "http_headers_helper"]).map(|(name, _)| name);
        if let Some(field) = helper.or(provider.map(|_| "authProviderType")) {
            return Err(Problem::Unsupported(format!("its `{field}`")));
        }
        let mut remote = Self::at(&values.fill(fields.text(URLS)?.unwrap_or_default())?)?;
        remote.sse = fields.text(&["type", "transport"]).is_ok_and(|kind| kind == Some("sse"));
        remote.allow_plain_http(values);
        remote.check_resource(fields.text(&["oauth_resource"])?)?;

        for (name, value) in fields.pairs(&["headers", "http_headers"])? {
            remote.add_header(name, &values.fill(value)?, values)?;
        }
        let named = fields.pairs(&["env_http_headers"])?.into_iter().map(|pair| (pair, ""));
        let bearer = fields.text(&["bearer_token_env_var"])?;
        let bearer = bearer.map(|variable| (("Authorization", variable), "Bearer "));
        for ((name, variable), scheme) in named.chain(bearer) {
            // People put the token itself here, and it must not reach a report.
            if variable.parse::<VariableName>().is_err()
                || !ferrule_catalog::credential::find("", variable).is_empty()
            {
                return Err(Problem::field(name, "given by the name of a variable"));
            }
            remote.add_header(name, &[scheme, &values.variable(variable)?].concat(), values)?;
        }
        remote.sign_in_as(fields.inner(&["oauth", "auth"]), |text| values.fill(text))?;
        remote.oauth.scopes.extend(fields.list(&["scopes"])?.into_iter().flatten());
        Ok(remote)
    }

    pub(super) fn at(url: &str) -> Result<Self, Problem> {
        match Url::parse(url.trim()).as_ref().map(Url::scheme) {
            Ok("http" | "https") => Ok(Self { url: url.trim().to_owned(), ..Self::default() }),
            Ok(kind @ ("ws" | "wss" | "unix" | "pipe")) => {
                Err(Problem::Unsupported(format!("its `{kind}:` transport")))
            }
            _ => Err(Problem::field("url", "an address that starts with https://")),
        }
    }

    /// Its client sent it all in the clear, and the report says that this goes on.
    pub(super) fn allow_plain_http(&mut self, values: &mut Values<'_>) {
        let is_afar = |url: Url| match url.host().filter(|_| url.scheme() == "http") {
            Some(Host::Domain(name)) => name != "localhost",
            Some(Host::Ipv4(address)) => !address.is_loopback(),
            Some(Host::Ipv6(address)) => !address.is_loopback(),
            None => false,
        };
        if Url::parse(&self.url).is_ok_and(is_afar) {
            self.allow_http = true;
            values.note(Note::PlainHttp);
        }
    }

    /// A sign-in here is for the resource that the server names, and cannot be for another.
    pub(super) fn check_resource(&self, resource: Option<&str>) -> Result<(), Problem> {
        let origin = |url| Url::parse(url).ok().map(|url| url.origin());
        if resource.is_some_and(|resource| origin(resource) != origin(&self.url)) {
            return Err(Problem::Unsupported("its own OAuth resource".to_owned()));
        }
        Ok(())
    }

    pub(super) fn add_header(
        &mut self,
        name: &str,
        value: &str,
        values: &mut Values<'_>,
    ) -> Result<(), Problem> {
        let (name, value) = (name.trim().to_ascii_lowercase(), value.trim());
        match ferrule_catalog::Remote::header_name(&name) {
            Ok(_) if !value.is_empty() => drop(self.headers.insert(name, value.to_owned())),
            Ok(_) | Err(Error::ReservedHeader(_)) => values.note(Note::Header(name)),
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    /// Takes over what `client` says of an OAuth client.
    pub(super) fn sign_in_as(
        &mut self,
        client: Fields<'_>,
        mut fill: impl FnMut(&str) -> Result<String, Problem>,
    ) -> Result<(), Problem> {
        let scopes = client.list(&["scopes", "scope"])?.into_iter().flatten();
        self.oauth.scopes.extend(scopes.map(|it| fill(&it)).collect::<Result<Vec<_>, _>>()?);
        let mut text = |names| client.text(names)?.map(&mut fill).transpose();
        let port = text(&["callbackPort", "callback_port"])?;
        let at_port = port.map(|port| format!("http://localhost:{port}/callback"));
        let found = [
            (&mut self.oauth.client_id, text(&["clientId", "client_id", "CLIENT_ID"])?),
            (&mut self.client_secret, text(&["clientSecret", "client_secret", "CLIENT_SECRET"])?),
            (&mut self.oauth.redirect_uri, text(&["redirectUri", "redirect_uri"])?.or(at_port)),
        ];
        for (setting, value) in found {
            *setting = value.or(setting.take());
        }
        Ok(())
    }

    pub(super) fn draft<'a>(
        &'a self,
        name: &str,
        shell: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Draft {
        let own = self.env.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let draft = Definition::remote(name, &self.url)
            .added_from(shell.into_iter().chain(own), None)
            .oauth(self.oauth.clone());
        let draft = if self.sse { draft.sse() } else { draft };
        let draft = if self.allow_http { draft.allow_http() } else { draft };
        let draft = self.client_secret.iter().fold(draft, Draft::client_secret);
        self.headers.iter().fold(draft, |draft, (name, value)| draft.header(name, value))
    }
}
