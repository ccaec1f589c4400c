//! One subject's grant on one connector, laid out for an editor that saves later.

mod cells;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ferrule_grants::{Agent, Approval, Audience, Grant, State, Subject};
use serde::{Deserialize, Serialize};

use self::cells::summary;
use super::Tenant;
use super::edit::Edit;
use super::preview::Preview;
use crate::digest::Digest;
use crate::{Error, GrantEdit, GridCell, GridTool, Identity, WithTools};

/// A grid to show, with the steps that a person has taken in it and not saved.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GridEdit {
    /// The connector.
    pub connector: String,
    /// Whose grant.
    pub subject: Subject,
    /// The steps, in order.
    pub steps: Vec<GrantEdit>,
}

/// What a subject could do with each tool, if all unsaved steps were saved.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Grid {
    /// Names the grant and the tools that the steps start from.
    pub revision: String,
    /// Whether the steps come to any change.
    pub changed: bool,
    /// Whose grant it is: the subject's, one that it follows, or none.
    pub decided_by: Option<Subject>,
    /// That grant's state.
    pub state: Option<State>,
    /// The mode of each tool that has none of its own.
    pub mode: Approval,
    /// What else restricts that grant, by name: its level, expiry, ceiling and rules.
    pub limits: BTreeMap<String, String>,
    /// In order of name, unless they were [left out](WithTools).
    pub tools: Arc<[GridTool]>,
    /// Names them.
    pub tools_id: String,
    /// Each different thing that is said of a tool.
    pub cells: Vec<GridCell>,
    /// Which of those is each tool's.
    pub cell_of: Vec<usize>,
    /// What the granted tools come to, counted, in sentences.
    pub summary: Vec<String>,
    /// What saving all the unsaved steps, of every subject, does to everyone.
    pub preview: Preview,
}

/// One tool in a [`Grid`].
#[derive(Debug, Clone, Copy)]
pub struct GridRow<'a> {
    /// The tool.
    pub tool: &'a GridTool,
    /// What is said of it.
    pub cell: &'a GridCell,
}

impl Grid {
    /// Each tool, with what is said of it.
    pub fn rows(&self) -> impl Iterator<Item = GridRow<'_>> {
        (0..self.tools.len()).filter_map(|at| self.row(at))
    }

    /// One of those, by its position.
    pub fn row(&self, at: usize) -> Option<GridRow<'_>> {
        Some(GridRow { tool: self.tools.get(at)?, cell: self.cell(at)? })
    }

    /// What is said of the tool at a position, even if the tools were left out.
    pub fn cell(&self, at: usize) -> Option<&GridCell> {
        self.cells.get(*self.cell_of.get(at)?)
    }
}

impl Tenant {
    /// Decides each tool as the broker would after these steps, and the unsaved ones of `others`.
    /// Nothing is changed. Any of `others` that can no longer be made are passed over: their own
    /// grids say why, and so does a save.
    pub fn grid(
        &self,
        request: &GridEdit,
        others: &[GridEdit],
        with_tools: &WithTools,
    ) -> Result<Grid, Error> {
        let GridEdit { connector, subject, .. } = request;
        let edit = &mut self.rehearsal();
        let (before, revision) = (edit.entry(connector)?, self.revision_of(edit, request)?);
        let others =
            others.iter().filter(|it| it.connector == *connector && it.subject != *subject);
        let (mut changed, mut named) = (false, Vec::new());
        for (applied, outcome) in self.apply_grids(edit, others.chain([request])) {
            named.extend(matches!(outcome, Ok(true)).then_some(&applied.subject));
            if applied.subject == *subject {
                changed = outcome?;
            }
        }
        let preview = if named.is_empty() {
            Preview::default()
        } else {
            self.compare(&before, edit, &named, false)?
        };

        let (grant, stand_ins) = (self.followed(edit, request)?, stand_ins(edit, subject));
        let (grant, entry) = (grant.as_deref(), edit.connector(connector)?);
        let (cells, cell_of) = self.cells(edit, entry, &stand_ins, grant);
        // The name is part of each alias.
        let tools_id =
            entry.inventory.as_ref().map(|it| format!("{connector}:{}", it.digest.short(32)));
        let tools_id = tools_id.unwrap_or_default();
        let tools = match with_tools {
            WithTools::Unless(known) if *known == tools_id => &[],
            WithTools::Never => &[],
            _ => entry.tools(),
        };
        let caller = stand_ins.first().and_then(|identity| edit.caller(identity));
        let audience = caller.map_or(Audience::PUBLIC, |caller| caller.audience().clone());
        Ok(Grid {
            revision,
            changed,
            summary: summary(&cells, &cell_of),
            tools: tools.iter().map(GridTool::new).collect(),
            tools_id,
            cells,
            cell_of,
            preview,
            mode: grant.and_then(|it| it.approval).unwrap_or(audience.default_approval()),
            limits: grant.map(limits).unwrap_or_default(),
            state: grant.map(|grant| grant.state),
            decided_by: grant.map(|grant| grant.subject.clone()),
        })
    }

    /// Saves each edit, all or none. Each comes with the [`Grid::revision`] that was first shown: if
    /// that grant or the connector's tools have changed since, it is [`Error::ChangedElsewhere`].
    pub async fn save_grids(&self, edits: &[(GridEdit, String)]) -> Result<(), Error> {
        self.edit(|edit| {
            for (request, seen) in edits {
                if self.revision_of(edit, request)? != *seen {
                    let connector = edit.entry(&request.connector)?.name().clone();
                    let subject = request.subject.clone();
                    return Err(Error::ChangedElsewhere { connector, subject });
                }
            }
            let outcomes = self.apply_grids(edit, edits.iter().map(|(request, _)| request));
            outcomes.into_iter().try_for_each(|(_, outcome)| outcome.map(drop))
        })
        .await
    }

    /// Makes each edit that comes to a change, and says whether it did. The widest goes first, so
    /// that a subject's first grant is a copy of the edited one that it followed.
    pub(super) fn apply_grids<'a>(
        &self,
        edit: &mut Edit,
        requests: impl Iterator<Item = &'a GridEdit>,
    ) -> Vec<(&'a GridEdit, Result<bool, Error>)> {
        let mut requests: Vec<_> = requests.collect();
        requests.sort_by_key(|request| Reverse(&request.subject));
        requests.into_iter().map(|request| (request, self.apply_grid(edit, request))).collect()
    }

    fn apply_grid(&self, edit: &mut Edit, request: &GridEdit) -> Result<bool, Error> {
        let GridEdit { connector, subject, steps } = request;
        let (entry, before) = (edit.entry(connector)?, self.followed(edit, request)?);
        if steps.is_empty() {
            return Ok(false);
        }
        let is_first = before.is_none();
        let mut before =
            before.map_or_else(|| Grant::to(subject.clone()).on(connector), |it| it.unpinned());
        before.subject = subject.clone();
        let mut after = before.clone();
        steps.iter().try_for_each(|step| step.apply(&mut after, &entry))?;
        // Steps that cancel out must not leave a subject with a grant of its own.
        let changed = after != before || (is_first && steps.contains(&GrantEdit::Resume));
        if changed {
            self.edit_grant(edit, connector, subject, steps)?;
        }
        Ok(changed)
    }

    /// The subject's grant, or else the one that it follows.
    fn followed<'a>(
        &self,
        edit: &'a Edit,
        request: &GridEdit,
    ) -> Result<Option<Cow<'a, Grant>>, Error> {
        let grants = &edit.connector(&request.connector)?.grants;
        self.check(&Identity::covered_by(&request.subject))?;
        Ok(match grants.get(&request.subject) {
            Some(own) => Some(Cow::Borrowed(own)),
            None => self.inherited(edit, grants, &request.subject)?.map(Cow::Owned),
        })
    }

    /// Names the grant that a subject's edit starts from, and the tools.
    fn revision_of(&self, edit: &Edit, request: &GridEdit) -> Result<String, Error> {
        let entry = edit.entry(&request.connector)?;
        // Accepting a drift changes a grant's pins, and no edit can undo that.
        let unpinned = self.followed(edit, request)?.as_deref().map(Grant::unpinned);
        let tools = entry.inventory.as_ref().map(|inventory| inventory.digest);
        let text = serde_json::to_string(&(unpinned, tools, entry.launch));
        Ok(Digest::of(&text.map_err(|error| Error::Store(error.into()))?).short(32))
    }
}

/// The callers that a subject's grid is decided for. A team has one for each audience that its
/// members are in, since the audience brings a default mode and denials of its own.
fn stand_ins(edit: &Edit, subject: &Subject) -> Vec<Identity> {
    let Subject::Team(team) = subject else { return vec![Identity::covered_by(subject)] };
    let members = edit.agents.values().filter(|record| record.agent.teams.contains(team));
    let audiences: BTreeSet<_> = members.map(|record| &record.agent.audience).collect();
    if audiences.is_empty() {
        return vec![Identity::covered_by(subject)];
    }
    let member = |audience: &Audience| Agent::anonymous(audience.clone()).in_team(team.clone());
    audiences.into_iter().map(|audience| member(audience).into()).collect()
}

fn limits(grant: &Grant) -> BTreeMap<String, String> {
    let rules: Vec<_> = grant.rules.iter().map(ToString::to_string).collect();
    let limits = [
        ("level", Some(grant.level.to_string())),
        ("expiry", grant.expires.map(|moment| format!("{moment:.0}"))),
        ("ceiling", grant.ceiling.map(|ceiling| ceiling.to_string())),
        ("rule", (!rules.is_empty()).then(|| rules.join("; "))),
    ];
    limits.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}
