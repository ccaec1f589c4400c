//! How managing a hub fails. How a call fails is [`CallError`](crate::CallError).

use std::io;
use std::path::PathBuf;

use ferrule_catalog::{ConnectorName, Readiness};
use ferrule_grants::{AgentName, Pattern, Subject};

use crate::state::Entry;
use crate::{
    BackupError, CallError, Failure, QuestionState, RemoteError, SandboxError, Unknown, limits,
};

/// An error from a host's own implementation of a trait.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Why the hub could not do what the operator or the host asked. No message holds a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    // The request is at fault, and nothing was changed.
    /// Something was named that does not exist.
    #[error(transparent)]
    Unknown(#[from] Unknown),
    /// The definition is not valid.
    #[error(transparent)]
    Definition(#[from] ferrule_catalog::Error),
    /// The definition's program cannot be run.
    #[error(transparent)]
    Program(#[from] ferrule_isolation::ResolveError),
    /// What was asked of a sandbox cannot be given.
    #[error(transparent)]
    Sandbox(#[from] SandboxError),
    /// A remote connector's URL or settings cannot be used.
    #[error(transparent)]
    Remote(#[from] RemoteError),
    /// A backup cannot be made or restored.
    #[error(transparent)]
    Backup(#[from] BackupError),
    /// The catalog's entry cannot be connected yet.
    #[error("cannot connect `{entry}`: {refusal}")]
    NotReady {
        /// Its id.
        entry: String,
        /// How far it is from working.
        readiness: Readiness,
        /// The same, in words.
        refusal: String,
    },
    /// The connector has no tool that is known to change nothing.
    #[error("`{0}` has no tool that is known to be read-only")]
    NothingToRead(ConnectorName),
    /// The name is taken.
    #[error("a connector named `{0}` already exists")]
    ConnectorExists(ConnectorName),
    /// The name is taken.
    #[error("an agent named `{0}` already exists")]
    AgentExists(AgentName),
    /// The name of an agent or a team is missing or not valid.
    #[error("{0:?} cannot name an agent or a team: use 1 to {max} letters, digits and `-_.@`", max = limits::NAME_LENGTH)]
    Name(String),
    /// The subject has no grant of its own.
    #[error("{subject} has no grant on `{connector}`")]
    NoGrant {
        /// The connector.
        connector: ConnectorName,
        /// The subject.
        subject: Subject,
    },
    /// A delegation would replace a grant that is not the same parent's to replace.
    #[error("{subject} already has a grant on `{connector}`")]
    GrantExists {
        /// The connector.
        connector: ConnectorName,
        /// The subject.
        subject: Subject,
    },
    /// A revoked grant cannot be resumed.
    #[error("the grant to {subject} on `{connector}` is revoked, not suspended")]
    Revoked {
        /// The connector.
        connector: ConnectorName,
        /// The subject.
        subject: Subject,
    },
    /// Allowing the tool would have no effect.
    #[error("the grant to {subject} denies `{denial}`, which fits `{tool}`")]
    StillDenied {
        /// The connector.
        connector: String,
        /// The subject.
        subject: Subject,
        /// The tool.
        tool: String,
        /// The pattern that denies it.
        denial: Box<Pattern>,
    },
    /// A team's grant would take the place of what its members have, and give them nothing.
    #[error(
        "{subject} has no grant on `{connector}`, and its first one must name tools: it takes the place of what its members have through their audiences"
    )]
    TeamNeedsTools {
        /// The connector.
        connector: ConnectorName,
        /// The team.
        subject: Subject,
    },
    /// No tool that the rule is for takes the argument that it reads.
    #[error("the rule `{rule}` reads an argument that `{tool}` does not take; it takes: {}", parameters.join(", "))]
    NoSuchArgument {
        /// The rule.
        rule: String,
        /// One of the tools.
        tool: String,
        /// That tool's arguments.
        parameters: Vec<String>,
    },
    /// The delegation could never allow anything.
    #[error("cannot delegate: {0}")]
    Delegation(&'static str),
    /// What was reviewed is no longer what the connector has.
    #[error("`{0}` has changed again since that review, so nothing was accepted")]
    DriftedAgain(ConnectorName),
    /// What an editor was shown is no longer so.
    #[error(
        "the tools of `{connector}`, or what {subject} is granted of them, changed while you were editing, so nothing was saved"
    )]
    ChangedElsewhere {
        /// The connector.
        connector: ConnectorName,
        /// The subject.
        subject: Subject,
    },
    /// The question has been answered before.
    #[error("{id} was already answered; its state is: {state}")]
    Answered {
        /// The question.
        id: String,
        /// What became of it.
        state: QuestionState,
    },
    /// The question cannot be answered for that long.
    #[error("{0}")]
    Scope(&'static str),
    /// The passphrase is too short.
    #[error("a passphrase needs at least {} characters", limits::SHORTEST_PASSPHRASE)]
    WeakPassphrase,
    /// The passphrase is not the operator's.
    #[error("wrong passphrase")]
    WrongPassphrase,
    /// The secret is part of an argument or an inherited variable.
    #[error(
        "the command or URL of `{connector}` needs the secret {name}; set a new value, or remove the connector"
    )]
    SecretInUse {
        /// The connector.
        connector: ConnectorName,
        /// The secret.
        name: String,
    },
    /// The secret is an integration's, and no connector of it has its own.
    #[error("{name} is shared, and `{connector}` has none of its own; set it on {holder}")]
    SecretShared {
        /// The connector.
        connector: ConnectorName,
        /// The secret.
        name: String,
        /// What stands for the integration.
        holder: String,
    },
    /// No program could be given this value.
    #[error("a secret must be under {} KiB and hold no NUL character", limits::SECRET_BYTES >> 10)]
    SecretValue,
    /// A document is too large, or its key cannot be stored.
    #[error("a document must be under {} KiB, and its key hold no NUL character", limits::DOCUMENT_BYTES >> 10)]
    Document,
    /// The connector is disabled.
    #[error("`{0}` is disabled")]
    Disabled(ConnectorName),
    /// The connector's tools have never been listed.
    #[error("the tools of `{connector}` are not known, because it has never connected")]
    Undiscovered {
        /// The connector.
        connector: ConnectorName,
        /// The command that gives it the sign-in or the key that it lacks, if it lacks one.
        next_command: Option<String>,
    },

    // The connector is at fault.
    /// The connector is stored, but did not start.
    #[error("`{connector}` could not connect: {failure:#}")]
    Connect {
        /// The connector.
        connector: ConnectorName,
        /// What happened.
        failure: Failure,
        /// The command that gives it the sign-in or the key that it lacks, if it lacks one.
        next_command: Option<String>,
    },
    /// A sign-in or a sign-out failed.
    #[cfg(feature = "remote")]
    #[error("cannot sign in to `{connector}`: {cause}")]
    SignIn {
        /// The connector.
        connector: ConnectorName,
        /// What happened.
        cause: Box<ferrule_oauth_loopback::Error>,
    },
    /// Hosted code could not sign in or out.
    #[error("cannot {doing} `{connector}`: {cause}")]
    Hosted {
        /// Which of the two.
        doing: &'static str,
        /// The connector.
        connector: ConnectorName,
        /// What happened.
        cause: String,
    },
    /// An integration could not confirm a secret.
    #[error("nothing was stored for {integration}: {cause}")]
    Unchecked {
        /// The integration.
        integration: &'static str,
        /// What happened.
        cause: String,
    },
    /// The connector's code is missing.
    #[error("the host has not attached it")]
    NotAttached,
    /// The hub has been dropped.
    #[error("the hub is closed")]
    Closed,
    /// The host's browser could not be given the provider's page.
    #[error("cannot open the browser: {0}")]
    Browser(BoxError),

    /// An approved proposal could not be sent.
    #[error("the proposal is still pending. {0}")]
    NotSent(Box<CallError>),

    // The machine is at fault.
    /// The vault failed.
    #[error(transparent)]
    Vault(#[from] ferrule_vault::Error),
    /// The store failed.
    #[error(transparent)]
    Store(BoxError),
    /// The store holds a row that cannot be read.
    #[error("the store's row `{key}` is damaged ({cause}); restore the state folder from a backup")]
    Damaged {
        /// The row's key.
        key: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The change was made, and its audit record was not.
    #[error("the change was made, but the audit log could not record it: {0}")]
    Audit(io::Error),
    /// A folder of the hub's cannot be used.
    #[error("cannot use {}: {cause}", path.display())]
    Folder {
        /// The folder.
        path: PathBuf,
        /// What the system reported.
        cause: io::Error,
    },
}

impl Error {
    /// Whether another hub has the state open.
    pub fn is_in_use(&self) -> bool {
        use ferrule_vault::disk::Error::InUse;
        match self {
            Self::Vault(error) => matches!(error, ferrule_vault::Error::Disk(InUse { .. })),
            Self::Store(error) => matches!(error.downcast_ref(), Some(InUse { .. })),
            _ => false,
        }
    }

    #[cfg(feature = "remote")]
    pub(crate) fn sign_in(
        connector: &ConnectorName,
    ) -> impl FnOnce(ferrule_oauth_loopback::Error) -> Self {
        |cause| Self::SignIn { connector: connector.clone(), cause: cause.into() }
    }

    pub(crate) fn undiscovered(entry: &Entry) -> Self {
        let next_command = entry.auth.next_command(&entry.definition).filter(|_| entry.enabled);
        Self::Undiscovered { connector: entry.name().clone(), next_command }
    }

    pub(crate) fn folder(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Folder { path: path.into(), cause }
    }
}
