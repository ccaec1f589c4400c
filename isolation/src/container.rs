//! `docker run` and `podman run`.
//!
//! A container belongs to its engine, not to the client that asked for it, so it survives the end
//! of the tree. It is given a label, by which the keeper later has the engine kill it. Unlike a
//! name or an id file, a label cannot clash with the command's options or with another container.

use std::ffi::OsStr;
use std::io;
use std::path::Path;

/// The engines' own options that take no value. Any other takes the next word, unless it has one.
const SWITCHES: &[&str] = &[
    "-D",
    "--debug",
    "--tls",
    "--tlsverify",
    "-r",
    "--remote",
    "--noout",
    "--syslog",
    "--transient-store",
];

/// Takes a label filter and then the engine's command as arguments; nothing is pasted into it.
const KILL_SCRIPT: &str = r#"
exec </dev/null >/dev/null 2>&1
filter=$1
shift
ids=$("$@" ps --quiet --filter "$filter") || exit
[ -z "$ids" ] || exec "$@" kill $ids
"#;

/// Names the engine, `"Docker"` or `"Podman"`, if this command runs a container.
///
/// Such a program is confined by that engine, and not by this crate.
/// [`ProcessLauncher`](crate::ProcessLauncher) has the engine kill the container when the tree
/// ends. That is tested against a stand-in for Docker's client, not against a real engine.
///
/// ```
/// # use ferrule_isolation::container_engine;
/// let docker = std::path::Path::new("/usr/bin/docker");
/// assert_eq!(container_engine(docker, &["run", "-i", "notes"]), Some("Docker"));
/// assert_eq!(container_engine(docker, &["ps"]), None);
/// ```
pub fn container_engine(program: &Path, args: &[&str]) -> Option<&'static str> {
    Run::parse(program, args).map(|run| run.engine)
}

/// A command of the form `ENGINE [OPTIONS] [container] run REST`.
pub(crate) struct Run<'a> {
    engine: &'static str,
    program: &'a Path,
    /// The engine's own options, which may choose the daemon that it talks to.
    options: &'a [&'a str],
    rest: &'a [&'a str],
}

impl<'a> Run<'a> {
    pub(crate) fn parse(program: &'a Path, args: &'a [&'a str]) -> Option<Self> {
        let engine = match program.file_name()?.to_str()? {
            "docker" => "Docker",
            "podman" | "podman-remote" => "Podman",
            _ => return None,
        };
        let mut count = 0;
        while let Some(option) = args.get(count).filter(|word| word.starts_with('-')) {
            count += if takes_next_word(option) { 2 } else { 1 };
        }
        match args.split_at_checked(count)? {
            (options, ["run", rest @ ..] | ["container", "run", rest @ ..]) => {
                Some(Self { engine, program, options, rest })
            }
            _ => None,
        }
    }

    /// The command's arguments, with `label` put on the container.
    pub(crate) fn labelled_args(&self, label: &'a Label) -> Vec<&'a str> {
        [self.options, &["run", "--label", &label.pair], self.rest].concat()
    }

    /// A whole command that kills the container with `label`, if it runs.
    pub(crate) fn kill_command(&self, label: &'a Label) -> Vec<&'a OsStr> {
        let shell = ["/bin/sh", "-c", KILL_SCRIPT, "sh", &label.filter].map(OsStr::new);
        let options = self.options.iter().map(OsStr::new);
        shell.into_iter().chain([self.program.as_os_str()]).chain(options).collect()
    }
}

fn takes_next_word(option: &str) -> bool {
    let is_short_with_value = !option.starts_with("--") && option.len() > "-H".len();
    !(option.contains('=') || is_short_with_value || SWITCHES.contains(&option))
}

/// Marks the container of one launch.
pub(crate) struct Label {
    pair: String,
    filter: String,
}

impl Label {
    pub(crate) fn random() -> io::Result<Self> {
        let pair = format!("ferrule.launch={:016x}", getrandom::u64()?);
        Ok(Self { filter: format!("label={pair}"), pair })
    }
}
