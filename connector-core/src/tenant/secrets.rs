//! A connector's secrets. Nothing here returns one to the caller.

use std::sync::Arc;

use ferrule_catalog::{ConnectorName, Definition, Launch, Secrets, Template};
use ferrule_vault::{ExposeSecret, SecretString};

use super::Tenant;
use crate::audit::Change;
use crate::state::{ConnectorRecord, Record};
use crate::{Error, Unknown, limits};

impl Tenant {
    /// The names of a connector's secrets.
    pub async fn secret_names(&self, connector: &str) -> Result<Vec<String>, Error> {
        let connector = self.snapshot().connector(connector)?.name().clone();
        Ok(self.secrets(&connector).await?.into_keys().collect())
    }

    /// Sets a secret. A new name becomes a variable of the connector's program. The connector is
    /// stopped, and has the value when it next starts.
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
        self.parts().vault.set(&self.scope(entry.name()), name, value).await?;
        let change = Change::SecretSet { connector: entry.name().clone(), name: name.to_owned() };
        let redefined = self.redefine(definition, change).await;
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
        let change = Change::SecretRemoved { connector, name: name.to_owned() };
        let redefined = self.redefine(definition, change).await;
        // The secret goes also when only the audit record failed.
        if !matches!(redefined, Ok(()) | Err(Error::Audit(_))) {
            return redefined;
        }
        let removed = self.parts().vault.remove(&self.scope(entry.name()), name).await;
        entry.supervisor.stop().await;
        removed?;
        redefined
    }

    pub(crate) async fn secrets(&self, connector: &ConnectorName) -> Result<Secrets, Error> {
        Ok(self.parts().vault.all(&self.scope(connector)).await?)
    }

    /// What the vault binds a connector's secrets to. A connector's name has no slash.
    pub(super) fn scope(&self, connector: &ConnectorName) -> String {
        format!("{connector}/{}", self.id())
    }

    async fn redefine(&self, definition: Definition, change: Change) -> Result<(), Error> {
        self.edit(|snapshot, edit| {
            let enabled = snapshot.connector(definition.name.as_str())?.enabled;
            edit.put(Record::Connector(ConnectorRecord {
                definition: Arc::new(definition),
                enabled,
            }))
            .audit(change);
            Ok(())
        })
        .await
    }
}
