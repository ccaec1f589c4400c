//! The bounds that the faces add to those of the hub and of `wire`.

use std::time::Duration;

/// Room for the rest of a control request, around arguments of the largest size.
pub(crate) const ENVELOPE_BYTES: usize = 64 << 10;

/// The progress notices that may wait for a slow client. More are dropped.
pub(crate) const NOTICES: usize = 16;

/// The bytes of a backup that is read: several times that of a hundred thousand grants.
pub(crate) const BACKUP_BYTES: u64 = 2 << 30;

/// The HTTP connections that are open at once. More wait their turn.
pub(crate) const CONNECTIONS: usize = 4096;

/// How long a connection may go without a request's whole head.
pub(crate) const HEAD_WAIT: Duration = Duration::from_mins(2);

/// The runs that one agent may have named.
pub(crate) const RUNS: usize = 4096;

/// The bytes in a run's name.
pub(crate) const RUN_NAME_BYTES: usize = 128;
