//! Everything that can be asked of a hub over the control socket.
//!
//! Secrets go in and never come out. The one exception is an agent's token, at the moment that it
//! is made.

use std::collections::BTreeSet;
use std::fmt;

use ferrule_connector_core::grants::TeamName;
use ferrule_connector_core::vault::{ExposeSecret, SecretString};
use ferrule_connector_core::wire::Object;
use ferrule_connector_core::{
    Agent, AgentName, Audience, CallError, ConnectorInfo, ConnectorName, Draft, Grant, GrantEdit,
    Hub, Identity, Json, Output, Subject, ToolCall, ToolInfo, ToolResult,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};
use tokio::sync::mpsc;

use crate::Fault;

/// A request, and the type of its answer.
pub trait Operation: Serialize {
    /// Its name on the socket.
    const NAME: &str;
    /// What it answers with.
    type Output: DeserializeOwned;
}

/// Declares each operation once: its input, its output, and what the daemon does.
macro_rules! operations {
    (|$hub:ident, $progress:ident| $(
        $(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* } -> $output:ty $(= $body:expr)?;
    )+) => {
        $(
            $(#[$doc])*
            #[derive(Debug, Serialize, Deserialize)]
            pub struct $name {
                $(#[doc = concat!("The ", stringify!($field), ".")] pub $field: $type,)*
            }

            impl Operation for $name {
                const NAME: &str = stringify!($name);
                type Output = $output;
            }
        )+

        pub(crate) async fn run($hub: &Hub, name: &str, input: &Json, $progress: mpsc::Sender<String>) -> Result<Json, Fault> {
            $(operations!(@run name input $name { $($field),* } $output $(, $body)?);)+
            Err(Fault::new(format!("the daemon has no operation {name}")))
        }
    };
    (@run $asked:ident $input:ident $name:ident { $($field:ident),* } $output:ty, $body:expr) => {
        if $asked == $name::NAME {
            let $name { $($field),* } = $input.decode()?;
            let output: $output = $body;
            return Ok(Json::of(&output)?);
        }
    };
    // One without a body concerns the connection itself, which answers it.
    (@run $asked:ident $input:ident $name:ident { $($field:ident),* } $output:ty) => {};
}

operations! { |hub, progress|
    /// Adds and connects a connector.
    Add { draft: Draft } -> ConnectorInfo = hub.add(draft).await?;
    /// Lists the connectors.
    List {} -> Vec<ConnectorInfo> = hub.connectors();
    /// Describes a connector.
    Get { connector: String } -> ConnectorInfo = hub.connector(&connector)?;
    /// Gives a connector's recent output.
    Logs { connector: String } -> Vec<Output> = hub.logs(&connector)?;
    /// Enables and connects a connector.
    Enable { connector: String } -> ConnectorInfo = {
        hub.enable(&connector).await?;
        hub.connect(&connector).await?
    };
    /// Disables a connector.
    Disable { connector: String } -> ConnectorInfo = {
        hub.disable(&connector).await?;
        hub.connector(&connector)?
    };
    /// Removes a connector.
    Remove { connector: String } -> () = hub.remove(&connector).await?;

    /// Lists the audiences.
    Audiences {} -> Vec<Audience> = hub.audiences();
    /// Decides each of a connector's tools for a caller.
    Tools { connector: String, identity: Identity } -> Vec<ToolInfo> = hub.tools(&identity, &connector)?;
    /// Decides one call, and runs nothing.
    Explain { connector: String, tool: String, identity: Identity } -> ToolInfo =
        hub.explain(&identity, &connector, &tool)?;
    /// Lists a connector's grants.
    Grants { connector: String } -> Vec<Grant> = hub.grants(&connector)?;
    /// Edits grants.
    EditGrants { connector: String, subjects: Vec<Subject>, steps: Vec<GrantEdit> } -> Vec<Grant> =
        hub.edit_grants(&connector, &subjects, &steps).await?;
    /// Calls a tool. Closing the connection cancels it.
    Call { connector: String, tool: String, arguments: Json, identity: Identity } -> Called =
        call(hub, &connector, &tool, arguments, identity, progress).await?;

    /// Registers an agent, and gives its token.
    AddAgent { agent: Agent } -> Secret = Secret(hub.add_agent(agent).await?);
    /// Lists the agents.
    Agents {} -> Vec<Agent> = hub.agents();
    /// Replaces an agent's audience, its teams, or both.
    EditAgent { name: AgentName, audience: Option<Audience>, teams: Option<BTreeSet<TeamName>> } -> Agent =
        hub.edit_agent(&name, |agent| {
            agent.audience = audience.unwrap_or_else(|| agent.audience.clone());
            agent.teams = teams.unwrap_or_else(|| agent.teams.clone());
        }).await?;
    /// Gives an agent a new token.
    RotateToken { name: AgentName } -> Secret = Secret(hub.rotate_token(&name).await?);
    /// Removes an agent.
    RemoveAgent { name: AgentName } -> () = hub.remove_agent(&name).await?;

    /// Lists the names of a connector's secrets.
    SecretNames { connector: String } -> Vec<String> = hub.secret_names(&connector).await?;
    /// Sets a secret.
    SetSecret { connector: String, name: String, value: Secret } -> () =
        hub.set_secret(&connector, &name, &value.0).await?;
    /// Removes a secret.
    RemoveSecret { connector: String, name: String } -> () = hub.remove_secret(&connector, &name).await?;
    /// Says where the master key is.
    KeySource {} -> String = hub.key_source();
    /// Seals every secret under a new master key, and counts them.
    RotateKey { key: Option<Secret> } -> usize =
        hub.rotate_key(key.map(|key| key.0.expose_secret().parse()).transpose()?).await?;

    /// Prepares a run for [`ControlClient::serve`](crate::ControlClient::serve).
    Serve { identity: Identity, only: Option<String> } -> ();
    /// Keeps a daemon from exiting when it is idle.
    Stay {} -> ();
    /// Stops the daemon, which closes the connection once it has let go of the state.
    Stop {} -> ();
}

/// A secret on its way over the socket.
#[derive(Clone, Deserialize)]
#[serde(from = "String")]
pub struct Secret(pub SecretString);

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl Serialize for Secret {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.expose_secret())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What became of a [`Call`].
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Called {
    /// The tool ran, and this is its result.
    Ran(ToolResult),
    /// The grants refuse the call. Unlike an agent, the operator is told why.
    Denied(ToolInfo),
    /// The call needs a person's approval.
    ApprovalRequired {
        /// Names the request.
        id: String,
    },
}

async fn call(
    hub: &Hub,
    connector: &str,
    tool: &str,
    arguments: Json,
    identity: Identity,
    progress: mpsc::Sender<String>,
) -> Result<Called, Fault> {
    hub.check(&identity)?;
    let run = hub.run(identity.clone()).only(connector)?;
    let name =
        hub.explain(&identity, connector, tool).map_or_else(|_| tool.to_owned(), |info| info.name);
    let call = ToolCall::new(arguments).map_err(|error| Fault::new(error.to_string()))?;
    let call = call.on_progress(move |notice| drop(progress.try_send(describe(&notice))));
    let see_logs =
        |connector: &ConnectorName| format!("`ferrule logs {connector}` shows its output");
    match run.call_with(&name, call).await {
        Ok(result) => Ok(Called::Ran(result)),
        Err(CallError::UnknownTool(_)) => {
            Ok(Called::Denied(hub.explain(&identity, connector, tool)?))
        }
        Err(CallError::ApprovalRequired { id }) => Ok(Called::ApprovalRequired { id }),
        Err(
            ref error @ (CallError::Unavailable { ref connector, .. }
            | CallError::OutcomeUnknown { ref connector, .. }),
        ) => Err(Fault::new(error.to_string()).fix(see_logs(connector))),
        Err(error) => Err(Fault::new(error.to_string())),
    }
}

fn describe(notice: &Object) -> String {
    let counts: Vec<_> = ["progress", "total"]
        .iter()
        .filter_map(|key| notice.get(key))
        .map(Json::to_string)
        .collect();
    format!("{} {:.200}", counts.join("/"), notice.field::<String>("message").unwrap_or_default())
}
