//! The files that a program needs in order to run: its own, its project's and its interpreter's.

use std::env::split_paths;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Reader, is_system};
use crate::Package;
use crate::environment::locations;
use crate::resolve::locate;

/// How many programs are followed for one command.
const MAX_PROGRAMS: usize = 64;
/// Linux reads no more of a `#!` line.
const HEAD_BYTES: u64 = 256;

#[rustfmt::skip]
const MANIFESTS: &[&str] = &[
    "package.json", "deno.json", "deno.jsonc", "pyproject.toml", "setup.py", "requirements.txt",
    "Gemfile", "composer.json", "go.mod", "Cargo.toml", "pom.xml", "build.gradle", "mix.exs",
];

/// What of an installation's prefix a program in its `bin` may need.
const IN_PREFIX: [&str; 6] = ["bin", "lib", "lib64", "libexec", "include", "share"];

#[rustfmt::skip]
const CERTIFICATE_VARIABLES: &[&str] = &[
    "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS", "PIP_CERT", "NPM_CONFIG_CAFILE", "npm_config_cafile",
];

impl Reader<'_> {
    /// A file that is run, and whatever runs it.
    pub(super) fn program(&mut self, name: &Path) {
        let Some(path) = self.locate(name) else { return };
        if name.is_relative() && name.components().count() > 1 {
            self.show(name);
        }
        if self.programs.len() == MAX_PROGRAMS || !self.programs.insert(path.clone()) {
            return;
        }
        let route = self.route(&path);
        self.read(&path);
        // A virtual environment is known by the path of its link, and its Python by the target.
        for place in route.links.iter().map(|(link, _)| link).chain([&route.real]) {
            self.installation(place);
        }
        for manager in locations::roots_of(&route.real) {
            self.read_variable(manager);
        }
        if let Some(interpreter) = interpreter(&route.real) {
            self.script(&route.real);
            for name in interpreter {
                self.program(Path::new(&name));
            }
        }
    }

    pub(super) fn locate(&self, name: &Path) -> Option<PathBuf> {
        locate(name, self.spec.variable("PATH"), &self.folder).ok()
    }

    /// A file that an interpreter is given, with its project.
    pub(super) fn script(&mut self, path: &Path) {
        self.read(path);
        let real = self.route(path).real;
        if is_system(&real) {
            return;
        }
        // Packages find each other anywhere in the outermost of these.
        if let Some(modules) = real.ancestors().filter(|up| up.ends_with("node_modules")).last() {
            return self.read(modules);
        }
        let Some(folder) = real.parent() else { return };
        // An installed command's neighbours are other commands, not its project.
        let is_installed = folder.ends_with("bin") && folder.with_file_name("pyvenv.cfg").exists();
        if !is_installed && !self.project(folder) && !folder.ends_with("bin") {
            self.read(folder);
        }
    }

    /// Grants up to the nearest manifest, and says whether there is one.
    pub(super) fn project(&mut self, folder: &Path) -> bool {
        let Some(project) = self.project_of(folder) else { return false };
        self.read(&project);
        for above in self.own_folders(folder).collect::<Vec<_>>() {
            self.read(&above.join("node_modules"));
        }
        self.program(&project.join(".venv/bin/python"));
        true
    }

    pub(super) fn project_of(&self, folder: &Path) -> Option<PathBuf> {
        let has_manifest = |up: &&Path| MANIFESTS.iter().any(|name| up.join(name).is_file());
        self.own_folders(folder).find(has_manifest).map(Path::to_owned)
    }

    /// What the program may start by name, and whom it may trust.
    pub(super) fn runtimes(&mut self, package: Option<&Package>) {
        let path = self.spec.variable("PATH").unwrap_or_default();
        for folder in split_paths(path).filter(|folder| folder.is_absolute()) {
            let real = self.route(&folder).real;
            for name in locations::ROOTS {
                let root = self.spec.variable(name).map(|root| self.route(Path::new(root)).real);
                if root.is_some_and(|root| real.starts_with(root)) {
                    self.read_variable(name);
                    self.show(&folder);
                    if let Some(manager) = locations::manager_of(name) {
                        self.program(Path::new(manager));
                    }
                }
            }
        }
        for name in CERTIFICATE_VARIABLES {
            self.read_variable(name);
        }
        for program in package.into_iter().flat_map(Package::programs) {
            self.program(&program);
        }
    }

    fn read_variable(&mut self, name: &str) {
        if let Some(path) =
            self.spec.variable(name).map(Path::new).filter(|path| path.is_absolute())
        {
            self.read(path);
        }
    }

    /// What is installed together with a program in `PREFIX/bin`.
    fn installation(&mut self, program: &Path) {
        let bin = program.parent().filter(|folder| folder.ends_with("bin") && !is_system(folder));
        let Some(prefix) = bin.and_then(Path::parent) else { return };
        if prefix.join("pyvenv.cfg").is_file() {
            self.read(prefix);
            // A project that is installed in its own environment is imported from where it is.
            if prefix.parent().is_some_and(|project| project.join("pyproject.toml").is_file()) {
                self.project(prefix);
            }
        } else if self.is_shared(prefix) {
            self.read(&prefix.join("lib"));
        } else if prefix.join("lib").is_dir() {
            for part in IN_PREFIX {
                self.read(&prefix.join(part));
            }
        }
    }
}

/// The programs that a script's first line names: the interpreter, and after `env` the real one.
fn interpreter(script: &Path) -> Option<Vec<String>> {
    let mut head = Vec::new();
    File::open(script).ok()?.take(HEAD_BYTES).read_to_end(&mut head).ok()?;
    let head = String::from_utf8_lossy(head.strip_prefix(b"#!")?);
    let mut words = head.lines().next()?.split_whitespace();
    let first = words.next()?;
    let real = words.find(|word| !word.starts_with('-') && !word.contains('='));
    // Where its path is too long for that line, a Python script has `sh` start the one beside it.
    let beside = head.contains("'''exec'").then(|| script.with_file_name("python"));
    let others = real.filter(|_| first.ends_with("/env")).map(str::to_owned);
    let others = others.or(beside.map(|python| python.display().to_string()));
    Some([first.to_owned()].into_iter().chain(others).collect())
}
