//! Which run a request belongs to.

use std::collections::HashMap;

use ferrule_connector_core::Run;
use ferrule_connector_core::wire::http::{Opening, Refusal};
use http::{HeaderMap, HeaderName, StatusCode};
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::limits;

/// The header in which a host names the conversation that a request belongs to.
const RUN_HEADER: HeaderName = HeaderName::from_static("ferrule-run");

/// One agent's runs by name, with when each was last used. Its own has the empty name.
#[derive(Default)]
pub(super) struct Runs(Mutex<HashMap<Vec<u8>, (Run, Instant)>>);

impl Runs {
    /// A run is never dropped to make room, since that would have it forget what it has taken in.
    pub(super) fn find(
        &self,
        headers: &HeaderMap,
        opening: Opening,
        start: impl FnOnce(Option<&[u8]>) -> Run,
    ) -> Result<Run, Refusal> {
        let name = match (headers.get(RUN_HEADER), opening) {
            (Some(name), _) => name.as_bytes(),
            (None, Opening::Request) => b"",
            (None, Opening::Session) => return Ok(start(None)),
        };
        let mut runs = self.0.lock();
        if let Some((run, used)) = runs.get_mut(name) {
            *used = Instant::now();
            return Ok(run.clone());
        }
        if name.len() > limits::RUN_NAME_BYTES {
            let cause =
                format!("`Ferrule-Run` is over the limit of {} bytes", limits::RUN_NAME_BYTES);
            return Err(Refusal::new(StatusCode::BAD_REQUEST, cause));
        }
        if runs.len() >= limits::RUNS && !name.is_empty() {
            return Err(Refusal::busy(limits::RUNS, "runs"));
        }
        Ok(runs.entry(name.to_owned()).or_insert((start(Some(name)), Instant::now())).0.clone())
    }

    /// Ends those that have been idle for long enough to count as over.
    pub(super) fn sweep(&self) {
        self.0.lock().retain(|_, (run, used)| used.elapsed() < run.idle_limit());
    }
}
