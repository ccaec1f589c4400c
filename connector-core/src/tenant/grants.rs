//! Making, editing and removing grants.

use ferrule_grants::{Caller, Grant, Grants, State, Subject, TeamName, Timestamp};
use serde::{Deserialize, Serialize};

use super::agents::check_name;
use super::answers::delete_standing;
use super::delegation::{check_chain, revoke_orphans};
use super::edit::Edit;
use super::grant_edit::check_rule;
use super::{Tenant, drift};
use crate::audit::Change;
use crate::state::{Entry, Key, Record};
use crate::{Error, GrantEdit, Unknown};

/// A grant, and how it stands now.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GrantInfo {
    /// The grant, without its pins.
    pub grant: Grant,
    /// Whether its time is up.
    pub expired: bool,
    /// The calls that its ceiling still allows in this window, if it has one.
    pub calls_left: Option<u32>,
}

impl Tenant {
    /// Stores `grant`, in place of any other for its subject and connector.
    ///
    /// Tools that it newly covers are pinned as they are now, and the others keep their pins: a
    /// host that grants the same each time it starts accepts no drift by that.
    pub async fn grant(&self, grant: Grant) -> Result<(), Error> {
        self.check_subject(&grant.subject)?;
        self.edit(|edit| {
            let entry = edit.entry(&grant.connector)?;
            grant.rules.iter().try_for_each(|rule| check_rule(rule, &entry))?;
            check_chain(&grant, &entry.grants)?;
            let before = entry.grants.get(&grant.subject);
            put_grant(edit, &entry, grant, before).map(drop)
        })
        .await
    }

    /// Applies `steps` to the grant of each of `subjects`, all or nothing, and returns the grants.
    ///
    /// A subject without a grant starts from the one that applied to it, so an agent must be a
    /// registered one. No one grant applies to a team, whose first edit must name its tools. A name
    /// that no tool has is an error.
    pub async fn edit_grants(
        &self,
        connector: &str,
        subjects: &[Subject],
        steps: &[GrantEdit],
    ) -> Result<Vec<Grant>, Error> {
        self.edit(|edit| {
            subjects
                .iter()
                .map(|subject| self.edit_grant(edit, connector, subject, steps))
                .collect()
        })
        .await
    }

    /// Removes a subject's grant, so that a less specific one decides for it again.
    pub async fn remove_grant(&self, connector: &str, subject: &Subject) -> Result<(), Error> {
        self.edit(|edit| remove(edit, connector, subject)).await
    }

    /// The grants on a connector, most specific first.
    pub fn grants(&self, connector: &str) -> Result<Vec<Grant>, Error> {
        self.each_grant(connector, |grant, _| grant.clone())
    }

    /// As [`Tenant::grants`], with how each stands.
    pub fn grant_infos(&self, connector: &str) -> Result<Vec<GrantInfo>, Error> {
        let now = self.now();
        self.each_grant(connector, |grant, entry| info(grant, entry, now))
    }

    /// Whose those grants are.
    pub fn grantees(&self, connector: &str) -> Result<Vec<Subject>, Error> {
        self.each_grant(connector, |grant, _| grant.subject.clone())
    }

    fn each_grant<T>(
        &self,
        connector: &str,
        view: impl Fn(&Grant, &Entry) -> T,
    ) -> Result<Vec<T>, Error> {
        let snapshot = self.snapshot();
        let entry = snapshot.connector(connector)?;
        let mut grants: Vec<_> = entry.grants.iter().collect();
        grants.sort_by_key(|grant| &grant.subject);
        Ok(grants.into_iter().map(|grant| view(grant, entry)).collect())
    }

    /// One subject's own grant, if it has one.
    pub fn grant_info(
        &self,
        connector: &str,
        subject: &Subject,
    ) -> Result<Option<GrantInfo>, Error> {
        let snapshot = self.snapshot();
        let entry = snapshot.connector(connector)?;
        Ok(entry.grants.get(subject).map(|grant| info(grant, entry, self.now())))
    }

    pub(super) fn edit_grant(
        &self,
        edit: &mut Edit,
        connector: &str,
        subject: &Subject,
        steps: &[GrantEdit],
    ) -> Result<Grant, Error> {
        let entry = edit.entry(connector)?;
        let before = self.starting_point(edit, &entry, subject, steps)?;
        let mut grant = before.clone().unwrap_or_else(|| Grant::to(subject.clone()).on(connector));
        grant.subject = subject.clone();
        steps.iter().try_for_each(|step| step.apply(&mut grant, &entry))?;
        if before.as_ref().is_some_and(|before| before.state > grant.state) {
            check_chain(&grant, &entry.grants)?;
        }
        let was_off = before.as_ref().is_some_and(|before| before.state == State::Suspended);
        if was_off && steps == [GrantEdit::Resume] && self.is_only_a_copy(edit, &entry, &grant) {
            delete_grant(edit, &entry, subject);
            return Ok(grant);
        }
        put_grant(edit, &entry, grant, before.as_ref())
    }

    fn starting_point(
        &self,
        edit: &Edit,
        entry: &Entry,
        subject: &Subject,
        steps: &[GrantEdit],
    ) -> Result<Option<Grant>, Error> {
        self.check_subject(subject)?;
        if let Some(own) = entry.grants.get(subject) {
            return Ok(Some(own.clone()));
        }
        let (connector, switches_off) =
            (entry.name().clone(), steps.iter().any(GrantEdit::switches_off));
        let teams = || edit.agents.values().flat_map(|record| &record.agent.teams);
        match subject {
            Subject::Agent(_) | Subject::Audience(_) => {
                self.inherited(edit, &entry.grants, subject)
            }
            _ if steps.iter().any(GrantEdit::allows) => Ok(None),
            Subject::Team(team) if switches_off && teams().any(|known| known == team) => Ok(None),
            // An emergency stop that is mistyped must not seem to have worked.
            Subject::Team(team) if switches_off => {
                Err(Unknown::new("team", team.as_str(), teams().map(TeamName::as_str)).into())
            }
            Subject::Team(_) => Err(Error::TeamNeedsTools { connector, subject: subject.clone() }),
            _ if switches_off => Err(Error::NoGrant { connector, subject: subject.clone() }),
            _ => Ok(None),
        }
    }

    /// What applies to an agent or an audience that has no grant in `grants`.
    pub(super) fn inherited(
        &self,
        edit: &Edit,
        grants: &Grants,
        subject: &Subject,
    ) -> Result<Option<Grant>, Error> {
        Ok(match subject {
            Subject::Agent(name) => {
                grants.applying(Caller::Agent(&edit.agent(name)?.agent), self.now())
            }
            Subject::Audience(_) => grants.get(&Subject::Everyone).cloned(),
            _ => None,
        })
    }

    /// Suspending a subject that had no grant made one, which must not outlast the suspension: the
    /// subject would stop following the grant that it had.
    fn is_only_a_copy(&self, edit: &Edit, entry: &Entry, grant: &Grant) -> bool {
        let mut others = entry.grants.clone();
        others.remove(&grant.subject);
        self.inherited(edit, &others, &grant.subject).ok().flatten().is_some_and(|mut inherited| {
            inherited.subject = grant.subject.clone();
            inherited == *grant
        })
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

fn info(grant: &Grant, entry: &Entry, now: Timestamp) -> GrantInfo {
    let usage = entry.meter.lock().usage(&grant.subject);
    let calls_left = grant
        .ceiling
        .map(|ceiling| ceiling.charge(usage, now).map_or(0, |next| ceiling.calls - next.calls + 1));
    GrantInfo { grant: grant.unpinned(), expired: grant.has_expired(now), calls_left }
}

pub(super) fn remove(edit: &mut Edit, connector: &str, subject: &Subject) -> Result<(), Error> {
    let entry = edit.entry(connector)?;
    if entry.grants.get(subject).is_none() {
        return Err(Error::NoGrant { connector: entry.name().clone(), subject: subject.clone() });
    }
    forget_allowances(edit, &entry, subject);
    delete_grant(edit, &entry, subject);
    revoke_orphans(edit, connector, |_| false)
}

pub(super) fn put_grant(
    edit: &mut Edit,
    entry: &Entry,
    mut grant: Grant,
    before: Option<&Grant>,
) -> Result<Grant, Error> {
    let newly_pinned = drift::pin(&mut grant, before, entry);
    // The operator has just granted these as they are, so the operator's own calls need not wait.
    let vouches =
        grant.parent.is_none() && grant.state != State::Revoked && !newly_pinned.is_empty();
    if let Some(owner) = entry.grants.get(&Subject::Owner).filter(|_| vouches) {
        let launch = grant.pins.as_ref().is_some_and(|pins| pins.launch == entry.launch);
        drift::repin(edit, entry, owner, &newly_pinned, launch);
    }
    store_grant(edit, entry, grant.clone());
    if grant.state == State::Revoked {
        revoke_orphans(edit, &grant.connector, |_| false)?;
    }
    Ok(grant)
}

pub(super) fn store_grant(edit: &mut Edit, entry: &Entry, grant: Grant) {
    if grant.state == State::Revoked {
        forget_allowances(edit, entry, &grant.subject);
    }
    let change =
        Change::GrantSet { connector: entry.name().clone(), grant: grant.unpinned().into() };
    edit.put(Record::Grant(entry.name().clone(), grant.into())).audit(change);
}

pub(super) fn delete_grant(edit: &mut Edit, entry: &Entry, subject: &Subject) {
    let (connector, subject) = (entry.name().clone(), subject.clone());
    edit.delete(Key::Grant(connector.clone(), subject.clone()))
        .delete(Key::Usage(connector.clone(), subject.clone()))
        .audit(Change::GrantRemoved { connector, subject });
}

/// Removes each "always" that was said under the subject's grant, which a later one must not inherit.
fn forget_allowances(edit: &mut Edit, entry: &Entry, subject: &Subject) {
    for rule in entry.grants.standing().filter(|rule| rule.allows) {
        let is_its =
            rule.agent.as_ref().and_then(|agent| agent.name.clone()).map(Subject::Agent).as_ref()
                == Some(subject);
        let mut deciding =
            entry.grants.deciding(rule.agent.as_ref().map_or(Caller::Owner, Caller::Agent));
        if is_its || deciding.any(|grant| grant.subject == *subject) {
            delete_standing(edit, entry.name().clone(), rule.id.clone());
        }
    }
}
