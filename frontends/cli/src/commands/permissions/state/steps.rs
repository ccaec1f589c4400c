//! The steps that the grid's keys stand for.

use ferrule_connector_core::grants::State;
use ferrule_connector_core::{Approval, GrantEdit, GridRow, Pattern};
use ferrule_gateway::Fault;

use super::{Editor, Row};
use crate::commands::permissions::message::{Direction, Key};

/// There are none for a key that edits nothing.
pub(super) fn steps_for(key: &Key, editor: &Editor) -> Option<Result<Vec<GrantEdit>, Fault>> {
    let grid = editor.grid.as_ref()?;
    let direction = if let Key::Turn(direction) = key { *direction } else { Direction::Forward };
    let step = match (key, editor.row()) {
        (Key::Char('a'), _) => return Some(Ok(toggle_found(editor))),
        (Key::Char('e'), _) | (Key::Char(' ') | Key::Turn(_), Row::Enabled) => match grid.state {
            Some(State::Active) => GrantEdit::Suspend,
            Some(State::Revoked) => {
                let fault = Fault::new("the grant is revoked").fix("tick a tool to grant anew");
                return Some(Err(fault));
            }
            _ => GrantEdit::Resume,
        },
        (Key::Char('m'), _) | (Key::Char(' ') | Key::Turn(_), Row::Mode) => {
            GrantEdit::Mode(direction.cycle(Approval::ALL, &grid.mode))
        }
        (Key::Char(' '), Row::Tool(row)) => toggle(row),
        (Key::Char('p') | Key::Turn(_), Row::Tool(row)) => {
            let own = Approval::ALL.iter().copied().map(Some);
            let modes: Vec<_> = own.chain([None]).collect();
            GrantEdit::ToolMode(row.tool.name.clone(), direction.cycle(&modes, &row.cell.mode))
        }
        _ => return None,
    };
    Some(Ok(vec![step]))
}

/// Takes away the tools that the filter finds if any is granted, and otherwise grants them. It
/// grants by name, so a tool that appears before the save is not among them.
fn toggle_found(editor: &Editor) -> Vec<GrantEdit> {
    let any_granted = editor.found().any(|row| row.cell.granted);
    if any_granted && editor.filter.is_empty() {
        return vec![GrantEdit::Withdraw(Pattern::any())];
    }
    editor.found().filter(|row| row.cell.granted == any_granted).map(toggle).collect()
}

fn toggle(row: GridRow<'_>) -> GrantEdit {
    let name = Pattern::exact(&row.tool.name);
    if row.cell.granted { GrantEdit::Withdraw(name) } else { GrantEdit::Allow(name) }
}
