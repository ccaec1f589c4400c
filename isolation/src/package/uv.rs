//! `uvx`, as `uv tool install` and then the environment's own Python.

use std::path::{Path, PathBuf};

use secrecy::SecretString;

use super::installer::Found;
use super::job::{Job, RUNTIME, read_text};
use super::options::{self, Grammar, Parsed};
use super::{CODE, InstallError, Package, Tool, npm};
use crate::{Disk, Kind, Spec, SystemDisk};

const PYTHONS: &str = "UV_PYTHON_INSTALL_DIR";
/// Where a library runs `npm install` beside its own code on first use, which is too late here.
/// The fetch server reads HTML with this one.
const NODE_FOLDERS: &[&str] = &["readabilipy/javascript"];

#[rustfmt::skip]
const UVX: Grammar = Grammar {
    ignored: &[
        "-q|--quiet", "-v|--verbose", "-n|--no-cache", "-U|--upgrade", "--refresh", "--reinstall",
        "--isolated", "--no-progress", "--compile-bytecode",
    ],
    switches: &[
        "--native-tls", "--system-certs", "--no-index", "--no-build", "--no-config", "--offline",
        "--managed-python", "--no-managed-python", "--no-python-downloads",
    ],
    with_value: &[
        "--from", "-w|--with", "--with-requirements", "-p|--python", "--index", "--default-index",
        "-i|--index-url", "--extra-index-url", "-f|--find-links", "--index-strategy", "--prerelease",
        "--resolution", "--exclude-newer", "-c|--constraints", "--overrides", "--refresh-package",
        "--allow-insecure-host",
    ],
};

pub(super) fn parse(spec: &Spec, args: &[&str], start: usize) -> Option<Package> {
    let Parsed { options, name, rest } = UVX.parse(args, start)?;
    let (from, options): (Vec<_>, Vec<_>) =
        options.into_iter().partition(|(option, _)| *option == "--from");
    let from = from.last().and_then(|(_, from)| *from);
    // As in `name@1.0`, `name==1.0` and `name[extra]`. A path or a URL names no command.
    let command = name.split(['@', '=', '<', '>', '~', '!', '[', ' ']).next();
    // That starts an interpreter, and names no package.
    if from.is_none() && command == Some("python") {
        return None;
    }
    let is_archive = name.contains('/') || options::is_file_name(name);
    let spelt = |(name, value)| options::spelt(name, value, &spec.working_dir).into();
    Some(Package {
        tool: Tool::Uv,
        installer: spec.program.with_file_name("uv"),
        wanted: vec![options::anchored(from.unwrap_or(name), &spec.working_dir).into()],
        options: options.into_iter().map(spelt).collect(),
        command: command.filter(|_| !is_archive).map(str::to_owned),
        first_argument: rest,
    })
}

pub(super) async fn install(package: &Package, uv: &mut Job<'_>) -> Result<Found, InstallError> {
    let folder = uv.folder;
    let (code, listed) = (folder.join(CODE), uv.spec.home.join("commands"));
    uv.take_settings("UV_CONFIG_FILE").await;
    // A Python that uv downloads goes with the package. Those that it has are found by `PATH`.
    let pythons = uv.spec.variable(PYTHONS).map(|pythons| folders_in(Path::new(pythons)));
    uv.spec.prepend_to_path(pythons.into_iter().flatten().rev().map(|python| python.join("bin")));
    uv.set(PYTHONS, &folder.join(RUNTIME));
    uv.set("UV_CACHE_DIR", &uv.spec.home.join("cache"));
    uv.set("UV_TOOL_DIR", &code);
    uv.set("UV_TOOL_BIN_DIR", &listed);
    // Or else uv advises the user to put it there.
    uv.spec.prepend_to_path([listed.clone()]);

    download(package, uv).await?;

    let offered =
        SystemDisk.list(&listed).into_iter().filter_map(|(name, _)| name.into_string().ok());
    let mut offered: Vec<_> = offered.collect();
    offered.sort();
    let environment = folders_in(&code).pop().unwrap_or_default();
    let name = environment.file_name().unwrap_or_default().to_string_lossy();
    let commands = Path::new(&*name).join("bin");
    let only = offered.first().filter(|_| offered.len() == 1);
    let script = package.command.as_ref().or(only).map(|command| commands.join(command));
    let Some(script) = script.filter(|path| code.join(path).is_file()) else {
        return Err(InstallError::NoCommand(offered));
    };
    // A script's first line names the original's Python, which would not look in a copy.
    let text = read_text(&code.join(&script)).await;
    let is_python =
        text.starts_with("#!") && text.lines().take(2).any(|line| line.contains("python"));
    let command = is_python.then(|| commands.join("python")).into_iter().chain([script]);
    settle(&environment, uv).await;
    let version = version(&environment, &name).unwrap_or_default();
    Ok(Found { version: format!("{name}@{version}"), command: command.collect(), commands })
}

/// Building a package from source runs its code, so only wheels are installed with credentials.
async fn download(package: &Package, uv: &mut Job<'_>) -> Result<(), InstallError> {
    let step = |more: &[&str]| {
        // The code is read-only from here on, so Python could not keep its bytecode later.
        let words = ["tool", "install", "--compile-bytecode", "--no-progress", "--link-mode=copy"];
        let words = words.iter().chain(more);
        let words: Vec<SecretString> = words.map(|&word| word.into()).collect();
        [&words[..], &package.options, &["--".into()], &package.wanted].concat()
    };
    if uv.has_credentials(&step(&[])) {
        match uv.run(step(&["--no-build"])).await {
            Err(InstallError::Failed { .. }) => uv.drop_credentials(),
            outcome => return outcome,
        }
    }
    uv.run(step(&[])).await
}

/// Readies an environment for a program that cannot add to its code, and must see no credentials.
async fn settle(environment: &Path, job: &mut Job<'_>) {
    // It repeats the registries' URLs.
    let _none_kept = tokio::fs::remove_file(environment.join("uv-receipt.toml")).await;
    for libraries in site_packages(environment) {
        let folders = NODE_FOLDERS.iter().map(|folder| libraries.join(folder));
        for folder in folders.filter(|folder| folder.is_dir()) {
            // The rest of the package works without it, and the log says what went wrong.
            let _optional = npm::complete(&folder, job).await;
        }
    }
}

fn site_packages(environment: &Path) -> Vec<PathBuf> {
    let pythons = folders_in(&environment.join("lib"));
    pythons.into_iter().map(|python| python.join("site-packages")).collect()
}

/// From `lib/PYTHON/site-packages/NAME-VERSION.dist-info`.
fn version(environment: &Path, name: &str) -> Option<String> {
    let normal = |name: &str| name.to_ascii_lowercase().replace(['-', '.'], "_");
    let mut packages = site_packages(environment).into_iter().flat_map(|up| folders_in(&up));
    packages.find_map(|folder| {
        let (own, version) =
            folder.file_name()?.to_str()?.strip_suffix(".dist-info")?.rsplit_once('-')?;
        (normal(own) == normal(name)).then(|| version.to_owned())
    })
}

/// In order of name, without hidden ones.
fn folders_in(folder: &Path) -> Vec<PathBuf> {
    let mut entries = SystemDisk.list(folder);
    entries
        .retain(|(name, kind)| *kind == Kind::Folder && !name.as_encoded_bytes().starts_with(b"."));
    let mut folders: Vec<_> = entries.into_iter().map(|(name, _)| folder.join(name)).collect();
    folders.sort();
    folders
}
