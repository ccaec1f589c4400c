//! Why a server that connects may still not do what it did for its client.

use std::path::{Path, PathBuf};

use ferrule_catalog::{Entry, Package};
use serde::{Deserialize, Serialize};

use super::Surroundings;
use crate::limits;

/// Entries whose servers keep data in their package's `dist` folder: the variable that moves it,
/// and the names that it has otherwise.
const BESIDE_CODE: &[(&str, &str, &[&str])] =
    &[("memory", "MEMORY_FILE_PATH", &["memory.jsonl", "memory.json"])];

/// What a curated entry's server loses in a sandbox, unless a person mends that.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Caveat {
    /// It names no path to work on, so its sandbox has none.
    NoPath {
        /// What its entry calls that path.
        input: String,
        /// The arguments that it lacks, as `--repository REPOSITORY`.
        arguments: String,
    },
    /// Its data stays beside the code that the client ran.
    DataBehind {
        /// The variable that points it at a file.
        variable: String,
        /// Such files in npx's cache. The client may have run any of those copies, or another.
        found: Vec<PathBuf>,
    },
}

impl Caveat {
    /// For a server that has the arguments `own`.
    pub(super) fn no_path(entry: &Entry, package: &Package, own: &[String]) -> Option<Self> {
        let input =
            entry.inputs.iter().find(|input| input.kind.is_path() && input.is_required())?;
        let has_value = |word: &String| !word.starts_with('-') || word.contains(['=', '/']);
        let hole = format!("{{{}}}", input.name);
        let mut arguments = package.args.iter().map(|argument| {
            argument.words().iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
        });
        let arguments = arguments.find(|words| words.contains(&hole))?;
        let arguments = arguments.replace(&hole, &input.name.to_ascii_uppercase());
        (!own.iter().any(has_value)).then(|| Self::NoPath { input: input.name.clone(), arguments })
    }

    /// For a server whose variables are looked up by `own`.
    pub(super) fn data_behind<'a>(
        entry: &Entry,
        package: &Package,
        own: impl Fn(&str) -> Option<&'a String>,
        around: &Surroundings,
    ) -> Option<Self> {
        let (_, variable, usual) = BESIDE_CODE.iter().find(|(id, ..)| *id == entry.id)?;
        let names = match own(variable).filter(|path| !path.is_empty()) {
            Some(path) if Path::new(path).is_absolute() => return None,
            Some(path) => vec![path.as_str()],
            None => usual.to_vec(),
        };
        let cache = around.place("npm_config_cache").or_else(|| around.place("NPM_CONFIG_CACHE"));
        let cache = cache.unwrap_or_else(|| around.home.join(".npm")).join("_npx");
        let installed =
            cache.read_dir().into_iter().flatten().flatten().take(limits::INSTALLATIONS);
        let code =
            installed.map(|it| it.path().join(format!("node_modules/{}/dist", package.name)));
        let files = code.flat_map(|code| names.iter().map(move |name| code.join(name)));
        let mut found: Vec<_> = files.filter(|file| file.is_file()).collect();
        found.sort();
        Some(Self::DataBehind { variable: (*variable).to_owned(), found })
    }
}
