//! Reads a registry's API, page by page.

use std::collections::HashSet;
use std::error::Error as _;
use std::iter;
use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
pub use reqwest::ClientBuilder;
use reqwest::header::{ACCEPT, RETRY_AFTER};
use reqwest::{Client, Response, StatusCode};
use url::Url;

use super::document::{self, Document, Page};
use super::{Error, Ingested, MAX_BYTES, MAX_ROWS, ingest, select};

/// The official MCP registry.
pub const OFFICIAL: &str = "https://registry.modelcontextprotocol.io";
const USER_AGENT: &str = concat!("ferrule/", env!("CARGO_PKG_VERSION"));
/// How long a connection, or the next piece of an answer, may take.
const SILENCE: Duration = Duration::from_secs(30);
/// How long one whole answer may take. It may be a dump of the whole registry.
const ANSWER: Duration = Duration::from_mins(10);

/// A registry's API, or a file that is served over HTTP.
///
/// ```no_run
/// use ferrule_registry_ingest::registry::{Api, ClientBuilder, OFFICIAL};
///
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// let api = Api::new(OFFICIAL, ClientBuilder::new())?;
/// let ingested = api.ingest(Some(400), |progress| eprintln!("{progress:?}")).await?;
/// std::fs::write("snapshot.json", ingested.snapshot.to_text())?;
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
#[must_use]
pub struct Api {
    url: Url,
    http: Client,
    limits: Limits,
}

/// How far an [`Api`] goes before it gives up.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Limits {
    /// The most pages.
    pub pages: usize,
    /// The most bytes in all pages together.
    pub bytes: usize,
    /// How often one page is asked for again.
    pub retries: u32,
    /// The wait before the first retry. Each later one is twice the last.
    pub backoff: Duration,
    /// The longest `Retry-After` that is waited out.
    pub patience: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        let (backoff, patience) = (Duration::from_millis(500), Duration::from_mins(2));
        Self { pages: 10_000, bytes: MAX_BYTES, retries: 4, backoff, patience }
    }
}

/// What an [`Api`] is doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// It has this many rows so far.
    Read(usize),
    /// A page has failed, and is asked for again after this long.
    Retrying(Duration),
}

/// Why an [`Api`] gave no snapshot. No message holds the URL, which may hold a credential.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ApiError {
    /// The URL is malformed, or is not for HTTP.
    #[error("the URL is not a valid one that starts with https:// or http://")]
    Url,
    /// There was no whole answer, for this cause.
    #[error("the connection failed: {0}")]
    Connection(String),
    /// The answer was a refusal.
    #[error("it answered {0}")]
    Status(StatusCode),
    /// Its `Retry-After` is past [`Limits::patience`].
    #[error("it asks to be left alone for {} seconds; try again then", .0.as_secs())]
    Busy(Duration),
    /// The page with this number, from 1, is something else.
    #[error("its answer for page {0} is not a page of servers")]
    NotAPage(usize),
    /// The page with this number leads back to an earlier one.
    #[error("page {0} repeats an earlier cursor, so the list would never end")]
    RepeatedCursor(usize),
    /// It is past [`Limits::pages`] or [`Limits::bytes`].
    #[error("it has more pages or more bytes than the limit")]
    TooLarge,
    /// What it gave could not be ingested.
    #[error(transparent)]
    Ingest(#[from] Error),
}

impl Api {
    /// `url` is a registry's root, its `/servers` with any query, or a file.
    pub fn new(url: &str, http: ClientBuilder) -> Result<Self, ApiError> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "https" | "http"));
        let mut url = url.ok_or(ApiError::Url)?;
        if url.path() == "/" {
            url.set_path("/v0.1/servers");
        }
        if url.path().ends_with("/servers") {
            for (name, value) in [("limit", "100"), ("version", "latest")] {
                if url.query_pairs().all(|(given, _)| given != name) {
                    url.query_pairs_mut().append_pair(name, value);
                }
            }
        }
        let http = http.user_agent(USER_AGENT).connect_timeout(SILENCE).read_timeout(SILENCE);
        Ok(Self { url, http: http.timeout(ANSWER).build()?, limits: Limits::default() })
    }

    /// Sets how far it goes.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Reads every page, and ingests them as [`ingest`] does. If one page fails, all of it does.
    pub async fn ingest(
        &self,
        limit: Option<usize>,
        mut progress: impl FnMut(Progress),
    ) -> Result<Ingested, ApiError> {
        let (mut rows, mut cursors) = (Vec::new(), HashSet::new());
        let (mut url, mut room) = (self.url.clone(), self.limits.bytes);
        for number in 1..=self.limits.pages {
            let body = self.get(&url, room, &mut progress).await?;
            room -= body.len();
            let mut page = match document::text(&body).ok().and_then(Page::read) {
                Some(page) => page,
                None if number == 1 => return Ok(ingest(&body, limit)?),
                None => return Err(ApiError::NotAPage(number)),
            };
            let cursor = page.metadata.take().map(|it| it.next_cursor.to_string());
            rows.extend(page.rows().into_iter().map(ToOwned::to_owned));
            if rows.len() > MAX_ROWS {
                return Err(Error::TooLarge.into());
            }
            progress(Progress::Read(rows.len()));

            let Some(cursor) = cursor.filter(|cursor| !cursor.is_empty()) else {
                return Ok(select::from(
                    Document::Rows(rows.iter().map(Box::as_ref).collect()),
                    limit,
                )?);
            };
            let others = self.url.query_pairs().filter(|(name, _)| name != "cursor");
            url.query_pairs_mut().clear().extend_pairs(others).append_pair("cursor", &cursor);
            if !cursors.insert(cursor) {
                return Err(ApiError::RepeatedCursor(number));
            }
        }
        Err(ApiError::TooLarge)
    }

    async fn get(
        &self,
        url: &Url,
        room: usize,
        progress: &mut impl FnMut(Progress),
    ) -> Result<Vec<u8>, ApiError> {
        let Limits { mut retries, mut backoff, patience, .. } = self.limits;
        loop {
            let response =
                self.http.get(url.clone()).header(ACCEPT, "application/json").send().await;
            let asked = response.as_ref().ok().and_then(retry_after).unwrap_or_default();
            match body(response, room).await {
                Err(error) if error.may_pass() && retries > 0 => {}
                outcome => return outcome,
            }
            if asked > patience {
                return Err(ApiError::Busy(asked));
            }
            progress(Progress::Retrying(backoff.max(asked)));
            tokio::time::sleep(backoff.max(asked)).await;
            (retries, backoff) = (retries - 1, backoff.saturating_mul(2));
        }
    }
}

async fn body(response: reqwest::Result<Response>, room: usize) -> Result<Vec<u8>, ApiError> {
    let (mut response, mut body) = (response?, Vec::new());
    if !response.status().is_success() {
        return Err(ApiError::Status(response.status()));
    }
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > room {
            return Err(ApiError::TooLarge);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// Seconds or a date, by RFC 9110, section 10.2.3.
fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    value.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = DateTimeParser::new().parse_timestamp(value).ok()?;
        Timestamp::now().duration_until(date).try_into().ok()
    })
}

impl ApiError {
    fn may_pass(&self) -> bool {
        matches!(
            self,
            Self::Connection(_)
                | Self::Status(StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS)
        ) || matches!(self, Self::Status(status) if status.is_server_error())
    }
}

impl From<reqwest::Error> for ApiError {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let root = iter::successors(error.source(), |cause| (*cause).source()).last();
        Self::Connection(root.map_or_else(|| error.to_string(), ToString::to_string))
    }
}
