//! `ferrule permissions`: connectors, tool grids, approvals and drift, on the whole screen.
//!
//! Each [`Event`] updates the [`App`], which answers with requests for the daemon. `state` does no
//! I/O, `view` only reads it, and `link` and `terminal` are the two ways to the outside.

mod grids;
mod link;
mod message;
mod state;
mod terminal;
mod view;

use std::io::{self, IsTerminal};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use ferrule_gateway::Fault;

use self::link::Link;
use self::message::Event;
use self::state::{App, Exit};
use self::terminal::Screen;
use super::{Context, lock};
use crate::error::{Error, Result};
use crate::ui;

/// How soon a change made elsewhere shows. A new question shows at once.
const REFRESH: Duration = Duration::from_secs(1);
/// How long the first frame waits for the daemon to keep calls waiting.
const ATTENDING: Duration = Duration::from_secs(10);
/// The events that may wait for the loop, and the most that it takes between two frames.
const EVENTS: usize = 256;

pub(super) fn run(cx: &mut Context) -> Result {
    if cx.json || !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        let fault = Fault::new("`ferrule permissions` needs a terminal, and has no JSON form");
        let fix = "in a script, use `ferrule tools`, `policy`, `approvals` and `review`";
        return Err(Error::Usage(fault.fix(fix)));
    }
    if cx.passphrase_file.is_some() {
        lock::authorize(cx, Fault::new("no passphrase was given"))?;
    }
    let mut app = App::new(link::survey(cx.client()?, false)?);
    let (sender, events) = mpsc::sync_channel(EVENTS);
    let link = Link::open(&cx.folder, cx.client.take(), sender.clone());
    // The first event says that calls now wait, which the screen is about to promise.
    let _attending = events.recv_timeout(ATTENDING);
    let exit = Screen::open(sender)
        .and_then(|mut screen| converse(&mut app, &mut screen, &link, &events))
        .map_err(Error::doing("use the terminal"))?;
    if app.is_edited() {
        ui::note("The unsaved changes were discarded.");
    }
    match exit {
        Exit::Asked => Ok(()),
        Exit::Interrupted => Err(Error::Reported),
    }
}

fn converse(
    app: &mut App,
    screen: &mut Screen,
    link: &Link,
    events: &mpsc::Receiver<Event>,
) -> io::Result<Exit> {
    let mut refreshed = Instant::now();
    loop {
        app.extent = screen.draw(app)?;
        let first = events.recv_timeout(REFRESH.saturating_sub(refreshed.elapsed())).ok();
        let tick = (refreshed.elapsed() >= REFRESH).then(|| {
            refreshed = Instant::now();
            Event::Tick
        });
        for event in first.into_iter().chain(events.try_iter().take(EVENTS)).chain(tick) {
            app.update(event).into_iter().for_each(|request| link.send(request));
            if let Some(exit) = app.exit {
                return Ok(exit);
            }
        }
    }
}
