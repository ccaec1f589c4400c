//! Grants and a call as plain data, and what the real decision makes of them.

use std::collections::{BTreeMap, BTreeSet};

use ferrule_grants::*;

use crate::support::{NOW, pinned, with_pins, word};

pub(super) const TOOLS: [&str; 2] = ["edit", "read"];
const WINDOW: SignedDuration = SignedDuration::from_secs(60);

/// One grant. Its patterns hold for tools, resources and prompts alike.
#[derive(Debug, Clone)]
pub(super) struct Row {
    pub(super) state: State,
    /// In seconds from now.
    pub(super) expires: Option<i64>,
    pub(super) allowed: Vec<&'static str>,
    pub(super) denied: Vec<&'static str>,
    pub(super) sampling_and_roots: bool,
    pub(super) level: Level,
    pub(super) mode: Option<Approval>,
    pub(super) edit_mode: Option<Approval>,
    /// The greatest `n` that `edit` may be called with.
    pub(super) max_n: Option<u8>,
    pub(super) ceiling: Option<u32>,
    pub(super) parent: Option<Agent>,
    /// The version of the launch, and of every tool.
    pub(super) pins: Option<(u8, u8)>,
}

#[derive(Debug, Clone)]
pub(super) struct Call {
    /// `None` is the owner.
    pub(super) agent: Option<Agent>,
    pub(super) kind: Kind,
    pub(super) name: &'static str,
    pub(super) level: Level,
    pub(super) red_line: bool,
    /// `None` if nobody has stated it.
    pub(super) reach: Option<Reach>,
    pub(super) pins: Option<(u8, u8)>,
    pub(super) n: Option<u8>,
}

#[derive(Debug, Clone)]
pub(super) struct World {
    pub(super) rows: BTreeMap<Subject, Row>,
    pub(super) standing: Vec<Standing>,
    pub(super) call: Call,
    /// The count against every ceiling, and the age of its window in seconds.
    pub(super) used: Option<(u32, i64)>,
    /// The connector and the reach of each earlier call of the run.
    pub(super) history: Vec<(&'static str, Option<Reach>)>,
    pub(super) consent: Consent,
}

/// A decision that borrows nothing.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Verdict {
    pub(super) outcome: &'static str,
    pub(super) reason: Reason,
    pub(super) listed: bool,
    pub(super) charged: BTreeSet<Subject>,
}

impl Verdict {
    /// Whether it lets the caller see or do nothing that `other` does not.
    pub(super) fn is_within(&self, other: &Self) -> bool {
        let rank = |of: &Self| {
            ["deny", "propose", "ask", "allow"].iter().position(|word| *word == of.outcome)
        };
        rank(self) <= rank(other) && self.listed <= other.listed
    }
}

impl Row {
    fn grant(&self, subject: &Subject) -> Grant {
        let mut grant = Grant::to(subject.clone()).on("notes").level(self.level);
        for selection in [&mut grant.tools, &mut grant.resources, &mut grant.prompts] {
            self.allowed.iter().for_each(|text| selection.allow(text.parse().unwrap()));
            self.denied.iter().for_each(|text| selection.deny(text.parse().unwrap()));
        }
        grant.state = self.state;
        grant.expires = self.expires.map(|seconds| NOW + SignedDuration::from_secs(seconds));
        (grant.sampling, grant.roots) = (self.sampling_and_roots, self.sampling_and_roots);
        grant.approval = self.mode;
        grant.overrides.extend(self.edit_mode.map(|mode| ("edit".to_owned(), mode)));
        grant.rules.extend(self.max_n.map(|n| format!("edit /n range ..{n}").parse().unwrap()));
        grant.ceiling = self.ceiling.map(|calls| Ceiling { calls, window: WINDOW });
        grant.parent.clone_from(&self.parent);
        match self.pins {
            Some((launch, tool)) => with_pins(grant, launch, &TOOLS.map(|name| (name, tool))),
            None => grant,
        }
    }
}

impl Call {
    pub(super) fn caller(&self) -> Caller<'_> {
        self.agent.as_ref().map_or(Caller::Owner, Caller::Agent)
    }

    pub(super) fn pinned(&self) -> Option<Pinned> {
        self.pins.map(|(launch, tool)| pinned(launch, tool))
    }

    fn target(&self, reach: Option<Reach>) -> Target<'static> {
        let mut target = Target::reading(self.kind, self.name);
        (target.level, target.red_line, target.pinned) = (self.level, self.red_line, self.pinned());
        reach.map_or(target, |reach| target.reaching(reach))
    }
}

impl World {
    pub(super) fn grants(&self) -> Vec<Grant> {
        self.rows.iter().map(|(subject, row)| row.grant(subject)).collect()
    }

    pub(super) fn decide(&self) -> Verdict {
        self.decide_with(self.grants())
    }

    /// Decides with `rows` in place of its own.
    pub(super) fn decide_with(&self, rows: Vec<Grant>) -> Verdict {
        let mut grants = Grants::from_iter(rows);
        self.standing.iter().for_each(|rule| grants.insert_standing(rule.clone()));
        let mut exposure = Exposure::default();
        for (connector, reach) in &self.history {
            exposure.absorb(connector, &self.call.target(*reach));
        }
        let arguments = self.call.n.map_or("{}".to_owned(), |n| format!(r#"{{"n": {n}}}"#));
        let usage = |(calls, age)| Usage { since: NOW - SignedDuration::from_secs(age), calls };
        let ledger = |_: &Subject| self.used.map(usage);

        let mut request = Request::new(self.call.caller(), self.call.target(self.call.reach), NOW);
        request.arguments = arguments.as_bytes();
        request.ledger = &ledger;
        request.exposure = &exposure;
        request.consent = self.consent;
        let Decision { outcome, reason, listed, .. } = decide_grant(&grants, &request);
        let mut charged = BTreeSet::new();
        if let Outcome::Allow(permit) = &outcome {
            assert!(permit.charges().all(|(subject, _)| charged.insert(subject.clone())));
        }
        Verdict { outcome: word(&outcome), reason, listed, charged }
    }

    /// The same, before any person has said yes.
    pub(super) fn unapproved(mut self) -> Self {
        self.standing.retain(|rule| !rule.allows);
        Self { consent: Consent::default(), ..self }
    }
}
