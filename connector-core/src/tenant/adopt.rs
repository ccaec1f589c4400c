//! Making a connector of a catalog's entry.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use ferrule_catalog::{
    self as catalog, Answers, Band, Draft, Hosting, InputKind, Origin, Progress, Recipe, Runner,
    Secret, Secrets, readiness,
};
use ferrule_vault::ExposeSecret;
use serde::{Deserialize, Serialize};

use super::Tenant;
use crate::state::Entry;
use crate::{ConnectorInfo, Error, sandbox};

/// What a person gives in order to connect an entry.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// The answers to its inputs. A connector keeps its earlier ones to the others, except keys.
    pub answers: Answers,
    /// What to call the connector, if not what the entry suggests.
    pub name: Option<String>,
    /// The [fingerprint](catalog::Entry::fingerprint) of the community entry that they were shown.
    pub confirmed: Option<String>,
    /// The variables of their shell, if they are not the hub's own.
    pub shell: Option<BTreeMap<String, Secret>>,
}

impl Tenant {
    /// Saves what an entry asks for and connects it, or switches its connector on again. It gives
    /// agents nothing. It is refused exactly when its [`readiness`] has a refusal.
    ///
    /// ```no_run
    /// use ferrule_connector_core::catalog::Answers;
    /// use ferrule_connector_core::{Audience, GrantEdit, Hub, Setup};
    ///
    /// # async fn example(hub: Hub) -> Result<(), ferrule_connector_core::Error> {
    /// let answers = Answers::default().with("folder", "/srv/notes");
    /// hub.connect_entry("filesystem", Setup { answers, ..Setup::default() }).await?;
    /// hub.edit_grants("filesystem", &[Audience::PERSONAL.into()], &[GrantEdit::AllowReading]).await?;
    /// # Ok(())
    /// # }
    /// ```
    pub async fn connect_entry(&self, id: &str, setup: Setup) -> Result<ConnectorInfo, Error> {
        let (entry, snapshot) = (self.find_entry(id).await?, self.snapshot());
        let shell: BTreeMap<_, _> = match &setup.shell {
            Some(all) => all.iter().map(|(name, it)| (&**name, it.0.expose_secret())).collect(),
            None => self.parts().environment.iter().collect(),
        };
        let survey = self.survey_entries(&snapshot, shell.get("PATH").copied());
        let entry = survey.lightened(&entry).map_or(entry, Arc::new);
        let is_unchanged = setup.answers.is_empty() && setup.confirmed.is_none();
        // Answers must not go to a second account that works, unless that is named.
        let usual = survey.connector(&entry).filter(|it| is_unchanged || it.awaits_answers());
        let name =
            setup.name.as_deref().unwrap_or(usual.map_or(&entry.name, |it| it.name()).as_str());
        let existing = snapshot.connectors.get(name);
        let own = existing.filter(|connector| connector.catalog_entry() == Some(&entry.id));
        let resumes = own.filter(|_| is_unchanged);
        let progress = match resumes {
            Some(connector) => connector.progress(),
            None => progress_of(&entry, existing.map(AsRef::as_ref), setup.confirmed.as_deref()),
        };

        let mut answers = setup.answers.clone();
        if let Some(connector) = own.filter(|_| !is_unchanged) {
            let earlier = self.answers(connector.name()).await?;
            let holds = |(name, _): &(&str, &str)| {
                entry.input(name).is_some() && setup.answers.to(name).next().is_none()
            };
            answers = setup.answers.iter().chain(earlier.iter().filter(holds)).collect();
        }
        let readiness = readiness(&entry, &survey.machine, progress, &answers);
        if let Some(refusal) = readiness.refusal(&entry, &answers) {
            return Err(Error::NotReady { entry: entry.id.clone(), readiness, refusal });
        }

        if resumes.is_none() {
            // With no working folder, a relative path in the entry leads into its private home.
            let draft = self.draft_of(&entry, name, &answers)?.added_from(shell.clone(), None);
            if let Recipe::Hosted(Hosting { integration, shared, .. }) = &entry.recipe {
                let given = answers.iter().filter(|(name, _)| shared.iter().any(|it| it == name));
                let given: Secrets = given.map(|(name, it)| (name.to_owned(), it.into())).collect();
                if !given.is_empty() {
                    self.share_secrets(integration, given, shell).await?;
                }
            }
            let is_key = |name: &str| entry.input(name).is_some_and(|it| it.kind == InputKind::Key);
            let kept = Some(answers.iter().filter(|(name, _)| !is_key(name)).collect());
            if existing.is_some() {
                self.redraft(draft, kept).await?;
            } else {
                self.register_with(draft, kept).await?;
            }
        }
        self.enable(name).await?;
        self.connect(name).await
    }

    fn draft_of(
        &self,
        entry: &catalog::Entry,
        name: &str,
        answers: &Answers,
    ) -> Result<Draft, Error> {
        let draft = entry.draft(name, answers)?;
        for input in &entry.inputs {
            if let Some(problem) = answers.to(&input.name).find_map(|it| problem(input.kind, it)) {
                return Err(catalog::Error::Answer { input: input.name.clone(), problem }.into());
            }
        }
        let is_confined =
            matches!(&entry.recipe, Recipe::Package(it) if it.runner != Runner::Docker);
        if entry.band == Band::Community && is_confined {
            let words = answers.iter().map(|(_, answer)| answer);
            return Ok(draft.sandbox(sandbox::named_by(words, self.parts())));
        }
        Ok(draft)
    }
}

impl Entry {
    /// Whether it cannot work with what it was given.
    fn awaits_answers(&self) -> bool {
        self.inventory.is_none() || self.progress() == Progress::KeyRefused
    }
}

/// How far `entry` has come, if its connector is to be made anew in the place of any `existing` one.
fn progress_of(
    entry: &catalog::Entry,
    existing: Option<&Entry>,
    confirmed: Option<&str>,
) -> Progress {
    let own = existing.filter(|connector| connector.catalog_entry() == Some(&entry.id));
    let earlier = match own.and_then(|connector| connector.definition.origin.as_ref()) {
        Some(Origin::Registry { fingerprint, .. }) => Some(fingerprint.as_str()),
        Some(Origin::Curated { .. }) => None,
        Some(_) if own.is_some_and(|it| it.progress() == Progress::KeyRefused) => None,
        // An imported one has its user's own command, which the entry's must not replace.
        _ if existing.is_some() => return Progress::NameTaken,
        _ => None,
    };
    let is_confirmed = [confirmed, earlier].contains(&Some(&entry.fingerprint()));
    if is_confirmed { Progress::Confirmed } else { Progress::New }
}

/// Why `answer` is not the path that was asked for.
fn problem(kind: InputKind, answer: &str) -> Option<String> {
    let path = Path::new(answer);
    let wanted = match kind {
        InputKind::Folder if !path.is_dir() => "a folder that exists",
        InputKind::Database if path.is_dir() || !path.parent().is_some_and(Path::is_dir) => {
            "a file, in a folder that exists"
        }
        InputKind::Path if !path.exists() => "a file or a folder that exists",
        _ => return None,
    };
    Some(format!("must be {wanted}, and {answer} is not"))
}
