//! Every bound on what a file or a registry can make this crate read or hold.

/// The bytes of a client's file. Claude Code keeps its history beside its servers.
pub(crate) const FILE_BYTES: u64 = 64 * 1024 * 1024;

/// The servers in one such file.
pub(crate) const SERVERS: usize = 1000;

/// The backups of one file.
pub(crate) const BACKUPS: usize = 1000;

/// The links that are followed to it: as many as Linux follows.
pub(crate) const LINKS: usize = 40;

/// The folders of npx's cache that are looked in. It has one for each command that it has installed.
pub(crate) const INSTALLATIONS: usize = 10_000;

/// How far a placeholder's end is looked for, which keeps the search linear.
pub(crate) const PLACEHOLDER_BYTES: usize = 1024;

/// The placeholders in one entry.
pub(crate) const PLACEHOLDERS: usize = 1000;

/// The bytes of all the files that one entry takes values from. It may name one many times.
pub(crate) const NAMED_FILE_BYTES: u64 = 256 << 10;

/// The most that is read, from a file or from all pages. The whole registry is a tenth of it.
pub const MAX_BYTES: usize = 1 << 30;

/// The most rows that are read.
pub const MAX_ROWS: usize = 2_000_000;

/// The bytes of a row that is made into an entry.
pub(crate) const ROW_BYTES: usize = 1 << 20;

/// The ways to run that are tried of one row, best first.
pub(crate) const WAYS: usize = 64;
