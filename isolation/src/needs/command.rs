//! Programs that give their arguments a meaning of their own: shells, wrappers and interpreters.

use std::path::Path;

use super::Reader;
use super::runner::Runner;
use crate::Kind;

/// How many commands deep, one inside another, a command is read.
const MAX_DEPTH: usize = 8;

const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh"];
const SEPARATORS: &[&str] = &[";", "&&", "||", "|", "&"];
/// Each takes settings, and runs the program that follows them, if any.
const WRAPPERS: &[&str] = &["env", "exec", "export", "nice", "nohup", "stdbuf", "timeout"];
/// Each runs the first file or folder that it is given. Their names may end in a version.
const INTERPRETERS: &[&str] =
    &["node", "nodejs", "tsx", "ts-node", "python", "ruby", "perl", "php"];
/// An interpreter's options whose value is the code itself.
const INLINE_CODE: &[&str] = &["-c", "-e", "--eval"];

impl Reader<'_> {
    /// Reads arguments in the light of the program that gets them.
    pub(super) fn command(&mut self, program: &Path, args: &[&str]) {
        if self.depth == MAX_DEPTH {
            return;
        }
        self.depth += 1;
        let name = program.file_name().unwrap_or(program.as_os_str()).to_string_lossy();
        match (&*name, args) {
            ("cd", [folder]) => self.enter(Path::new(folder)),
            ("source" | ".", [file, ..]) => self.source(Path::new(file)),
            (name, _) if SHELLS.contains(&name) => self.shell(args),
            (name, _) if WRAPPERS.contains(&name) => self.inner_command(args),
            (name, _) if is_interpreter(name) => self.interpreter(args),
            (name, _) => match Runner::parse(name, args) {
                Some(runner) => self.runner(&runner),
                None => self.arguments(args),
            },
        }
        self.depth -= 1;
    }

    /// Words that start with settings and a program.
    pub(super) fn inner_command(&mut self, words: &[&str]) {
        let is_setting = |word: &&&str| {
            word.contains('=') || word.starts_with('-') || word.parse::<u32>().is_ok()
        };
        let (settings, command) = words.split_at(words.iter().take_while(is_setting).count());
        for (name, value) in settings.iter().filter_map(|setting| setting.split_once('=')) {
            self.variable(name, value);
        }
        if let Some((program, args)) = command.split_first() {
            self.program(Path::new(program));
            self.command(Path::new(program), args);
        }
    }

    /// Takes relative paths from `folder` from here on. That alone grants nothing.
    pub(super) fn enter(&mut self, folder: &Path) {
        self.show(folder);
        self.folder = self.route(folder).real;
    }

    pub(super) fn interpreter(&mut self, args: &[&str]) {
        let mut words = args;
        loop {
            words = match words {
                [] => return,
                ["-m", module, rest @ ..] => {
                    self.module(module);
                    return self.arguments(rest);
                }
                [option, _, rest @ ..] if INLINE_CODE.contains(option) => {
                    return self.arguments(rest);
                }
                [word, rest @ ..] if !word.starts_with('-') && self.entry(Path::new(word)) => {
                    return self.arguments(rest);
                }
                [option, rest @ ..] => {
                    self.arguments(&[option]);
                    rest
                }
            }
        }
    }

    /// Grants the file or folder that an interpreter starts with, and says whether there is one.
    pub(super) fn entry(&mut self, path: &Path) -> bool {
        // Node tries this ending by itself.
        let spellings = [path.to_owned(), path.with_added_extension("js")];
        let Some(path) = spellings.iter().find(|path| self.route(path).kind.is_some()) else {
            return false;
        };
        let route = self.route(path);
        match route.kind {
            Some(Kind::File) => self.script(path),
            Some(Kind::Folder) => {
                self.read(path);
                self.project(&route.real);
            }
            _ => return false,
        }
        true
    }

    fn shell(&mut self, args: &[&str]) {
        // As in `sh -c`, `bash -lc` and `bash -l -c`.
        let options = args.iter().take_while(|word| word.starts_with('-')).count();
        let (options, operands) = args.split_at(options);
        let has_line = options.iter().any(|one| !one.starts_with("--") && one.contains('c'));
        let Some((line, rest)) = operands.split_first().filter(|_| has_line) else {
            return self.interpreter(operands);
        };
        self.arguments(rest);
        let words = shlex::split(&line.replace(['\n', ';'], " ; ")).unwrap_or_default();
        let words: Vec<_> = words.iter().map(|word| without_redirection(word)).collect();
        for part in words.split(|word| SEPARATORS.contains(word)) {
            self.inner_command(part);
        }
    }

    /// A file that a shell takes settings from.
    fn source(&mut self, file: &Path) {
        if file.ends_with("bin/activate") {
            self.program(&file.with_file_name("python"));
        } else {
            self.settings(file);
        }
    }

    /// A module that Python finds in its working folder, which it must list to do so.
    fn module(&mut self, name: &str) {
        let path = self.folder.join(name.replace('.', "/"));
        if path.with_extension("py").is_file() || path.join("__main__.py").is_file() {
            self.entry(Path::new("."));
        }
    }
}

fn is_interpreter(name: &str) -> bool {
    INTERPRETERS.contains(&name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.'))
}

/// The file of a word such as `2>>server.log`. Any other word is left as it is.
fn without_redirection(word: &str) -> &str {
    let rest = word.strip_prefix(['1', '2', '&']).unwrap_or(word);
    rest.strip_prefix(['<', '>']).map_or(word, |file| file.trim_start_matches('>'))
}
