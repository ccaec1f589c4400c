//! Carries requests to the daemon on other threads, so that the screen never waits for it.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread;

use ferrule_connector_core::{ConnectorInfo, GridEdit, Status, Subject, WithTools};
use ferrule_gateway::operations::{self, Secret};
use ferrule_gateway::{ClientError, ControlClient, Fault};

use super::REFRESH;
use super::grids::Grids;
use super::message::{Change, Conflict, Event, Outcome, Request, Review, Survey};
use crate::commands::tools::in_order;
use crate::daemon;
use crate::error::{Error, Result};

/// More than the state ever has under way: a survey, a grid's refresh and an edit.
const REQUESTS: usize = 16;

pub(super) struct Link {
    requests: SyncSender<Request>,
}

/// What the threads share.
struct Daemon {
    folder: PathBuf,
    events: SyncSender<Event>,
    /// The connection of the last change, which the daemon remembers the passphrase for.
    spare: Mutex<Option<ControlClient>>,
}

impl Link {
    /// Calls that need approval wait for it from now on.
    pub(super) fn open(
        folder: &Path,
        client: Option<ControlClient>,
        events: SyncSender<Event>,
    ) -> Self {
        let daemon = Arc::new(Daemon { folder: folder.to_owned(), events, spare: client.into() });
        let (requests, queue) = mpsc::sync_channel(REQUESTS);
        let attendant = daemon.clone();
        thread::spawn(move || attendant.attend());
        thread::spawn(move || daemon.serve(&queue));
        Self { requests }
    }

    pub(super) fn send(&self, request: Request) {
        let _served_until_the_exit = self.requests.send(request);
    }
}

impl Daemon {
    /// Reads in order. Each change has a thread of its own, since a proposal runs its tool.
    fn serve(self: Arc<Self>, queue: &Receiver<Request>) {
        let (mut reader, mut grids) = (None, Grids::default());
        for request in queue {
            match request {
                Request::Survey { with_drifts } => {
                    let survey = self.read(&mut reader, |client| survey(client, with_drifts));
                    self.tell(Event::Surveyed(survey));
                }
                Request::Rehearse(edit, others) => {
                    let rehearsal =
                        self.read(&mut reader, |client| grids.rehearse(client, &edit, &others));
                    self.tell(Event::Rehearsed(edit, rehearsal));
                }
                Request::Change(change, passphrase) => {
                    let daemon = self.clone();
                    thread::spawn(move || {
                        let outcome = daemon.change(&change, passphrase).map_err(explained);
                        daemon
                            .tell(Event::Finished(change, outcome.unwrap_or_else(Outcome::Failed)));
                    });
                }
            }
        }
    }

    /// Looking never starts a daemon that someone has stopped.
    fn read<T>(
        &self,
        reader: &mut Option<ControlClient>,
        read: impl FnOnce(&mut ControlClient) -> Result<T>,
    ) -> std::result::Result<T, Fault> {
        let find = || daemon::find(&self.folder)?.ok_or(Error::DaemonGone);
        let client = reader.take().and_then(alive).map_or_else(find, Ok);
        client.and_then(|client| read(reader.insert(client))).map_err(explained)
    }

    fn change(&self, change: &Change, passphrase: Option<Secret>) -> Result<Outcome> {
        let spare = self.spare.lock().ok().and_then(|mut spare| spare.take()).and_then(alive);
        let mut client = spare.map_or_else(|| daemon::reach(&self.folder), Ok)?;
        let authorize = passphrase.map(|passphrase| operations::Authorize { passphrase });
        let outcome = match authorize.map(|it| client.ask(&it)).transpose() {
            Ok(_) => carry_out(&mut client, change),
            Err(ClientError::Fault(fault)) => Ok(Outcome::WrongPassphrase(fault)),
            Err(error) => Err(error.into()),
        };
        if let Ok(mut spare) = self.spare.lock() {
            spare.get_or_insert(client);
        }
        outcome
    }

    /// Attends each daemon that runs, until the process ends.
    fn attend(&self) {
        loop {
            if let Ok(Some(mut client)) = daemon::find(&self.folder) {
                let _a_survey_says_so = client.ask_with(&operations::Attend {}, |_| {
                    self.tell(Event::Tick);
                    Ok::<_, ClientError>(())
                });
            }
            thread::sleep(REFRESH);
        }
    }

    fn tell(&self, event: Event) {
        let _heard_until_the_exit = self.events.send(event);
    }
}

fn alive(mut client: ControlClient) -> Option<ControlClient> {
    client.ask(&operations::IsLocked {}).is_ok().then_some(client)
}

fn explained(error: Error) -> Fault {
    match error {
        Error::Failed(fault) | Error::Usage(fault) => fault,
        _ => Fault::new("the daemon has stopped").fix("Ctrl+R starts it, and your edits are kept"),
    }
}

pub(super) fn survey(client: &mut ControlClient, with_drifts: bool) -> Result<Survey> {
    let connectors = client.ask(&operations::List {})?;
    let audiences = in_order(client.ask(&operations::Audiences {})?).into_iter().map(Subject::from);
    let agents = client.ask(&operations::Agents {})?.into_iter().filter_map(|agent| agent.name);

    let mut drifts = Vec::new();
    let has_drift = |info: &&ConnectorInfo| info.held > 0 || info.status == Status::Drift;
    for info in connectors.iter().filter(|_| with_drifts).filter(has_drift) {
        let changes = client.ask(&operations::Review { connector: info.name.to_string() })?;
        drifts.extend(changes.into_iter().map(|change| (info.name.to_string(), change)));
    }
    Ok(Survey {
        connectors,
        subjects: audiences.chain(agents.map(Subject::Agent)).collect(),
        questions: client.ask(&operations::Inbox { path: None })?.questions,
        drifts: with_drifts.then_some(drifts),
    })
}

fn carry_out(client: &mut ControlClient, change: &Change) -> Result<Outcome> {
    match change {
        Change::Save { edits, .. } => {
            if let Err(error) = client.ask(&operations::SaveGrids { edits: edits.clone() }) {
                return conflict(client, edits).map(Outcome::Conflict).ok_or(error.into());
            }
        }
        Change::Settle(question, answer) => {
            let settle = operations::Settle { id: question.id.clone(), answer: *answer };
            return Ok(Outcome::Settled(client.ask(&settle)?));
        }
        Change::Accept(Review { connector, changes }) => {
            let pins = changes.iter().map(|change| change.drift.pin).collect();
            client.ask(&operations::Accept { connector: connector.clone(), pins })?;
        }
        Change::Probe => drop(client.ask(&operations::ConnectAll {})?),
    }
    Ok(Outcome::Done)
}

/// The first of `edits` that started from something which is no longer so.
fn conflict(client: &mut ControlClient, edits: &[(GridEdit, String)]) -> Option<Conflict> {
    edits.iter().find_map(|(edit, revision)| {
        let unedited = GridEdit { steps: Vec::new(), ..edit.clone() };
        let others = edits.iter().map(|(other, _)| other.clone()).collect();
        let get = operations::GetGrid { edit: unedited, others, tools: WithTools::Always };
        let saved = Arc::new(client.ask(&get).ok()?);
        (saved.revision != *revision).then(|| Conflict { subject: edit.subject.clone(), saved })
    })
}
