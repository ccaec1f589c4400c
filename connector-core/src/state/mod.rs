//! A tenant's state: as stored records, and as the snapshot that calls read.

mod record;
mod snapshot;

pub(crate) use self::record::{AgentRecord, ConnectorRecord, Key, Record, Update};
pub(crate) use self::snapshot::{Entry, Snapshot};
