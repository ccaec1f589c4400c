//! The paths and hosts that a command's arguments and variables name.

use std::path::Path;

use super::{Reader, is_system};
use crate::net::{Url, is_proxy_variable};
use crate::plan::disk::Route;
use crate::plan::system;
use crate::{HostPattern, Kind};

/// How many shells deep a command is read.
const MAX_DEPTH: usize = 3;

#[rustfmt::skip]
const SCRIPT_EXTENSIONS: &[&str] = &[
    "js", "mjs", "cjs", "ts", "mts", "cts", "tsx", "py", "pyz", "rb", "php", "pl", "sh", "lua",
    "jar", "dll", "exs", "go", "wasm",
];
#[rustfmt::skip]
const DATA_EXTENSIONS: &[&str] = &[
    "db", "db3", "sqlite", "sqlite3", "duckdb", "json", "jsonl", "ndjson", "csv", "log", "txt",
];
const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh"];
/// Each runs the next program that its arguments name.
const WRAPPERS: &[&str] = &["env", "exec", "nice", "nohup", "stdbuf"];
/// Each runs the project of its working folder, or of a folder that it is given.
#[rustfmt::skip]
const RUNNERS: &[&str] = &[
    "npm", "npx", "pnpm", "yarn", "bun", "deno", "uv", "poetry", "pipenv", "bundle", "go", "cargo",
];
const CODE_VARIABLES: &[&str] =
    &["PYTHONPATH", "PYTHONUSERBASE", "VIRTUAL_ENV", "NODE_PATH", "CLASSPATH", "LD_LIBRARY_PATH"];

#[rustfmt::skip]
const PORTS: &[(&str, u16)] = &[
    ("http", 80), ("https", 443), ("ws", 80), ("wss", 443), ("postgres", 5432), ("postgresql", 5432),
    ("mysql", 3306), ("mariadb", 3306), ("redis", 6379), ("rediss", 6379), ("mongodb", 27017),
    ("amqp", 5672), ("amqps", 5671), ("bolt", 7687), ("neo4j", 7687), ("sqlserver", 1433),
    ("mssql", 1433), ("ssh", 22),
];

impl Reader<'_> {
    /// Reads arguments in the light of the program that gets them.
    pub(super) fn command(&mut self, program: &Path, args: &[&str], depth: usize) {
        let name = program.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let working_dir = self.route(Path::new(".")).real;
        match args {
            [flag, line, rest @ ..] if SHELLS.contains(&name) && is_command_flag(flag) => {
                let words = shlex::split(&line.replace(['\n', ';'], " ; ")).unwrap_or_default();
                let words: Vec<_> = words.iter().map(String::as_str).collect();
                for part in words.split(|word| [";", "&&", "||", "|", "&"].contains(word)) {
                    self.inner_command(part, depth);
                }
                self.arguments(rest, depth);
            }
            _ if WRAPPERS.contains(&name) => self.inner_command(args, depth),
            ["-m", module, rest @ ..] => {
                let top = working_dir.join(module.split('.').next().unwrap_or_default());
                for found in
                    [top.join("__main__.py"), top.join("__init__.py"), top.with_extension("py")]
                {
                    if found.is_file() {
                        self.show(Path::new("."));
                        self.script(&found);
                    }
                }
                self.arguments(rest, depth);
            }
            [folder, rest @ ..]
                if name == "node" && self.route(Path::new(folder)).kind == Some(Kind::Folder) =>
            {
                self.read(Path::new(folder));
                self.arguments(rest, depth);
            }
            _ => {
                let elsewhere =
                    |arg: &&str| arg.starts_with("--directory") || arg.starts_with("--prefix");
                if RUNNERS.contains(&name)
                    && !args.iter().any(elsewhere)
                    && self.project(&working_dir)
                {
                    self.show(Path::new("."));
                }
                self.arguments(args, depth);
            }
        }
    }

    pub(super) fn arguments(&mut self, args: &[&str], depth: usize) {
        let mut flag = "";
        for (place, &arg) in args.iter().enumerate() {
            match arg.strip_prefix('-').map(|option| option.split_once('=')) {
                // What follows may be a command of its own, as for a bridge or a runner.
                _ if arg == "--" => self.inner_program(args.get(place + 1).copied(), depth),
                Some(Some((flag, value))) => self.value(flag, value),
                Some(None) => {}
                None => self.value(flag, arg),
            }
            flag = if arg.starts_with('-') && !arg.contains('=') { arg } else { "" };
        }
    }

    pub(super) fn variable(&mut self, name: &str, value: &str) {
        if CODE_VARIABLES.contains(&name) {
            for path in value.split(':').filter(|path| !path.is_empty()) {
                self.read(Path::new(path));
            }
        // A plain word, such as `test`, is a folder's name only by chance.
        } else if !is_proxy_variable(name)
            && (value.contains(['/', '.']) || Label::of(name).is_some())
        {
            self.value(name, value);
        }
    }

    /// Words that start with settings and a program.
    fn inner_command(&mut self, words: &[&str], depth: usize) {
        let is_setting = |word: &&&str| word.starts_with('-') || word.contains('=');
        let (settings, command) = words.split_at(words.iter().take_while(is_setting).count());
        for (name, value) in settings.iter().filter_map(|setting| setting.split_once('=')) {
            self.variable(name, value);
        }
        if let Some((program, args)) = command.split_first().filter(|_| depth < MAX_DEPTH) {
            self.inner_program(Some(program), depth);
            self.command(Path::new(program), args, depth + 1);
        }
    }

    fn inner_program(&mut self, name: Option<&str>, depth: usize) {
        let Some(name) = name.filter(|_| depth < MAX_DEPTH) else { return };
        if name.contains('/') && self.route(Path::new(name)).kind.is_some() {
            self.show(Path::new(name));
        }
        self.program(Path::new(name), 0);
    }

    /// `label` is the flag or the variable that has this value.
    fn value(&mut self, label: &str, value: &str) {
        if let Some(url) = Url::parse(value) {
            return self.url(&url);
        }
        let parts: Vec<_> = value.split([',', ':']).map(str::trim).collect();
        if parts.len() > 1 && parts.iter().all(|part| part.starts_with('/')) {
            for part in parts {
                self.path(Label::of(label), Path::new(part));
            }
        } else if !value.is_empty() {
            self.path(Label::of(label), Path::new(value));
        }
    }

    fn url(&mut self, url: &Url<'_>) {
        // As in `jdbc:postgresql` and `postgresql+psycopg`.
        let scheme = url.scheme.rsplit(':').next().and_then(|scheme| scheme.split('+').next());
        let scheme = scheme.unwrap_or_default().to_ascii_lowercase();
        if ["file", "sqlite", "duckdb"].contains(&scheme.as_str()) {
            // SQLAlchemy's absolute paths have a fourth slash, and most others' do not.
            let path = url.rest.split('?').next().unwrap_or_default();
            let is_relative = scheme != "file" && path.matches('/').count() == 1;
            let path = if is_relative { path.trim_start_matches('/') } else { path };
            return self.path(Some(Label::File), Path::new(path));
        }
        let usual = PORTS.iter().find(|(known, _)| *known == scheme).map(|(_, port)| *port);
        let hosts = url.hosts().filter_map(|(host, port)| Some((host, port.or(usual)?)));
        self.needs.hosts.extend(hosts.map(|(host, port)| HostPattern::exactly(host, Some(port))));
    }

    fn path(&mut self, label: Option<Label>, path: &Path) {
        let has = |known: &[&str]| {
            path.extension().is_some_and(|own| known.iter().any(|one| own == *one))
        };
        let Route { real, kind, .. } = self.route(path);
        let is_program = || crate::resolve::is_program(&real) && path.extension().is_none();
        let has_folder = real.parent().is_some_and(|up| up.is_dir() && up.parent().is_some());
        let is_spelt_as_path =
            ["/", "./", "../"].iter().any(|start| path.to_string_lossy().starts_with(start));
        match kind {
            _ if system::KERNEL.iter().any(|kernel| real.starts_with(kernel))
                && kind != Some(Kind::Device) =>
            {
                return;
            }
            Some(Kind::File) if is_program() => {
                self.show(path);
                return self.program(&self.spec.working_dir.join(path), 0);
            }
            Some(Kind::File) if has(SCRIPT_EXTENSIONS) => return self.script(path),
            Some(_)
                if is_system(&real)
                    || system::DEVICES.iter().any(|device| real == Path::new(device)) =>
            {
                if !is_writable_system_path(&real) {
                    return self.show(path);
                }
            }
            Some(_) => {}
            None if has_folder
                && !has(SCRIPT_EXTENSIONS)
                && (is_spelt_as_path || has(DATA_EXTENSIONS) || label.is_some()) => {}
            None => return,
        }
        if matches!(kind, Some(Kind::Socket | Kind::Device))
            || self.is_protected(&real)
            || real.parent().is_none()
        {
            self.needs.withheld.insert(real);
            return;
        }
        if kind.is_none() && (label == Some(Label::Folder) || path.to_string_lossy().ends_with('/'))
        {
            self.needs.missing.insert(real.clone());
        }
        self.show(path);
        self.needs.data.insert(real);
    }
}

/// What a flag's or a variable's name says of its value.
#[derive(Clone, Copy, PartialEq)]
enum Label {
    File,
    Folder,
}

impl Label {
    fn of(name: &str) -> Option<Self> {
        let last = name.rsplit(['-', '_']).next()?.to_ascii_lowercase();
        match last.as_str() {
            "file" | "path" => Some(Self::File),
            "dir" | "directory" | "folder" => Some(Self::Folder),
            _ => None,
        }
    }
}

/// As in `sh -c` and `bash -lc`.
fn is_command_flag(flag: &str) -> bool {
    flag.starts_with('-') && !flag.starts_with("--") && flag.ends_with('c')
}

/// People keep projects and data in these, unlike in the system's other folders.
fn is_writable_system_path(real: &Path) -> bool {
    ["/opt", "/usr/src", "/usr/local/var"]
        .iter()
        .any(|up| real.starts_with(up) && real != Path::new(up))
}
