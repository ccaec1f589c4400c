//! What is on the screen, and how each event changes it. No I/O, and no policy.

mod draft;
mod editor;
mod keys;
mod steps;

use std::collections::VecDeque;
use std::mem;

use ferrule_connector_core::{GridCell, GridTool, Question, QuestionState, ToolResult};
use ferrule_gateway::Fault;
use ferrule_gateway::operations::{Asked, Secret};

pub(super) use self::draft::{Draft, differences};
pub(super) use self::editor::{Editor, Row};
pub(super) use self::keys::choices;
use super::message::{Change, Conflict, Event, Key, Outcome, Request, Review, Survey};
use crate::ui;

/// The keys that may wait for the daemon's answer to an earlier one. More are dropped.
const TYPED_AHEAD: usize = 1024;
/// The proposals and probes that may be under way at once.
const SLOW_CHANGES: usize = 8;
/// How much of a proposal's result is shown, in characters.
const RESULT_PREVIEW: usize = 160;

#[derive(Default)]
pub(super) struct App {
    pub(super) survey: Survey,
    /// Why the survey is out of date.
    pub(super) outage: Option<Fault>,
    pub(super) tab: Tab,
    /// The selected row of each tab's list.
    cursors: Cursors,
    /// The tool grid, which takes the place of the list of connectors.
    pub(super) editor: Option<Editor>,
    /// It covers the tab.
    pub(super) page: Option<Page>,
    /// The page's first row on the screen.
    pub(super) scroll: usize,
    /// It covers all else.
    pub(super) dialog: Option<Dialog>,
    /// What has come of the last key.
    pub(super) notice: Option<Result<String, Fault>>,
    pub(super) slow_changes: usize,
    pub(super) extent: Extent,
    pub(super) exit: Option<Exit>,
    is_changing: bool,
    surveying: Surveying,
    typed_ahead: VecDeque<Key>,
    requests: Vec<Request>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Tab {
    #[default]
    Connectors,
    Approvals,
    Drift,
}

impl Tab {
    pub(super) const ALL: [Self; 3] = [Self::Connectors, Self::Approvals, Self::Drift];
}

#[derive(Default)]
struct Cursors {
    connectors: usize,
    approvals: usize,
    drift: usize,
}

/// A text to read. It is a copy, so what a key answers is what was read, however the lists move.
pub(super) enum Page {
    Help,
    Tool(Box<(GridTool, GridCell)>),
    Question(Asked),
    Review(Review),
}

pub(super) enum Dialog {
    Unsaved,
    /// A save that would reach someone whose grid has not been edited.
    Reach,
    Conflict(Conflict),
    Passphrase {
        change: Change,
        typed: String,
        refusal: Option<Fault>,
    },
}

/// How much the last frame had room for.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    /// The rows of its list or page. There are none in a window that is too small.
    pub(super) rows: usize,
    /// How far its page can be scrolled.
    pub(super) overflow: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Exit {
    Asked,
    Interrupted,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Surveying {
    #[default]
    No,
    Yes,
    /// The one under way began too early, so another takes its place.
    Again,
}

impl App {
    pub(super) fn new(survey: Survey) -> Self {
        Self { survey, ..Self::default() }
    }

    /// Takes in `event`, and says what to ask of the daemon.
    pub(super) fn update(&mut self, event: Event) -> Vec<Request> {
        match event {
            // A second try gets out even if the daemon never answers.
            Event::Key(Key::Quit) if self.typed_ahead.contains(&Key::Quit) => {
                self.exit = Some(Exit::Asked);
            }
            Event::Key(key) if key == Key::Quit || self.typed_ahead.len() < TYPED_AHEAD => {
                self.typed_ahead.push_back(key);
            }
            Event::Tick if self.surveying == Surveying::No && !self.is_changing => self.refresh(),
            Event::Key(_) | Event::Tick | Event::Resized => {}
            Event::Interrupted => self.exit = Some(Exit::Interrupted),
            Event::Surveyed(survey) => self.surveyed(survey),
            Event::Rehearsed(edit, rehearsal) => {
                let refusal = self.editor.as_mut().and_then(|it| it.receive(&edit, rehearsal));
                self.notice = refusal.map(Err).or(self.notice.take());
            }
            Event::Finished(change, outcome) => self.finished(change, outcome),
        }
        while !self.is_waiting()
            && self.exit.is_none()
            && let Some(key) = self.typed_ahead.pop_front()
        {
            self.press(key);
        }
        mem::take(&mut self.requests)
    }

    pub(super) fn is_edited(&self) -> bool {
        self.editor.as_ref().is_some_and(|editor| !editor.drafts.is_empty())
    }

    /// The selected row of the tab's list.
    pub(super) fn cursor(&self) -> usize {
        let cursor = match self.tab {
            Tab::Connectors => self.cursors.connectors,
            Tab::Approvals => self.cursors.approvals,
            Tab::Drift => self.cursors.drift,
        };
        cursor.min(self.last_row())
    }

    fn last_row(&self) -> usize {
        let rows = match self.tab {
            Tab::Connectors => self.survey.connectors.len(),
            Tab::Approvals => self.survey.questions.len(),
            Tab::Drift => self.survey.drifts.as_ref().map_or(0, Vec::len),
        };
        rows.saturating_sub(1)
    }

    /// Whether what the next key means depends on an answer that is still to come.
    fn is_waiting(&self) -> bool {
        self.is_changing || self.editor.as_ref().is_some_and(Editor::is_waiting)
    }

    fn refresh(&mut self) {
        if self.surveying != Surveying::No {
            self.surveying = Surveying::Again;
            return;
        }
        self.surveying = Surveying::Yes;
        let is_shown = self.tab == Tab::Connectors && self.outage.is_none();
        let editor = self.editor.as_ref().filter(|editor| is_shown && !editor.is_waiting());
        self.requests.extend(editor.map(|editor| editor.request(editor.wanted())));
        self.requests.push(Request::Survey { with_drifts: self.tab == Tab::Drift });
    }

    fn surveyed(&mut self, survey: Result<Survey, Fault>) {
        match (mem::take(&mut self.surveying), survey) {
            (Surveying::Again, _) => self.refresh(),
            (_, Ok(survey)) => self.show(survey),
            (_, Err(fault)) => self.outage = Some(fault),
        }
    }

    fn show(&mut self, survey: Survey) {
        if self.outage.take().is_some() {
            self.notice.take_if(|notice| notice.is_err());
        }
        if let Some(Page::Question(Asked { question, .. })) = &self.page
            && !survey.questions.iter().any(|asked| asked.question.id == question.id)
        {
            self.page = None;
            self.notice = Some(Err(Fault::new("that was answered elsewhere, or has expired")));
        }
        let edit = self.editor.as_mut().and_then(|editor| editor.keep_to(&survey.subjects));
        self.requests.extend(self.editor.as_ref().zip(edit).map(|(it, edit)| it.request(edit)));
        self.survey = survey;
    }

    fn start(&mut self, change: Change, passphrase: Option<Secret>) {
        if !change.is_slow() {
            self.is_changing = true;
        } else if self.slow_changes < SLOW_CHANGES {
            self.slow_changes += 1;
        } else {
            self.notice = Some(Err(Fault::new("too much is under way; try again in a moment")));
            return;
        }
        self.requests.push(Request::Change(change, passphrase));
    }

    fn finished(&mut self, change: Change, outcome: Outcome) {
        if change.is_slow() {
            self.slow_changes -= 1;
        } else {
            self.is_changing = false;
        }
        if !matches!(outcome, Outcome::Done | Outcome::Settled(_)) {
            // They were typed for what would have come next.
            self.typed_ahead.clear();
        }
        let ask =
            |change, refusal| Some(Dialog::Passphrase { change, typed: String::new(), refusal });
        match outcome {
            Outcome::Done => self.notice = Some(Ok(self.done(&change))),
            Outcome::Settled(question) => {
                self.survey.questions.retain(|asked| asked.question.id != question.id);
                self.notice = Some(settled(&question));
            }
            Outcome::Conflict(conflict) => self.dialog = Some(Dialog::Conflict(conflict)),
            Outcome::WrongPassphrase(fault) => self.dialog = ask(change, Some(fault)),
            Outcome::Failed(fault) if fault.locked => self.dialog = ask(change, None),
            Outcome::Failed(fault) => self.notice = Some(Err(fault)),
        }
        self.refresh();
    }

    fn done(&mut self, change: &Change) -> String {
        match change {
            Change::Save { then_close, .. } => {
                self.editor.take_if(|_| *then_close);
                self.edit(Editor::forget_drafts);
                "Saved. It applies from the next call on.".to_owned()
            }
            Change::Accept(Review { connector, changes }) => {
                format!("Accepted {} of {connector}.", ui::count(changes.len(), "change"))
            }
            Change::Probe | Change::Settle(..) => "Each enabled connector was tried.".to_owned(),
        }
    }
}

fn settled(question: &Question) -> Result<String, Fault> {
    let Question { tool, connector, state, result, .. } = question;
    let said: String = result.iter().flat_map(ToolResult::texts).collect();
    let text =
        format!("{} of {connector}: {state}. {}", ui::word(tool), ui::clip(&said, RESULT_PREVIEW));
    let has_failed = matches!(state, QuestionState::Refused | QuestionState::Unknown)
        || result.as_ref().is_some_and(ToolResult::is_error);
    if has_failed { Err(Fault::new(text)) } else { Ok(text) }
}
