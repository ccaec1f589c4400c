//! A log in a temporary folder, and a hub that writes to it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::{fs, io};

use ferrule_connector_core::audit::{AuditFile, Page, Problem, Record, Rotation};
use ferrule_connector_core::{Audience, AuditSink, Clock, Hub};
use jiff::Timestamp;
use parking_lot::RwLock;
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const CURRENT: &str = "audit.jsonl";
pub(crate) const ANCHOR: &str = "anchor.json";
/// Room for about ten records in a file.
pub(crate) const SMALL: Rotation = Rotation { file_bytes: 3000, files: 4 };

/// Every file of a log, by name: the anchor, the rotated files in order, and the current one.
pub(crate) type Files = Vec<(String, String)>;

/// Lets the log be closed and opened under one hub.
#[derive(Default)]
struct Slot(RwLock<Option<Arc<AuditFile>>>);

impl AuditSink for Slot {
    fn append(&self, record: &Record<'_>) -> io::Result<()> {
        self.0.read().as_ref().unwrap().append(record)
    }

    fn flush(&self) -> io::Result<()> {
        self.0.read().as_ref().unwrap().flush()
    }
}

#[derive(Default)]
struct Seconds(AtomicI64);

impl Clock for Seconds {
    fn now(&self) -> Timestamp {
        Timestamp::from_second(self.0.load(Ordering::Relaxed)).unwrap()
    }
}

pub(crate) struct World {
    pub(crate) hub: Hub,
    slot: Arc<Slot>,
    clock: Arc<Seconds>,
    pub(crate) rotation: Rotation,
    folder: TempDir,
}

impl World {
    /// With the records of `calls` calls.
    pub(crate) async fn new(rotation: Rotation, calls: usize) -> Self {
        let (folder, slot, clock) = (tempfile::tempdir().unwrap(), Arc::default(), Arc::default());
        let hub = Hub::builder(folder.path()).audit(Arc::<Slot>::clone(&slot));
        let hub = hub.clock(Arc::<Seconds>::clone(&clock)).open().await.unwrap();
        let world = Self { hub, slot, clock, rotation, folder };
        world.open();
        world.record(calls).await;
        world
    }

    pub(crate) fn log(&self) -> Arc<AuditFile> {
        self.slot.0.read().clone().unwrap()
    }

    pub(crate) fn open(&self) {
        self.open_under("key");
    }

    pub(crate) fn open_under(&self, key: &str) {
        let log = AuditFile::open_with(self.path(""), &key.into(), self.rotation).unwrap();
        *self.slot.0.write() = Some(Arc::new(log));
    }

    /// Closes the log, and returns what that leaves.
    pub(crate) fn close(&self) -> Files {
        self.slot.0.write().take();
        self.files()
    }

    /// Opens the log as a crash, or someone with access to the folder, left it.
    pub(crate) fn restart_with(&self, files: &Files) {
        self.close();
        fs::remove_dir_all(self.path("")).unwrap();
        fs::create_dir(self.path("")).unwrap();
        self.write(files);
        self.open();
    }

    pub(crate) fn write(&self, files: &Files) {
        for (name, text) in files {
            fs::write(self.path(name), text).unwrap();
        }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("audit").join(name)
    }

    pub(crate) fn files(&self) -> Files {
        let entries = fs::read_dir(self.path("")).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let read = |name: String| (name.clone(), fs::read_to_string(self.path(&name)).unwrap());
        let mut files: Files = names.map(read).collect();
        files.sort();
        files
    }

    /// Makes `calls` calls to an unknown tool, a second apart.
    pub(crate) async fn record(&self, calls: usize) {
        for _ in 0..calls {
            self.call("", "nothing").await;
        }
    }

    pub(crate) async fn call(&self, tenant: &str, tool: &str) {
        self.clock.0.fetch_add(1, Ordering::Relaxed);
        self.hub.tenant(tenant).run(Audience::TEAM).call(tool, json!({})).await.unwrap_err();
    }

    pub(crate) fn problems(&self) -> Vec<Problem> {
        self.log().verify().unwrap().problems
    }

    pub(crate) fn complaints(&self) -> Vec<String> {
        self.problems().iter().map(Problem::to_string).collect()
    }
}

pub(crate) fn current(files: &mut Files) -> &mut String {
    &mut files.iter_mut().find(|(name, _)| name == CURRENT).unwrap().1
}

pub(crate) fn edit_lines(text: &mut String, edit: impl FnOnce(&mut Vec<String>)) {
    let mut lines = text.split_inclusive('\n').map(str::to_owned).collect();
    edit(&mut lines);
    *text = lines.concat();
}

pub(crate) fn seqs(page: &Page) -> Vec<u64> {
    let records = page.records.iter().map(|record| record.decode::<Value>().unwrap());
    records.map(|record| record["seq"].as_u64().unwrap()).collect()
}
