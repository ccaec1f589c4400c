//! The calls charged to a connector's grants.
//!
//! No call is sent before the store counts it. So that a busy grant need not wait for the disk at
//! each call, the store may count some calls ahead, which a crash forfeits and a shutdown gives back.

use std::mem;

use ferrule_grants::{Ceiling, Grants, Subject, Usage};
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

/// The store runs ahead by at most this part of the ceiling, so one under 100 is always exact.
const AHEAD_OF_CEILING: u32 = 100;

/// It lives outside the snapshot, since a charge is no change that a list could see.
#[derive(Default)]
pub(crate) struct Meter {
    counts: HashMap<Subject, Count>,
    /// Those whose `wanted` has yet to be written.
    unsaved: HashSet<Subject>,
}

struct Count {
    used: Usage,
    /// What the store should have.
    wanted: Usage,
    /// What it is known to have.
    stored: Usage,
}

impl Meter {
    pub(crate) fn usage(&self, subject: &Subject) -> Usage {
        self.counts.get(subject).map_or(Usage::NONE, |count| count.used)
    }

    /// Counts a call, and says whether the store counts it already.
    pub(crate) fn charge(&mut self, subject: &Subject, ceiling: Ceiling, now: Timestamp) -> bool {
        if !self.counts.contains_key(subject) {
            self.restore(subject.clone(), Usage::NONE);
        }
        let Some(count) = self.counts.get_mut(subject) else { return false };
        let used = ceiling.charge(count.used, now).unwrap_or(count.used);
        let covers = |other: Usage| other.since == used.since && other.calls >= used.calls;
        count.used = used;
        if !covers(count.wanted) {
            let ahead = (ceiling.calls / AHEAD_OF_CEILING).min(used.calls.saturating_sub(1));
            count.wanted = Usage { calls: used.calls.saturating_add(ahead), ..used };
            self.unsaved.insert(subject.clone());
        }
        covers(count.stored)
    }

    /// Has the next save store exactly what was used.
    pub(crate) fn give_back(&mut self) {
        for (subject, count) in
            self.counts.iter_mut().filter(|(_, count)| count.wanted != count.used)
        {
            (count.wanted, count.stored) = (count.used, Usage::NONE);
            self.unsaved.insert(subject.clone());
        }
    }

    pub(crate) fn restore(&mut self, subject: Subject, usage: Usage) {
        self.counts.insert(subject, Count { used: usage, wanted: usage, stored: usage });
    }

    pub(crate) fn forget(&mut self, subject: &Subject) {
        self.counts.remove(subject);
        self.unsaved.remove(subject);
    }

    /// A charge that raced with the removal of its grant is forgotten: nothing would delete its row.
    pub(crate) fn take_unsaved(&mut self, grants: &Grants) -> Vec<(Subject, Usage)> {
        let mut writes = Vec::new();
        for subject in mem::take(&mut self.unsaved) {
            match self.counts.get(&subject).filter(|_| grants.get(&subject).is_some()) {
                Some(count) => writes.push((subject, count.wanted)),
                None => self.forget(&subject),
            }
        }
        writes
    }

    /// Notes how the saving of what [`Meter::take_unsaved`] gave has ended.
    pub(crate) fn settle(&mut self, writes: Vec<(Subject, Usage)>, saved: bool) {
        for (subject, usage) in writes {
            match self.counts.get_mut(&subject) {
                Some(count) if saved => count.stored = usage,
                _ => self.unsaved.extend([subject]),
            }
        }
    }
}
