//! One connector's tool grid. An edit is a step that the hub rehearses; the grid is its answer.

use std::collections::BTreeMap;
use std::sync::Arc;

use ferrule_connector_core::{
    ConnectorName, GrantEdit, Grid, GridEdit, GridRow, GridTool, Subject,
};
use ferrule_gateway::Fault;

use super::draft::{self, Draft};
use crate::commands::permissions::message::{Conflict, Direction, Motion, Rehearsal, Request};

/// The rows above the tools.
const SETTINGS: usize = 3;
/// One subject's unsaved steps: enough to name each tool of the largest connector twice.
const STEPS: usize = 40_000;

pub(crate) struct Editor {
    pub(crate) connector: ConnectorName,
    /// Whose grid is shown.
    pub(crate) subject: Subject,
    pub(crate) grid: Option<Arc<Grid>>,
    pub(crate) drafts: BTreeMap<Subject, Draft>,
    pub(crate) filter: String,
    /// Whether keys go into the filter.
    pub(crate) is_filtering: bool,
    /// The grid that a key has asked for, until it comes.
    awaited: Option<GridEdit>,
    /// The name and description of each tool in lower case, once there has been a filter.
    texts: Vec<String>,
    /// The positions in the grid of the tools that fit the filter.
    found: Vec<usize>,
    /// Counts the settings, and then the tools that are found.
    cursor: usize,
}

/// What the cursor is on.
#[derive(Clone, Copy)]
pub(crate) enum Row<'a> {
    Subject,
    Enabled,
    Mode,
    Tool(GridRow<'a>),
}

impl Editor {
    pub(super) fn new(connector: &ConnectorName, subject: Subject) -> Self {
        let mut editor = Self {
            connector: connector.clone(),
            subject: subject.clone(),
            grid: None,
            drafts: BTreeMap::new(),
            filter: String::new(),
            is_filtering: false,
            awaited: None,
            texts: Vec::new(),
            found: Vec::new(),
            cursor: 0,
        };
        editor.ask_for(subject);
        editor
    }

    /// The tools that fit the filter.
    pub(crate) fn found(&self) -> impl Iterator<Item = GridRow<'_>> {
        self.found.iter().filter_map(|at| self.grid.as_ref()?.row(*at))
    }

    /// Which of those the cursor is on.
    pub(crate) fn selected(&self) -> Option<usize> {
        self.cursor.checked_sub(SETTINGS)
    }

    pub(crate) fn row(&self) -> Row<'_> {
        match (self.cursor, self.selected().and_then(|at| self.found().nth(at))) {
            (_, Some(row)) => Row::Tool(row),
            (0, _) => Row::Subject,
            (1, _) => Row::Enabled,
            _ => Row::Mode,
        }
    }

    pub(super) fn is_waiting(&self) -> bool {
        self.awaited.is_some()
    }

    /// The grid to show next.
    pub(super) fn wanted(&self) -> GridEdit {
        self.awaited.clone().unwrap_or_else(|| self.edit_of(self.subject.clone()))
    }

    /// Asks for the grid of `edit`, as it is with every other unsaved edit.
    pub(super) fn request(&self, edit: GridEdit) -> Request {
        let others = self.drafts.keys().filter(|subject| **subject != edit.subject);
        let others = others.map(|subject| self.edit_of(subject.clone())).collect();
        Request::Rehearse(edit, others)
    }

    /// Whether a save would change things for someone whose grid has not been edited.
    pub(super) fn reaches_further(&self) -> bool {
        self.grid.as_ref().is_some_and(|grid| grid.preview.reaches_further)
    }

    pub(super) fn to_save(&self) -> Vec<(GridEdit, String)> {
        let edit = |(subject, draft): (&Subject, &Draft)| {
            (self.edit_of(subject.clone()), draft.before.revision.clone())
        };
        self.drafts.iter().map(edit).collect()
    }

    pub(super) fn move_cursor(&mut self, motion: Motion, page: usize) {
        self.cursor = motion.applied(self.cursor, self.last_row(), page);
    }

    /// Changes the filter, and goes to the first tool that it finds unless the selected one fits.
    pub(super) fn refilter(&mut self, change: impl FnOnce(&mut String)) {
        change(&mut self.filter);
        self.show(self.grid.clone(), SETTINGS);
    }

    pub(super) fn turn(&mut self, direction: Direction, subjects: &[Subject]) -> GridEdit {
        self.ask_for(direction.cycle(subjects, &self.subject))
    }

    /// The steps become part of the draft only once the hub has taken them.
    pub(super) fn take(&mut self, steps: Vec<GrantEdit>) -> Result<GridEdit, Fault> {
        let mut edit = self.wanted();
        if edit.steps.len() + steps.len() > STEPS {
            return Err(Fault::new("too many edits are unsaved").fix("save them with S"));
        }
        for step in steps {
            draft::append(&mut edit.steps, step);
        }
        Ok(self.awaited.insert(edit).clone())
    }

    /// Takes in the hub's answer to `edit`, unless that is out of date, and gives any refusal.
    pub(super) fn receive(
        &mut self,
        edit: &GridEdit,
        answer: Result<Rehearsal, Fault>,
    ) -> Option<Fault> {
        if *edit != self.wanted() {
            return None;
        }
        self.awaited = None;
        let Rehearsal { steps, grid, refusal } = match answer {
            Ok(rehearsal) => rehearsal,
            Err(fault) => return Some(fault),
        };
        self.subject = edit.subject.clone();
        let before = self.drafts.remove(&self.subject).map(|draft| draft.before);
        if let Some(before) = before.or_else(|| self.grid.clone()).filter(|_| grid.changed) {
            self.drafts.insert(self.subject.clone(), Draft { steps, before, after: grid.clone() });
        }
        self.show(Some(grid), self.cursor);
        refusal
    }

    /// Lets the edits start from the change that was made elsewhere, and shows what that comes to.
    pub(super) fn rebase(&mut self, Conflict { subject, saved }: Conflict) -> GridEdit {
        if let Some(draft) = self.drafts.get_mut(&subject) {
            draft.before = saved;
        }
        self.ask_for(subject)
    }

    pub(super) fn drop_draft(&mut self, subject: Subject) -> GridEdit {
        self.drafts.remove(&subject);
        self.ask_for(subject)
    }

    pub(super) fn forget_drafts(&mut self) -> GridEdit {
        self.drafts.clear();
        self.ask_for(self.subject.clone())
    }

    /// Lets go of agents that have been removed, whose edits would fail every save.
    pub(super) fn keep_to(&mut self, subjects: &[Subject]) -> Option<GridEdit> {
        self.drafts.retain(|subject, _| subjects.contains(subject));
        let has_gone = !self.is_waiting() && !subjects.contains(&self.subject);
        subjects.first().filter(|_| has_gone).map(|first| self.ask_for(first.clone()))
    }

    fn ask_for(&mut self, subject: Subject) -> GridEdit {
        let edit = self.edit_of(subject);
        self.awaited.insert(edit).clone()
    }

    fn edit_of(&self, subject: Subject) -> GridEdit {
        let steps = self.drafts.get(&subject).map(|draft| draft.steps.clone()).unwrap_or_default();
        GridEdit { connector: self.connector.to_string(), subject, steps }
    }

    /// Filters `grid`. The cursor stays on its tool if that is found, and else goes to `fallback`.
    fn show(&mut self, grid: Option<Arc<Grid>>, fallback: usize) {
        let was = if let Row::Tool(row) = self.row() { Some(row.tool.name.clone()) } else { None };
        if grid.as_ref().map(|it| &it.tools_id) != self.grid.as_ref().map(|it| &it.tools_id) {
            self.texts.clear();
        }
        let tools = grid.as_ref().map_or(&[][..], |grid| &grid.tools);
        let wanted = self.filter.to_lowercase();
        if !wanted.is_empty() && self.texts.is_empty() {
            self.texts.extend(tools.iter().map(|GridTool { name, description, .. }| {
                format!("{name}\n{}", description.as_deref().unwrap_or_default()).to_lowercase()
            }));
        }
        let fits = |at: &usize| self.texts.get(*at).is_none_or(|text| text.contains(&wanted));
        self.found = (0..tools.len()).filter(fits).collect();
        self.grid = grid;
        let same = self.found().position(|row| Some(&row.tool.name) == was.as_ref());
        self.cursor = same.map_or(fallback, |at| SETTINGS + at).min(self.last_row());
    }

    fn last_row(&self) -> usize {
        SETTINGS + self.found.len() - 1
    }
}
