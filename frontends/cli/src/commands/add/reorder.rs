//! Tells Ferrule's options from a server's, where no `--` does.

use std::ffi::OsString;

use clap::{CommandFactory, ValueEnum};
use ferrule_connector_core::catalog::is_url;
use ferrule_gateway::Fault;

use super::Transport;
use crate::args::Cli;
use crate::commands::remote;
use crate::error::{Error, Result};

/// Rewrites `add NAME COMMAND ARG --option` as `add --option -- NAME COMMAND ARG`, which clap can
/// parse. Any other command line is returned as it is.
pub(crate) fn options_first(words: Vec<OsString>) -> Result<Vec<OsString>> {
    let is_flag = |word: &OsString| word.as_encoded_bytes().starts_with(b"-");
    // Of the options that may come first, only this one takes a value.
    let is_subcommand =
        |[before, word]: &[OsString; 2]| !is_flag(word) && before != "--passphrase-file";
    let subcommand = words.array_windows().zip(1..).find(|(pair, _)| is_subcommand(pair));
    let Some((_, at)) = subcommand.filter(|([_, word], _)| word == "add") else { return Ok(words) };
    let mut grammar = Cli::command();
    grammar.build();
    let options: Vec<_> =
        grammar.find_subcommand("add").into_iter().flat_map(clap::Command::get_arguments).collect();

    let mut words = words.into_iter().peekable();
    let mut ours: Vec<_> = words.by_ref().take(at + 1).collect();
    let mut theirs = Vec::new();
    while let Some(word) = words.next().filter(|word| word != "--") {
        let text = word.to_string_lossy();
        let (flag, inline) =
            text.split_once('=').map_or((text.as_ref(), false), |(flag, _)| (flag, true));
        let long = if flag == "-t" { Some("transport") } else { flag.strip_prefix("--") };
        let option = options.iter().find(|option| long.is_some() && option.get_long() == long);
        let is_ours = match flag {
            // The name and the program come first, and neither is a flag.
            _ if theirs.len() < 2 => is_flag(&word),
            _ if theirs.get(1).is_some_and(|url: &OsString| is_url(&url.to_string_lossy())) => {
                is_flag(&word)
            }
            // A local server may have `--header` or `--scope`, which Ferrule has only for a URL.
            _ if option
                .is_some_and(|option| option.get_help_heading() == Some(remote::HEADING)) =>
            {
                false
            }
            // `docker run -t` and `npx --yes` are the server's.
            "-t" => words
                .peek()
                .is_some_and(|next| Transport::from_str(&next.to_string_lossy(), false).is_ok()),
            "--yes" => false,
            // Browsers' servers have it too, and a wrong guess would run one unconfined.
            "--no-sandbox" => {
                return Err(Error::Usage(Fault::new("`--no-sandbox` may be Ferrule's or the server's").fix(
                    "put it before the command if it is Ferrule's, or put `--` before the command",
                )));
            }
            _ => option.is_some(),
        };
        let takes_value =
            !inline && option.is_some_and(|option| option.get_action().takes_values());
        if is_ours {
            ours.extend([word].into_iter().chain(words.next_if(|_| takes_value)));
        } else {
            theirs.push(word);
        }
    }
    Ok(ours.into_iter().chain(["--".into()]).chain(theirs).chain(words).collect())
}
