//! Tools that run a project: `npm start`, `uv --directory FOLDER run server.py` and their like.

use std::path::Path;

use super::Reader;
use super::paths::is_script;

/// Each with the runtime that it starts by name.
#[rustfmt::skip]
const RUNNERS: &[(&str, Option<&str>)] = &[
    ("npm", Some("node")), ("npx", Some("node")), ("pnpm", Some("node")), ("yarn", Some("node")),
    ("uv", Some("python3")), ("uvx", Some("python3")), ("poetry", Some("python3")),
    ("pipenv", Some("python3")), ("bundle", Some("ruby")),
    ("bun", None), ("bunx", None), ("deno", None), ("go", None), ("cargo", None),
];
const VERBS: &[&str] = &["run", "run-script", "exec", "task"];
/// These have no verb, and take what they run from a registry.
const DOWNLOADERS: &[&str] = &["npx", "bunx", "uvx"];
/// The verbs with which the others do the same.
#[rustfmt::skip]
const DOWNLOADING_VERBS: &[(&str, &str)] = &[
    ("npm", "exec"), ("npm", "x"), ("pnpm", "dlx"), ("yarn", "dlx"), ("bun", "x"), ("uv", "tool"),
];
const FOLDER_OPTIONS: &[&str] = &["--directory", "--prefix", "--cwd", "--dir", "-C"];
const PROJECT_OPTION: &str = "--project";
/// Options whose value could be mistaken for what is run.
#[rustfmt::skip]
const OTHER_OPTIONS: &[&str] = &[
    "--with", "--with-editable", "--with-requirements", "--python", "-p", "--package", "--from",
    "--extra", "--group", "--env-file", "--config", "--filter", "--workspace", "-w",
];

/// A runner's command line.
#[derive(Default)]
pub(super) struct Runner<'a> {
    name: &'a str,
    runtime: Option<&'static str>,
    downloads: bool,
    /// The folder that it changes to.
    folder: Option<&'a str>,
    /// Its project, if that is not in its folder.
    project: Option<&'a str>,
    /// The values of its other options.
    values: Vec<&'a str>,
    /// What it runs, and the arguments for that.
    words: Vec<&'a str>,
}

impl<'a> Runner<'a> {
    /// Returns `None` if `name` is not a runner's.
    pub(super) fn parse(name: &'a str, args: &[&'a str]) -> Option<Self> {
        let &(_, runtime) = RUNNERS.iter().find(|(known, _)| *known == name)?;
        let downloads = DOWNLOADERS.contains(&name);
        let mut wants_verb = !downloads;
        let mut runner = Self { name, runtime, downloads, ..Self::default() };
        let mut args = args.iter().copied();
        while let Some(word) = args.next() {
            let (option, inline) =
                word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
            let mut value = || inline.or_else(|| args.next());
            match option {
                "--" => break,
                PROJECT_OPTION => runner.project = value(),
                _ if FOLDER_OPTIONS.contains(&option) => runner.folder = value(),
                _ if OTHER_OPTIONS.contains(&option) => runner.values.extend(value()),
                _ if word.starts_with('-') && word != "-m" => {}
                _ if wants_verb && DOWNLOADING_VERBS.contains(&(name, word)) => {
                    runner.downloads = true;
                }
                _ if wants_verb && VERBS.contains(&word) => wants_verb = false,
                _ => {
                    runner.words.push(word);
                    // Only npm takes options of its own after the name of what it runs.
                    if name != "npm" {
                        break;
                    }
                }
            }
        }
        runner.words.extend(args);
        let is_remote = |first: &&str| first.starts_with("npm:") || first.starts_with("jsr:");
        runner.downloads |= runner.words.first().is_some_and(is_remote);
        Some(runner)
    }
}

impl Reader<'_> {
    pub(super) fn runner(&mut self, runner: &Runner<'_>) {
        if let Some(folder) = runner.folder {
            self.enter(Path::new(folder));
        }
        if let Some(runtime) = runner.runtime {
            self.program(Path::new(runtime));
        }
        for value in runner.values.iter().filter(|value| value.contains(['/', '.'])) {
            self.settings(Path::new(value));
        }
        let start = Path::new(runner.project.unwrap_or("."));
        let project = self.project_of(&self.route(start).real);
        if let Some(project) = project.filter(|project| self.uses(runner, project)) {
            self.show(start);
            self.project(&project);
            if runner.name == "uv" && needs_uv_sync(&project) {
                self.path(None, &project);
            }
        }
        match runner.words.as_slice() {
            [] => {}
            words @ ["-m", ..] => self.interpreter(words),
            [first, rest @ ..] if first.contains(['/', '.']) => {
                self.entry(Path::new(first));
                self.arguments(rest);
            }
            // A script's or a command's name, even if a folder has it too.
            [first, rest @ ..] => self.command(Path::new(first), rest),
        }
    }

    /// Whether `npx` would find the command or package `name` in a project, and download nothing.
    pub(super) fn project_has(&self, name: &str) -> bool {
        let has_it = |folder: &Path| {
            let modules = folder.join("node_modules");
            modules.join(".bin").join(name).is_file()
                || modules.join(name).join("package.json").is_file()
        };
        Path::new(name).is_relative() && self.own_folders(&self.folder).any(has_it)
    }

    /// A command may have been typed in a project that it has nothing to do with.
    fn uses(&self, runner: &Runner<'_>, project: &Path) -> bool {
        let is_elsewhere =
            |script: &Path| script.is_absolute() && !self.route(script).real.starts_with(project);
        let script = runner.words.iter().map(Path::new).find(|word| is_script(word));
        if runner.folder.or(runner.project).is_some() {
            true
        } else if runner.downloads {
            runner.words.first().is_some_and(|name| self.project_has(name))
        } else {
            !script.is_some_and(is_elsewhere)
        }
    }
}

/// Whether `uv run` has yet to make a project's environment or lock file, for which it writes there.
fn needs_uv_sync(project: &Path) -> bool {
    let has = |file| project.join(file).is_file();
    has("pyproject.toml") && !(has(".venv/pyvenv.cfg") && has("uv.lock"))
}
