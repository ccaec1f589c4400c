//! Names and versions that a runner can read in only one way.

use super::{Hazard, each, endpoint, is_word, name, require, runner, value, variable, words};
use crate::{Input, Package, Runner};

const ARCHIVES: [&str; 12] =
    [".tgz", ".tar", ".gz", ".bz2", ".xz", ".zst", ".lz", ".lzma", ".tbz", ".txz", ".whl", ".zip"];
/// uv takes these, with any version after them, as a request for an interpreter.
const INTERPRETERS: [&str; 6] = ["python", "pythonw", "cpython", "pypy", "graalpy", "pyodide"];
/// What may follow a release's numbers in PEP 440, in order. A longer spelling precedes its start.
const SUFFIXES: [&[&str]; 3] =
    [&["alpha", "a", "beta", "b", "preview", "pre", "rc", "c"], &["post", "rev", "r"], &["dev"]];

pub(super) fn vet(package: &Package, inputs: &[Input]) -> Result<(), Hazard> {
    let Package {
        runner,
        name: id,
        version,
        program,
        runner_args,
        args,
        env,
        sandbox,
        stateless: _,
    } = package;
    require(sandbox.is_none(), || Hazard::Claims)?;
    [id, version].into_iter().chain(program).try_for_each(|text| name(text))?;

    let (is_plain, is_exact) = match runner {
        Runner::Npx => (is_npm_name(id), semver::Version::parse(version).is_ok()),
        Runner::Uvx => (is_python_name(id), is_python_version(version)),
        Runner::Docker => (is_image(id), is_image_version(version)),
    };
    require(is_plain && !is_archive(id), || Hazard::PackageName(id.clone()))?;
    require(is_exact && !is_archive(version), || Hazard::Unpinned(version.clone()))?;
    if let Some(program) = program {
        // A runner also finds the machine's programs, none of which is named like a server.
        let is_own = is_word(program) && program.contains("mcp") && *runner != Runner::Docker;
        require(is_own, || Hazard::Program(program.clone()))?;
    }

    each(runner_args.iter(), |it| words(it).and_then(|()| runner::vet(*runner, it, inputs)))?;
    each(args.iter(), words)?;
    each(env.iter(), |(name, text)| variable(name.as_str()).and_then(|()| value(&text.0)))
}

/// Whether npm or uv would take this name or version for an archive's file.
pub fn is_archive(text: &str) -> bool {
    let ending = text.rfind('.').and_then(|dot| text.get(dot..)).unwrap_or_default();
    ARCHIVES.iter().any(|file| ending.eq_ignore_ascii_case(file))
}

fn is_npm_name(name: &str) -> bool {
    match name.strip_prefix('@').and_then(|scoped| scoped.split_once('/')) {
        Some((scope, name)) => is_word(scope) && is_word(name),
        None => is_word(name),
    }
}

/// A project's name, perhaps with extras as in `name[cli]`.
fn is_python_name(name: &str) -> bool {
    let extras = name.strip_suffix(']').and_then(|name| name.split_once('['));
    let project = extras.map_or(name, |(project, _)| project);
    let stem = project.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    is_word(project)
        && !is_archive(project)
        && !INTERPRETERS.iter().any(|interpreter| stem.eq_ignore_ascii_case(interpreter))
        && extras.is_none_or(|(_, extras)| extras.split(',').all(is_word))
}

/// A public version of PEP 440, in any spelling that it allows in lower case.
fn is_python_version(version: &str) -> bool {
    fn after_number(text: &str) -> Option<&str> {
        let rest = text.trim_start_matches(|digit: char| digit.is_ascii_digit());
        (rest.len() < text.len()).then_some(rest)
    }
    fn after_separator(text: &str) -> &str {
        text.strip_prefix(['.', '-', '_']).unwrap_or(text)
    }
    let release = after_number(version).and_then(|rest| rest.strip_prefix('!')).unwrap_or(version);
    let Some(mut rest) = after_number(release) else { return false };
    while let Some(shorter) = rest.strip_prefix('.').and_then(after_number) {
        rest = shorter;
    }
    for spellings in SUFFIXES {
        if let Some(after) = spellings.iter().find_map(|it| after_separator(rest).strip_prefix(it))
        {
            rest = after_number(after_separator(after)).unwrap_or(after);
        }
    }
    rest.is_empty() || rest.strip_prefix('-').and_then(after_number) == Some("")
}

fn is_image(name: &str) -> bool {
    // This is how Docker tells a registry's host from the first part of a path.
    let is_host = |first: &str| first.contains(['.', ':']) || first == "localhost";
    let (host, path) = match name.split_once('/') {
        Some((host, path)) if is_host(host) => (Some(host), path),
        _ => (None, name),
    };
    host.is_none_or(endpoint::is_public_host)
        && path.split('/').all(is_word)
        && !path.contains(char::is_uppercase)
}

/// A digest, or a tag that starts with three numbers. By custom, `1` and `1.2` move.
fn is_image_version(version: &str) -> bool {
    if let Some(digest) = version.strip_prefix("sha256:") {
        return digest.len() == 64
            && digest.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'));
    }
    let release = version.strip_prefix('v').unwrap_or(version).split(['-', '_']).next();
    let numbers = release.into_iter().flat_map(|release| release.split('.'));
    is_word(version)
        && !version.contains("latest")
        && numbers.take_while(|it| it.starts_with(|first: char| first.is_ascii_digit())).count()
            >= 3
}
