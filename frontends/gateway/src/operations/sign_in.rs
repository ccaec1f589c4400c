//! Signing connectors in and out.

use async_trait::async_trait;
use ferrule_connector_core::oauth::{Browser, SignedOut};
use ferrule_connector_core::vault::ExposeSecret;
use ferrule_connector_core::{BoxError, ConnectorInfo};
use tokio::sync::mpsc;
use url::Url;

use super::Access::{Anyone, Operator};
use super::Secret;

operations! { |hub, progress|
    /// Signs a connector in. The provider's address is its news of progress, and closing the connection ends it.
    SignIn { connector: String } -> ConnectorInfo, Operator => hub.sign_in(&connector, &Announcing(progress)).await?;
    /// Completes the sign-in that is under way. Only its own redirect does.
    PasteRedirect { connector: String, redirect: Secret } -> (), Anyone =>
        hub.paste_redirect(&connector, redirect.0.expose_secret()).await?;
    /// Signs a connector out. It says whether anyone was signed in, and why the provider may still honour the tokens.
    SignOut { connector: String } -> (bool, Option<String>), Operator => match hub.sign_out(&connector).await? {
        SignedOut::NothingSaved => (false, None),
        SignedOut::Revoked => (true, None),
        SignedOut::Unconfirmed(doubt) => (true, Some(doubt)),
    };
}

/// The daemon has no browser, so the client that asked for a sign-in is told the address.
struct Announcing(mpsc::Sender<String>);

#[async_trait]
impl Browser for Announcing {
    async fn open(&self, url: &Url) -> Result<(), BoxError> {
        Ok(self.0.send(url.to_string()).await?)
    }
}
