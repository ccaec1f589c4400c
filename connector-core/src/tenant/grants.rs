//! Making and editing grants.

use ferrule_grants::{Agent, Approval, Caller, Grant, Pattern, Subject};
use serde::{Deserialize, Serialize};

use super::agents::check_name;
use super::{Edit, Tenant};
use crate::Error;
use crate::audit::Change;
use crate::state::{Entry, Key, Record, Snapshot};

/// One step in editing a grant. A tool may be named as its server does, or as agents do.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum GrantEdit {
    /// Allows the tools that fit.
    Allow(Pattern),
    /// Allows, by name, each tool that the connector has now.
    AllowDiscovered,
    /// Takes away the tools that fit.
    Withdraw(Pattern),
    /// Sets the mode for tools that have no override.
    Mode(Approval),
    /// Overrides the mode for one tool; `None` removes its override.
    ToolMode(String, Option<Approval>),
}

impl Tenant {
    /// Stores `grant`, in place of any other for its subject and connector.
    pub async fn grant(&self, grant: Grant) -> Result<(), Error> {
        self.check_subject(&grant.subject)?;
        self.edit(|snapshot, edit| {
            put_grant(edit, snapshot.connector(&grant.connector)?, grant);
            Ok(())
        })
        .await
    }

    /// Applies `steps` to the grant of each of `subjects`, all or nothing, and returns the grants.
    ///
    /// A subject without a grant starts from the one that applied to it, so an agent must be a
    /// registered one. A name that no tool has is an error.
    pub async fn edit_grants(
        &self,
        connector: &str,
        subjects: &[Subject],
        steps: &[GrantEdit],
    ) -> Result<Vec<Grant>, Error> {
        self.edit(|snapshot, edit| {
            let entry = snapshot.connector(connector)?;
            let edited = subjects.iter().map(|subject| {
                let mut grant = self.starting_point(snapshot, entry, subject)?;
                steps.iter().try_for_each(|step| step.apply(&mut grant, entry))?;
                put_grant(edit, entry, grant.clone());
                Ok(grant)
            });
            edited.collect()
        })
        .await
    }

    /// Removes a subject's grant, so that a less specific one decides for it again.
    pub async fn remove_grant(&self, connector: &str, subject: &Subject) -> Result<(), Error> {
        self.edit(|snapshot, edit| {
            let entry = snapshot.connector(connector)?;
            if entry.grants.get(subject).is_none() {
                return Err(Error::NoGrant {
                    connector: entry.name().clone(),
                    subject: subject.clone(),
                });
            }
            delete_grant(edit, entry, subject);
            Ok(())
        })
        .await
    }

    /// The grants on a connector, most specific first.
    pub fn grants(&self, connector: &str) -> Result<Vec<Grant>, Error> {
        let mut grants: Vec<_> =
            self.snapshot().connector(connector)?.grants.iter().cloned().collect();
        grants.sort_by(|a, b| a.subject.cmp(&b.subject));
        Ok(grants)
    }

    fn starting_point(
        &self,
        snapshot: &Snapshot,
        entry: &Entry,
        subject: &Subject,
    ) -> Result<Grant, Error> {
        self.check_subject(subject)?;
        if let Some(own) = entry.grants.get(subject) {
            return Ok(own.clone());
        }
        let applying = |agent: &Agent| entry.grants.applying(Caller::Agent(agent), self.now());
        let inherited = match subject {
            Subject::Agent(name) => applying(&snapshot.agent(name)?.agent),
            Subject::Team(_) | Subject::Audience(_) => {
                entry.grants.get(&Subject::Everyone).cloned()
            }
            Subject::Owner | Subject::Everyone => None,
        };
        let mut grant =
            inherited.unwrap_or_else(|| Grant::to(subject.clone()).on(entry.name().as_str()));
        grant.subject = subject.clone();
        Ok(grant)
    }

    fn check_subject(&self, subject: &Subject) -> Result<(), Error> {
        match subject {
            Subject::Agent(name) => check_name(name.as_str()),
            Subject::Team(name) => check_name(name.as_str()),
            Subject::Audience(audience) => self.check_audience(audience),
            Subject::Owner | Subject::Everyone => Ok(()),
        }
    }
}

impl GrantEdit {
    fn apply(&self, grant: &mut Grant, entry: &Entry) -> Result<(), Error> {
        match self {
            Self::Allow(pattern) => grant.tools.allow(checked(pattern, grant, entry)?),
            Self::Withdraw(pattern) => grant.tools.withdraw(checked(pattern, grant, entry)?),
            Self::AllowDiscovered if entry.inventory.is_none() => {
                return Err(Error::Undiscovered(entry.name().clone()));
            }
            Self::AllowDiscovered => {
                for tool in entry.tools() {
                    grant.tools.allow(Pattern::exact(tool.own.name()));
                }
            }
            Self::Mode(mode) => grant.approval = Some(*mode),
            Self::ToolMode(tool, mode) => {
                let tool = own_name(tool, grant, entry)?;
                match mode {
                    Some(mode) => grant.overrides.insert(tool, *mode),
                    None => grant.overrides.remove(&tool),
                };
            }
        }
        Ok(())
    }
}

fn checked(pattern: &Pattern, grant: &Grant, entry: &Entry) -> Result<Pattern, Error> {
    pattern.as_exact().map_or_else(
        || Ok(pattern.clone()),
        |name| own_name(name, grant, entry).map(Pattern::exact),
    )
}

/// The server's name for a tool. A name is taken on trust only if the tools are not known yet, or
/// the grant has it from a tool that is gone.
fn own_name(name: &str, grant: &Grant, entry: &Entry) -> Result<String, Error> {
    let in_grant = || grant.overrides.contains_key(name) || grant.tools.mentions(name);
    match entry.tool(name) {
        Ok(tool) => Ok(tool.own.name().to_owned()),
        Err(_) if entry.inventory.is_none() || in_grant() => Ok(name.to_owned()),
        Err(unknown) => Err(unknown.into()),
    }
}

fn put_grant(edit: &mut Edit, entry: &Entry, grant: Grant) {
    let (connector, grant) = (entry.name().clone(), Box::new(grant));
    edit.put(Record::Grant(connector.clone(), grant.clone()))
        .audit(Change::GrantSet { connector, grant });
}

pub(super) fn delete_grant(edit: &mut Edit, entry: &Entry, subject: &Subject) {
    let (connector, subject) = (entry.name().clone(), subject.clone());
    edit.delete(Key::Grant(connector.clone(), subject.clone()))
        .audit(Change::GrantRemoved { connector, subject });
}
