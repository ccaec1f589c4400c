//! Which requests need the operator's passphrase, once there is one.

use ferrule_connector_core::{Answer, GrantEdit, GridEdit, Hub, Identity, Subject};

use crate::Fault;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// It reads, takes something away, or is what an agent's own client does.
    Anyone,
    Operator,
}

impl Access {
    pub(crate) fn check(self, hub: &Hub, authorized: bool) -> Result<(), Fault> {
        if self == Self::Anyone || authorized || !hub.is_locked() {
            return Ok(());
        }
        let fault = Fault::new("Ferrule is locked, and this needs the operator's passphrase");
        Err(Fault { locked: true, ..fault.fix("the operator runs it in a terminal") })
    }

    /// An MCP client starts unattended, so acting as an audience or a registered agent is open.
    pub(crate) fn to_act_as(identity: &Identity) -> Self {
        Self::anyone_if(match identity {
            Identity::Owner => false,
            Identity::Agent(agent) => agent.name.is_none() && agent.teams.is_empty(),
            Identity::Registered(_) => true,
        })
    }

    pub(super) fn to_give(answer: Answer) -> Self {
        Self::anyone_if(matches!(answer, Answer::Deny | Answer::Never(_)))
    }

    /// Narrowing one team's grant can leave a call to a laxer team's. A subject's first grant, unless
    /// it is switched off, escapes the ceiling and the later fate of the one that it starts from.
    pub(super) fn to_edit(
        hub: &Hub,
        connector: &str,
        subjects: &[Subject],
        steps: &[GrantEdit],
    ) -> Self {
        let has_grant =
            |subject: &Subject| hub.grant_info(connector, subject).is_ok_and(|it| it.is_some());
        let switches_off = steps.iter().any(GrantEdit::switches_off);
        let is_safe = |subject: &Subject| {
            !matches!(subject, Subject::Team(_)) && (switches_off || has_grant(subject))
        };
        Self::anyone_if(steps.iter().all(GrantEdit::narrows) && subjects.iter().all(is_safe))
    }

    pub(super) fn to_save(hub: &Hub, edits: &[(GridEdit, String)]) -> Self {
        Self::anyone_if(edits.iter().all(|(GridEdit { connector, subject, steps }, _)| {
            Self::to_edit(hub, connector, std::slice::from_ref(subject), steps) == Self::Anyone
        }))
    }

    fn anyone_if(open: bool) -> Self {
        if open { Self::Anyone } else { Self::Operator }
    }
}
