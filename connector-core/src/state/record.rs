//! The rows of the store.

use std::fmt;
use std::sync::Arc;

use ferrule_catalog::{ConnectorName, Definition};
use ferrule_grants::{Agent, AgentName, Grant, Subject};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::digest::Digest;
use crate::inventory::Discovery;
use crate::store::{Row, Write};

/// The value of a row.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Record {
    Connector(ConnectorRecord),
    Tools(ConnectorName, Discovery),
    Grant(ConnectorName, Box<Grant>),
    Agent(AgentName, AgentRecord),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ConnectorRecord {
    pub(crate) definition: Arc<Definition>,
    pub(crate) enabled: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct AgentRecord {
    pub(crate) agent: Agent,
    /// Tokens are long and random, so a fast hash is enough.
    pub(crate) token: Digest,
}

/// The key of a row. Connectors sort first, since other records refer to them.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    Connector(ConnectorName),
    Tools(ConnectorName),
    Grant(ConnectorName, Subject),
    Agent(AgentName),
}

#[derive(Debug)]
pub(crate) enum Update {
    Put(Record),
    Delete(Key),
}

impl Record {
    pub(crate) fn read(row: &Row) -> Result<Self, Error> {
        serde_json::from_str(&row.value)
            .map_err(|error| Error::Damaged { key: row.key.clone(), cause: error.to_string() })
    }

    pub(crate) fn key(&self) -> Key {
        match self {
            Self::Connector(record) => Key::Connector(record.definition.name.clone()),
            Self::Tools(connector, _) => Key::Tools(connector.clone()),
            Self::Grant(connector, grant) => Key::Grant(connector.clone(), grant.subject.clone()),
            Self::Agent(name, _) => Key::Agent(name.clone()),
        }
    }
}

impl Update {
    pub(crate) fn to_write(&self) -> Result<Write, Error> {
        Ok(match self {
            Self::Put(record) => {
                let value =
                    serde_json::to_string(record).map_err(|error| Error::Store(error.into()))?;
                Write { key: record.key().to_string(), value: Some(value) }
            }
            Self::Delete(key) => Write { key: key.to_string(), value: None },
        })
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Connector(connector) => write!(f, "connector/{connector}"),
            Self::Tools(connector) => write!(f, "tools/{connector}"),
            Self::Grant(connector, subject) => {
                write!(
                    f,
                    "grant/{connector}/{}",
                    serde_json::to_string(subject).map_err(|_| fmt::Error)?
                )
            }
            Self::Agent(name) => write!(f, "agent/{name}"),
        }
    }
}
