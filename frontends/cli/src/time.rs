//! Times and durations, as people type and read them.

use std::time::Duration;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp};

const FORMS: &str =
    "expected a time such as 30m, 12h or 7d, a date such as 2027-03-01, or 2027-03-01T09:00Z";

pub(crate) fn duration(text: &str) -> Result<Duration, &'static str> {
    let span =
        text.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let duration = span.ok().and_then(|duration| Duration::try_from(duration).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a time such as 30m, 12h or 7d")
}

/// A moment to come: a duration counts from now.
pub(crate) fn future(text: &str) -> Result<Timestamp, &'static str> {
    let now = Timestamp::now();
    let moment = duration(text)
        .ok()
        .and_then(|time| now.checked_add(time).ok())
        .or_else(|| absolute(text))
        .ok_or(FORMS)?;
    (moment > now).then_some(moment).ok_or("that is in the past")
}

/// Any moment: a duration counts back from now.
pub(crate) fn past(text: &str) -> Result<Timestamp, &'static str> {
    duration(text)
        .ok()
        .and_then(|time| Timestamp::now().checked_sub(time).ok())
        .or_else(|| absolute(text))
        .ok_or(FORMS)
}

/// In the local time zone.
pub(crate) fn show(moment: Timestamp) -> String {
    TimeZone::system().to_datetime(moment).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

/// Without an offset it is local, and a date alone is the start of that day.
fn absolute(text: &str) -> Option<Timestamp> {
    let local =
        || TimeZone::system().to_ambiguous_timestamp(text.parse::<DateTime>().ok()?).earlier().ok();
    text.parse().ok().or_else(local)
}
