//! What concerns the connection itself, which answers these.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ferrule_connector_core::Identity;

use super::Secret;

requests! {
    /// Gives this connection the operator's rights.
    Authorize { passphrase: Secret } -> ();
    /// Has calls wait for approval until the connection closes. Each new question is news of progress.
    Attend {} -> ();
    /// Prepares a run for [`ControlClient::serve`](crate::ControlClient::serve).
    Serve { identity: Identity, only: Option<String>, search: bool, offers: bool } -> ();
    /// Gives a link to the console, whose session has this connection's rights and this shell.
    OpenConsole { port: Option<u16>, shell: BTreeMap<String, Secret>, folder: Option<PathBuf> } -> String;
    /// Keeps a daemon from exiting when it is idle.
    Stay {} -> ();
    /// Stops the daemon, which closes the connection once it has let go of the state.
    Stop {} -> ();
}
