//! A call on the operator's behalf, who is told more than an agent would be.

use ferrule_connector_core::grants::Kind;
use ferrule_connector_core::wire::{self, Listing, Object, Verb};
use ferrule_connector_core::{
    CallError, Error, Hub, Identity, Json, Scenario, Status, ToolInfo, ToolResult,
};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

use super::Access;
use crate::Fault;

operations! { |hub, progress|
    /// Lists what a caller is granted of a connector's resources and templates, or of its prompts.
    Browse { connector: String, kind: Kind, identity: Identity } -> Vec<Json>, Access::to_act_as(&identity) =>
        browse(hub, &connector, kind, identity).await?;
    /// Calls a tool, reads a resource or gets a prompt. Closing the connection cancels it.
    Call { connector: String, kind: Kind, name: String, arguments: Json, identity: Identity } -> Called, Access::to_act_as(&identity) =>
        call(hub, Call { connector, kind, name, arguments, identity }, progress).await?;
}

/// What became of a [`Call`].
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Called {
    /// It ran, and these are the members of its result.
    Ran(ToolResult),
    /// It is refused, for this true reason.
    Denied(Box<ToolInfo>),
    /// It needs a person's approval, and passes once after that.
    ApprovalRequired {
        /// Names the request.
        id: String,
    },
    /// It runs if a person approves it.
    Proposed {
        /// Names the proposal.
        id: String,
    },
}

async fn call(hub: &Hub, call: Call, progress: mpsc::Sender<String>) -> Result<Called, Fault> {
    let Call { connector, kind, name, arguments, identity } = call;
    hub.check(&identity)?;
    let run = hub.run(identity.clone()).only(&connector)?;
    let scenario = Scenario { arguments: Some(arguments.clone()), run: None };
    let explain = || hub.explain_use(&identity, &connector, kind, &name, &scenario);
    let call = match kind {
        Kind::Resource => wire::Call::default(),
        _ => wire::Call::new(arguments).map_err(|error| Fault::new(error.to_string()))?,
    };
    let call = call.on_progress(move |notice| drop(progress.try_send(describe(&notice))));
    let outcome = match kind {
        Kind::Resource => run.fetch(Verb::ReadResource, &name, call).await.map(ToolResult::from),
        Kind::Prompt => run.fetch(Verb::GetPrompt, &name, call).await.map(ToolResult::from),
        _ => run.call_with(&explain().map_or_else(|_| name.clone(), |info| info.name), call).await,
    };
    match outcome {
        Ok(result) => Ok(Called::Ran(result)),
        Err(
            CallError::UnknownTool(_)
            | CallError::UnknownResource(_)
            | CallError::UnknownPrompt(_)
            | CallError::Denied { .. },
        ) => Ok(Called::Denied(explain()?.into())),
        Err(CallError::ApprovalRequired { id } | CallError::ApprovalTimedOut { id }) => {
            Ok(Called::ApprovalRequired { id })
        }
        Err(CallError::Proposed { id }) => Ok(Called::Proposed { id }),
        Err(error) => Err(fault(hub, &error, &connector)),
    }
}

async fn browse(
    hub: &Hub,
    connector: &str,
    kind: Kind,
    identity: Identity,
) -> Result<Vec<Json>, Fault> {
    hub.check(&identity)?;
    let info = hub.connector(connector)?;
    if !info.enabled {
        return Err(Error::Disabled(info.name).into());
    }
    let run = hub.run(identity).only(connector)?;
    let listings: &[_] = match kind {
        Kind::Prompt => &[Listing::Prompts],
        _ => &[Listing::Resources, Listing::Templates],
    };
    let mut all = Vec::new();
    for listing in listings {
        let listed = run.list(*listing).await.map_err(|error| fault(hub, &error, connector))?;
        all.extend(listed.iter().map(Object::to_json));
    }
    Ok(all)
}

fn fault(hub: &Hub, error: &CallError, connector: &str) -> Fault {
    let fault = Fault::new(error.to_string());
    if !matches!(error, CallError::Unavailable { .. } | CallError::OutcomeUnknown { .. }) {
        return fault;
    }
    match hub.connector(connector).map(|info| (info.status, info.next_command)) {
        // One that awaits more scopes may have failed for another reason.
        Ok((status, Some(command)))
            if status == Status::AuthFailed || fault.message.contains(&command) =>
        {
            fault.mended_by(&command)
        }
        _ => fault.fix(format!("`ferrule logs {connector}` shows its output")),
    }
}

/// The server's own words if it has any, and otherwise its numbers.
fn describe(notice: &Object) -> String {
    let counts: Vec<_> = ["progress", "total"]
        .iter()
        .filter_map(|key| notice.get(key))
        .map(Json::to_string)
        .collect();
    format!("{:.200}", notice.field("message").unwrap_or_else(|| counts.join("/")))
}
