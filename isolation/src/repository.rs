//! What git needs, besides the folder itself, to treat a granted repository as it does outside.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::process::Command;
use tokio::time::timeout;

use crate::environment::protected;
use crate::resolve::locate;
use crate::{Environment, Policy, SystemDisk, files};

/// A program may have put a named pipe where git expects a file.
const PATIENCE: Duration = Duration::from_secs(5);
/// How much of an ignore file is read.
const MAX_BYTES: u64 = 256 << 10;
const EXCLUDES: &str = "core.excludesfile";
/// All that is read of the user's settings. Others hold credentials, or name programs.
const CARRIED: &str = r"^(user\.name|user\.email|core\.excludesfile)$";

/// A folder that is the top of a git repository. Like [`Needs`](crate::Needs), read it when the
/// folder is granted and keep it, since the program can change what it is read from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Repository {
    /// For a linked worktree, the folder that holds its history. It needs the worktree's access.
    pub common: Option<PathBuf>,
    folder: PathBuf,
    /// The agent clients' settings that it tracks. Git shows them anyway, and must replace them.
    tracked: BTreeSet<PathBuf>,
    /// The user's `name` and `email`.
    user: BTreeMap<String, String>,
    /// The text of the user's global ignore file.
    ignore: String,
}

impl Repository {
    /// Reads the real path `folder` with `user`'s own git. It is `None` if that is no repository.
    pub async fn at(folder: &Path, user: &Environment) -> Option<Self> {
        folder.join(".git").symlink_metadata().ok()?;
        let listing = [&["ls-files", "-z", "--"], protected::IN_PROJECT].concat();
        let tracked = git(folder, user, &listing).await.unwrap_or_default();
        let tracked = tracked.split('\0').filter(|name| protected::IN_PROJECT.contains(name));

        let mut settings = global_settings(folder, user).await;
        let ignore = settings.remove(EXCLUDES).map(|file| folder.join(file));
        let ignore = match ignore.as_ref().or(user.git_ignore.as_ref()) {
            Some(file) => read(file).await.unwrap_or_default(),
            None => String::new(),
        };
        Some(Self {
            common: common_folder(folder).await,
            folder: folder.to_owned(),
            tracked: tracked.map(|name| folder.join(name)).collect(),
            user: settings,
            ignore,
        })
    }

    /// Has git work in it under `policy`, which grants it. Of several, the first gives the user.
    pub fn fit(&self, policy: &mut Policy) {
        policy.exposed.extend(self.tracked.iter().cloned());
        let lines = self.user.iter().map(|(key, value)| {
            let value = value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', " ");
            format!("\t{key} = \"{value}\"\n")
        });
        let config = ["[user]\n".to_owned()].into_iter().chain(lines).collect();
        policy.home_files.entry(".config/git/config".into()).or_insert(config);

        let ignore = policy.home_files.entry(".config/git/ignore".into()).or_default();
        ignore.extend([&self.ignore, "\n"]);
        // One file that git cannot read would fail all of `git add .`.
        for path in protected::within(&self.folder, &SystemDisk) {
            let is_open = self.tracked.contains(&path) || policy.paths.contains_key(&path);
            if let (false, Ok(name)) = (is_open, path.strip_prefix(&self.folder)) {
                ignore.extend(["/", &name.to_string_lossy(), "\n"]);
            }
        }
    }
}

/// Git is asked in `folder` for the sake of `includeIf`. What the repository itself sets is left
/// out: a program can write that, and name any file to be read.
async fn global_settings(folder: &Path, user: &Environment) -> BTreeMap<String, String> {
    let query = ["config", "-z", "--show-scope", "--type=path", "--get-regexp", CARRIED];
    let answer = git(folder, user, &query).await.unwrap_or_default();
    let fields: Vec<_> = answer.split('\0').collect();
    let global = fields.chunks(2).filter_map(|pair| match pair {
        ["global", setting] => setting.split_once('\n'),
        _ => None,
    });
    global.map(|(key, value)| (key.trim_start_matches("user.").into(), value.into())).collect()
}

/// A worktree can write any path in its `.git` file, so the repository there must name it in turn.
async fn common_folder(worktree: &Path) -> Option<PathBuf> {
    let pointer = worktree.join(".git");
    let own = worktree.join(read(&pointer).await?.strip_prefix("gitdir:")?.trim());
    let own = own.canonicalize().ok()?;
    let back = own.join(read(&own.join("gitdir")).await?.trim()).canonicalize().ok()?;
    let common = own.parent().filter(|all| all.ends_with("worktrees"))?.parent()?;
    let is_repository = common.join("HEAD").is_file() && common.join("objects").is_dir();
    (back == pointer && is_repository).then(|| common.to_owned())
}

/// Runs outside any sandbox, so the two ways are shut by which a repository's own settings could
/// have a reading command start a program: a file monitor, and fetching a missing object.
async fn git(folder: &Path, user: &Environment, args: &[&str]) -> Option<String> {
    let mut git = Command::new(locate(Path::new("git"), user.get("PATH"), Path::new("/")).ok()?);
    git.args(["-c", "core.fsmonitor="]).args(args).current_dir(folder);
    git.env_clear().envs(&user.for_git).env("GIT_ALLOW_PROTOCOL", "none");
    let output = timeout(PATIENCE, git.stdin(Stdio::null()).kill_on_drop(true).output()).await;
    String::from_utf8(output.ok()?.ok()?.stdout).ok()
}

async fn read(file: &Path) -> Option<String> {
    files::read_text(file, MAX_BYTES).await
}
