//! The rows of the store.

use std::collections::BTreeMap;
use std::sync::Arc;

use ferrule_catalog::{self as catalog, ConnectorName, Definition};
use ferrule_grants::{Agent, AgentName, Grant, Pin, Standing, Subject, Usage};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Key;
use crate::digest::Digest;
use crate::inventory::Discovery;
use crate::passphrase::Stretch;
use crate::run::StoredRun;
use crate::sandbox::Footprint;
use crate::store::Write;
use crate::tenant::Document;
use crate::{Auth, Error, Offer, Question, QuestionState};

/// The value of a row.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Record {
    Connector(ConnectorRecord),
    Tools(ConnectorName, Discovery),
    Superseded(ConnectorName, Vec<(Pin, String)>),
    Grant(ConnectorName, Box<Grant>),
    Usage(ConnectorName, Subject, Usage),
    Standing(ConnectorName, Box<Standing>),
    Agent(AgentName, AgentRecord),
    Question(Arc<Question>),
    Offer(Arc<Offer>),
    Apps(String, Arc<[catalog::Entry]>),
    Document(String, Document),
    Lock(Lock),
    Run(String, Arc<StoredRun>),
    Attended(Timestamp),
    /// It holds nothing. Writing it has other replicas read the vault again.
    Secrets,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ConnectorRecord {
    pub(crate) definition: Arc<Definition>,
    pub(crate) footprint: Arc<Footprint>,
    pub(crate) enabled: bool,
    pub(crate) accepted: Arc<BTreeMap<String, Pin>>,
    pub(crate) auth: Auth,
    pub(crate) life: Life,
}

/// Tells other replicas what has become of a connector's processes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Life {
    /// A later connector of the same name has another.
    pub(crate) id: Arc<str>,
    /// It rises with each change that a running process must not outlast.
    pub(crate) restarts: u64,
    /// The id under which its secrets were staged.
    pub(crate) secrets: Option<Arc<str>>,
}

/// The Argon2id hash of the operator's passphrase, and how it was made.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Lock {
    pub(crate) stretch: Stretch,
    pub(crate) hash: Digest,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct AgentRecord {
    pub(crate) agent: Agent,
    /// Tokens are long and random, so a fast hash is enough.
    pub(crate) token: Digest,
}

#[derive(Debug)]
pub(crate) enum Update {
    Put(Record),
    Delete(Key),
}

impl Record {
    pub(crate) fn key(&self) -> Key {
        match self {
            Self::Connector(record) => Key::Connector(record.definition.name.clone()),
            Self::Tools(connector, _) => Key::Tools(connector.clone()),
            Self::Grant(connector, grant) => Key::Grant(connector.clone(), grant.subject.clone()),
            Self::Superseded(connector, _) => Key::Superseded(connector.clone()),
            Self::Usage(connector, subject, _) => Key::Usage(connector.clone(), subject.clone()),
            Self::Standing(connector, standing) => {
                Key::Standing(connector.clone(), standing.id.clone())
            }
            Self::Agent(name, _) => Key::Agent(name.clone()),
            Self::Question(question) => Key::Question(question.id.clone()),
            Self::Offer(offer) => Key::Offer(offer.id.clone()),
            Self::Apps(integration, _) => Key::Apps(integration.clone()),
            Self::Document(key, _) => Key::Document(key.clone()),
            Self::Lock(_) => Key::Lock,
            Self::Run(id, _) => Key::Run(id.clone()),
            Self::Attended(_) => Key::Attended,
            Self::Secrets => Key::Secrets,
        }
    }
}

impl Update {
    pub(crate) fn read(Write { key, value }: &Write) -> Result<Self, Error> {
        let damaged = |cause: String| Error::Damaged { key: key.clone(), cause };
        match value {
            Some(value) => {
                serde_json::from_str(value).map(Self::Put).map_err(|it| damaged(it.to_string()))
            }
            None => Key::parse(key)
                .map(Self::Delete)
                .ok_or_else(|| damaged("no row has such a key".into())),
        }
    }

    /// The same, where whatever process was running a proposal is gone.
    pub(crate) fn after_stop(mut self) -> Self {
        if let Self::Put(Record::Question(question)) = &mut self
            && question.state == QuestionState::Running
        {
            Arc::make_mut(question).state = QuestionState::Unknown;
        }
        self
    }

    /// Whether it is to what all snapshots share.
    pub(crate) fn is_aside(&self) -> bool {
        matches!(
            self,
            Self::Put(Record::Usage(..) | Record::Run(..) | Record::Attended(_) | Record::Secrets)
                | Self::Delete(Key::Usage(..) | Key::Run(_) | Key::Attended | Key::Secrets)
        )
    }

    /// Whether other replicas must have it at once. A count is read afresh by whoever adds to it.
    pub(crate) fn is_urgent(&self) -> bool {
        !matches!(self, Self::Put(Record::Usage(..)))
    }

    pub(crate) fn touches_secrets(&self) -> bool {
        matches!(self, Self::Put(Record::Secrets | Record::Connector(_)))
    }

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
