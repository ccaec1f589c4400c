//! One program's own copy of a package, made of hard links, in which its data outlives an upgrade.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use tokio::task::spawn_blocking;

use super::CODE;
use crate::{Disk, Kind, SystemDisk, files};

/// A link to the original. It is made last, so a copy that was cut short is made again.
const ORIGIN: &str = "origin";
/// The files that came from an original, each ended by a NUL. All others are the program's data.
const MANIFEST: &str = "manifest";
/// Added to the name of a file of the program's, when a new version brings one of that name.
const SET_ASIDE: &str = "before-upgrade";

pub(super) async fn refresh(original: PathBuf, copy: PathBuf) -> io::Result<()> {
    if copy.join(ORIGIN).read_link().is_ok_and(|origin| origin == original) {
        return Ok(());
    }
    spawn_blocking(move || replace(&original, &copy)).await?
}

/// Makes sure that a power cut cannot leave a package that is recorded, and empty.
pub(super) async fn sync_to_disk(folder: &Path) -> io::Result<()> {
    let folder = File::open(folder)?;
    #[cfg(target_os = "linux")]
    return spawn_blocking(move || Ok(rustix::fs::syncfs(folder)?)).await?;
    #[cfg(not(target_os = "linux"))]
    spawn_blocking(move || folder.sync_all()).await?
}

/// The files that a program has added to its `copy`.
pub(super) fn additions(copy: &Path) -> io::Result<Vec<PathBuf>> {
    let (manifest, code, mut entries) =
        (fs::read(copy.join(MANIFEST))?, copy.join(CODE), Vec::new());
    let own: BTreeSet<_> = paths_in(&manifest).collect();
    walk(&code, Path::new(""), &mut entries)?;
    entries.retain(|(path, kind)| *kind == Kind::File && !own.contains(&**path));
    Ok(entries.into_iter().map(|(path, _)| code.join(path)).collect())
}

fn paths_in(manifest: &[u8]) -> impl Iterator<Item = &Path> {
    let names = manifest.split(|&byte| byte == 0).filter(|name| !name.is_empty());
    names.map(|name| Path::new(OsStr::from_bytes(name)))
}

fn replace(original: &Path, copy: &Path) -> io::Result<()> {
    let code = copy.join(CODE);
    files::create_private(&code)?;
    // A start that was given up may still be at this.
    let turn = File::open(copy)?;
    turn.lock()?;
    let _none_yet = fs::remove_file(copy.join(ORIGIN));

    let manifest = fs::read(copy.join(MANIFEST)).unwrap_or_default();
    let mut folders = BTreeSet::new();
    for path in paths_in(&manifest) {
        let _already_gone = fs::remove_file(code.join(path));
        folders.extend(path.ancestors().skip(1).filter(|up| up.parent().is_some()));
    }
    for folder in folders.into_iter().rev() {
        let _holds_data = fs::remove_dir(code.join(folder));
    }

    let mut entries = Vec::new();
    walk(original, Path::new(""), &mut entries)?;
    let mut manifest = Vec::new();
    for (path, kind) in &entries {
        let place = code.join(path);
        if SystemDisk
            .kind(&place)
            .is_some_and(|there| (there, *kind) != (Kind::Folder, Kind::Folder))
        {
            fs::rename(&place, place.with_added_extension(SET_ASIDE))?;
        }
        if *kind != Kind::Folder {
            manifest.extend([path.as_os_str().as_bytes(), b"\0"].concat());
        }
    }
    let mut file = File::create(copy.join(MANIFEST))?;
    file.write_all(&manifest).and_then(|()| file.sync_all())?;

    for (path, kind) in entries {
        let (from, to) = (original.join(&path), code.join(&path));
        match kind {
            Kind::Folder => fs::create_dir_all(to)?,
            Kind::Link => symlink(from.read_link()?, to)?,
            Kind::File => fs::hard_link(from, to)?,
            Kind::Socket | Kind::Device => {}
        }
    }
    symlink(original, copy.join(ORIGIN))
}

/// Lists what is below `inner`, each folder before its entries.
fn walk(top: &Path, inner: &Path, entries: &mut Vec<(PathBuf, Kind)>) -> io::Result<()> {
    for entry in fs::read_dir(top.join(inner))? {
        let entry = entry?;
        let (path, kind) = (inner.join(entry.file_name()), entry.file_type()?.into());
        entries.push((path.clone(), kind));
        if kind == Kind::Folder {
            walk(top, &path, entries)?;
        }
    }
    Ok(())
}
