//! What tools keep in the real home, and the variables that lead them back to it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use Base::{Config, Data, Home, State};

/// Where a name comes twice, the first place that exists is taken.
const LOCATIONS: &[(&str, Base, &str)] = &[
    ("ASDF_CONFIG_FILE", Home, ".asdfrc"),
    ("ASDF_DATA_DIR", Home, ".asdf"),
    ("DOCKER_CONFIG", Home, ".docker"),
    ("FNM_DIR", Data, "fnm"),
    ("MISE_CONFIG_DIR", Config, "mise"),
    ("MISE_DATA_DIR", Data, "mise"),
    ("MISE_STATE_DIR", State, "mise"),
    ("NODENV_ROOT", Home, ".nodenv"),
    ("NPM_CONFIG_USERCONFIG", Home, ".npmrc"),
    ("NVM_DIR", Home, ".nvm"),
    ("NVM_DIR", Config, "nvm"),
    ("PIP_CONFIG_FILE", Config, "pip/pip.conf"),
    ("PIP_CONFIG_FILE", Home, "Library/Application Support/pip/pip.conf"),
    ("PIP_CONFIG_FILE", Home, ".pip/pip.conf"),
    ("PYENV_ROOT", Home, ".pyenv"),
    ("RBENV_ROOT", Home, ".rbenv"),
    ("RUSTUP_HOME", Home, ".rustup"),
    ("UV_CONFIG_FILE", Config, "uv/uv.toml"),
    ("UV_PYTHON_INSTALL_DIR", Data, "uv/python"),
    ("VOLTA_HOME", Home, ".volta"),
];

/// The variables that name a folder of runtimes. The other locations hold settings.
#[rustfmt::skip]
pub(crate) const ROOTS: &[&str] = &[
    "ASDF_DATA_DIR", "ASDF_DIR", "FNM_DIR", "MISE_DATA_DIR", "NODENV_ROOT", "NVM_DIR", "PYENV_ROOT",
    "RBENV_ROOT", "RUSTUP_HOME", "UV_PYTHON_INSTALL_DIR", "VOLTA_HOME",
];

/// asdf's name for a runtime, and the variable that chooses its version.
pub(super) const ASDF_VERSIONS: &[(&str, &str)] = &[
    ("nodejs", "ASDF_NODEJS_VERSION"),
    ("python", "ASDF_PYTHON_VERSION"),
    ("uv", "ASDF_UV_VERSION"),
];

/// The variables that name what a manager's own program reads, wherever that is installed.
pub(crate) fn roots_of(program: &Path) -> &'static [&'static str] {
    match program.file_name().and_then(|name| name.to_str()) {
        Some("asdf") => &["ASDF_DATA_DIR", "ASDF_CONFIG_FILE"],
        Some("mise") => &["MISE_DATA_DIR", "MISE_CONFIG_DIR", "MISE_STATE_DIR"],
        Some("rustup") => &["RUSTUP_HOME"],
        Some("uv" | "uvx") => &["UV_PYTHON_INSTALL_DIR"],
        _ => &[],
    }
}

/// The program that the shims in a root start, where that is installed apart from them.
pub(crate) fn manager_of(root: &str) -> Option<&'static str> {
    (root == "ASDF_DATA_DIR").then_some("asdf")
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    LOCATIONS.iter().map(|&(name, ..)| name)
}

/// The locations that exist, and the versions that are chosen, for the user whose whole environment is `vars`.
pub(super) fn find(vars: &BTreeMap<String, String>) -> Vec<(&'static str, String)> {
    let existing = |&(name, base, relative): &(&'static str, Base, &str)| {
        let path = base.folder(vars)?.join(relative);
        Some((name, path.to_str().filter(|_| path.exists())?.to_owned()))
    };
    LOCATIONS.iter().filter_map(existing).chain(asdf_versions(vars)).collect()
}

/// asdf looks for these in the home folder, and has no variable that says where else to look.
fn asdf_versions(vars: &BTreeMap<String, String>) -> Vec<(&'static str, String)> {
    let file = Home.folder(vars).map(|home| home.join(".tool-versions"));
    let text = file.and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
    let chosen = |line: &str| {
        let (tool, versions) = line.split('#').next()?.split_once(char::is_whitespace)?;
        let &(_, name) = ASDF_VERSIONS.iter().find(|(known, _)| *known == tool)?;
        Some((name, versions.trim().to_owned()))
    };
    text.lines().filter_map(chosen).collect()
}

/// The home folder, or one of those that the XDG Base Directory specification puts in it.
#[derive(Clone, Copy)]
pub(super) enum Base {
    Home,
    Config,
    Data,
    State,
}

impl Base {
    pub(super) fn folder(self, vars: &BTreeMap<String, String>) -> Option<PathBuf> {
        // The specification has relative values ignored.
        let var = |name| vars.get(name).map(Path::new).filter(|path| path.is_absolute());
        let (name, default) = match self {
            Home => ("HOME", ""),
            Config => ("XDG_CONFIG_HOME", ".config"),
            Data => ("XDG_DATA_HOME", ".local/share"),
            State => ("XDG_STATE_HOME", ".local/state"),
        };
        var(name).map(Path::to_owned).or_else(|| Some(var("HOME")?.join(default)))
    }
}
