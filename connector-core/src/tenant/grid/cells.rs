//! What a grid says of each tool. Most tools have the same said of them, so that is kept once.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ferrule_grants::{Grant, State};

use crate::run::{Item, Memory};
use crate::state::{Entry, Snapshot};
use crate::tenant::fate::{Fate, count};
use crate::{GridCell, Identity, Tenant};

impl Tenant {
    /// The different cells of `entry`'s tools, and which of those is each tool's.
    pub(super) fn cells(
        &self,
        state: &Snapshot,
        entry: &Entry,
        stand_ins: &[Identity],
        grant: Option<&Grant>,
    ) -> (Vec<GridCell>, Vec<usize>) {
        let (mut cells, memory) = (Vec::new(), Memory::default());
        let cell_of = entry.tools().iter().filter_map(|tool| {
            let mut views = stand_ins.iter().map(|identity| {
                self.explanation(entry, Item::Tool(tool), state.caller(identity), None, &memory)
            });
            let (explanation, target) = (views.next()?, entry.target(tool));
            let varies = views.any(|it| Fate::of(&it) != Fate::of(&explanation));
            let cell = GridCell {
                fate: if varies { Fate::Varies } else { Fate::of(&explanation) },
                explanation,
                label: String::new(),
                because: String::new(),
                level: target.level,
                red_line: target.red_line,
                granted: grant
                    .is_some_and(|it| it.state != State::Revoked && it.tools.covers(target.name)),
                mode: grant.and_then(|it| it.overrides.get(target.name).copied()),
            };
            Some(cells.iter().position(|known| *known == cell).unwrap_or_else(|| {
                cells.push(cell);
                cells.len() - 1
            }))
        });
        let cell_of = cell_of.collect();
        (cells.into_iter().map(|cell| cell.in_words(grant)).collect(), cell_of)
    }
}

impl GridCell {
    fn in_words(self, grant: Option<&Grant>) -> Self {
        let (Self { fate, explanation, .. }, shown) = (&self, grant.map(|grant| &grant.subject));
        let other = explanation.subject.as_ref().filter(|whose| Some(*whose) != shown);
        let whose = other.map(|whose| format!(" (the grant for {whose})")).unwrap_or_default();
        let because = match (fate, &explanation.rule) {
            (Fate::Varies, _) => "the team's members are in different audiences".to_owned(),
            (Fate::ByRule, Some(rule)) => format!("a call must keep the rule `{rule}`{whose}"),
            _ => format!("{}{whose}", explanation.reason),
        };
        Self { label: fate.label().to_owned(), because, ..self }
    }
}

pub(super) fn summary(cells: &[GridCell], cell_of: &[usize]) -> Vec<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    for cell in cell_of.iter().filter_map(|at| cells.get(*at)).filter(|cell| cell.granted) {
        let reason = (cell.fate == Fate::Deny).then_some(&cell.because);
        *counts.entry((Reverse(cell.fate), reason)).or_default() += 1;
    }
    let sentence = |((Reverse(fate), reason), number): ((Reverse<Fate>, Option<&String>), _)| {
        let each = if number == 1 { "" } else { " each" };
        let reason = reason.map(|it| format!(",{each} because {it}")).unwrap_or_default();
        format!("{} {}{reason}.", count(number, "tool"), fate.forecast())
    };
    counts.into_iter().map(sentence).collect()
}
