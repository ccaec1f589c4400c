//! What a failure says about the sandbox.

use ferrule_catalog::ConnectorName;
use ferrule_isolation::HostPattern;

/// How programs word the errors that a sandbox causes, in lower case.
#[rustfmt::skip]
const SYMPTOMS: &[&str] = &[
    "eacces", "eperm", "enoent", "erofs", "exdev", "enomem", "eagain", "econnrefused", "econnreset",
    "enotfound", "enetunreach", "eai_again", "permission", "not permitted", "access is denied",
    "no such file", "filenotfound", "does not exist", "read-only", "readonly database",
    "unable to open", "cannot open", "could not open", "connection refused", "connection reset",
    "connecterror", "connection issue", "could not connect", "failed to connect", "fetch failed",
    "failed to fetch", "net::err_", "unreachable", "name resolution", "not known", "resolve host",
    "out of memory", "memoryerror", "allocate memory", "temporarily unavailable",
];
/// The bytes of a message that are searched for them.
const SEARCHED_BYTES: usize = 16 << 10;

pub(crate) const ACCEPT: &str = "`ferrule isolation` explains this, and `ferrule isolation --accept` accepts it for this machine.";

/// Whether an error could be the sandbox's doing. The kernel does not tell of files that it denies.
pub(crate) fn looks_denied(message: &str) -> bool {
    let start =
        message.split_at(message.floor_char_boundary(SEARCHED_BYTES)).0.to_ascii_lowercase();
    SYMPTOMS.iter().any(|symptom| start.contains(symptom))
}

pub(crate) fn how_to_widen(connector: &ConnectorName) -> String {
    format!(
        "`{connector}` is sandboxed: it reaches only the files and hosts that `ferrule get {connector}` \
         shows. If it needs more, the operator can run `ferrule allow {connector}` with `--read PATH`, \
         `--write PATH` or `--host HOST:PORT`."
    )
}

pub(crate) fn how_to_allow(connector: &ConnectorName, host: &HostPattern) -> String {
    // Only an IPv6 address has characters that a shell would read.
    let quote = if host.to_string().starts_with('[') { "'" } else { "" };
    format!("ferrule allow {connector} --host {quote}{host}{quote}")
}
