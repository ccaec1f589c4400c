//! The calls charged to a connector's grants.

use std::mem;

use ferrule_grants::{Ceiling, Grants, Subject, Usage};
use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

/// It lives outside the snapshot, since a charge is no change that a list could see.
#[derive(Default)]
pub(crate) struct Meter {
    usage: HashMap<Subject, Usage>,
    /// Charged in memory, and not yet in the store.
    unsaved: HashSet<Subject>,
}

impl Meter {
    pub(crate) fn usage(&self, subject: &Subject) -> Usage {
        self.usage.get(subject).copied().unwrap_or(Usage::NONE)
    }

    pub(crate) fn charge(&mut self, subject: &Subject, ceiling: Ceiling, now: Timestamp) {
        if let Some(usage) = ceiling.charge(self.usage(subject), now) {
            self.restore(subject.clone(), usage);
            self.unsaved.insert(subject.clone());
        }
    }

    pub(crate) fn restore(&mut self, subject: Subject, usage: Usage) {
        self.usage.insert(subject, usage);
    }

    pub(crate) fn forget(&mut self, subject: &Subject) {
        self.usage.remove(subject);
        self.unsaved.remove(subject);
    }

    /// A charge that raced with the removal of its grant is forgotten: nothing would delete its row.
    pub(crate) fn take_unsaved(&mut self, grants: &Grants) -> Vec<(Subject, Usage)> {
        let (unsaved, orphaned): (Vec<_>, _) = mem::take(&mut self.unsaved)
            .into_iter()
            .partition(|subject| grants.get(subject).is_some());
        for subject in &orphaned {
            self.forget(subject);
        }
        unsaved.into_iter().map(|subject| (subject.clone(), self.usage(&subject))).collect()
    }

    pub(crate) fn mark_unsaved(&mut self, subjects: impl IntoIterator<Item = Subject>) {
        self.unsaved.extend(subjects);
    }
}
