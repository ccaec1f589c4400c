//! Every bound that the hub sets. Those on messages are in [`wire::limits`](crate::wire::limits).

use std::time::Duration;

/// The characters in a tool's name as an agent sees it: the most that model vendors accept.
pub const ALIAS_LENGTH: usize = 64;

/// The characters in the name of an agent or a team.
pub(crate) const NAME_LENGTH: usize = 64;

/// The bytes in a secret. Linux passes no longer variable to a program.
pub const SECRET_BYTES: usize = 128 << 10;

/// The bytes kept of one process's standard error.
pub const STDERR_BYTES: usize = 64 << 10;

/// The bytes kept of what one process wrote to its standard output that was not JSON-RPC.
pub const NOISE_BYTES: usize = 8 << 10;

/// The processes of one connector whose output is kept.
pub(crate) const OUTPUTS: usize = 4;

/// The different denials that are kept of one process.
pub const DENIALS: usize = 100;

/// The denials of one process that the audit log records.
pub const AUDITED_DENIALS: usize = 1000;

/// The bytes of standard error that a failure quotes.
pub const LAST_WORDS_BYTES: usize = 2 << 10;

/// The wait before the first restart. It doubles with each failure in a row.
pub const FIRST_BACKOFF: Duration = Duration::from_millis(100);

/// The longest wait before a restart.
pub(crate) const MAX_BACKOFF: Duration = Duration::from_secs(30);

/// The longest that a call waits out a backoff. Past it, the call fails at once.
pub(crate) const CALL_WAITS_FOR_BACKOFF: Duration = Duration::from_secs(2);

/// The crashes in a row after which a connector is restarted only when it is called.
pub(crate) const EAGER_RESTARTS: u32 = 5;

/// How long a process must run for its earlier failures to be forgotten.
pub(crate) const STABLE_AFTER: Duration = Duration::from_mins(1);

/// The longest time between two readings of a connected remote server's tool list.
pub(crate) const REMOTE_RELIST: Duration = Duration::from_mins(5);

/// The shortest time between two readings of one process's tool list.
pub const RELIST_INTERVAL: Duration = Duration::from_millis(250);

/// The starts that one call waits for, when each process stops before it can be called.
pub(crate) const STARTS_PER_CALL: usize = 3;

/// The bytes of audit records that wait in memory while the log cannot be written.
pub(crate) const UNWRITTEN_AUDIT_BYTES: usize = 1 << 20;

/// The bytes of a call's arguments that its audit record shows.
pub const PREVIEW_BYTES: usize = 256;

/// The events that a reader may fall behind by.
pub const EVENTS: usize = 1024;

/// How long a call waits for a person.
pub(crate) const APPROVAL_WAIT: Duration = Duration::from_mins(5);

/// How long an approval can be answered, and then how long its answer can be used.
pub const APPROVAL_LIFETIME: Duration = Duration::from_hours(1);

/// How long a proposal can be answered, and then how long its outcome is kept.
pub const PROPOSAL_LIFETIME: Duration = Duration::from_hours(7 * 24);

/// How long a standing rule holds, unless a person says.
pub const USUAL_STANDING_RULE: Duration = Duration::from_hours(30 * 24);

/// The longest that a standing rule holds.
pub(crate) const STANDING_RULE: Duration = Duration::from_hours(365 * 24);

/// The unanswered questions of one tenant.
pub const PENDING: usize = 1000;

/// The unanswered questions of one caller.
pub const PENDING_PER_CALLER: usize = 100;

/// The answered questions that one tenant keeps.
pub(crate) const SETTLED: usize = 500;

/// The bytes of a question's arguments, and of the result that a proposal keeps.
pub const QUESTION_BYTES: usize = 1 << 20;

/// How long a run may go without a call before it counts as a new one, unless the builder says.
pub const RUN_IDLE: Duration = Duration::from_hours(8);

/// The characters in a passphrase, at least.
pub(crate) const SHORTEST_PASSPHRASE: usize = 8;

/// How long a call may be in flight before it gets an audit record that says so.
pub(crate) const UNRECORDED_CALL: Duration = Duration::from_millis(500);

/// How long one of several connectors may take to start and list its resources or prompts.
pub(crate) const LIST_WAIT: Duration = Duration::from_secs(10);

/// The bytes in a resource's URI or a prompt's name.
pub const URI_BYTES: usize = 8 << 10;

/// The bytes of an approval that a client is asked to show. A longer one is left to the queue.
pub(crate) const FORM_BYTES: usize = 8 << 10;

/// The updates of one resource that may wait for its subscriber.
pub(crate) const UPDATES: usize = 16;

/// The files that are named of those that a package has left beside its code.
pub(crate) const STRANDED_FILES: usize = 16;

/// The tools that a search gives, unless it asks for more.
pub const FOUND_TOOLS: usize = 8;

/// The most tools that a search gives.
pub const MOST_FOUND_TOOLS: usize = 50;

/// The connectors that an agent is told it could ask for.
pub const NAMED_OFFERS: usize = 5;

/// The characters that are kept of an agent's reason for asking.
pub const OFFER_REASON: usize = 500;

/// The offer cards that may wait in one tenant.
pub const OFFERS: usize = 200;

/// The offer cards that may wait for one caller.
pub const OFFERS_PER_CALLER: usize = 10;

/// How long an offer card waits.
pub(crate) const OFFER_LIFETIME: Duration = Duration::from_hours(7 * 24);

/// The apps that one integration may list for a tenant.
pub(crate) const APPS: usize = 5000;

/// The bytes of a document, with its key.
pub const DOCUMENT_BYTES: usize = 256 << 10;

/// The characters that are kept of the reasoning for a proposal.
pub const REASONING: usize = 10_000;

/// The pairs of a tool and a group of like agents that one preview decides.
pub(crate) const PREVIEW_PAIRS: usize = 250_000;

/// The effects that a preview spells out.
pub(crate) const PREVIEW_EFFECTS: usize = 12;

/// The agents, or the tools, that one effect names.
pub(crate) const PREVIEW_NAMES: usize = 4;

/// How long a replica goes on allowing calls without having confirmed its snapshots.
pub const STALE_AFTER: Duration = Duration::from_secs(5);

/// How often a replica confirms its snapshots while it hears of no change.
pub(crate) const CONFIRM_EVERY: Duration = Duration::from_secs(1);

/// The pause after a shared store has failed.
pub const RETRY_STORE: Duration = Duration::from_millis(250);

/// How long the outcome of a proposal waits for a shared store to come back.
pub(crate) const OUTAGE: Duration = Duration::from_mins(2);

/// How long a person who watches the queue on one replica counts as there on the others.
pub const ATTENDANCE: Duration = Duration::from_secs(30);

/// How often a replica ships its audit log.
pub(crate) const SHIP_EVERY: Duration = Duration::from_secs(1);

/// The bytes after which a batch of the audit log ends.
pub(crate) const BATCH_BYTES: usize = 1 << 20;

/// The characters of a found tool's summary.
pub(crate) const SUMMARY_CHARS: usize = 160;

/// The indexes of tools that are kept. Callers that see the same tools share one.
pub(crate) const INDEXES: usize = 16;

/// The live connectors that a briefing names.
pub(crate) const NAMED_LIVE: usize = 40;

/// The bytes of a file of certificate authorities. A whole system's takes a twentieth.
#[cfg(feature = "remote")]
pub(crate) const AUTHORITIES_BYTES: u64 = 4 << 20;
