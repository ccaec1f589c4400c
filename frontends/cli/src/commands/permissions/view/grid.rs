//! The tool grid: a subject's settings, its tools, and the selected tool's decision.

use ferrule_connector_core::grants::State;
use ferrule_connector_core::{Fate, Grid, GridCell, GridRow, Subject};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::lists::status;
use super::text::{
    ACCENT, BAD, FAINT, GOOD, PLAIN, STRONG, WARN, at_most, cell, first_shown, put, put_above,
    put_below, row, rule, wrap,
};
use crate::commands::permissions::state::{App, Draft, Editor, Extent, Row};
use crate::ui;

/// The widths of the columns after the name: what a tool needs, its mode, and what a call does.
const COLUMNS: [usize; 3] = [7, 13, 8];
/// The width before the name: the cursor, the tick and the mark of an edit.
const MARKS: usize = 7;
/// A name is not given more, so that a wide window keeps a row together.
const NAME: usize = 66;
const LABEL: usize = 10;
/// The share of the height that goes to the selected row's details.
const DETAILS_SHARE: usize = 5;

pub(super) fn draw(app: &App, editor: &Editor, buffer: &mut Buffer, area: Rect) -> Extent {
    let width = usize::from(area.width);
    let details = usize::from(area.height) / DETAILS_SHARE;
    let area = put_above(buffer, area, vec![title(app, editor)]);
    let Some(grid) = &editor.grid else { return Extent { rows: 1, overflow: 0 } };
    let area = put_above(buffer, area, settings(app, editor, grid, width));
    let area = put_below(buffer, area, about(editor, details, width));

    let name = width.saturating_sub(MARKS + COLUMNS.iter().sum::<usize>()).min(NAME);
    let heading = ["Needs", "Mode", "Calls"].into_iter().zip(COLUMNS);
    let heading = heading.map(|(heading, width)| cell(heading, width, STRONG));
    let tools = [cell("", MARKS - 2, PLAIN), cell("Tool", name, STRONG)];
    let (rows, found) = (usize::from(area.height).saturating_sub(2).max(1), editor.found().count());
    let head =
        vec![tally(editor, grid, found, width), row(false, tools.into_iter().chain(heading))];
    let area = put_above(buffer, area, head);

    let first = first_shown(editor.selected().unwrap_or(0), found, rows);
    let shown = editor.found().enumerate().skip(first);
    let line = |(at, it)| row(editor.selected() == Some(at), tool(editor, grid, it, name));
    put(buffer, area, shown.map(line));
    if found == 0 {
        let why = if grid.tools.is_empty() { "It has listed no tools." } else { "No tool fits." };
        put(buffer, area, [row(false, [Span::styled(why, FAINT)])]);
    }
    Extent { rows, overflow: 0 }
}

fn title(app: &App, editor: &Editor) -> Line<'static> {
    let info = app.survey.connectors.iter().find(|info| info.name == editor.connector);
    let (status, style) = info.map_or_else(|| ("removed".to_owned(), BAD), status);
    let mut spans = vec![Span::styled(format!("{}  ", editor.connector), ACCENT)];
    if editor.drafts.values().any(Draft::is_stale) {
        spans.push(Span::styled("unsaved, and changed elsewhere since  ", BAD.bold()));
    } else if app.is_edited() {
        spans.push(Span::styled("unsaved  ", WARN.bold()));
    }
    spans.into_iter().chain([Span::styled(status, style)]).collect()
}

fn settings(app: &App, editor: &Editor, grid: &Grid, width: usize) -> Vec<Line<'static>> {
    let (subjects, subject) = (&app.survey.subjects, &editor.subject);
    let (kind, name) = match subject {
        Subject::Agent(name) => ("Agent", name.to_string()),
        Subject::Audience(name) => ("Audience", name.to_string()),
        other => ("Subject", other.to_string()),
    };
    let place = subjects.iter().position(|it| it == subject).unwrap_or(0) + 1;
    let whose = match (&grid.decided_by, grid.state) {
        (Some(other), _) if other != subject => format!("follows {other} until it is edited"),
        (_, Some(State::Active)) => String::new(),
        (_, Some(State::Revoked)) => "revoked; tick a tool to grant anew".to_owned(),
        (_, Some(state)) => format!("the grant is {state}"),
        (_, None) => "no grant yet".to_owned(),
    };
    let setting = |is_selected, label, value: String, remark: &str| {
        let rest = width.saturating_sub(2 + LABEL + value.chars().count() + 2);
        let value = Span::styled(value + "  ", STRONG);
        row(is_selected, [cell(label, LABEL, PLAIN), value, cell(remark, rest, FAINT)])
    };
    let (at, place) = (editor.row(), format!("{place} of {}", subjects.len()));
    let enabled = tick(grid.state == Some(State::Active)).to_owned();
    vec![
        setting(matches!(at, Row::Subject), kind, format!("‹ {name} ›"), &place),
        setting(matches!(at, Row::Enabled), "Enabled", enabled, &whose),
        setting(matches!(at, Row::Mode), "Default", format!("‹ {} ›", grid.mode), ""),
    ]
}

fn tally(editor: &Editor, grid: &Grid, found: usize, width: usize) -> Line<'static> {
    let granted = grid.rows().filter(|row| row.cell.granted).count();
    let tally = format!("{granted} of {} granted", ui::count(grid.tools.len(), "tool"));
    if !editor.is_filtering && editor.filter.is_empty() {
        return rule(&tally, width);
    }
    let caret = if editor.is_filtering { "_" } else { "" };
    let filter = Span::styled(format!("Filter: {}{caret} ", editor.filter), ACCENT);
    let rest = rule(&format!("{found} found ─ {tally}"), width).to_string();
    Line::from(vec![filter, Span::styled(rest, FAINT)])
}

fn tool(editor: &Editor, grid: &Grid, row: GridRow<'_>, name: usize) -> [Span<'static>; 6] {
    let is_edited = editor.drafts.get(&editor.subject).is_some_and(|draft| draft.has_edited(row));
    let (mode, mode_style) = match row.cell.mode {
        Some(own) => (own.to_string(), STRONG),
        None => (format!("({})", grid.mode), FAINT),
    };
    let ((calls, calls_style), [needs_width, mode_width, calls_width]) = (calls(row.cell), COLUMNS);
    [
        Span::styled(tick(row.cell.granted), if row.cell.granted { GOOD } else { PLAIN }),
        cell(if is_edited { "*" } else { "" }, 2, WARN),
        cell(&row.tool.name, name, PLAIN),
        cell(&row.cell.level.to_string(), needs_width, FAINT),
        cell(&mode, mode_width, mode_style),
        cell(&calls, calls_width, calls_style),
    ]
}

fn calls(GridCell { fate, granted, .. }: &GridCell) -> (String, Style) {
    let style = match fate {
        Fate::Allow => GOOD,
        Fate::Ask | Fate::Propose | Fate::Held => WARN,
        Fate::ByRule | Fate::Varies => PLAIN,
        Fate::Deny if *granted => BAD,
        Fate::Deny => return ("-".to_owned(), FAINT),
    };
    (fate.to_string(), style)
}

/// A rule, and under it `rows` rows about what the cursor is on.
fn about(editor: &Editor, rows: usize, width: usize) -> Vec<Line<'static>> {
    let prose = |text: &str| wrap(text, width, "", PLAIN);
    let (title, text) = match editor.row() {
        Row::Subject => ("", prose("Whose grant this is: each audience, then each agent.")),
        Row::Enabled => {
            ("", prose("While this is off no tool can be used, and the ticks are kept."))
        }
        Row::Mode => ("", prose("What a call does, unless its tool has a mode of its own.")),
        Row::Tool(row) => {
            let words = row.tool.description.iter().flat_map(|text| text.split_whitespace());
            let start: Vec<_> = words.take(rows * width).collect();
            (row.tool.name.as_str(), [decision(row.cell, width), prose(&start.join(" "))].concat())
        }
    };
    let mut lines = vec![rule(title, width)];
    lines.extend(at_most(rows, width, text));
    lines.resize(1 + rows, Line::default());
    lines
}

pub(super) fn decision(
    GridCell { fate, because, .. }: &GridCell,
    width: usize,
) -> Vec<Line<'static>> {
    let text = format!("{fate}, because {because}");
    wrap(&text, width, "  ", STRONG)
}

fn tick(is_on: bool) -> &'static str {
    if is_on { "[✓]" } else { "[ ]" }
}
