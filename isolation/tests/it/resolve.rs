//! Finding a program, and saying why there is none.

use std::fs;
use std::os::unix::fs::symlink;

use ferrule_isolation::{ResolveError, resolve};
use tempfile::{TempDir, tempdir};

/// A folder in which `tool` is, in turn, a folder, a plain file and a link to a program.
fn tools() -> TempDir {
    let root = tempdir().unwrap();
    for folder in ["folder/tool", "plain", "shims", "my apps"] {
        fs::create_dir_all(root.path().join(folder)).unwrap();
    }
    fs::write(root.path().join("plain/tool"), "").unwrap();
    symlink("/bin/sh", root.path().join("shims/tool")).unwrap();
    symlink("/bin/sh", root.path().join("my apps/tool")).unwrap();
    root
}

#[test]
fn the_first_program_on_the_path_is_found_and_stays_a_link() {
    let root = tools();
    let found = resolve("tool", Some("missing:folder:plain:shims:my apps"), root.path());
    assert_eq!(found, Ok(root.path().join("shims/tool")));
}

#[test]
fn a_name_with_a_slash_is_taken_from_the_working_folder() {
    let root = tools();
    let found = resolve("./my apps/tool", Some("shims"), root.path()).unwrap();
    assert_eq!(found.as_os_str(), root.path().join("my apps/tool"));
    assert_eq!(resolve("/bin/sh", None, root.path()), Ok("/bin/sh".into()));
}

#[test]
fn a_missing_program_names_the_folders_searched() {
    let message = |path| resolve("tool", path, "/".as_ref()).unwrap_err().to_string();
    assert_eq!(message(Some("/one:/two")), "cannot find `tool`: searched /one, /two");
    assert_eq!(message(None), "cannot find `tool`: PATH is not set");
}

#[test]
fn what_is_there_but_cannot_run_is_named() {
    let root = tools();
    let error = |name, path| resolve(name, Some(path), root.path()).unwrap_err();
    assert_eq!(error("tool", "plain"), ResolveError::NotExecutable(root.path().join("plain/tool")));
    assert_eq!(error("tool", "folder"), ResolveError::Folder(root.path().join("folder/tool")));
    assert_eq!(error("", "shims"), ResolveError::Empty);
}

#[test]
fn a_command_line_is_recognised_and_only_its_first_word_is_shown() {
    let root = tools();
    for line in ["npx @scope/server hunter2", "/bin/sh hunter2", "/gone/server --key hunter2"] {
        let program = line.split(' ').next().unwrap().to_owned();
        assert_eq!(resolve(line, None, root.path()), Err(ResolveError::CommandLine { program }));
    }
    let error = resolve("./my apps/gone", None, root.path()).unwrap_err();
    assert!(matches!(error, ResolveError::NotFound { .. }), "{error:?}");
}
