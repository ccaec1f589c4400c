//! The baseline: one policy for each tool, which permits the agents in that tool's group.

use std::collections::HashSet;

use anyhow::{Context as _, Result};
use cedar_policy::{
    Authorizer, Context, Decision, Entities, Entity, EntityUid, PolicySet, Request,
};

use crate::workload::{Call, TOOLS, agent_name, tools_of};

pub(crate) struct Cedar {
    authorizer: Authorizer,
    policies: PolicySet,
    entities: Entities,
    /// Built ahead, so that Cedar is timed on its decision alone.
    requests: Vec<Request>,
}

impl Cedar {
    pub(crate) fn new(agents: usize, calls: &[Call]) -> Result<Self> {
        let policies = TOOLS.map(|tool| {
            format!(
                r#"permit(principal in Group::"{tool}", action == Action::"call", resource == Tool::"{tool}");"#
            )
        });
        let entities = (0..agents).map(entity).collect::<Result<Vec<_>>>()?;
        Ok(Self {
            authorizer: Authorizer::new(),
            policies: policies.concat().parse()?,
            entities: Entities::from_entities(entities, None)?,
            requests: calls.iter().map(request).collect::<Result<_>>()?,
        })
    }

    /// Whether each call is allowed.
    pub(crate) fn decisions(&self) -> impl Iterator<Item = bool> {
        self.requests.iter().map(|request| {
            let response = self.authorizer.is_authorized(request, &self.policies, &self.entities);
            response.decision() == Decision::Allow
        })
    }
}

fn entity(agent: usize) -> Result<Entity> {
    let groups = tools_of(agent).map(|(_, tool)| uid("Group", tool));
    let groups = groups.collect::<Result<HashSet<_>>>()?;
    Ok(Entity::new_no_attrs(uid("Agent", &agent_name(agent))?, groups))
}

fn request(call: &Call) -> Result<Request> {
    let agent = uid("Agent", &agent_name(call.agent))?;
    let tool = uid("Tool", TOOLS.get(call.tool).context("no such tool")?)?;
    Ok(Request::new(agent, uid("Action", "call")?, tool, Context::empty(), None)?)
}

fn uid(kind: &str, id: &str) -> Result<EntityUid> {
    Ok(EntityUid::from_type_name_and_id(kind.parse()?, id.parse()?))
}
