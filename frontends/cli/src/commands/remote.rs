//! Remote connectors: their options at `add`, and their rows in `get`.

use clap::Args;
use ferrule_connector_core::catalog::{OAuth, Remote};
use ferrule_connector_core::vault::ExposeSecret;
use ferrule_connector_core::{Auth, Draft};

use crate::error::{Error, Result};
use crate::ui::{self, row};

pub(super) const HEADING: &str = "For a URL";

#[derive(Args)]
#[group(id = "remote")]
#[command(next_help_heading = HEADING)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub(crate) struct Options {
    /// A header for every request, kept in the vault. With K alone, it is asked for
    #[arg(long, value_name = "K: V")]
    header: Vec<String>,
    /// Allow plain http to another machine
    #[arg(long)]
    allow_http: bool,
    /// An OAuth client that you have registered with the provider
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// Ask for that client's secret, or read it from standard input
    #[arg(long, requires = "client_id")]
    client_secret: bool,
    /// Sign in as that client itself, with no browser
    #[arg(long, requires = "client_secret")]
    client_credentials: bool,
    /// A client id metadata document, for a provider that takes those
    #[arg(long, value_name = "URL")]
    client_metadata: Option<String>,
    /// The scopes to ask for, in place of those that the server names
    #[arg(long, value_name = "SCOPES")]
    scope: Vec<String>,
    /// The issuer to expect, if the provider's metadata names another than its address
    #[arg(long, value_name = "URL")]
    issuer: Option<String>,
    /// Send no `resource` parameter, for a provider that rejects it
    #[arg(long)]
    no_resource: bool,
    /// Where the browser returns to [default: any port of 127.0.0.1, at /callback]
    #[arg(long, value_name = "URL")]
    redirect_uri: Option<String>,
}

impl Options {
    pub(super) fn apply(&self, mut draft: Draft) -> Result<Draft> {
        let read =
            |what: &str| ui::read_secret(what).map(|value| value.0.expose_secret().to_owned());
        for (header, position) in self.header.iter().zip(1..) {
            draft = match header.split_once(':') {
                Some((name, value)) => draft.header(name, value),
                // It is not quoted, since it may be a secret that lost its name.
                None if header.contains([' ', '=']) => {
                    return Err(Error::usage(format!("--header number {position} is not `K: V`")));
                }
                None => draft.header(header, read(&format!("The value of header {position}"))?),
            };
        }
        if self.client_secret {
            draft = draft.client_secret(read("The client secret")?);
        }
        let scopes = self.scope.iter().flat_map(|scopes| scopes.split_whitespace());
        let draft = draft.oauth(OAuth {
            client_id: self.client_id.clone(),
            client_metadata_url: self.client_metadata.clone(),
            scopes: scopes.map(str::to_owned).collect(),
            issuer: self.issuer.clone(),
            omit_resource: self.no_resource,
            redirect_uri: self.redirect_uri.clone(),
            client_credentials: self.client_credentials,
        });
        Ok(if self.allow_http { draft.allow_http() } else { draft })
    }
}

pub(super) fn rows(
    Remote { url, headers, oauth, inherited, .. }: &Remote,
    auth: Auth,
) -> Vec<[String; 2]> {
    let mut rows = vec![row("URL", url.to_string())];
    rows.extend(headers.iter().map(|(name, value)| row("Header", format!("{name}: {value}"))));
    let settings = [
        ("Sign-in", (auth == Auth::SignedIn).then(|| "signed in".to_owned())),
        ("Client id", oauth.client_id.clone().or(oauth.client_metadata_url.clone())),
        ("Flow", oauth.client_credentials.then(|| "client credentials".to_owned())),
        ("Scopes", Some(oauth.scopes.join(" ")).filter(|scopes| !scopes.is_empty())),
        ("Issuer", oauth.issuer.clone()),
        ("Resource", oauth.omit_resource.then(|| "not sent".to_owned())),
        ("Redirect", oauth.redirect_uri.clone()),
    ];
    rows.extend(settings.into_iter().filter_map(|(label, value)| Some(row(label, value?))));
    rows.extend(inherited.iter().map(|(name, value)| row("From shell", format!("{name}={value}"))));
    rows
}
