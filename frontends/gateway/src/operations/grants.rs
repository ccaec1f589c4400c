//! Agents, and what they are granted.

use std::collections::BTreeSet;

use ferrule_connector_core::grants::{Kind, TeamName};
use ferrule_connector_core::{
    Agent, AgentName, Audience, Grant, GrantEdit, GrantInfo, Grid, GridEdit, Holding, Identity,
    Plan, Preview, Scenario, Share, Subject, ToolInfo, WithTools,
};

use super::Access::{self, Anyone, Operator};
use super::Secret;

operations! { |hub, _progress|
    /// Lists the audiences.
    Audiences {} -> Vec<Audience>, Anyone => hub.audiences();
    /// Decides each of a connector's tools for a caller.
    Tools { connector: String, identity: Identity } -> Vec<ToolInfo>, Anyone => hub.tools(&identity, &connector)?;
    /// Decides one call, and runs nothing.
    Explain { connector: String, tool: String, identity: Identity, scenario: Scenario } -> ToolInfo, Anyone =>
        hub.explain_use(&identity, &connector, Kind::Tool, &tool, &scenario)?;
    /// Lists a connector's grants.
    Grants { connector: String } -> Vec<GrantInfo>, Anyone => hub.grant_infos(&connector)?;
    /// Says whose they are.
    Grantees { connector: String } -> Vec<Subject>, Anyone => hub.grantees(&connector)?;
    /// Gives one subject's own.
    GetGrant { connector: String, subject: Subject } -> Option<GrantInfo>, Anyone => hub.grant_info(&connector, &subject)?;
    /// Edits grants.
    EditGrants { connector: String, subjects: Vec<Subject>, steps: Vec<GrantEdit> } -> (),
        Access::to_edit(hub, &connector, &subjects, &steps) => drop(hub.edit_grants(&connector, &subjects, &steps).await?);
    /// Lays a subject's grant out tool by tool, as it would be after its steps and those of `others`.
    GetGrid { edit: GridEdit, others: Vec<GridEdit>, tools: WithTools } -> Grid, Anyone => hub.grid(&edit, &others, &tools)?;
    /// Says who would gain or lose which tools by some edits.
    GetPreview { connector: String, plan: Plan } -> Preview, Anyone => hub.preview(&connector, &plan)?;
    /// Saves those steps, each with the revision of the grid that was first shown, all or none.
    SaveGrids { edits: Vec<(GridEdit, String)> } -> (), Access::to_save(hub, &edits) => hub.save_grids(&edits).await?;
    /// Lists the operator grants of one connector or of all, with their badges.
    Shares { connector: Option<String> } -> Vec<Share>, Anyone => connector.map_or_else(|| Ok(hub.shares()), |it| hub.shares_of(&it))?;
    /// Lists what registered agents have through their groups.
    Holdings {} -> Vec<Holding>, Anyone => hub.holdings();
    /// Takes a connector from a subject, and says whether a revoked grant remains to keep it so.
    StopSharing { connector: String, subject: Subject } -> bool, Operator => hub.stop_sharing(&connector, &subject).await?;
    /// Delegates part of what one agent has to another.
    Delegate { connector: String, parent: Identity, child: AgentName, steps: Vec<GrantEdit> } -> Grant, Operator => {
        hub.check(&Identity::Registered(child.clone()))?;
        hub.delegate(&connector, &parent, &child, &steps).await?
    };
    /// Removes a grant.
    RemoveGrant { connector: String, subject: Subject } -> (), Operator => hub.remove_grant(&connector, &subject).await?;

    /// Registers an agent, and gives its token.
    AddAgent { agent: Agent } -> Secret, Operator => Secret(hub.add_agent(agent).await?);
    /// Lists the agents.
    Agents {} -> Vec<Agent>, Anyone => hub.agents();
    /// Replaces an agent's audience, its teams, or both.
    EditAgent { name: AgentName, audience: Option<Audience>, teams: Option<BTreeSet<TeamName>> } -> Agent, Operator =>
        hub.edit_agent(&name, |agent| {
            agent.audience = audience.unwrap_or_else(|| agent.audience.clone());
            agent.teams = teams.unwrap_or_else(|| agent.teams.clone());
        }).await?;
    /// Gives an agent a new token.
    RotateToken { name: AgentName } -> Secret, Operator => Secret(hub.rotate_token(&name).await?);
    /// Removes an agent.
    RemoveAgent { name: AgentName } -> (), Operator => hub.remove_agent(&name).await?;
}
