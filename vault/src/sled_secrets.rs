//! The embedded [`SecretStore`].

use std::collections::BTreeMap;
use std::path::Path;

use async_trait::async_trait;

use crate::disk::Database;
use crate::{Error, Record, SecretStore};

const FORMAT: u32 = 1;
const HEADER_KEY: &[u8] = b"h";
const RECORD_PREFIX: &[u8] = b"r";

/// Ends the scope in a record's key. No UTF-8 string contains this byte.
const SEPARATOR: u8 = 0xff;

/// Keeps a vault in a folder, which one process can have open at a time.
#[derive(Debug)]
pub struct SledSecrets(Database);

impl SledSecrets {
    /// Opens the store in `dir`, creating it if need be. See [`Database::open`].
    pub async fn open(dir: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self(Database::open(dir.as_ref(), FORMAT).await?))
    }
}

#[async_trait]
impl SecretStore for SledSecrets {
    async fn header(&self) -> Result<Option<Vec<u8>>, Error> {
        Ok(self.0.get(HEADER_KEY).await?)
    }

    async fn get(&self, scope: &str, name: &str) -> Result<Option<Vec<u8>>, Error> {
        Ok(self.0.get(&record_key(scope, name)).await?)
    }

    async fn list(&self, scope: Option<&str>) -> Result<Vec<Record>, Error> {
        let prefix = scope.map_or_else(|| RECORD_PREFIX.to_vec(), |scope| record_key(scope, ""));
        let entries = self.0.scan(&prefix).await?;
        let records = entries.into_iter().map(|(key, sealed)| parse_record(&key, sealed));
        records
            .collect::<Option<_>>()
            .ok_or_else(|| Error::Store("the folder holds data that is not a vault's".into()))
    }

    async fn write(
        &self,
        scope: &str,
        changes: BTreeMap<String, Option<Vec<u8>>>,
    ) -> Result<(), Error> {
        let changes = changes.into_iter().map(|(name, sealed)| (record_key(scope, &name), sealed));
        Ok(self.0.commit(changes.collect()).await?)
    }

    async fn reset(&self, header: Vec<u8>, records: Vec<Record>) -> Result<(), Error> {
        let entries = records
            .into_iter()
            .map(|record| (record_key(&record.scope, &record.name), record.sealed))
            .chain([(HEADER_KEY.to_vec(), header)]);
        Ok(self.0.reset(entries.collect()).await?)
    }
}

fn record_key(scope: &str, name: &str) -> Vec<u8> {
    [RECORD_PREFIX, scope.as_bytes(), &[SEPARATOR], name.as_bytes()].concat()
}

fn parse_record(key: &[u8], sealed: Vec<u8>) -> Option<Record> {
    let mut parts = key.strip_prefix(RECORD_PREFIX)?.splitn(2, |&byte| byte == SEPARATOR);
    let mut text = || String::from_utf8(parts.next()?.to_vec()).ok();
    Some(Record { scope: text()?, name: text()?, sealed })
}
