//! What the audit log says of all that is not a call's end.

use std::collections::BTreeSet;
use std::sync::Arc;

use ferrule_catalog::{ConnectorName, Origin, Sandbox};
use ferrule_grants::{Agent, AgentName, Grant, Kind, Pin, Subject};
use ferrule_isolation::Shortfall;
use ferrule_wire::Input;
use serde::Serialize;
use strum::VariantNames;

use super::Attempt;
use crate::{Answer, BackupInfo, Cause, Mark, QuestionKind, QuestionState};

/// A change to the hub's state.
#[derive(Debug, Clone, Serialize, VariantNames)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's name and fields say all there is")]
pub enum Change {
    ConnectorAdded {
        connector: ConnectorName,
        launch: Pin,
        sandbox: Option<Sandbox>,
        #[serde(skip_serializing_if = "Option::is_none")]
        origin: Option<Origin>,
    },
    ConnectorReplaced {
        connector: ConnectorName,
        launch: Pin,
        sandbox: Option<Sandbox>,
    },
    ConnectorEnabled {
        connector: ConnectorName,
    },
    ConnectorDisabled {
        connector: ConnectorName,
    },
    ConnectorRemoved {
        connector: ConnectorName,
    },
    SignedIn {
        connector: ConnectorName,
    },
    SignedOut {
        connector: ConnectorName,
    },
    SandboxChanged {
        connector: ConnectorName,
        sandbox: Sandbox,
    },
    ShortfallsAccepted {
        shortfalls: BTreeSet<Shortfall>,
    },
    PackageInstalled {
        connector: ConnectorName,
        version: String,
    },
    HostDenied {
        connector: ConnectorName,
        host: String,
        reason: String,
        fix: Option<String>,
    },
    ToolsDiscovered {
        connector: ConnectorName,
        tools: usize,
        withheld: usize,
    },
    Drifted {
        connector: ConnectorName,
        tools: Vec<String>,
    },
    DriftAccepted {
        connector: ConnectorName,
        tools: Vec<String>,
        launch: bool,
    },
    Marked {
        connector: ConnectorName,
        tools: Vec<String>,
        marks: Vec<Mark>,
    },
    GrantSet {
        connector: ConnectorName,
        grant: Box<Grant>,
    },
    GrantRemoved {
        connector: ConnectorName,
        subject: Subject,
    },
    /// A call has been in flight for a while.
    UnderWay(Attempt),
    ServerAsked {
        run: Arc<str>,
        call: u64,
        connector: ConnectorName,
        inputs: Vec<Input>,
    },
    ServerRefused {
        run: Arc<str>,
        call: u64,
        connector: ConnectorName,
        reason: Cause,
    },
    Asked {
        id: String,
        kind: QuestionKind,
        connector: ConnectorName,
        target: Kind,
        tool: String,
    },
    Answered {
        id: String,
        connector: ConnectorName,
        tool: String,
        answer: Answer,
        /// The run whose own client gave the answer, if one did.
        #[serde(skip_serializing_if = "Option::is_none")]
        in_client_of: Option<String>,
    },
    ProposalEnded {
        id: String,
        connector: ConnectorName,
        state: QuestionState,
    },
    StandingRuleRemoved {
        connector: ConnectorName,
        id: String,
    },
    Offered {
        id: String,
        entry: String,
        run: String,
    },
    OfferDismissed {
        id: String,
    },
    CatalogRefreshed {
        digest: String,
    },
    RunReset {
        run: String,
    },
    AgentAdded(Agent),
    AgentEdited(Agent),
    AgentTokenRotated {
        name: AgentName,
    },
    AgentRemoved {
        name: AgentName,
    },
    SecretSet {
        connector: ConnectorName,
        name: String,
    },
    SecretRemoved {
        connector: ConnectorName,
        name: String,
    },
    SharedSecretSet {
        integration: &'static str,
        name: String,
    },
    SharedSecretRemoved {
        integration: &'static str,
        name: String,
    },
    /// An integration has changed its documents.
    Noted {
        what: &'static str,
        id: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        agent: Option<AgentName>,
    },
    BackedUp(BackupInfo),
    Restored(BackupInfo),
    KeyRotated {
        secrets: usize,
    },
    Locked,
    Unlocked,
    PassphraseRefused,
}

/// Each value of a record's `event`.
pub fn events() -> impl Iterator<Item = &'static str> {
    ["call"].into_iter().chain(Change::VARIANTS.iter().copied())
}
