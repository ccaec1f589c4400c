//! A connector's secrets. Nothing here returns one to the caller.

use std::collections::BTreeMap;
use std::sync::Arc;

use ferrule_catalog::{ConnectorName, Definition, Launch, Secrets, Template};
use ferrule_vault::{ExposeSecret, SecretString};

use super::Tenant;
use crate::audit::Change;
use crate::leak::LeakGuard;
use crate::sandbox::Revision;
use crate::state::Record;
use crate::{Error, Unknown, limits};

impl Tenant {
    /// The names of a connector's secrets.
    pub async fn secret_names(&self, connector: &str) -> Result<Vec<String>, Error> {
        let connector = self.snapshot().connector(connector)?.name().clone();
        Ok(self.secrets(&connector).await?.into_keys().collect())
    }

    /// Sets a secret. A new name becomes a variable of the connector's program. The connector is
    /// stopped, and has the value when it next starts. Its sandbox trades the hosts and paths of the
    /// old value for those of the new.
    pub async fn set_secret(
        &self,
        connector: &str,
        name: &str,
        value: &SecretString,
    ) -> Result<(), Error> {
        if value.expose_secret().len() >= limits::SECRET_BYTES
            || value.expose_secret().contains('\0')
        {
            return Err(Error::SecretValue);
        }
        let _provisioning = self.0.provisioning.lock().await;
        let entry = self.snapshot().connector(connector)?.clone();
        let mut definition = Definition::clone(&entry.definition);
        if let Launch::Command(command) = &mut definition.launch
            && !command.secret_names().any(|used| used == name)
        {
            command.env.insert(name.parse()?, Template::secret(name));
        }
        let revision = self.revision(&entry, &definition, name, Some(value)).await?;
        self.parts().vault.set(&self.scope(entry.name()), name, value).await?;
        self.guard_credentials(None).await?;
        let change = Change::SecretSet { connector: entry.name().clone(), name: name.to_owned() };
        let redefined = self.redefine(definition, revision, change).await;
        entry.supervisor.stop().await;
        redefined
    }

    /// Removes a secret and the variable that held it, and stops the connector.
    pub async fn remove_secret(&self, connector: &str, name: &str) -> Result<(), Error> {
        let _provisioning = self.0.provisioning.lock().await;
        let entry = self.snapshot().connector(connector)?.clone();
        let connector = entry.name().clone();
        let secrets = self.secrets(&connector).await?;
        if !secrets.contains_key(name) {
            return Err(Unknown::new("secret", name, secrets.keys().map(String::as_str)).into());
        }
        let mut definition = Definition::clone(&entry.definition);
        if let Launch::Command(command) = &mut definition.launch {
            command.env.remove(name);
            if command.secret_names().any(|used| used == name) {
                return Err(Error::SecretInUse { connector, name: name.to_owned() });
            }
        }
        let revision = self.revision(&entry, &definition, name, None).await?;
        let change = Change::SecretRemoved { connector, name: name.to_owned() };
        let redefined = self.redefine(definition, revision, change).await;
        // The secret goes also when only the audit record failed.
        if !matches!(redefined, Ok(()) | Err(Error::Audit(_))) {
            return redefined;
        }
        let removed = self.parts().vault.remove(&self.scope(entry.name()), name).await;
        entry.supervisor.stop().await;
        removed?;
        self.guard_credentials(None).await?;
        redefined
    }

    pub(crate) async fn secrets(&self, connector: &ConnectorName) -> Result<Secrets, Error> {
        Ok(self.parts().vault.all(&self.scope(connector)).await?)
    }

    /// The connector need not be stored yet.
    pub(super) async fn replace_secrets(
        &self,
        connector: &ConnectorName,
        secrets: &Secrets,
    ) -> Result<(), Error> {
        self.parts().vault.replace_all(&self.scope(connector), secrets).await?;
        self.guard_credentials(Some(connector)).await
    }

    /// What the vault binds a connector's secrets to. A connector's name has no slash.
    fn scope(&self, connector: &ConnectorName) -> String {
        format!("{connector}/{}", self.id())
    }

    /// Has the leak guard match the vault again, with the connector `adding` too.
    pub(crate) async fn guard_credentials(
        &self,
        adding: Option<&ConnectorName>,
    ) -> Result<(), Error> {
        let mut secrets = BTreeMap::new();
        for connector in self.snapshot().connectors.keys().chain(adding) {
            secrets.insert(connector.clone(), self.secrets(connector).await?);
        }
        let guard = LeakGuard::new(&secrets).map_err(|error| Error::Store(error.into()))?;
        self.0.leak_guard.store(guard.into());
        Ok(())
    }

    /// Takes only the launch from `definition`, since a mark may have changed the rest meanwhile.
    async fn redefine(
        &self,
        definition: Definition,
        revision: Option<Revision>,
        change: Change,
    ) -> Result<(), Error> {
        self.edit(|edit| {
            let mut record = edit.entry(definition.name.as_str())?.record();
            Arc::make_mut(&mut record.definition).launch = definition.launch;
            if let Some(revision) = &revision {
                Arc::make_mut(&mut record.footprint).revise(revision);
            }
            edit.put(Record::Connector(record)).audit(change);
            Ok(())
        })
        .await
    }
}
