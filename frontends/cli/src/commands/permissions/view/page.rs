//! Texts that are shown whole, and scroll: arguments, diffs, a description and the keys.

use ferrule_connector_core::grants::Kind;
use ferrule_connector_core::{Drift, GridCell, GridTool, Question};
use ferrule_gateway::operations::{Asked, Changed};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::text::{ACCENT, BAD, GOOD, PLAIN, STRONG, WARN, put, put_below, rule, wrap};
use super::{grid, help};
use crate::args::describe;
use crate::commands::permissions::message::Review;
use crate::commands::permissions::state::{Extent, Page};
use crate::{time, ui};

/// Starts a row that carries on, so that a server's text cannot pass for a line of its own.
const CARRIED: &str = "  ↪ ";
/// Lines a value up under itself, after its label.
const VALUE: &str = "          ";

pub(super) fn draw(page: &Page, scroll: usize, buffer: &mut Buffer, area: Rect) -> Extent {
    let (width, rows) = (area.width.into(), usize::from(area.height).saturating_sub(1).max(1));
    let lines = match page {
        Page::Help => help::page(width),
        Page::Tool(row) => tool(row, width),
        Page::Question(asked) => question(asked, width),
        Page::Review(review) => diffs(review, width),
    };
    let overflow = lines.len().saturating_sub(rows);
    let first = scroll.min(overflow);
    let foot = match overflow - first {
        0 => rule(if overflow > 0 { "the end" } else { "" }, width),
        rest => rule(&format!("↓ {} more", ui::count(rest, "row")), width).style(WARN.bold()),
    };
    let area = put_below(buffer, area, vec![foot]);
    put(buffer, area, lines.into_iter().skip(first));
    Extent { rows, overflow }
}

/// A tool's name is quoted if it could pass for more than a name.
pub(super) fn asked_for(Question { target, tool, connector, .. }: &Question) -> String {
    let kind = match target {
        Kind::Resource => "the resource ",
        Kind::Prompt => "the prompt ",
        _ => "",
    };
    format!("{kind}{} of {connector}", ui::word(tool))
}

pub(super) fn what_changed(drift: &Drift) -> String {
    let what = drift.tool.as_deref().map_or_else(|| "its command".to_owned(), ui::word);
    format!("{what} {}", if drift.before.is_some() { "has changed" } else { "is new" })
}

fn question(
    Asked { question, arguments, because, .. }: &Asked,
    width: usize,
) -> Vec<Line<'static>> {
    let title = format!("{} for {}", question.kind, asked_for(question));
    let from = format!("{}, at {}", describe(question.agent.as_ref()), time::show(question.asked));
    let reasoning = question.grounds.iter().flat_map(|grounds| {
        [vec![rule("Its reasoning", width)], wrap(&grounds.reasoning, width, CARRIED, PLAIN)]
            .concat()
    });
    [
        wrap(&title, width, CARRIED, ACCENT),
        facts([("From", &from), ("Because", because), ("Id", &question.id)], width),
        vec![rule("Arguments", width)],
        wrap(arguments, width, CARRIED, PLAIN),
        reasoning.collect(),
    ]
    .concat()
}

fn diffs(Review { connector, changes }: &Review, width: usize) -> Vec<Line<'static>> {
    let title = format!("{} of {connector}", ui::count(changes.len(), "change"));
    let mut lines = wrap(&title, width, CARRIED, ACCENT);
    for Changed { drift, diff } in changes {
        let heading = format!("\n{}. Held for: {}", what_changed(drift), ui::list(&drift.subjects));
        lines.extend(wrap(&heading, width, CARRIED, STRONG));
        for line in diff.lines() {
            let (hang, style) = match line.chars().next() {
                Some('+') => ("+ ↪ ", GOOD),
                Some('-') => ("- ↪ ", BAD),
                _ => (CARRIED, PLAIN),
            };
            lines.extend(wrap(line, width, hang, style));
        }
    }
    lines
}

fn tool((tool, cell): &(GridTool, GridCell), width: usize) -> Vec<Line<'static>> {
    let GridTool { name, alias, description, .. } = tool;
    let GridCell { level, red_line, explanation, .. } = cell;
    let needs = format!("{level}{}", if *red_line { ", and it is a red line" } else { "" });
    let grant = ui::list(&explanation.subject);
    [
        wrap(&ui::line(name), width, CARRIED, ACCENT),
        grid::decision(cell, width),
        facts([("Grant of", &grant), ("Needs", &needs), ("Seen as", alias)], width),
        vec![rule("Its server's description", width)],
        wrap(description.as_deref().unwrap_or("There is none."), width, "", PLAIN),
    ]
    .concat()
}

fn facts(facts: [(&str, &String); 3], width: usize) -> Vec<Line<'static>> {
    let fact = |(label, value): (&str, &String)| {
        wrap(&format!("{label:<0$}{1}", VALUE.len(), ui::line(value)), width, VALUE, PLAIN)
    };
    facts.into_iter().flat_map(fact).collect()
}
