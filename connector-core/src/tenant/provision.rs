//! Adding, redefining and removing connectors: work that spans the store, the vault and the disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ferrule_catalog::{
    Answers, Command, ConnectorName, Definition, Draft, Launch, OAuth, Sandbox, Secrets,
};
use ferrule_grants::{Approval, Grant, Pattern, Pin, Subject};
use ferrule_vault::ExposeSecret;

use super::connectors::info;
use super::staging::Staged;
use super::{Tenant, drift};
use crate::audit::Change;
use crate::digest::random;
use crate::state::{ConnectorRecord, Entry, Key, Life, Record};
use crate::{Auth, Connector, ConnectorInfo, Error, Status, remote, sandbox};

impl Tenant {
    /// Stores a connector, starts it and lists its tools. It gives agents nothing.
    ///
    /// After [`Error::Connect`] the connector is stored, so that its output can be read and its
    /// secrets mended. Until it has connected, adding it again is as [`Tenant::replace`].
    pub async fn add(&self, draft: Draft) -> Result<ConnectorInfo, Error> {
        let name = self.register(draft).await?;
        self.connect(name.as_str()).await
    }

    /// Stores a connector without starting it. No tool is listed before it has first connected.
    pub async fn register(&self, draft: Draft) -> Result<ConnectorName, Error> {
        self.register_with(draft, None).await
    }

    /// As [`Tenant::register`], keeping the `answers` that the draft was made from.
    pub(super) async fn register_with(
        &self,
        draft: Draft,
        answers: Option<Answers>,
    ) -> Result<ConnectorName, Error> {
        let (mut definition, secrets) = self.resolve(draft)?;
        let name = definition.name.clone();
        let _provisioning = self.hold_provisioning().await?;
        if let Some(entry) = self.snapshot().connectors.get(&name) {
            let is_stuck = matches!(
                info(entry, self.parts()).status,
                Status::Unreachable | Status::AwaitingAuth | Status::AuthFailed
            );
            if entry.inventory.is_some() || !is_stuck {
                return Err(Error::ConnectorExists(name));
            }
            return self.relaunch(entry, definition, secrets, answers).await.map(|()| name);
        }
        let footprint = self.survey(&mut definition, &secrets, None).await?.into();
        // A connector that another replica or a restore removed may have left these.
        self.clear_belongings(&name).await?;
        self.edit_with_secrets(&name, Staged::new(secrets, answers), |edit| {
            let owner = Grant::to(Subject::Owner)
                .on(name.as_str())
                .tools_matching(Pattern::any())
                .resources(Pattern::any())
                .prompts(Pattern::any());
            let record = ConnectorRecord {
                definition: definition.into(),
                footprint,
                enabled: true,
                accepted: Arc::default(),
                auth: Auth::None,
                life: Life { id: random::<8>().into(), restarts: 0, secrets: None },
            };
            edit.put(Record::Connector(record))
                .put(Record::Grant(name.clone(), owner.approval(Approval::Auto).into()));
            let added = edit.entry(name.as_str())?;
            let ((launch, sandbox), origin) = (on_record(&added), added.definition.origin.clone());
            edit.audit(Change::ConnectorAdded { connector: name.clone(), launch, sandbox, origin });
            Ok(())
        })
        .await?;
        Ok(name)
    }

    /// Gives a connector a new command, as for an upgrade, and connects it. It keeps its grants,
    /// marks, homes, variables and what its sandbox was allowed. A package is installed anew. Another
    /// command, version or URL than the pinned one is drift until it is reviewed. Headers are kept
    /// on the same origin, and a sign-in only for the same URL and client.
    pub async fn replace(&self, draft: Draft) -> Result<ConnectorInfo, Error> {
        let name = self.redraft(draft, None).await?;
        self.connect_if_enabled(&name).await
    }

    /// Supplies the code of a [`Definition::hosted`] connector, and connects it. A host does this
    /// each time it runs; from the second time on, the stored definition and grants are kept.
    pub async fn attach(
        &self,
        draft: Draft,
        connector: impl Connector + 'static,
    ) -> Result<ConnectorInfo, Error> {
        let name = match self.snapshot().connectors.get(draft.name()) {
            Some(entry) if is_attached(&entry.definition) => entry.name().clone(),
            _ => self.register(draft).await?,
        };
        self.snapshot().connector(name.as_str())?.supervisor.attach(Arc::new(connector)).await;
        self.connect_if_enabled(&name).await
    }

    /// Stops a connector, and deletes it with its grants, rules, questions, secrets and homes.
    pub async fn remove(&self, name: &str) -> Result<(), Error> {
        let _provisioning = self.hold_provisioning().await?;
        let entry = self.snapshot().connector(name)?.clone();
        let name = entry.name();
        self.revoke(&entry).await?;
        // With this in the vault, the next start finishes a removal that a crash cuts short.
        self.stage(name, &Staged::new(Secrets::new(), None)).await?;
        let deleted = self.edit(|edit| {
            let (grants, questions) =
                (edit.entry(name.as_str())?.grants.clone(), edit.questions.clone());
            edit.delete(Key::Connector(name.clone()))
                .delete(Key::Tools(name.clone()))
                .delete(Key::Superseded(name.clone()));
            for Grant { subject, .. } in grants.iter() {
                edit.delete(Key::Grant(name.clone(), subject.clone()))
                    .delete(Key::Usage(name.clone(), subject.clone()));
            }
            for standing in grants.standing() {
                edit.delete(Key::Standing(name.clone(), standing.id.clone()));
            }
            for question in questions.values().filter(|question| question.connector == *name) {
                edit.delete(Key::Question(question.id.clone()));
            }
            edit.audit(Change::ConnectorRemoved { connector: name.clone() });
            Ok(())
        });
        let deleted = deleted.await;
        // Also when only the audit record failed.
        if !self.snapshot().connectors.contains_key(name) {
            entry.supervisor.retire().await;
            self.settle_secrets(name).await?;
        }
        deleted
    }

    pub(crate) async fn connect_if_enabled(
        &self,
        name: &ConnectorName,
    ) -> Result<ConnectorInfo, Error> {
        match self.connect(name.as_str()).await {
            Err(Error::Disabled(_)) => self.connector(name.as_str()),
            connected => connected,
        }
    }

    pub(super) async fn redraft(
        &self,
        draft: Draft,
        answers: Option<Answers>,
    ) -> Result<ConnectorName, Error> {
        let (definition, secrets) = self.resolve(draft)?;
        let _provisioning = self.hold_provisioning().await?;
        let entry = self.snapshot().connector(definition.name.as_str())?.clone();
        self.relaunch(&entry, definition, secrets, answers).await.map(|()| entry.name().clone())
    }

    /// Ends a sign-in whose state is about to be deleted.
    async fn revoke(&self, entry: &Entry) -> Result<(), Error> {
        if let Launch::Hosted(_) = entry.definition.launch {
            return self.sign_out_hosted(entry).await.map(drop);
        }
        entry.supervisor.link().revoke(self, entry.name()).await;
        Ok(())
    }

    fn resolve(&self, draft: Draft) -> Result<(Definition, Secrets), Error> {
        let parts = self.parts();
        let (mut definition, secrets) =
            draft.added_from(parts.environment.iter(), parts.working_dir.as_deref()).finish()?;
        match &mut definition.launch {
            Launch::Command(command) => command.program = find_program(command, &secrets)?,
            Launch::Remote(remote) => remote::check(remote, &secrets)?,
            Launch::Hosted(hosted) => {
                hosted.integration.as_ref().map(|name| self.integration(name)).transpose()?;
            }
        }
        Ok((definition, secrets))
    }

    async fn relaunch(
        &self,
        old: &Entry,
        mut definition: Definition,
        mut secrets: Secrets,
        answers: Option<Answers>,
    ) -> Result<(), Error> {
        let name = old.name();
        let old_secrets = self.secrets(name).await?;
        keep_secrets((&old.definition.launch, &old_secrets), &mut definition.launch, &mut secrets);
        let keeps_sign_in = match (&old.definition.launch, &definition.launch) {
            (Launch::Remote(before), Launch::Remote(after)) => before.account() == after.account(),
            (Launch::Hosted(before), Launch::Hosted(after)) => before.is_same_as(after),
            _ => false,
        };
        let footprint = self.survey(&mut definition, &secrets, Some(old)).await?.into();
        if !keeps_sign_in {
            self.revoke(old).await?;
            self.replace_tokens(name, &Secrets::new()).await?;
        }
        self.edit_with_secrets(name, Staged::new(secrets, answers), |edit| {
            let before = edit.entry(name.as_str())?;
            definition.traits = definition.traits.or(before.definition.traits);
            definition.tools =
                before.definition.tools.clone().into_iter().chain(definition.tools).collect();
            let auth = if keeps_sign_in { before.auth } else { Auth::None };
            edit.put(Record::Connector(ConnectorRecord {
                auth: auth.after_change_to(&definition.launch),
                definition: definition.into(),
                footprint,
                ..before.record()
            }));
            let (launch, sandbox) = on_record(&*edit.entry(name.as_str())?);
            edit.audit(Change::ConnectorReplaced { connector: name.clone(), launch, sandbox });
            edit.restart(name)?;
            drift::follow(edit, &before)
        })
        .await
    }
}

fn is_attached(definition: &Definition) -> bool {
    matches!(&definition.launch, Launch::Hosted(hosted) if hosted.integration.is_none())
}

/// Carries variables over to a new command, settings to the same service, and headers to a new URL on the same origin.
fn keep_secrets((old, old_secrets): (&Launch, &Secrets), new: &mut Launch, secrets: &mut Secrets) {
    let mut kept = Vec::new();
    let (before, after) = match (old, new) {
        (Launch::Command(before), Launch::Command(after)) => (&before.env, &mut after.env),
        (Launch::Remote(before), Launch::Remote(after))
            if remote::same_origin([(before, old_secrets), (after, secrets)]) =>
        {
            let is_same_client = before.oauth.client_id == after.oauth.client_id;
            kept.extend(is_same_client.then_some(OAuth::CLIENT_SECRET));
            (&before.headers, &mut after.headers)
        }
        (Launch::Hosted(before), Launch::Hosted(after)) if before.is_same_as(after) => {
            // What was lifted out of the shell's variables has a colon, and is not a setting.
            for (name, value) in old_secrets.iter().filter(|(name, _)| !name.contains(':')) {
                secrets.entry(name.clone()).or_insert_with(|| value.clone());
            }
            return;
        }
        _ => return,
    };
    for (name, value) in before {
        after.entry(name.clone()).or_insert_with(|| value.clone());
        kept.push(name.as_str());
    }
    for (name, value) in kept.into_iter().filter_map(|name| old_secrets.get_key_value(name)) {
        secrets.entry(name.clone()).or_insert_with(|| value.clone());
    }
}

/// What the audit log keeps of how a connector runs.
fn on_record(entry: &Entry) -> (Pin, Option<Sandbox>) {
    (entry.launch, sandbox::of(&entry.definition).map(|(_, sandbox)| sandbox.clone()))
}

/// Looks the program up now, since whoever starts it later may have another `PATH`.
fn find_program(command: &Command, secrets: &Secrets) -> Result<PathBuf, Error> {
    let path = command.env.get("PATH").or_else(|| command.inherited.get("PATH"));
    let path = path.map(|path| path.fill(secrets)).transpose()?;
    let working_dir = command.working_dir.as_deref().unwrap_or(Path::new("/"));
    let program = command.program.to_string_lossy();
    Ok(ferrule_isolation::resolve(
        &program,
        path.as_ref().map(ExposeSecret::expose_secret),
        working_dir,
    )?)
}
