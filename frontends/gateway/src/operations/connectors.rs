//! Adding, running and confining connectors.

use ferrule_connector_core::{
    Approval, Audience, ConnectorInfo, ConnectorName, Draft, GrantEdit, MachineInfo, Mark, Output,
    Sandbox, Status,
};
use futures::future::join_all;

use super::Access::{Anyone, Operator};
use super::remedy::{self, Remedy};
use crate::Fault;

operations! { |hub, _progress|
    /// Adds or replaces a connector, connects it, and perhaps gives personal and team all its tools.
    Add { draft: Draft, replace: bool, grant_all: bool } -> ConnectorInfo, Operator => {
        let ConnectorInfo { name, era, .. } = if replace { hub.replace(draft).await? } else { hub.add(draft).await? };
        // One that awaits a sign-in has not listed its tools.
        if grant_all && era.is_some() {
            let subjects = [Audience::PERSONAL.into(), Audience::TEAM.into()];
            hub.edit_grants(name.as_str(), &subjects, &[GrantEdit::AllowDiscovered, GrantEdit::Mode(Approval::Ask)]).await?;
        }
        hub.connector(name.as_str())?
    };
    /// Stores a connector without starting it.
    Register { draft: Draft, enabled: bool } -> ConnectorInfo, Operator => {
        let name = hub.register(draft).await?;
        if !enabled {
            hub.disable(name.as_str()).await?;
        }
        hub.connector(name.as_str())?
    };
    /// Lists the connectors.
    List {} -> Vec<ConnectorInfo>, Anyone => hub.connectors();
    /// Lists their names.
    Names {} -> Vec<ConnectorName>, Anyone => hub.connectors().into_iter().map(|info| info.name).collect();
    /// Lists them, each with its button if it is not working.
    Remedies {} -> Vec<(ConnectorInfo, Option<Remedy>)>, Anyone => hub.connectors().into_iter().map(remedy::with_remedy).collect();
    /// Describes a connector.
    Get { connector: String } -> ConnectorInfo, Anyone => hub.connector(&connector)?;
    /// Gives a connector's recent output.
    Logs { connector: String } -> Vec<Output>, Anyone => hub.logs(&connector)?;
    /// Enables and connects a connector.
    Enable { connector: String } -> ConnectorInfo, Operator => {
        hub.enable(&connector).await?;
        hub.connect(&connector).await?
    };
    /// Disables a connector.
    Disable { connector: String } -> ConnectorInfo, Anyone => {
        hub.disable(&connector).await?;
        hub.connector(&connector)?
    };
    /// Starts each enabled connector, as a call would, and says how each has fared.
    ConnectAll {} -> Vec<ConnectorInfo>, Anyone => {
        join_all(hub.connectors().iter().map(|info| hub.connect(info.name.as_str()))).await;
        hub.connectors()
    };
    /// Removes a connector.
    Remove { connector: String } -> (), Operator => hub.remove(&connector).await?;
    /// States a level, a reach or a red line.
    MarkTools { connector: String, tools: Vec<String>, marks: Vec<Mark> } -> (), Operator =>
        hub.mark(&connector, &tools, &marks).await?;

    /// Widens a connector's sandbox, and tries again if it has not been able to start.
    Allow { connector: String, sandbox: Sandbox } -> ConnectorInfo, Operator => {
        let was_down = matches!(hub.connector(&connector)?.status, Status::Unreachable | Status::Starting);
        hub.allow(&connector, sandbox).await?;
        if was_down {
            let still = |fault: Fault| Fault { message: format!("the sandbox was changed, but {fault}"), ..fault };
            hub.connect(&connector).await.map_err(|error| still(error.into()))?;
        }
        hub.connector(&connector)?
    };
    /// Takes paths and hosts back. Taking one back can leave a wider one above it to decide.
    Disallow { connector: String, sandbox: Sandbox } -> ConnectorInfo, Operator => {
        hub.disallow(&connector, &sandbox).await?;
        hub.connector(&connector)?
    };
    /// Says what this machine can enforce.
    Isolation {} -> MachineInfo, Anyone => hub.isolation();
    /// Accepts what it cannot.
    AcceptShortfalls {} -> MachineInfo, Operator => {
        hub.accept_shortfalls().await?;
        hub.isolation()
    };
}
