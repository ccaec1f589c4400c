//! What each key does. It goes to the topmost of the dialog, the page, the grid and the list.

use ferrule_connector_core::{Answer, GridEdit, Question};
use ferrule_gateway::Fault;

use super::steps::steps_for;
use super::{App, Dialog, Editor, Exit, Page, Row, Tab};
use crate::commands::permissions::message::Direction::{Back, Forward};
use crate::commands::permissions::message::{Change, Key, Review};

/// The characters of a filter or a passphrase.
const FIELD: usize = 4096;

/// The answers that a question is offered, each with its key and its label.
pub(crate) fn choices(question: &Question) -> Vec<(char, &'static str, Answer)> {
    let labels = [('o', "allow once"), ('r', "for the run"), ('a', "always (30 days)")];
    let answers =
        labels.into_iter().zip(question.approvals()).chain([(('d', "deny"), Answer::Deny)]);
    answers.map(|((key, label), answer)| (key, label, answer)).collect()
}

impl App {
    pub(super) fn press(&mut self, key: Key) {
        self.notice = None;
        if key == Key::Quit {
            self.exit = Some(Exit::Asked);
        } else if self.extent.rows == 0 {
            // Nothing is decided on a screen that cannot be read.
        } else if key == Key::Probe {
            self.start(Change::Probe, None);
        } else if let Some(dialog) = self.dialog.take() {
            self.press_in_dialog(dialog, key);
        } else if let Some(page) = self.page.take() {
            self.press_in_page(page, &command(key));
        } else if let Some(editor) = self.editor.as_mut().filter(|editor| editor.is_filtering) {
            press_in_filter(editor, &key, self.extent.rows);
        } else {
            match command(key) {
                Key::Char('?') => self.open(Page::Help),
                Key::Tab(direction) => self.go_to(direction.cycle(&Tab::ALL, &self.tab)),
                key if self.tab == Tab::Connectors && self.editor.is_some() => {
                    self.press_in_grid(&key);
                }
                key => self.press_in_list(&key),
            }
        }
    }

    fn press_in_list(&mut self, key: &Key) {
        let cursor = self.cursor();
        match (self.tab, key) {
            (tab, Key::Move(motion)) => {
                let moved = motion.applied(cursor, self.last_row(), self.extent.rows);
                match tab {
                    Tab::Connectors => self.cursors.connectors = moved,
                    Tab::Approvals => self.cursors.approvals = moved,
                    Tab::Drift => self.cursors.drift = moved,
                }
            }
            (Tab::Connectors, Key::Escape) => self.exit = Some(Exit::Asked),
            (_, Key::Escape) => self.go_to(Tab::Connectors),
            (Tab::Connectors, Key::Enter) => {
                let chosen = self.survey.connectors.get(cursor).zip(self.survey.subjects.first());
                self.editor = chosen.map(|(info, first)| Editor::new(&info.name, first.clone()));
                self.edit(|editor| editor.wanted());
            }
            (Tab::Approvals, Key::Enter) => {
                if let Some(asked) = self.survey.questions.get(cursor) {
                    self.open(Page::Question(asked.clone()));
                }
            }
            (Tab::Drift, Key::Enter) => self.review(|row| row == cursor),
            (Tab::Drift, Key::Char('v')) => self.review(|_| true),
            _ => {}
        }
    }

    /// Opens those of the selected connector's drifts whose rows are `wanted`.
    fn review(&mut self, wanted: impl Fn(usize) -> bool) {
        let drifts = self.survey.drifts.as_deref().unwrap_or_default();
        let Some((connector, _)) = drifts.get(self.cursor()) else { return };
        let rows =
            drifts.iter().enumerate().filter(|(row, (of, _))| of == connector && wanted(*row));
        let changes = rows.map(|(_, (_, change))| change.clone()).collect();
        self.open(Page::Review(Review { connector: connector.clone(), changes }));
    }

    fn press_in_grid(&mut self, key: &Key) {
        let Some(editor) = &mut self.editor else { return };
        let mut turn = |editor: &mut Editor, direction| {
            let edit = editor.turn(direction, &self.survey.subjects);
            self.requests.push(editor.request(edit));
        };
        match (key, editor.row()) {
            (Key::Move(motion), _) => editor.move_cursor(*motion, self.extent.rows),
            (Key::Turn(direction), Row::Subject) => turn(editor, *direction),
            (Key::Char('['), _) => turn(editor, Back),
            (Key::Char(']'), _) => turn(editor, Forward),
            (Key::Char('/'), _) => editor.is_filtering = true,
            (Key::Escape, _) if !editor.filter.is_empty() => editor.refilter(String::clear),
            (Key::Enter | Key::Escape, _) if editor.drafts.is_empty() => self.editor = None,
            (Key::Enter | Key::Escape, _) => self.dialog = Some(Dialog::Unsaved),
            (Key::Char('s'), _) if editor.reaches_further() => self.dialog = Some(Dialog::Reach),
            (Key::Char('s'), _) => self.save(false),
            (Key::Char('i'), Row::Tool(row)) => {
                let page = Page::Tool((row.tool.clone(), row.cell.clone()).into());
                self.open(page);
            }
            _ => match steps_for(key, editor).map(|steps| editor.take(steps?)) {
                Some(Ok(edit)) => self.requests.push(editor.request(edit)),
                Some(Err(fault)) => self.notice = Some(Err(fault)),
                None => {}
            },
        }
    }

    fn press_in_page(&mut self, page: Page, key: &Key) {
        if let Key::Move(motion) = key {
            self.scroll = motion.applied(self.scroll, self.extent.overflow, self.extent.rows);
        }
        let answer_to = |question: &Question| {
            let mut choices = choices(question).into_iter();
            choices.find(|(letter, ..)| *key == Key::Char(*letter)).map(|(.., answer)| answer)
        };
        match (page, key) {
            (_, Key::Escape) | (Page::Help | Page::Tool(_), Key::Enter) => {}
            (Page::Review(review), Key::Char('a')) => self.start(Change::Accept(review), None),
            (Page::Question(asked), _) => match answer_to(&asked.question) {
                Some(answer) => self.start(Change::Settle(asked.question, answer), None),
                None => self.page = Some(Page::Question(asked)),
            },
            (page, _) => self.page = Some(page),
        }
    }

    fn press_in_dialog(&mut self, dialog: Dialog, key: Key) {
        let key = if matches!(dialog, Dialog::Passphrase { .. }) { key } else { command(key) };
        match (dialog, key) {
            (Dialog::Passphrase { .. }, Key::Escape) => {
                self.notice = Some(Err(Fault::new("nothing was changed")));
            }
            (Dialog::Passphrase { change, typed, .. }, Key::Enter) => {
                self.start(change, Some(typed.into()));
            }
            (Dialog::Passphrase { change, mut typed, refusal }, key) => {
                type_into(&mut typed, &key);
                self.dialog = Some(Dialog::Passphrase { change, typed, refusal });
            }
            (Dialog::Unsaved, Key::Char('y') | Key::Enter) => self.save(true),
            (Dialog::Reach, Key::Char('y') | Key::Enter) => self.save(false),
            (Dialog::Unsaved, Key::Char('n')) => self.editor = None,
            (Dialog::Conflict(conflict), Key::Char('k')) => {
                self.edit(|editor| editor.rebase(conflict));
                let notice = "These are your edits on top of that change. Check them, and save.";
                self.notice = Some(Ok(notice.to_owned()));
            }
            (Dialog::Conflict(conflict), Key::Char('d')) => {
                self.edit(|editor| editor.drop_draft(conflict.subject));
            }
            (_, Key::Escape) => {}
            (dialog, _) => self.dialog = Some(dialog),
        }
    }

    fn save(&mut self, then_close: bool) {
        match self.editor.as_ref().map(Editor::to_save).filter(|edits| !edits.is_empty()) {
            Some(edits) => self.start(Change::Save { edits, then_close }, None),
            None => self.notice = Some(Ok("There is nothing to save.".to_owned())),
        }
    }

    /// Makes a `change` to the editor, if there is one, and asks for the grid that it then needs.
    pub(super) fn edit(&mut self, change: impl FnOnce(&mut Editor) -> GridEdit) {
        if let Some(editor) = &mut self.editor {
            let edit = change(editor);
            self.requests.push(editor.request(edit));
        }
    }

    fn open(&mut self, page: Page) {
        (self.page, self.scroll) = (Some(page), 0);
    }

    fn go_to(&mut self, tab: Tab) {
        self.tab = tab;
        self.refresh();
    }
}

fn press_in_filter(editor: &mut Editor, key: &Key, page: usize) {
    match key {
        Key::Move(motion) => editor.move_cursor(*motion, page),
        Key::Enter => {}
        Key::Escape => editor.refilter(String::clear),
        key => editor.refilter(|filter| type_into(filter, key)),
    }
    editor.is_filtering = !matches!(key, Key::Enter | Key::Escape);
}

fn type_into(field: &mut String, key: &Key) {
    let room = FIELD.saturating_sub(field.chars().count());
    match key {
        Key::Char(c) if room > 0 => field.push(*c),
        Key::Paste(text) => field.extend(text.trim_end_matches(['\r', '\n']).chars().take(room)),
        Key::Backspace => drop(field.pop()),
        _ => {}
    }
}

/// Outside a field, a letter means the same in either case.
fn command(key: Key) -> Key {
    match key {
        Key::Char(c) => Key::Char(c.to_ascii_lowercase()),
        key => key,
    }
}
