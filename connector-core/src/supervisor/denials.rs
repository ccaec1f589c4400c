//! What one process's sandbox did not let through.

use std::path::PathBuf;
use std::time::Instant;

use ferrule_catalog::{ConnectorName, Definition};
use ferrule_isolation::{Denial, Denials, Refusal};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::audit::Change;
use crate::mask::Mask;
use crate::tenant::WeakTenant;
use crate::{limits, sandbox};

/// The denials that one failure tells of.
const TOLD: usize = 3;

/// Something that a connector's sandbox kept from it, with the connector's secrets masked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Denied {
    /// When that first happened.
    pub time: Timestamp,
    /// `HOST`, `HOST:PORT` or a path.
    pub target: String,
    /// Why.
    pub reason: String,
    /// The command that would allow it.
    pub fix: Option<String>,
}

pub(super) struct DenialLog {
    tenant: WeakTenant,
    connector: ConnectorName,
    is_sandboxed: bool,
    /// Only while the process runs, since it holds the sandbox's network open.
    source: Mutex<Denials>,
    /// Each with the last time that it happened, in order of that.
    seen: Mutex<Vec<(Denied, Instant)>>,
    audited: Mutex<usize>,
}

impl DenialLog {
    pub(super) fn new(tenant: WeakTenant, definition: &Definition) -> Self {
        let (source, seen, audited) = Default::default();
        let (connector, is_sandboxed) =
            (definition.name.clone(), sandbox::of(definition).is_some());
        Self { tenant, connector, is_sandboxed, source, seen, audited }
    }

    pub(super) fn follow(&self, source: Denials) {
        *self.source.lock() = source;
    }

    /// Takes in what has happened so far.
    pub(super) fn catch_up(&self, mask: &Mask) {
        let news = self.source.lock().take();
        for denial in news {
            self.note(&denial, mask);
        }
    }

    pub(super) fn note_ignored(&self, paths: &[PathBuf]) {
        let Some(tenant) = self.tenant.upgrade() else { return };
        let reason = "it is gone, has become a link, or is a socket that this machine cannot allow";
        for path in paths {
            let target = path.display().to_string();
            self.keep(Denied { time: tenant.now(), target, reason: reason.to_owned(), fix: None });
        }
    }

    pub(super) fn all(&self) -> Vec<Denied> {
        self.seen.lock().iter().map(|(denied, _)| denied.clone()).collect()
    }

    /// What to add to a failure that began at `since`, and whose own words were `suspicious` or not.
    pub(super) fn advice(&self, since: Instant, suspicious: bool) -> Option<String> {
        let seen = self.seen.lock();
        let recent = seen.iter().rev().take_while(|(_, last)| *last >= since).take(TOLD);
        let recent: Vec<_> = recent.map(|(denied, _)| denied).collect();
        let mut lines: Vec<_> = recent
            .iter()
            .map(|Denied { target, reason, fix, .. }| {
                let fix = fix.iter().map(|fix| format!(" The operator can allow it with `{fix}`."));
                let connector = &self.connector;
                format!(
                    "`{connector}` is sandboxed, and did not reach {target}: {reason}.{}",
                    fix.collect::<String>()
                )
            })
            .collect();
        if self.is_sandboxed && suspicious && recent.iter().all(|denied| denied.fix.is_none()) {
            lines.push(sandbox::how_to_widen(&self.connector));
        }
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    fn note(&self, denial: &Denial, mask: &Mask) {
        let Some(tenant) = self.tenant.upgrade() else { return };
        let masked = |text: &str| tenant.leak_guard().mask_text(&mask.apply(text));
        let denied = Denied {
            time: tenant.now(),
            target: masked(&denial.target()),
            reason: masked(&denial.refusal.to_string()),
            fix: denial.fix().map(|host| masked(&sandbox::how_to_allow(&self.connector, &host))),
        };
        let Denied { target: host, reason, fix, .. } = denied.clone();
        if !self.keep(denied) || matches!(denial.refusal, Refusal::Unreachable(_)) {
            return;
        }
        let mut audited = self.audited.lock();
        if *audited < limits::AUDITED_DENIALS {
            *audited += 1;
            let connector = self.connector.clone();
            let _log_notes_its_own =
                tenant.record_changes([Change::HostDenied { connector, host, reason, fix }]);
        }
    }

    /// Returns whether it is new.
    fn keep(&self, denied: Denied) -> bool {
        let mut seen = self.seen.lock();
        let same = seen
            .iter()
            .position(|(old, _)| (&old.target, &old.reason) == (&denied.target, &denied.reason));
        let old = same.map(|place| seen.remove(place).0);
        if seen.len() == limits::DENIALS {
            seen.remove(0);
        }
        seen.push((old.unwrap_or(denied), Instant::now()));
        same.is_none()
    }
}
