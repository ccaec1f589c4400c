//! The shortfalls that the operator has accepted. They are this machine's, so they are kept in its
//! folder and not in a store that other machines may share.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use ferrule_isolation::Shortfall;
use ferrule_vault::disk;
use parking_lot::Mutex;
use tokio::fs;
use tokio::task::spawn_blocking;

use crate::Error;

pub(crate) struct Acceptance {
    file: PathBuf,
    current: Mutex<BTreeSet<Shortfall>>,
}

impl Acceptance {
    /// A file that cannot be read accepts nothing, and the operator is asked again.
    pub(crate) async fn open(file: PathBuf, mut by_host: BTreeSet<Shortfall>) -> Self {
        let stored = fs::read(&file).await.unwrap_or_default();
        by_host.extend(serde_json::from_slice::<Vec<Shortfall>>(&stored).unwrap_or_default());
        Self { file, current: Mutex::new(by_host) }
    }

    pub(crate) fn current(&self) -> BTreeSet<Shortfall> {
        self.current.lock().clone()
    }

    pub(crate) async fn accept(&self, shortfalls: &BTreeSet<Shortfall>) -> Result<(), Error> {
        let (file, text) = (self.file.clone(), serde_json::to_vec(shortfalls));
        let written = spawn_blocking(move || disk::replace_file(&file, &text?)).await;
        written.map_err(io::Error::other).flatten().map_err(Error::folder(&self.file))?;
        self.current.lock().extend(shortfalls);
        Ok(())
    }
}
