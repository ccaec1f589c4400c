//! One subject's unsaved edits.

use std::sync::Arc;

use ferrule_connector_core::{GrantEdit, Grid, GridRow};

pub(crate) struct Draft {
    pub(super) steps: Vec<GrantEdit>,
    /// What was on the screen before the first step. A save holds only while that is still so.
    pub(crate) before: Arc<Grid>,
    /// What the hub last said that the steps come to.
    pub(crate) after: Arc<Grid>,
}

impl Draft {
    pub(crate) fn is_stale(&self) -> bool {
        self.before.revision != self.after.revision
    }

    pub(crate) fn has_edited(&self, row: GridRow<'_>) -> bool {
        find(&self.before, row).is_some_and(|was| {
            (was.cell.granted, was.cell.mode) != (row.cell.granted, row.cell.mode)
        })
    }
}

/// Adds `step` in place of any that it overrules, so that the modes which a person only cycled past
/// do not call for the passphrase.
pub(super) fn append(steps: &mut Vec<GrantEdit>, step: GrantEdit) {
    match &step {
        GrantEdit::Mode(_) => steps.retain(|old| !matches!(old, GrantEdit::Mode(_))),
        GrantEdit::ToolMode(tool, _) => {
            steps.retain(|old| !matches!(old, GrantEdit::ToolMode(same, _) if same == tool));
        }
        _ => {}
    }
    steps.push(step);
}

/// How `after` differs from `before`, in a few words for each difference.
pub(crate) fn differences(before: &Grid, after: &Grid) -> Vec<String> {
    let state = after.state.filter(|_| after.state != before.state);
    let mut found = Vec::from_iter(state.map(|state| format!("the grant is {state}")));
    found.extend((after.mode != before.mode).then(|| format!("the default is {}", after.mode)));
    if before.state.is_some() {
        let set = after.limits.iter().filter(|(name, it)| before.limits.get(*name) != Some(it));
        found.extend(set.map(|(name, value)| format!("the {name} is {value}")));
        let lifted = before.limits.keys().filter(|name| !after.limits.contains_key(*name));
        found.extend(lifted.map(|name| format!("no {name}")));
    }
    for row @ GridRow { tool, cell } in after.rows() {
        let name = &tool.name;
        let Some(was) = find(before, row) else {
            found.push(format!("{name} is new"));
            continue;
        };
        let sign = if cell.granted { '+' } else { '-' };
        found.extend((cell.granted != was.cell.granted).then(|| format!("{sign}{name}")));
        found.extend((tool.pin != was.tool.pin).then(|| format!("{name} has changed")));
        found.extend((cell.mode != was.cell.mode).then(|| match cell.mode {
            Some(mode) => format!("{name}: {mode}"),
            None => format!("{name}: the default"),
        }));
    }
    let gone = before.rows().filter(|row| find(after, *row).is_none());
    found.extend(gone.map(|row| format!("{} has gone", row.tool.name)));
    found
}

fn find<'a>(grid: &'a Grid, row: GridRow<'_>) -> Option<GridRow<'a>> {
    grid.row(grid.tools.binary_search_by(|it| it.name.cmp(&row.tool.name)).ok()?)
}
