//! The data-flow guard: private data, untrusted content and a way out, all in one run.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Target;

/// Where a tool can move data. A run that combines all three can be made to leak.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reach {
    /// It reads data that is not public.
    pub private_data: bool,
    /// It returns text that a stranger may have written.
    pub untrusted_content: bool,
    /// It can send data to a place that the caller chooses.
    pub sends_out: bool,
}

impl Reach {
    /// What is assumed of a tool that nobody has described.
    pub const ALL: Self = Self { private_data: true, untrusted_content: true, sends_out: true };
    /// A tool that only computes.
    pub const NONE: Self = Self { private_data: false, untrusted_content: false, sends_out: false };
}

/// What a run has taken in so far.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exposure {
    /// It has used a tool that reads private data.
    pub private_data: bool,
    /// It has used a tool that returns untrusted content.
    pub untrusted_content: bool,
    /// Someone stated one of those two of a tool; they are not only assumed.
    pub stated: bool,
    /// The connectors that it has used.
    pub connectors: BTreeSet<String>,
}

impl Exposure {
    /// Of a run that has done nothing yet.
    pub(crate) const FRESH: &Self = &Self {
        private_data: false,
        untrusted_content: false,
        stated: false,
        connectors: BTreeSet::new(),
    };

    /// Notes a use of `target`. Do so before the call is sent, so that calls beside it count it.
    pub fn absorb(&mut self, connector: &str, target: &Target<'_>) {
        let Reach { private_data, untrusted_content, .. } = target.reach;
        self.private_data |= private_data;
        self.untrusted_content |= untrusted_content;
        self.stated |= (private_data || untrusted_content) && !target.reach_assumed;
        if !self.connectors.contains(connector) {
            self.connectors.insert(connector.to_owned());
        }
    }

    /// Whether using `target` now needs a person.
    pub(crate) fn guards(&self, connector: &str, target: &Target<'_>) -> bool {
        // Without this, no undescribed connector could be called twice.
        let only_assumed = || {
            target.reach_assumed
                && !self.stated
                && self.connectors.iter().all(|used| used == connector)
        };
        self.private_data && self.untrusted_content && target.reach.sends_out && !only_assumed()
    }
}
