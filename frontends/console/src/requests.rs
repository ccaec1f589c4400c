//! What a page may ask: some of the control API as it is, and some with its session's shell added.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use ferrule_connector_core::catalog::{Answers, InputKind, Query, is_url};
use ferrule_connector_core::vault::ExposeSecret;
use ferrule_connector_core::{Agent, AgentName, Definition, Draft, Json, Setup};
use ferrule_gateway::Fault;
use ferrule_gateway::operations::{self, NewTask, Operation, Secret};
use serde::Deserialize;
use tokio::sync::mpsc;

use crate::sessions::Session;

/// None of these answers with a secret, or runs a tool that no agent has asked for.
const PASSED_ON: &[&str] = &[
    operations::Accept::NAME,
    operations::AcceptShortfalls::NAME,
    operations::Agents::NAME,
    operations::Allow::NAME,
    operations::Audiences::NAME,
    operations::AuditEvents::NAME,
    operations::Authorize::NAME,
    operations::CancelTask::NAME,
    operations::Disable::NAME,
    operations::DismissOffer::NAME,
    operations::EditGrants::NAME,
    operations::Enable::NAME,
    operations::Get::NAME,
    operations::GetGrid::NAME,
    operations::GetPreview::NAME,
    operations::Grantees::NAME,
    operations::Holdings::NAME,
    operations::Integrations::NAME,
    operations::Isolation::NAME,
    operations::List::NAME,
    operations::Logs::NAME,
    operations::PasteRedirect::NAME,
    operations::Questions::NAME,
    operations::ReadAudit::NAME,
    operations::Remedies::NAME,
    operations::Remove::NAME,
    operations::RemoveGrant::NAME,
    operations::RemoveSecret::NAME,
    operations::RetryTask::NAME,
    operations::Review::NAME,
    operations::SaveGrids::NAME,
    operations::SecretNames::NAME,
    operations::SetSecret::NAME,
    operations::Settle::NAME,
    operations::Shares::NAME,
    operations::ShowTask::NAME,
    operations::SignIn::NAME,
    operations::SignOut::NAME,
    operations::StopSharing::NAME,
    operations::TaskPage::NAME,
    operations::Tools::NAME,
];

/// An entry, and what a person has typed for it.
#[derive(Deserialize)]
struct Chosen {
    entry: String,
    #[serde(flatten)]
    setup: Setup,
}

/// A server as a person has typed it.
#[derive(Deserialize)]
struct Typed {
    name: String,
    /// A URL, or a command line.
    target: Secret,
    /// Its headers, or its variables.
    values: BTreeMap<String, Secret>,
    /// The same for each attempt from one dialog.
    dialog: u32,
}

/// A task as a person has typed it.
#[derive(Deserialize)]
struct Order {
    connector: String,
    tool: String,
    instructions: String,
    /// As text, since a browser's parser would round long numbers.
    arguments: Option<String>,
    assignee: Option<AgentName>,
    lease_secs: Option<u64>,
}

#[derive(Deserialize)]
struct Wanted {
    kind: InputKind,
}

pub(crate) async fn run(
    session: &Session,
    name: &str,
    input: Json,
    progress: mpsc::Sender<String>,
) -> Result<Json, Fault> {
    let path = session.shell.get("PATH").map(|path| path.0.expose_secret().to_owned());
    let input = match name {
        _ if PASSED_ON.contains(&name) => input,
        operations::SearchCatalog::NAME => {
            Json::of(&operations::SearchCatalog { query: input.decode::<Query>()?, path })?
        }
        operations::GetListing::NAME => {
            Json::of(&operations::GetListing { entry: input.decode::<Chosen>()?.entry, path })?
        }
        operations::Inbox::NAME => Json::of(&operations::Inbox { path })?,
        operations::ConnectEntry::NAME => Json::of(&session.connecting(input.decode()?).await?)?,
        operations::Add::NAME => return session.add(input.decode()?, progress).await,
        operations::DispatchTask::NAME => {
            Json::of(&operations::DispatchTask { task: input.decode::<Order>()?.task()? })?
        }
        operations::AddAgent::NAME => {
            let input = Json::of(&operations::AddAgent { agent: input.decode::<Agent>()? })?;
            // Its token stays here. `ferrule agent rotate` makes one for an agent that needs it.
            session.controller.run(name, &input, progress).await?;
            return Ok(Json::of(&())?);
        }
        "Suggest" => return Ok(Json::of(&session.suggestions(input.decode::<Wanted>()?.kind))?),
        _ => return Err(Fault::new("the console has no such operation")),
    };
    session.controller.run(name, &input, progress).await
}

impl Order {
    fn task(self) -> Result<NewTask, Fault> {
        let mut task = NewTask::new(self.connector, self.tool, self.instructions);
        if let Some(text) = self.arguments {
            task.params = serde_json::from_str(&text)
                .map_err(|error| Fault::new(format!("the arguments are not JSON: {error}")))?;
        }
        task.assignee = self.assignee;
        task.lease = self.lease_secs.map_or(task.lease, Duration::from_secs);
        Ok(task)
    }
}

impl Session {
    async fn add(&self, typed: Typed, progress: mpsc::Sender<String>) -> Result<Json, Fault> {
        let (hub, dialog, name) = (self.controller.hub(), typed.dialog, typed.name.clone());
        let add = operations::Add { draft: self.draft(typed)?, replace: false, grant_all: false };
        let advised =
            |error| Fault::from(error).fix("choose another name, or remove that one first");
        self.attempts.check(hub, dialog, &name).map_err(advised)?;
        let added = self.controller.run(operations::Add::NAME, &Json::of(&add)?, progress).await;
        self.attempts.note(hub, dialog, &name);
        added
    }

    async fn connecting(
        &self,
        Chosen { entry, setup }: Chosen,
    ) -> Result<operations::ConnectEntry, Fault> {
        let hub = self.controller.hub();
        let listed = hub.listing(&entry, None).await?.entry;
        let answers: Answers =
            listed.settle(&setup.answers, self.folder.as_deref(), hub.user_home());
        Ok(operations::ConnectEntry {
            entry,
            setup: Setup { answers, shell: Some(self.shell.clone()), ..setup },
        })
    }

    fn suggestions(&self, kind: InputKind) -> Vec<String> {
        let paths = kind.suggestions(self.folder.as_deref(), self.controller.hub().user_home());
        paths
            .into_iter()
            .map(PathBuf::into_os_string)
            .filter_map(|it| it.into_string().ok())
            .collect()
    }

    fn draft(&self, Typed { name, target, values, .. }: Typed) -> Result<Draft, Fault> {
        let (target, values) = (target.0.expose_secret().trim(), values.into_iter());
        let draft = if is_url(target) {
            values.fold(Definition::remote(name, target), |draft, (name, value)| {
                draft.header(name, value.0.expose_secret())
            })
        } else {
            let words = shlex::split(target).ok_or_else(|| {
                Fault::new("the command has a quote that is not closed")
                    .fix("close it, or remove it")
            })?;
            let mut words = words.into_iter().map(|word| self.expanded(word));
            let draft = Definition::command(name, words.next().unwrap_or_default(), words);
            values.fold(draft, |draft, (name, value)| draft.env(name, value.0.expose_secret()))
        };
        let shell = self.shell.iter().map(|(name, value)| (&**name, value.0.expose_secret()));
        Ok(draft.added_from(shell, self.folder.as_deref()))
    }

    /// People type a command as they would for a shell, and none reads this one.
    fn expanded(&self, word: String) -> String {
        match word.strip_prefix("~/").zip(self.controller.hub().user_home()) {
            Some((rest, home)) => home.join(rest).display().to_string(),
            None => word,
        }
    }
}
