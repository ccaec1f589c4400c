//! Tells an open page when to look again. While one listens, calls wait for approval.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use ferrule_connector_core::audit::{Change, Event};
use ferrule_gateway::Reply;
use futures::{FutureExt, StreamExt, stream};
use tokio::time::{sleep, sleep_until, timeout};

use crate::api;
use crate::sessions::{Session, Sessions};

/// The shortest time between two notices.
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
/// The longest. A crash or an expiry is no event, and is seen within this.
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

/// Each notice is `change`, `call` if only calls were made, or `tick` if nothing happened.
pub(crate) async fn stream(
    State(sessions): State<Arc<Sessions>>,
    Extension(session): Extension<Arc<Session>>,
) -> Response {
    let hub = session.controller.hub();
    let is_change = |event: &Event| match event {
        Event::Change(change) => !matches!(change, Change::UnderWay(_)),
        Event::Call(_) => false,
    };
    let events = hub.events().map(move |event| event.map_or(true, |event| is_change(&event)));
    let state = (Box::pin(events), hub.attend(), sessions);
    let notices = stream::unfold(state, async |(mut events, attendance, sessions)| {
        let mut changed = timeout(LONGEST_PAUSE, events.next()).await.ok().flatten();
        sleep(SHORTEST_PAUSE).await;
        while let Some(Some(more)) = events.next().now_or_never() {
            changed = changed.max(Some(more));
        }
        sessions.note_use();
        let notice = changed.map_or("tick", |changed| if changed { "change" } else { "call" });
        Some((notice, (events, attendance, sessions)))
    });
    let notices = stream::iter(["change"]).chain(notices).take_until(sleep_until(session.ends));
    let lines = notices.map(|it| Ok::<_, Infallible>(api::line(&Reply::Progress(it.to_owned()))));
    api::answer(StatusCode::OK, Body::from_stream(lines))
}
