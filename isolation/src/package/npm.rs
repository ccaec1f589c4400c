//! `npx`, as `npm install` and then the package's own command.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;

use super::installer::Found;
use super::job::{Job, read_text};
use super::options::{self, Grammar, Parsed};
use super::{CODE, InstallError, Package, Tool, text};
use crate::Spec;
use crate::resolve::locate;

const SETTINGS: &str = "NPM_CONFIG_USERCONFIG";
const COMMANDS: &str = "node_modules/.bin";
const IGNORE_SCRIPTS: &str = "--ignore-scripts";

const NPX: Grammar = Grammar {
    ignored: &["-y|--yes", "-q|--quiet", "-s|--silent", "--prefer-offline", "--prefer-online"],
    switches: &[IGNORE_SCRIPTS, "--legacy-peer-deps", "--force"],
    with_value: &["-p|--package", "--registry", "--loglevel", "--before"],
};

/// What is read of a `package-lock.json`, which npm writes before any package's script has run.
#[derive(Default, Deserialize)]
struct Lock {
    packages: BTreeMap<String, Locked>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Locked {
    version: String,
    bin: BTreeMap<String, String>,
    dependencies: BTreeMap<String, String>,
    has_install_script: bool,
}

pub(super) fn parse(spec: &Spec, args: &[&str]) -> Option<Package> {
    let Parsed { options, name, rest } = NPX.parse(args, 0)?;
    let (packages, options): (Vec<_>, Vec<_>) =
        options.into_iter().partition(|(option, _)| *option == "--package");
    let mut wanted: Vec<_> = packages.into_iter().filter_map(|(_, package)| package).collect();
    let command = (!wanted.is_empty()).then(|| name.to_owned());
    if wanted.is_empty() {
        wanted.push(name);
    }
    let spelt = |(name, value)| options::spelt(name, value, &spec.working_dir).into();
    Some(Package {
        tool: Tool::Npm,
        installer: spec.program.with_file_name("npm"),
        wanted: wanted.iter().map(|one| options::anchored(one, &spec.working_dir).into()).collect(),
        options: options.into_iter().map(spelt).collect(),
        command,
        first_argument: rest,
    })
}

/// Downloads with the user's registry credentials, and runs the packages' scripts without them.
pub(super) async fn install(package: &Package, npm: &mut Job<'_>) -> Result<Found, InstallError> {
    let code = npm.folder.join(CODE);
    let step = |words: &[&str]| [in_folder(words, &code), package.options.clone()].concat();
    npm.take_settings(SETTINGS).await;
    // These hold whatever the user's settings say. A folder is copied, not linked.
    let download = [
        "install",
        IGNORE_SCRIPTS,
        "--install-links",
        "--save",
        "--package-lock",
        "--global=false",
    ];
    npm.run([step(&download), vec!["--".into()], package.wanted.clone()].concat()).await?;

    let lock = read_text(&code.join("package-lock.json")).await;
    let Lock { packages } = serde_json::from_str(&lock).unwrap_or_default();
    let wants_scripts = !package.options.iter().any(|one| one.expose_secret() == IGNORE_SCRIPTS);
    if wants_scripts && packages.values().any(|one| one.has_install_script) {
        npm.drop_credentials();
        npm.run(step(&["rebuild"])).await?;
    }

    let names = packages.get("").into_iter().flat_map(|top| top.dependencies.keys());
    let direct: Vec<_> = names
        .filter_map(|name| Some((name, packages.get(&format!("node_modules/{name}"))?)))
        .collect();
    let offered = || direct.iter().flat_map(|(_, locked)| locked.bin.keys().cloned()).collect();
    let command = package.command.as_deref().or_else(|| {
        let (name, locked) = direct.first()?;
        own_command(name, &locked.bin)
    });
    let command = command.map(|name| Path::new(COMMANDS).join(name));
    let command = command
        .filter(|path| path.parent() == Some(COMMANDS.as_ref()) && code.join(path).is_file());
    let versions = direct.iter().map(|(name, locked)| format!("{name}@{}", locked.version));
    Ok(Found {
        version: versions.collect::<Vec<_>>().join(" "),
        command: vec![command.ok_or_else(|| InstallError::NoCommand(offered()))?],
        commands: PathBuf::from(COMMANDS),
    })
}

/// Installs what the `package.json` in `folder` asks for, if there is an npm.
pub(super) async fn complete(folder: &Path, job: &mut Job<'_>) -> Result<(), InstallError> {
    let Ok(npm) = locate(Path::new("npm"), job.spec.variable("PATH"), &job.spec.home) else {
        return Ok(());
    };
    job.spec.program = npm;
    job.take_settings(SETTINGS).await;
    // The folder may have settings of its own, which say where credentials are sent.
    job.drop_credentials();
    job.run(in_folder(&["install", IGNORE_SCRIPTS, "--fetch-retries=0"], folder)).await
}

/// The arguments of a command that npm is to carry out in `folder`, and nothing besides.
fn in_folder(words: &[&str], folder: &Path) -> Vec<SecretString> {
    let words =
        words.iter().chain(&["--no-audit", "--no-fund", "--no-update-notifier", "--prefix"]);
    words.map(|&word| word.into()).chain([text(folder)]).collect()
}

/// As npm-exec(1) chooses: the only one, or else the one with the package's unscoped name.
fn own_command<'a>(package: &str, commands: &'a BTreeMap<String, String>) -> Option<&'a str> {
    let (first, file) = commands.first_key_value()?;
    if commands.values().all(|other| other == file) {
        return Some(first);
    }
    commands.get_key_value(package.rsplit('/').next()?).map(|(name, _)| name.as_str())
}
