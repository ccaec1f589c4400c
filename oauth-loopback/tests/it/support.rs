//! A well-behaved server and provider, which each test then spoils in one way.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ferrule_oauth_loopback::{Account, Error, MemoryStore, Settings, SignIn, TokenStore};
use http::header::WWW_AUTHENTICATE;
use http::{HeaderMap, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use url::Url;

use crate::site::{Answer, Site};

pub(crate) const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource/mcp";
pub(crate) const PROVIDER_METADATA: &str = "/.well-known/oauth-authorization-server";

/// Asserts that a result is an error of this shape, and gives its message.
macro_rules! fails {
    ($result:expr, $shape:pat $(if $guard:expr)?) => {{
        let error = $result.unwrap_err();
        assert!(matches!(&error, $shape $(if $guard)?), "{error:?}");
        error.to_string()
    }};
}
pub(crate) use fails;

pub(crate) struct World {
    pub(crate) server: Site,
    pub(crate) provider: Site,
    pub(crate) store: Arc<MemoryStore>,
}

impl World {
    pub(crate) async fn new() -> Self {
        let (server, provider) = (Site::start().await, Site::start().await);
        let world = Self { server, provider, store: Arc::default() };
        world.describe_server(json!({}));
        world.describe_provider(json!({}));
        act_as_provider(&world.provider);
        world
    }

    pub(crate) fn describe_server(&self, changes: Value) {
        let usual = resource_metadata(&self.server.url("/mcp"), &self.provider.origin);
        self.server.serve(RESOURCE_METADATA, &merge(usual, changes));
    }

    pub(crate) fn describe_provider(&self, changes: Value) {
        let usual = provider_metadata(&self.provider.origin);
        self.provider.serve(PROVIDER_METADATA, &merge(usual, changes));
    }

    pub(crate) fn settings(&self) -> Settings {
        Settings::new(self.server.url("/mcp").parse().unwrap())
    }

    pub(crate) fn account(&self) -> Account {
        self.account_with(|_| ())
    }

    pub(crate) fn account_with(&self, change: impl FnOnce(&mut Settings)) -> Account {
        let mut settings = self.settings();
        change(&mut settings);
        account(settings, self.store.clone())
    }

    pub(crate) async fn signed_in(&self) -> Account {
        let account = self.account();
        sign_in(&account).await.unwrap();
        account
    }
}

pub(crate) fn account(settings: Settings, store: Arc<dyn TokenStore>) -> Account {
    Account::new(settings, Site::client(), store).unwrap()
}

pub(crate) fn known_client(settings: &mut Settings) {
    (settings.client_id, settings.client_secret) = (Some("known".into()), Some("hunter2".into()));
}

pub(crate) fn resource_metadata(resource: &str, issuer: &str) -> Value {
    json!({ "resource": resource, "authorization_servers": [issuer] })
}

pub(crate) fn provider_metadata(issuer: &str) -> Value {
    let origin = Url::parse(issuer).unwrap().origin().ascii_serialization();
    json!({
        "issuer": issuer,
        "authorization_endpoint": format!("{origin}/authorize"),
        "token_endpoint": format!("{origin}/token"),
        "registration_endpoint": format!("{origin}/register"),
        "revocation_endpoint": format!("{origin}/revoke"),
        "code_challenge_methods_supported": ["S256"],
    })
}

/// Registers `client-1`, `client-2` and so on, and issues tokens numbered likewise.
pub(crate) fn act_as_provider(site: &Site) {
    let clients = AtomicUsize::new(1);
    site.on("/register", move |_| {
        let number = clients.fetch_add(1, Ordering::Relaxed);
        Answer::json(201, &json!({ "client_id": format!("client-{number}") }))
    });
    site.answer("/revoke", Answer::status(200));
    issue_tokens(site, 1, json!({}));
}

pub(crate) fn issue_tokens(site: &Site, first: usize, changes: Value) {
    let next = AtomicUsize::new(first);
    site.on("/token", move |seen| {
        if seen.field("refresh_token").is_some_and(|token| !token.starts_with("refresh-")) {
            return refusal("invalid_grant");
        }
        let number = next.fetch_add(1, Ordering::Relaxed);
        let tokens = json!({
            "access_token": format!("access-{number}"),
            "refresh_token": format!("refresh-{number}"),
            "token_type": "Bearer",
            "expires_in": 3600,
        });
        Answer::json(200, &merge(tokens, changes.clone()))
    });
}

pub(crate) fn refusal(code: &str) -> Answer {
    Answer::json(400, &json!({ "error": code }))
}

/// A null removes its field.
pub(crate) fn merge(mut usual: Value, changes: Value) -> Value {
    let Value::Object(changes) = changes else { panic!("changes are an object") };
    let fields = usual.as_object_mut().unwrap();
    fields.extend(changes);
    fields.retain(|_, value| !value.is_null());
    usual
}

pub(crate) fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

/// Where the provider would send the browser, with the right state and `query`.
pub(crate) fn redirect(sign_in: &SignIn, query: &str) -> String {
    let [uri, state] =
        ["redirect_uri", "state"].map(|name| parameter(sign_in.url(), name).unwrap());
    format!("{uri}?state={state}&{query}")
}

pub(crate) async fn visit(url: &str) -> reqwest::Result<StatusCode> {
    Ok(Site::client().build()?.get(url).send().await?.status())
}

/// Signs in as a person who consents, and returns the address that they were sent to.
pub(crate) async fn sign_in(account: &Account) -> Result<Url, Error> {
    let sign_in = account.begin().await?;
    visit(&redirect(&sign_in, "code=the-code")).await.unwrap();
    sign_in.wait().await.map(|()| sign_in.url().clone())
}

pub(crate) async fn token(account: &Account) -> String {
    account.token().await.unwrap().unwrap().expose_secret().to_owned()
}

/// Tells `account` that the server answered `used` with `status` and `challenge`.
pub(crate) async fn challenge(
    account: &Account,
    used: Option<&str>,
    status: u16,
    challenge: &str,
) -> Result<Option<String>, Error> {
    let headers =
        HeaderMap::from_iter([(WWW_AUTHENTICATE, challenge.as_bytes().try_into().unwrap())]);
    let (used, status) = (used.map(SecretString::from), StatusCode::from_u16(status).unwrap());
    let retry = account.refused(used.as_ref(), status, &headers).await?;
    Ok(retry.map(|token| token.expose_secret().to_owned()))
}

pub(crate) async fn reject(account: &Account, used: &str) -> Result<String, Error> {
    challenge(account, Some(used), 401, r#"Bearer error="invalid_token""#).await.map(Option::unwrap)
}

pub(crate) async fn demand(account: &Account, used: &str, scope: &str) -> Result<String, Error> {
    let text = format!(r#"Bearer error="insufficient_scope", scope="{scope}""#);
    challenge(account, Some(used), 403, &text).await.map(Option::unwrap)
}

/// Polls `account` as a busy host does, until `is_done`. Expiry goes by the wall clock.
pub(crate) async fn poll_token(
    account: &Account,
    is_done: impl Fn(&Result<Option<SecretString>, Error>) -> bool,
) -> Result<Option<SecretString>, Error> {
    let poll = async {
        loop {
            match account.token().await {
                outcome if is_done(&outcome) => return outcome,
                _ => tokio::time::sleep(std::time::Duration::from_millis(10)).await,
            }
        }
    };
    ferrule_testkit::promptly("the token is due", poll).await
}
