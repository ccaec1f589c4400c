//! The console's bounds.

use std::time::Duration;

/// The bytes in a request. The largest is a grid's unsaved steps.
pub(crate) const REQUEST_BYTES: usize = 8 << 20;

/// How long a link works.
pub(crate) const LINK_LIFETIME: Duration = Duration::from_mins(5);

/// How long a session lasts.
pub(crate) const SESSION_LIFETIME: Duration = Duration::from_hours(12);

/// The links and sessions that are kept. Past it, the oldest ends.
pub(crate) const PASSES: usize = 64;
