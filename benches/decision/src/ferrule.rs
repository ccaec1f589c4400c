//! Ferrule's side: one pinned grant for each agent.

use anyhow::{Context, Result};
use ferrule_grants::{
    Agent, Approval, Audience, Caller, Grant, Grants, Level, Outcome, Pin, Pinned, Pins, Request,
    Subject, Target, Timestamp, decide_grant,
};

use crate::workload::{Call, TOOLS, agent_name, tools_of};

const LAUNCH: Pin = Pin::V1([0xff; 32]);

pub(crate) struct Ferrule {
    grants: Grants,
    /// Who calls what, as a run and the list of tools would hold them.
    calls: Vec<(Agent, Target<'static>)>,
}

impl Ferrule {
    pub(crate) fn new(agents: usize, calls: &[Call]) -> Result<Self> {
        let call = |call: &Call| {
            Ok((Agent::new(agent_name(call.agent), Audience::TEAM), target(call.tool)?))
        };
        Ok(Self {
            grants: (0..agents).map(grant).collect(),
            calls: calls.iter().map(call).collect::<Result<_>>()?,
        })
    }

    /// Whether each call is allowed.
    pub(crate) fn decisions(&self) -> impl Iterator<Item = bool> {
        self.calls.iter().map(|(agent, target)| {
            let request = Request::new(Caller::Agent(agent), *target, Timestamp::UNIX_EPOCH);
            matches!(decide_grant(&self.grants, &request).outcome, Outcome::Allow(_))
        })
    }
}

fn grant(agent: usize) -> Grant {
    let mut grant = Grant::to(Subject::agent(agent_name(agent)))
        .on("github")
        .tools(tools_of(agent).map(|(_, name)| name))
        .approval(Approval::Auto)
        .until(Timestamp::MAX);
    let tools = tools_of(agent).map(|(tool, name)| (name.to_owned(), pin(tool))).collect();
    grant.pins = Some(Pins { launch: LAUNCH, tools });
    grant
}

fn target(tool: usize) -> Result<Target<'static>> {
    let mut target = Target::tool(TOOLS.get(tool).context("no such tool")?, Level::Write);
    target.pinned = Some(Pinned { launch: LAUNCH, tool: pin(tool) });
    Ok(target)
}

fn pin(tool: usize) -> Pin {
    let [byte, ..] = tool.to_le_bytes();
    Pin::V1([byte; 32])
}
