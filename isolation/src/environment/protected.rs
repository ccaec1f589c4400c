//! Where people keep credentials, other MCP clients' settings, and commands that run as them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::locations::Base;
use crate::Disk;

#[rustfmt::skip]
const IN_HOME: &[&str] = &[
    // Credentials
    ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".oci", ".password-store", ".pki",
    ".netrc", ".git-credentials", ".npmrc", ".yarnrc.yml", ".pypirc", ".pgpass", ".my.cnf",
    ".vault-token", ".terraform.d", ".cargo/credentials", ".cargo/credentials.toml",
    ".gem/credentials", ".m2/settings.xml", ".gradle/gradle.properties", ".cache/huggingface/token",
    ".mozilla", ".thunderbird", ".Xauthority", ".1password", "Library/Keychains", "Library/Cookies",
    "Library/Application Support/Google/Chrome", "Library/Application Support/Firefox",
    // MCP clients
    ".claude", ".claude.json", ".claude.json.backup", ".mcp.json", ".mcp-auth", ".cursor", ".codex",
    ".codeium", ".gemini", "Library/Application Support/Claude",
    "Library/Application Support/Code/User", "Library/Application Support/Cursor",
    "Library/Application Support/Code - Insiders/User", ".ferrule-backups",
    // What shells and git run and remember
    ".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases",
    ".bash_history", ".zshenv", ".zshrc", ".zprofile", ".zlogin", ".zsh_history", ".gitconfig",
    "Library/LaunchAgents",
];

#[rustfmt::skip]
const IN_CONFIG: &[&str] = &[
    "gcloud", "gh", "glab-cli", "git", "op", "rclone", "sops", "containers", "pip", "uv",
    "google-chrome", "chromium", "BraveSoftware", "microsoft-edge",
    "Claude", "Code/User", "Code - Insiders/User", "Cursor", "devin", "opencode", "zed",
    "fish", "autostart", "systemd", "environment.d",
];

const IN_DATA: &[&str] = &["keyrings", "kwalletd", "opencode"];

const IN_STATE: &[&str] = &["ferrule"];

/// Where a project keeps the MCP servers, hooks and permissions of its agent clients.
#[rustfmt::skip]
pub(crate) const IN_PROJECT: &[&str] = &[
    ".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json", ".codex/config.toml",
    ".devin/mcp_config.json", ".gemini/settings.json", ".zed/settings.json", "opencode.json",
    "opencode.jsonc", ".claude/settings.json", ".claude/settings.local.json", ".cursor/hooks.json",
    ".cursor/cli.json",
];

/// A folder with one of these is taken for someone's home.
const SIGNS_OF_A_HOME: &[&str] = &[".ssh", ".aws", ".gnupg", ".claude.json"];

/// Sockets that give their user's powers, or root's.
#[rustfmt::skip]
const SOCKETS: &[&str] = &[
    "/run/docker.sock", "/run/docker", "/run/containerd", "/run/podman", "/run/dbus", "/run/systemd",
    "/run/user", "/run/secrets", "/tmp/.X11-unix",
];

/// Variables that name such a place.
#[rustfmt::skip]
const VARIABLES: &[&str] = &[
    "SSH_AUTH_SOCK", "XDG_RUNTIME_DIR", "XAUTHORITY", "GNUPGHOME", "KUBECONFIG", "DOCKER_CONFIG",
    "AWS_SHARED_CREDENTIALS_FILE", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "OPENCODE_CONFIG",
];

/// The places of the user whose whole environment is `vars`, whether or not they exist.
pub(super) fn of_user(vars: &BTreeMap<String, String>) -> BTreeSet<PathBuf> {
    let named = VARIABLES.iter().filter_map(|name| vars.get(*name)).map(PathBuf::from);
    let gemini = vars.get("GEMINI_CLI_HOME").map(|home| Path::new(home).join(".gemini"));
    let named = named.chain(gemini).filter(|path| path.is_absolute());
    let tmux = format!("/tmp/tmux-{}", rustix::process::getuid().as_raw());
    let sockets = SOCKETS.iter().map(PathBuf::from).chain([tmux.into()]);
    in_bases(vars).chain(named).chain(sockets).collect()
}

/// The places in a granted folder: those of a project's that exist, and all of a home's.
pub(crate) fn within(folder: &Path, disk: &dyn Disk) -> Vec<PathBuf> {
    let of_project = IN_PROJECT.iter().map(|name| folder.join(name));
    let mut found: Vec<_> = of_project.filter(|path| disk.kind(path).is_some()).collect();
    if looks_like_a_home(folder, disk) {
        found.extend(in_bases(&[("HOME".into(), folder.to_string_lossy().into())].into()));
    }
    found
}

pub(crate) fn looks_like_a_home(folder: &Path, disk: &dyn Disk) -> bool {
    SIGNS_OF_A_HOME.iter().any(|name| disk.kind(&folder.join(name)).is_some())
}

fn in_bases(vars: &BTreeMap<String, String>) -> impl Iterator<Item = PathBuf> {
    let bases = [
        (Base::Home, IN_HOME),
        (Base::Config, IN_CONFIG),
        (Base::Data, IN_DATA),
        (Base::State, IN_STATE),
    ];
    let folders = bases.into_iter().filter_map(|(base, names)| Some((base.folder(vars)?, names)));
    folders.flat_map(|(folder, names)| names.iter().map(move |name| folder.join(name)))
}
