//! A connector's secrets. Nothing here returns one to the caller.

use std::sync::Arc;

use ferrule_catalog::{
    Answers, ConnectorName, Definition, Launch, OAuth, Secrets, Template, VariableName,
};
use ferrule_vault::{ExposeSecret, SecretString};

use super::staging::Staged;
use super::{SharedNames, Tenant};
use crate::audit::Change;
use crate::leak::LeakGuard;
use crate::sandbox::Revision;
use crate::state::Record;
use crate::{Error, Unknown, limits, remote};

const ANSWERS: &str = "answers";

impl Tenant {
    /// The names of a connector's secrets. Here, and in setting and removing one, `@NAME` stands for
    /// the integration `NAME`, whose secrets its connectors share.
    pub async fn secret_names(&self, connector: &str) -> Result<Vec<String>, Error> {
        if let Some(integration) = self.holder(connector)? {
            return Ok(self.shared_secrets(integration).await?.into_keys().collect());
        }
        let connector = self.snapshot().connector(connector)?.name().clone();
        Ok(self.secrets(&connector).await?.into_keys().collect())
    }

    /// Sets a secret. A new name becomes a variable of its program, or a header of its requests. It is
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
        if let Some(integration) = self.holder(connector)? {
            let new = [(name.parse::<VariableName>()?.to_string(), value.clone())].into();
            return self.share_secrets(integration, new, self.parts().environment.iter()).await;
        }
        let _provisioning = self.hold_provisioning().await?;
        let entry = self.snapshot().connector(connector)?.clone();
        self.refuse_shared(&entry, name)?;
        let mut definition = Definition::clone(&entry.definition);
        let name = &match &mut definition.launch {
            Launch::Command(command) if !command.secret_names().any(|used| used == name) => {
                command.env.insert(name.parse()?, Template::secret(name));
                name.to_owned()
            }
            // Only a header's name has no colon.
            Launch::Remote(remote)
                if name != OAuth::CLIENT_SECRET
                    && !(name.contains(':') && remote.secret_names().any(|used| used == name)) =>
            {
                remote.add_header(name, value.expose_secret())?
            }
            _ => name.to_owned(),
        };
        let revision = self.revision(&entry, &definition, name, Some(value)).await?;
        let mut secrets = self.secrets(entry.name()).await?;
        secrets.insert(name.clone(), value.clone());
        let change = Change::SecretSet { connector: entry.name().clone(), name: name.to_owned() };
        self.redefine(definition, secrets, revision, change).await
    }

    /// Removes a secret and the variable or header that held it, and stops the connector.
    pub async fn remove_secret(&self, connector: &str, name: &str) -> Result<(), Error> {
        if let Some(integration) = self.holder(connector)? {
            return self.remove_shared_secret(integration, name).await;
        }
        let _provisioning = self.hold_provisioning().await?;
        let entry = self.snapshot().connector(connector)?.clone();
        let connector = entry.name().clone();
        let mut secrets = self.secrets(&connector).await?;
        if secrets.remove(name).is_none() {
            return Err(Unknown::new("secret", name, secrets.keys().map(String::as_str)).into());
        }
        let mut definition = Definition::clone(&entry.definition);
        let is_in_use = match &mut definition.launch {
            Launch::Command(command) => {
                command.env.remove(name);
                command.secret_names().any(|used| used == name)
            }
            Launch::Remote(remote) => {
                remote.headers.remove(name);
                remote.secret_names().any(|used| used == name)
            }
            Launch::Hosted(hosted) => {
                hosted.inherited.values().flat_map(Template::secret_names).any(|used| used == name)
            }
        };
        if is_in_use {
            return Err(Error::SecretInUse { connector, name: name.to_owned() });
        }
        let revision = self.revision(&entry, &definition, name, None).await?;
        let change = Change::SecretRemoved { connector, name: name.to_owned() };
        self.redefine(definition, secrets, revision, change).await
    }

    /// While this is held, no definition is stored apart from its secrets.
    pub(crate) async fn hold_provisioning(&self) -> Result<impl Send + Sync, Error> {
        let held = (self.0.provisioning.lock().await, self.exclude_others("provisioning").await?);
        if let Some(replica) = self.replica() {
            replica.catch_up().await?;
        }
        Ok(held)
    }

    /// Has the leak guard of every replica follow a change to the vault.
    pub(crate) async fn secrets_changed(
        &self,
        adding: Option<&ConnectorName>,
    ) -> Result<(), Error> {
        self.guard_credentials(adding).await?;
        if self.replica().is_none() {
            return Ok(());
        }
        self.edit(|edit| {
            edit.put(Record::Secrets);
            Ok(())
        })
        .await
    }

    /// What a sign-in has left, which is apart from the secrets that the operator sets.
    pub(crate) async fn tokens(&self, connector: &ConnectorName) -> Result<Secrets, Error> {
        Ok(self.parts().vault.all(&self.token_scope(connector)).await?)
    }

    pub(crate) async fn replace_tokens(
        &self,
        connector: &ConnectorName,
        tokens: &Secrets,
    ) -> Result<(), Error> {
        if tokens.is_empty() && self.tokens(connector).await?.is_empty() {
            return Ok(());
        }
        self.parts().vault.replace_all(&self.token_scope(connector), tokens).await?;
        self.secrets_changed(None).await
    }

    /// The answers other than keys that a connector was made with. One may be a URL with a password.
    pub(super) async fn answers(&self, connector: &ConnectorName) -> Result<Answers, Error> {
        let kept = self.parts().vault.get(&self.answer_scope(connector), ANSWERS).await?;
        Ok(kept
            .and_then(|json| serde_json::from_str(json.expose_secret()).ok())
            .unwrap_or_default())
    }

    pub(super) async fn keep_answers(
        &self,
        connector: &ConnectorName,
        answers: &Answers,
    ) -> Result<(), Error> {
        if answers.is_empty() && self.answers(connector).await?.is_empty() {
            return Ok(());
        }
        let json = serde_json::to_string(answers).map_err(|error| Error::Store(error.into()))?;
        let kept = (!answers.is_empty()).then(|| (ANSWERS.to_owned(), json.into()));
        let (scope, kept) = (self.answer_scope(connector), Secrets::from_iter(kept));
        Ok(self.parts().vault.replace_all(&scope, &kept).await?)
    }

    fn answer_scope(&self, connector: &ConnectorName) -> String {
        format!("answers:{}", self.scope(connector))
    }

    fn token_scope(&self, connector: &ConnectorName) -> String {
        format!("oauth:{}", self.scope(connector))
    }

    /// What the vault binds a connector's secrets to. A connector's name has no slash or colon.
    pub(super) fn scope(&self, connector: &ConnectorName) -> String {
        format!("{connector}/{}", self.id())
    }

    /// Has the leak guard match the vault again, with the connector `adding` too.
    pub(crate) async fn guard_credentials(
        &self,
        adding: Option<&ConnectorName>,
    ) -> Result<(), Error> {
        let (mut guarded, mut secrets) = (self.0.guarded.lock().await, Vec::new());
        guarded.extend(self.snapshot().connectors.keys().chain(adding).cloned());
        for connector in guarded.iter() {
            // Staged ones too, since they come into force without a word to the guard.
            let (settled, staged) = self.settled_and_staged(connector).await?;
            for mut all in [settled].into_iter().chain(staged.map(Staged::into_secrets)) {
                if let Some(entry) = self.snapshot().connectors.get(connector)
                    && let Launch::Remote(remote) = &entry.definition.launch
                {
                    all.extend(remote::basic_credentials(remote, &all));
                }
                secrets.push((connector.clone(), all));
            }
            let mut tokens = self.tokens(connector).await?;
            tokens.retain(|name, _| name.contains(':'));
            secrets.push((connector.clone(), tokens));
        }
        secrets.retain(|(_, all)| !all.is_empty());
        *guarded = secrets.iter().map(|(connector, _)| connector.clone()).collect();
        let (mut shared, mut names) = (Vec::new(), SharedNames::new());
        for integration in self.parts().integrations.keys() {
            let all = self.shared_secrets(integration).await?;
            names.insert(integration, all.keys().cloned().collect());
            // The colon makes each a credential, whatever its name and its value look like.
            let marked = all
                .iter()
                .map(|(name, it)| (format!("shared:{name}"), it.expose_secret().trim().into()));
            shared.push(marked.collect());
        }
        let guard =
            LeakGuard::new(&secrets, &shared).map_err(|error| Error::Store(error.into()))?;
        self.0.shared.store(names.into());
        self.0.leak_guard.store(guard.into());
        Ok(())
    }

    /// Takes only the launch from `definition`, since a mark may have changed the rest meanwhile.
    async fn redefine(
        &self,
        definition: Definition,
        secrets: Secrets,
        revision: Option<Revision>,
        change: Change,
    ) -> Result<(), Error> {
        self.edit_with_secrets(&definition.name, Staged::new(secrets, None), |edit| {
            let mut record = edit.entry(definition.name.as_str())?.record();
            Arc::make_mut(&mut record.definition).launch = definition.launch;
            record.auth = record.auth.after_change_to(&record.definition.launch);
            if let Some(revision) = &revision {
                Arc::make_mut(&mut record.footprint).revise(revision);
            }
            edit.put(Record::Connector(record)).audit(change);
            edit.restart(&definition.name)
        })
        .await
    }
}
