//! Reading a file, and replacing it so that nothing can be lost.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};

use super::Error;
use crate::limits;

/// A regular file of at most `room` bytes, which is what is left of `limit`.
pub(super) fn read(path: &Path, room: u64, limit: u64) -> io::Result<String> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    } else if metadata.len() > room {
        return Err(io::Error::other(format!("it is past the limit of {} KiB", limit >> 10)));
    }
    io::read_to_string(File::open(path)?.take(room))
}

pub(super) fn read_if_there(path: &Path) -> Result<Option<String>, Error> {
    match read(path, limits::FILE_BYTES, limits::FILE_BYTES) {
        Ok(text) => Ok(Some(text)),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::Read { path: path.to_owned(), cause }),
    }
}

/// Gives `path` the text `new`, if it still has `old`. Returns the backup, if there was a file.
pub(super) fn replace(
    path: &Path,
    old: Option<&str>,
    new: &str,
    backups: &Path,
) -> Result<Option<PathBuf>, Error> {
    let failed = |cause| Error::Write { path: path.to_owned(), cause };
    let real = behind_links(path);
    make_folder(real.parent().unwrap_or(&real)).map_err(failed)?;
    let metadata = fs::metadata(&real).ok();
    if metadata.as_ref().is_some_and(|metadata| metadata.permissions().readonly()) {
        return Err(failed(io::Error::other("it is read-only")));
    }
    let backup = old.map(|old| back_up(path, old, backups)).transpose();
    let backup = backup.map_err(|cause| Error::Write { path: backups.to_owned(), cause })?;
    let next = Spare::write(&real.with_added_extension("ferrule-new"), new, metadata.as_ref());
    let next = next.map_err(failed)?;
    if read_if_there(path)?.as_deref() != old {
        return Err(Error::Changed(path.to_owned()));
    }
    fs::rename(&next.0, &real).map_err(failed)?;
    next.keep();
    let backup = backup.map(Spare::keep);
    sync_folder_of(&real).map_err(failed)?;
    Ok(backup)
}

fn back_up(path: &Path, text: &str, folder: &Path) -> io::Result<Spare> {
    make_folder(folder)?;
    // People keep their own settings in git too.
    fs::write(folder.join(".gitignore"), "*\n")?;
    sync_folder_of(folder)?;
    Spare::write(&folder.join(path.file_name().unwrap_or_default()), text, None)
}

fn make_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Unlike `canonicalize`, this also follows a link to a file that is yet to be made.
fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), follow);
    chain.take(limits::LINKS).last().unwrap_or_default()
}

fn sync_folder_of(file: &Path) -> io::Result<()> {
    File::open(file.parent().unwrap_or(file))?.sync_all()
}

/// A new file, which is deleted unless it is kept.
struct Spare(PathBuf);

impl Spare {
    /// It is private, unless it is to be `like` another. If `path` is taken, it gets a number.
    fn write(path: &Path, text: &str, like: Option<&Metadata>) -> io::Result<Self> {
        let (spare, mut file) = Self::create(path)?;
        file.write_all(text.as_bytes())?;
        if let Some(like) = like {
            fchown(&file, Some(like.uid()), Some(like.gid()))?;
            file.set_permissions(like.permissions())?;
        }
        file.sync_all()?;
        sync_folder_of(path).map(|()| spare)
    }

    fn create(first: &Path) -> io::Result<(Self, File)> {
        let later =
            (2..=limits::BACKUPS).map(|number| first.with_added_extension(number.to_string()));
        for path in [first.to_owned()].into_iter().chain(later) {
            match File::options().write(true).create_new(true).mode(0o600).open(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                file => return file.map(|file| (Self(path), file)),
            }
        }
        Err(io::Error::other(format!("it has {} backups already", limits::BACKUPS)))
    }

    fn keep(mut self) -> PathBuf {
        std::mem::take(&mut self.0)
    }
}

impl Drop for Spare {
    fn drop(&mut self) {
        let _kept_or_gone = fs::remove_file(&self.0);
    }
}
