//! Errors for people: the cause, and the command that fixes it.

use ferrule_connector_core::Error;
use ferrule_connector_core::vault;
use serde::{Deserialize, Serialize};

/// Why an operation failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct Fault {
    /// The cause.
    pub message: String,
    /// What to do about it, where the message does not say.
    pub fix: Option<String>,
}

impl Fault {
    /// A fault whose message says all there is.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), fix: None }
    }

    /// Adds what to do about it.
    #[must_use]
    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { message: error.to_string(), fix: fix(&error) }
    }
}

impl From<vault::Error> for Fault {
    fn from(error: vault::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        // Not the error's own text, which can quote a secret.
        Self::new(format!("a control message is malformed at column {}", error.column()))
            .fix("if Ferrule was upgraded, run `ferrule daemon stop` and try again")
    }
}

fn fix(error: &Error) -> Option<String> {
    Some(match error {
        Error::Unknown(unknown) => match unknown.kind.as_str() {
            "connector" => {
                "`ferrule list` shows the connectors, and `ferrule add` adds one".to_owned()
            }
            "tool" => "`ferrule tools NAME` shows a connector's tools".to_owned(),
            "agent" => {
                "`ferrule agent list` shows the agents, and `ferrule agent add` adds one".to_owned()
            }
            "audience" => "the built-in audiences are personal, team and public".to_owned(),
            _ => "`ferrule secrets list` shows the secrets".to_owned(),
        },
        Error::ConnectorExists(name) => {
            format!("choose another name, or run `ferrule remove {name}` first")
        }
        Error::AgentExists(name) => {
            format!("choose another name, or run `ferrule agent edit {name}`")
        }
        Error::SecretInUse { connector, name } => {
            format!("`ferrule secrets set {connector} {name}` replaces it")
        }
        Error::Disabled(name) | Error::Undiscovered(name) => format!("run `ferrule enable {name}`"),
        Error::Connect { connector, .. } => format!(
            "`ferrule logs {connector}` shows its output, `ferrule enable {connector}` tries again, \
             and `ferrule remove {connector}` removes it"
        ),
        _ if error.is_in_use() => {
            "`ferrule daemon stop` stops a daemon that has it open".to_owned()
        }
        _ => return None,
    })
}
