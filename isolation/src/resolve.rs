//! Finding the file that a program's name stands for.

use std::path::{self, Path, PathBuf};

use rustix::fs::{Access, access};

/// Finds `program` as a shell would, given its `PATH` and working folder.
///
/// A name with a slash is taken from `working_dir`, as are relative and empty entries of `path`.
/// The result is absolute. Symbolic links are kept, because version managers' shims and Python's
/// virtual environments go by the path that they were started with.
pub fn resolve(
    program: &str,
    path: Option<&str>,
    working_dir: &Path,
) -> Result<PathBuf, ResolveError> {
    locate(Path::new(program), path, working_dir).map_err(|error| {
        let Some((first, rest)) = program.trim().split_once(char::is_whitespace) else {
            return error;
        };
        // The alternative is a path with a space in it.
        let is_command_line = !first.contains('/')
            || rest.split_whitespace().any(|word| word.starts_with('-'))
            || locate(Path::new(first), path, working_dir).is_ok();
        match error {
            ResolveError::NotFound { .. } if is_command_line => {
                ResolveError::CommandLine { program: first.to_owned() }
            }
            _ => error,
        }
    })
}

pub(crate) fn locate(
    program: &Path,
    path: Option<&str>,
    working_dir: &Path,
) -> Result<PathBuf, ResolveError> {
    let name = program.as_os_str().as_encoded_bytes();
    if name.is_empty() {
        return Err(ResolveError::Empty);
    }
    let candidates: Vec<PathBuf> = if name.contains(&b'/') {
        vec![anchor(program, working_dir)]
    } else {
        let folders = path.into_iter().flat_map(std::env::split_paths);
        folders.map(|folder| anchor(&folder.join(program), working_dir)).collect()
    };

    if let Some(found) = candidates.iter().find(|file| is_program(file)) {
        return Ok(found.clone());
    }
    Err(match candidates.iter().find(|candidate| candidate.exists()) {
        Some(folder) if folder.is_dir() => ResolveError::Folder(folder.clone()),
        Some(file) => ResolveError::NotExecutable(file.clone()),
        None => ResolveError::NotFound {
            program: program.to_owned(),
            searched: candidates.iter().filter_map(|file| file.parent()).map(Into::into).collect(),
        },
    })
}

pub(crate) fn is_program(file: &Path) -> bool {
    file.is_file() && access(file, Access::EXEC_OK).is_ok()
}

fn anchor(file: &Path, working_dir: &Path) -> PathBuf {
    let joined = working_dir.join(file);
    // This fails only for a relative path once the current folder is gone; no file is found then.
    path::absolute(&joined).unwrap_or(joined)
}

/// Why a name does not lead to a program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ResolveError {
    /// The name is empty.
    #[error("no program was named")]
    Empty,
    /// There is no such file.
    #[error("cannot find `{}`: {}", program.display(), describe_search(searched))]
    NotFound {
        /// The name as it was given.
        program: PathBuf,
        /// The folders that were searched, in order.
        searched: Vec<PathBuf>,
    },
    /// The file is there, but this user may not run it.
    #[error("{} is not executable", .0.display())]
    NotExecutable(PathBuf),
    /// The name leads to a folder.
    #[error("{} is a folder, not a program", .0.display())]
    Folder(PathBuf),
    /// The name is a program together with its arguments.
    #[error("`{program} ...` is a whole command line; give each argument as a word of its own")]
    CommandLine {
        /// The first word. The others are left out, since they may hold a credential.
        program: String,
    },
}

fn describe_search(folders: &[PathBuf]) -> String {
    if folders.is_empty() {
        return "PATH is not set".to_owned();
    }
    let folders: Vec<_> = folders.iter().map(|folder| folder.to_string_lossy()).collect();
    format!("searched {}", folders.join(", "))
}
