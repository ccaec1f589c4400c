//! Parts of a hub that a test can steer.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use ferrule_connector_core::store::{Row, Write};
use ferrule_connector_core::{Answer, Approver, BoxError, Clock, Question, Store};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::Instant;

pub(crate) const HOUR: Duration = Duration::from_hours(1);

/// Follows tokio's clock, which a test can pause, and can also be put forward.
pub(crate) struct TestClock {
    began: Instant,
    skipped: Mutex<Duration>,
}

impl TestClock {
    pub(crate) fn new() -> Arc<Self> {
        Arc::new(Self { began: Instant::now(), skipped: Mutex::default() })
    }

    pub(crate) fn skip(&self, time: Duration) {
        *self.skipped.lock() += time;
    }
}

impl Clock for TestClock {
    fn now(&self) -> Timestamp {
        Timestamp::UNIX_EPOCH + self.began.elapsed() + *self.skipped.lock()
    }
}

/// A store that never waits, so a paused clock cannot run ahead of it.
#[derive(Default)]
pub(crate) struct MemoryStore {
    rows: Mutex<BTreeMap<(String, String), String>>,
    full: AtomicBool,
}

impl MemoryStore {
    pub(crate) fn keys(&self) -> Vec<String> {
        self.rows.lock().keys().map(|(_, key)| key.clone()).collect()
    }

    pub(crate) fn set_full(&self, full: bool) {
        self.full.store(full, Ordering::Relaxed);
    }

    /// What a crash at this moment would leave.
    pub(crate) fn copy(&self) -> Arc<Self> {
        Arc::new(Self { rows: self.rows.lock().clone().into(), ..Self::default() })
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn load(&self) -> Result<Vec<Row>, BoxError> {
        let rows = self.rows.lock().clone().into_iter();
        Ok(rows.map(|((tenant, key), value)| Row { tenant, key, value }).collect())
    }

    async fn commit(&self, tenant: &str, writes: Vec<Write>) -> Result<(), BoxError> {
        if self.full.load(Ordering::Relaxed) {
            return Err("the store is full".into());
        }
        let mut rows = self.rows.lock();
        for Write { key, value } in writes {
            match value {
                Some(value) => rows.insert((tenant.to_owned(), key), value),
                None => rows.remove(&(tenant.to_owned(), key)),
            };
        }
        Ok(())
    }
}

/// Says the same to every question.
pub(crate) struct Person {
    answer: Option<Answer>,
    shown: Mutex<Vec<Question>>,
}

impl Person {
    pub(crate) fn saying(answer: impl Into<Option<Answer>>) -> Arc<Self> {
        Arc::new(Self { answer: answer.into(), shown: Mutex::default() })
    }

    pub(crate) fn shown(&self) -> Vec<Question> {
        self.shown.lock().clone()
    }
}

#[async_trait]
impl Approver for Person {
    async fn ask(&self, _: &str, question: &Question) -> Option<Answer> {
        self.shown.lock().push(question.clone());
        self.answer
    }
}
