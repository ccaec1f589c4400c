//! The embedded store.

use std::path::Path;

use async_trait::async_trait;
use ferrule_vault::disk::Database;

use super::{FORMAT, Row, Store, Write};
use crate::{BoxError, Error};

/// A [`Store`] in a folder, which one process at a time can open.
#[derive(Debug)]
pub struct SledStore(Database);

impl SledStore {
    /// Opens the store in `folder`, or makes it.
    pub async fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        Database::open(folder.as_ref(), FORMAT)
            .await
            .map(Self)
            .map_err(|error| Error::Store(error.into()))
    }
}

#[async_trait]
impl Store for SledStore {
    async fn load(&self) -> Result<Vec<Row>, BoxError> {
        let row = |(key, value): (Vec<u8>, Vec<u8>)| {
            let (key, tenant) =
                str::from_utf8(&key)?.split_once('\0').ok_or("a row has no tenant")?;
            Ok(Row {
                tenant: tenant.to_owned(),
                key: key.to_owned(),
                value: String::from_utf8(value)?,
            })
        };
        self.0.scan(&[]).await?.into_iter().map(row).collect()
    }

    async fn commit(&self, tenant: &str, writes: Vec<Write>) -> Result<(), BoxError> {
        let change = |Write { key, value }| {
            (format!("{key}\0{tenant}").into(), value.map(String::into_bytes))
        };
        Ok(self.0.commit(writes.into_iter().map(change).collect()).await?)
    }
}
