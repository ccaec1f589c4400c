//! Grants that one agent has from another.

use ferrule_grants::{Agent, AgentName, Caller, Grant, Grants, MAX_DELEGATIONS, State, Subject};

use super::Tenant;
use super::agents::check_name;
use super::edit::Edit;
use super::grants::{put_grant, store_grant};
use crate::{Error, GrantEdit, Identity};

impl Tenant {
    /// Lets the agent `to` use what `from` may use, within the scope that `steps` describe.
    ///
    /// The two are intersected at each call, and the child spends the parent's ceiling. It replaces
    /// only an active delegation by the same parent, so it undoes no suspension or revocation.
    pub async fn delegate(
        &self,
        connector: &str,
        from: &Identity,
        to: &AgentName,
        steps: &[GrantEdit],
    ) -> Result<Grant, Error> {
        self.check(from)?;
        check_name(to.as_str())?;
        self.edit(|edit| {
            let (entry, subject) = (edit.entry(connector)?, Subject::Agent(to.clone()));
            let parent = edit.caller(from).and_then(Caller::agent).cloned();
            let parent = parent.ok_or(Error::Delegation("the owner grant gives agents nothing"))?;
            let before = entry.grants.get(&subject);
            if before.is_some_and(|before| {
                before.parent.as_ref() != Some(&parent) || before.state != State::Active
            }) {
                return Err(Error::GrantExists { connector: entry.name().clone(), subject });
            }
            let mut grant = Grant::to(subject).on(connector).delegated_by(parent);
            steps.iter().try_for_each(|step| step.apply(&mut grant, &entry))?;
            check_chain(&grant, &entry.grants)?;
            put_grant(edit, &entry, grant, before)
        })
        .await
    }
}

/// Refuses a delegation that the decision would always deny.
pub(super) fn check_chain(grant: &Grant, grants: &Grants) -> Result<(), Error> {
    let Some(mut parent) = grant.parent.as_ref() else { return Ok(()) };
    let Subject::Agent(child) = &grant.subject else {
        return Err(Error::Delegation("only an agent can be delegated to"));
    };
    for _ in 0..MAX_DELEGATIONS {
        if parent.name.as_ref() == Some(child) {
            return Err(Error::Delegation("the agent would be its own ancestor"));
        }
        if has_nothing(parent, grants) {
            return Err(Error::Delegation(
                "the parent has no grant on the connector, or a revoked one",
            ));
        }
        match grants.deciding(Caller::Agent(parent)).find_map(|grant| grant.parent.as_ref()) {
            Some(grandparent) => parent = grandparent,
            None => return Ok(()),
        }
    }
    Err(Error::Delegation("the chain would be longer than 8"))
}

fn has_nothing(agent: &Agent, grants: &Grants) -> bool {
    grants.deciding(Caller::Agent(agent)).all(|grant| grant.state == State::Revoked)
}

/// Revokes each delegation whose parent has nothing left or `is_gone`, down the whole chain. The
/// decision denies them already; this keeps a later grant to the parent from reviving them.
pub(super) fn revoke_orphans(
    edit: &mut Edit,
    connector: &str,
    is_gone: impl Fn(&Agent) -> bool,
) -> Result<(), Error> {
    for _ in 0..MAX_DELEGATIONS {
        let entry = edit.entry(connector)?;
        let orphaned = |parent: &Agent| is_gone(parent) || has_nothing(parent, &entry.grants);
        let orphans = entry.grants.iter().filter(|grant| {
            grant.state != State::Revoked && grant.parent.as_ref().is_some_and(orphaned)
        });
        let orphans: Vec<_> = orphans.cloned().collect();
        if orphans.is_empty() {
            break;
        }
        for mut orphan in orphans {
            orphan.state = State::Revoked;
            store_grant(edit, &entry, orphan);
        }
    }
    Ok(())
}
