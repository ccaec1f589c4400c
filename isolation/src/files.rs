//! The host's own use of folders in which a program may have left anything.

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use rustix::fs::{self, AtFlags, Mode, OFlags};
use tokio::io::AsyncReadExt;

const PRIVATE_MODE: u32 = 0o700;
const FOLDER: OFlags = OFlags::DIRECTORY.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);
const NEW_FILE: OFlags =
    OFlags::WRONLY.union(OFlags::CREATE).union(OFlags::EXCL).union(OFlags::CLOEXEC);

pub(crate) fn create_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(PRIVATE_MODE).create(folder)
}

/// The first `most` bytes of a regular file. To open a named pipe would block.
pub(crate) async fn read_text(path: &Path, most: u64) -> Option<String> {
    let mut bytes = Vec::new();
    let file = tokio::fs::File::open(path.is_file().then_some(path)?).await.ok()?;
    file.take(most).read_to_end(&mut bytes).await.ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Makes the file at `path` in `home`, in place of any file or link that is in the way.
pub(crate) fn put(home: &Path, path: &Path, text: &str) -> io::Result<()> {
    let mut folder = fs::open(home, FOLDER - OFlags::NOFOLLOW, Mode::empty())?;
    let mut names = path.iter();
    let file = names.next_back().ok_or(io::ErrorKind::InvalidInput)?;
    for name in names {
        let _folder_stays = fs::unlinkat(&folder, name, AtFlags::empty());
        let _exists = fs::mkdirat(&folder, name, Mode::RWXU);
        folder = fs::openat(&folder, name, FOLDER, Mode::empty())?;
    }
    let _none_yet = fs::unlinkat(&folder, file, AtFlags::empty());
    let file = fs::openat(&folder, file, NEW_FILE, Mode::RUSR | Mode::WUSR)?;
    File::from(file).write_all(text.as_bytes())
}
