//! State that an integration keeps in the hub's store.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use ferrule_grants::AgentName;
use ferrule_wire::Json;
use serde::{Deserialize, Serialize};

use super::Tenant;
use super::edit::Edit;
use crate::audit::Change;
use crate::leak::LeakGuard;
use crate::state::{Key, Record};
use crate::{Error, limits};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Document {
    pub(crate) json: Json,
    /// It is deleted with this agent.
    pub(crate) agent: Option<AgentName>,
}

/// A tenant's JSON documents at one moment. An integration starts its keys with its own name.
#[derive(Debug, Clone, Default)]
pub struct Documents(pub(crate) Arc<BTreeMap<String, Document>>);

/// A change to [`Documents`] in the making.
pub struct DocumentsEdit<'a> {
    edit: &'a mut Edit,
    guard: Arc<LeakGuard>,
}

impl Documents {
    /// One document.
    pub fn get(&self, key: &str) -> Option<&Json> {
        Some(&self.0.get(key)?.json)
    }

    /// Those whose keys start with `prefix`, in order of key.
    pub fn under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a Json)> {
        let rest = self.0.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        rest.take_while(move |(key, _)| key.starts_with(prefix)).map(|(key, it)| (&**key, &it.json))
    }
}

impl DocumentsEdit<'_> {
    /// The documents as they would be so far.
    pub fn documents(&self) -> &Documents {
        &self.edit.documents
    }

    /// Sets a document, with any of the vault's credentials in it masked. One that belongs to a
    /// registered `agent` is deleted with that, so that a later agent of its name inherits nothing.
    pub fn put(
        &mut self,
        key: &str,
        value: &impl Serialize,
        agent: Option<&AgentName>,
    ) -> Result<(), Error> {
        let json = Json::of(value).map_err(|error| Error::Store(error.into()))?;
        if key.contains('\0') || key.len() + json.as_bytes().len() > limits::DOCUMENT_BYTES {
            return Err(Error::Document);
        }
        agent.map(|name| self.edit.agent(name)).transpose()?;
        let document =
            Document { json: self.guard.mask(&json).unwrap_or(json), agent: agent.cloned() };
        self.edit.put(Record::Document(key.to_owned(), document));
        Ok(())
    }

    /// Deletes a document, if it is there.
    pub fn delete(&mut self, key: &str) {
        self.edit.delete(Key::Document(key.to_owned()));
    }

    /// Has the audit log say that `what` happened to the thing `id`.
    pub fn audit(&mut self, what: &'static str, id: &str, agent: Option<&AgentName>) {
        self.edit.audit(Change::Noted { what, id: id.to_owned(), agent: agent.cloned() });
    }
}

impl Tenant {
    /// The documents as they are now.
    pub fn documents(&self) -> Documents {
        self.snapshot().documents.clone()
    }

    /// Lets `plan` read and change documents, with no other change in between, and then stores all
    /// of that or none. If `plan` fails, nothing changes.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let state = tempfile::tempdir()?;
    /// # let hub = ferrule_connector_core::Hub::builder(&state).open().await?;
    /// hub.edit_documents(|edit| edit.put("notes/today", &["milk"], None)).await?;
    /// assert_eq!(hub.documents().under("notes/").count(), 1);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn edit_documents<T, E: From<Error>>(
        &self,
        plan: impl FnOnce(&mut DocumentsEdit<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let attempt = |edit: &mut Edit| {
            let planned = plan(&mut DocumentsEdit { edit, guard: self.leak_guard() });
            if planned.is_err() {
                *edit = self.rehearsal();
            }
            Ok(planned)
        };
        self.edit(attempt).await?
    }

    /// Returns once the documents are no longer those that were `seen`.
    pub async fn documents_changed(&self, seen: &Documents) {
        self.wait_while(|tenant| Arc::ptr_eq(&tenant.snapshot().documents.0, &seen.0)).await;
    }
}

impl std::fmt::Debug for DocumentsEdit<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("DocumentsEdit").finish_non_exhaustive()
    }
}
