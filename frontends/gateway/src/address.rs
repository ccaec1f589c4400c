//! Where the control socket is.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

const NAME: &str = "control.sock";
/// The longest path that a socket's address holds on every Unix.
const LONGEST: usize = 103;

pub(crate) fn path(folder: &Path) -> PathBuf {
    folder.join(NAME)
}

/// Calls `open` with a path to the socket that fits in an address, however deep `folder` is.
pub(crate) fn with<T>(folder: &Path, open: impl FnOnce(PathBuf) -> io::Result<T>) -> io::Result<T> {
    let direct = path(folder);
    if direct.as_os_str().len() <= LONGEST || !cfg!(target_os = "linux") {
        return open(direct);
    }
    let folder = File::open(folder)?;
    open(format!("/proc/self/fd/{}/{NAME}", folder.as_raw_fd()).into())
}
