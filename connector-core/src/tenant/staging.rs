//! Changing a connector's row and its secrets as one, although they are in two stores.
//!
//! The new secrets are first *staged*: sealed beside the old ones, under a random id. The commit that
//! puts this id in the connector's row brings both into force. *Settling* then leaves only what is in
//! force in the vault. No reader waits for that, so it can be done after a crash.

use std::collections::BTreeMap;
use std::sync::Arc;

use ferrule_catalog::{Answers, ConnectorName, Secret, Secrets};
use ferrule_vault::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};

use super::Tenant;
use super::edit::Edit;
use crate::digest::random;
use crate::state::{Entry, Record};
use crate::{Error, Hub};

/// Its name among a connector's secrets. No variable's or header's has a NUL.
const STAGED: &str = "\0staged";

/// What a change leaves in the vault for one connector.
#[derive(Serialize, Deserialize)]
pub(super) struct Staged {
    id: Arc<str>,
    secrets: BTreeMap<String, Secret>,
    /// With `None`, those that it has stay.
    answers: Option<Answers>,
}

impl Staged {
    pub(super) fn new(secrets: Secrets, answers: Option<Answers>) -> Self {
        let secrets = secrets.into_iter().map(|(name, value)| (name, Secret(value))).collect();
        Self { id: random::<8>().into(), secrets, answers }
    }

    pub(super) fn into_secrets(self) -> Secrets {
        self.secrets.into_iter().map(|(name, Secret(value))| (name, value)).collect()
    }

    fn read(json: &SecretString) -> Option<Self> {
        serde_json::from_str(json.expose_secret()).ok()
    }

    fn is_in_force(&self, entry: &Entry) -> bool {
        entry.life.secrets.as_ref() == Some(&self.id)
    }
}

impl Tenant {
    /// The secrets that go with the connector's row.
    pub(crate) async fn secrets(&self, connector: &ConnectorName) -> Result<Secrets, Error> {
        // The row first: settling moves what it names, and a later row has its processes stopped.
        let entry = self.snapshot().connectors.get(connector).cloned();
        let (settled, staged) = self.settled_and_staged(connector).await?;
        let in_force = staged.filter(|staged| entry.is_some_and(|it| staged.is_in_force(&it)));
        Ok(in_force.map_or(settled, Staged::into_secrets))
    }

    pub(super) async fn settled_and_staged(
        &self,
        connector: &ConnectorName,
    ) -> Result<(Secrets, Option<Staged>), Error> {
        let mut settled = self.parts().vault.all(&self.scope(connector)).await?;
        let staged = settled.remove(STAGED).as_ref().and_then(Staged::read);
        Ok((settled, staged))
    }

    /// As [`Tenant::edit`], and the connector has `staged` exactly if the edit is stored. Its processes
    /// are stopped. The caller [holds provisioning](Tenant::hold_provisioning).
    pub(super) async fn edit_with_secrets(
        &self,
        connector: &ConnectorName,
        staged: Staged,
        plan: impl FnOnce(&mut Edit) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let old = self.snapshot().connectors.get(connector).cloned();
        self.stage(connector, &staged).await?;
        self.secrets_changed(Some(connector)).await?;
        let stored = self.edit(|edit| {
            plan(edit)?;
            let mut record = edit.entry(connector.as_str())?.record();
            record.life.secrets = Some(staged.id);
            edit.put(Record::Connector(record));
            Ok(())
        });
        let stored = stored.await;
        if let Some(old) = old {
            old.supervisor.stop().await;
        }
        // A commit that failed may have reached the disk, and would need its secrets after a crash.
        if !matches!(stored, Err(Error::Store(_))) {
            or_later(self.settle_secrets(connector).await);
        }
        stored
    }

    pub(super) async fn stage(
        &self,
        connector: &ConnectorName,
        staged: &Staged,
    ) -> Result<(), Error> {
        self.settle_secrets(connector).await?;
        let json = serde_json::to_string(staged).map_err(|error| Error::Store(error.into()))?;
        Ok(self.parts().vault.set(&self.scope(connector), STAGED, &json.into()).await?)
    }

    /// Ends what has been staged, if anything. Of a connector that has no row, nothing is left.
    pub(super) async fn settle_secrets(&self, connector: &ConnectorName) -> Result<(), Error> {
        let (vault, scope) = (&self.parts().vault, self.scope(connector));
        let Some(json) = vault.get(&scope, STAGED).await? else { return Ok(()) };
        // An edit waits for a commit whose caller has given up on it.
        let entry = self.edit(|edit| Ok(edit.connectors.get(connector).cloned())).await?;
        match (entry, Staged::read(&json)) {
            (Some(entry), Some(staged)) if staged.is_in_force(&entry) => {
                if let Some(answers) = &staged.answers {
                    self.keep_answers(connector, answers).await?;
                }
                vault.replace_all(&scope, &staged.into_secrets()).await?;
            }
            (Some(_), _) => drop(vault.remove(&scope, STAGED).await?),
            (None, _) => {
                // The secrets go first, so that a home which cannot be deleted keeps none alive.
                let reminder = Secrets::from([(STAGED.to_owned(), SecretString::default())]);
                vault.replace_all(&scope, &reminder).await?;
                self.clear_belongings(connector).await?;
                vault.remove(&scope, STAGED).await?;
            }
        }
        self.secrets_changed(None).await
    }

    /// Deletes all that is kept under a connector's name, but for its rows and its secrets.
    pub(super) async fn clear_belongings(&self, connector: &ConnectorName) -> Result<(), Error> {
        self.replace_tokens(connector, &Secrets::new()).await?;
        self.keep_answers(connector, &Answers::default()).await?;
        self.parts().homes.remove(self.id(), connector).await
    }
}

impl Hub {
    /// Settles each change that a crash has cut short. The hub opens even if that cannot be done.
    pub(crate) async fn settle_interrupted(&self) {
        let vault = &self.parts().vault;
        let settle = async |scope: &str| {
            if let Some((connector, tenant)) = scope.split_once('/')
                && let Ok(connector) = connector.parse()
                && vault.get(scope, STAGED).await?.is_some()
            {
                let tenant = self.tenant(tenant);
                let _provisioning = tenant.hold_provisioning().await?;
                tenant.settle_secrets(&connector).await?;
            }
            Ok(())
        };
        match vault.scopes().await {
            Ok(scopes) => {
                for scope in scopes {
                    or_later(settle(&scope).await);
                }
            }
            Err(error) => or_later(Err(error.into())),
        }
    }
}

fn or_later(settled: Result<(), Error>) {
    if let Err(error) = settled {
        tracing::warn!(%error, "what a change left unused stays until the next start");
    }
}
