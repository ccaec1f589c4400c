//! Recognizing a curated entry's server, and giving it what that entry knows.

use std::path::Path;
use std::sync::Arc;

use ferrule_catalog::{Argument, Band, Catalog, Entry, Network, Package, Recipe, Text, credential};
use url::Url;

use super::local::Local;
use super::package::{Invocation, normalized};
use crate::clients::words::split_option;
use crate::clients::{Caveat, Note, Surroundings};

/// Variables that start so can put other code in a package's place.
const REDIRECTING: &[&str] =
    &["NPM_CONFIG_", "UV_", "PIP_", "NODE_OPTIONS", "NODE_PATH", "PYTHONPATH", "PYTHONHOME", "LD_"];
/// Variables that lead no server to another host.
const NEUTRAL: &[&str] = &["PATH", "TZ", "LANG", "LC_ALL", "PYTHONIOENCODING", "PYTHONUNBUFFERED"];
/// An entry's option, and one of the user's beside which browsers' servers refuse it.
const CLASHING: &[(&str, &str)] =
    &[("isolated", "userdatadir"), ("isolated", "extension"), ("isolated", "autoconnect")];

/// The entry whose endpoint `url` is, or is below.
pub(super) fn at_url(url: &str, catalog: &Catalog, notes: &mut Vec<Note>) -> Option<Arc<Entry>> {
    // Vendors serve the older transport beside the newer.
    let place = |url: &str| {
        let url = Url::parse(url).ok()?;
        let path = url.path().trim_end_matches('/');
        let path = path.strip_suffix("/sse").map_or(path.to_owned(), |it| format!("{it}/mcp"));
        Some((url.origin(), path + "/"))
    };
    let (origin, path) = place(url)?;
    let entry = curated(catalog).find(|entry| {
        let Recipe::Remote(endpoint) = &entry.recipe else { return false };
        place(&endpoint.url.to_string()).is_some_and(|it| it.0 == origin && path.starts_with(&it.1))
    })?;
    notes.push(Note::Matched(entry.id.clone()));
    Some(entry.clone())
}

/// The entry whose package `local` runs. It gets what that needs, where it has not chosen otherwise.
pub(super) fn adopt(
    local: &mut Local,
    catalog: &Catalog,
    notes: &mut Vec<Note>,
) -> Option<Arc<Entry>> {
    let words = local.words();
    let run = Invocation::of(&words).filter(|run| !may_be_redirected(local, run))?;
    let (entry, package) = curated(catalog).find_map(|entry| match &entry.recipe {
        Recipe::Package(package) if is_of(package, &run) => Some((entry, package)),
        _ => None,
    })?;
    notes.push(Note::Matched(entry.id.clone()));

    local.stateless = package.stateless;
    local.sandbox = package.sandbox.as_deref().cloned().unwrap_or_default();
    let is_narrow = matches!(local.sandbox.mode(), Network::None | Network::Listed);
    if is_narrow && !stays_with_its_hosts(local, &run, package) {
        local.sandbox.network = Some(Network::Public);
        notes.push(Note::OwnHosts);
    }
    let is_unpinned = matches!(run.version, "" | "latest");
    let (place, before) = run.place;
    if let Some(word) = local.args.get_mut(place - 1).filter(|_| is_unpinned) {
        *word = [before, &package.pinned()].concat();
        notes.push(Note::Pinned(package.version.clone()));
    }
    // Another version may refuse an option that it does not know.
    if is_unpinned || run.version == package.version {
        let own = words.get(..words.len() - run.args.len()).unwrap_or_default();
        local.args.splice(..0, lacking(&package.runner_args, own, notes));
        local.args.extend(lacking(&package.args, run.args, notes));
    }
    for (name, value) in package.env.iter().filter(|(_, value)| is_fixed(value)) {
        local.env.entry(name.to_string()).or_insert_with(|| {
            notes.push(Note::Added(format!("{name}={value}")));
            value.to_string()
        });
    }
    Some(entry.clone())
}

/// What `local`, which runs the package of `entry`, loses in a sandbox.
pub(super) fn caveat(local: &Local, entry: &Entry, around: &Surroundings) -> Option<Caveat> {
    let Recipe::Package(package) = &entry.recipe else { return None };
    Caveat::no_path(entry, package, Invocation::of(&local.words())?.args)
        .or_else(|| Caveat::data_behind(entry, package, |name| local.env.get(name), around))
}

fn curated(catalog: &Catalog) -> impl Iterator<Item = &Arc<Entry>> {
    catalog.entries().iter().filter(|entry| entry.band != Band::Community)
}

fn is_of(package: &Package, run: &Invocation<'_>) -> bool {
    let program = package.program.as_deref().or(package.name.rsplit('/').next());
    let is_known = |extra: &&str| every_word(&package.runner_args).any(|word| word == **extra);
    package.runner == run.runner
        && normalized(run.runner, &package.name) == run.name
        && run.command.is_none_or(|command| Some(command) == program)
        && run.extras.iter().all(is_known)
}

/// A project can bring a runner, a copy of the package or a registry of its own.
fn may_be_redirected(local: &Local, run: &Invocation<'_>) -> bool {
    let redirects = |name: &String| {
        REDIRECTING.iter().any(|start| name.to_ascii_uppercase().starts_with(start))
    };
    let is_projects = |folder: &Path| {
        let has = |name: &str| folder.join(name).exists();
        (local.program.contains('/') && folder.join(&local.program).starts_with(folder))
            || local.env.contains_key("PATH")
            || has(&format!("node_modules/{}", run.name))
    };
    local.env.keys().any(redirects) || local.folder.as_deref().is_some_and(is_projects)
}

/// Whether it has only settings that the entry knows, none of which could be an address.
fn stays_with_its_hosts(local: &Local, run: &Invocation<'_>, package: &Package) -> bool {
    let is_no_address = |label: &str, value: &str| {
        let is_key = !credential::find(label, value).is_empty();
        let has_dots = value.contains(['.', ':']) || value == "localhost";
        !value.contains("://") && (value.starts_with(['/', '.']) || is_key || !has_dots)
    };
    let variables_fit = local.env.iter().all(|(name, value)| {
        NEUTRAL.contains(&name.as_str())
            || (package.env.contains_key(name.as_str()) && is_no_address(name, value))
    });
    let mut label = "";
    variables_fit
        && run.args.iter().all(|word| {
            let Some(option) = option_in(word) else { return is_no_address(label, word) };
            label = option;
            every_word(&package.args).any(|known| option_in(&known) == Some(option))
                && word.split_once('=').is_none_or(|(_, value)| is_no_address(option, value))
        })
}

/// The words of each option among `wanted` that asks nothing of a person and that `own` lacks.
fn lacking(wanted: &[Argument], own: &[String], notes: &mut Vec<Note>) -> Vec<String> {
    // The same for `--usage-statistics`, `--no-usage-statistics` and `--usageStatistics=false`.
    let subject = |word: &str| {
        let name = option_in(word)?.trim_start_matches('-').trim_start_matches("no-");
        Some(name.replace('-', "").to_ascii_lowercase())
    };
    let chosen: Vec<_> = own.iter().filter_map(|word| subject(word)).collect();
    let mut added = Vec::new();
    for argument in wanted.iter().filter(|argument| argument.words().iter().all(is_fixed)) {
        let words: Vec<_> = argument.words().iter().map(Text::to_string).collect();
        let Some(option) = words.first().and_then(|word| subject(word)) else { continue };
        if !chosen.iter().any(|own| *own == option || CLASHING.contains(&(&option, own))) {
            notes.push(Note::Added(words.join(" ")));
            added.extend(words);
        }
    }
    added
}

fn option_in(word: &str) -> Option<&str> {
    word.starts_with('-').then(|| split_option(word).0)
}

fn every_word(arguments: &[Argument]) -> impl Iterator<Item = String> {
    arguments.iter().flat_map(Argument::words).map(Text::to_string)
}

fn is_fixed(text: &Text) -> bool {
    text.holes().next().is_none()
}
