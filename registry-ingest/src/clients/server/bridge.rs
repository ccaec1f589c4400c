//! `mcp-remote`, by which clients that only start programs reach a URL.

use ferrule_catalog::Runner;

use super::local::Local;
use super::package::Invocation;
use super::remote::Remote;
use super::values::Values;
use crate::clients::document::Format;
use crate::clients::fields::Fields;
use crate::clients::words::{file_name, split_option};
use crate::clients::{Note, Problem};

const PACKAGE: &str = "mcp-remote";

/// The bridge's own arguments, if that is what `words` start.
pub(super) fn arguments(words: &[String]) -> Option<&[String]> {
    let (program, rest) = words.split_first()?;
    if file_name(program) == PACKAGE {
        return Some(rest);
    }
    let is_bridge = |run: &Invocation<'_>| {
        run.runner == Runner::Npx
            && run.name == PACKAGE
            && run.command.is_none_or(|it| it == PACKAGE)
    };
    Invocation::of(words).filter(is_bridge).map(|run| run.args)
}

/// The server behind the bridge, if `local` is one.
pub(super) fn unwrap(local: &Local, values: &mut Values<'_>) -> Result<Option<Remote>, Problem> {
    let words = local.words();
    let Some(args) = arguments(&words) else { return Ok(None) };
    let Arguments { plain, options } = Arguments::of(args)?;
    let mut remote = Remote::at(plain.first().copied().unwrap_or_default())?;
    let (mut host, mut path) = ("localhost", "/oauth/callback");
    for (option, value) in options {
        match option {
            "--header" => {
                let header = value.split_once(':');
                let (name, value) =
                    header.ok_or_else(|| Problem::field(option, "`Name: value`"))?;
                remote.add_header(name, value, values)?;
            }
            "--static-oauth-client-info" | "--static-oauth-client-metadata" => {
                let text = match value.strip_prefix('@') {
                    Some(file) => values.path(file.to_owned()).and_then(|it| values.read(it))?,
                    None => value.to_owned(),
                };
                let client =
                    Format::Json.read(&text).map_err(|_| Problem::field(option, "JSON"))?;
                remote.sign_in_as(Fields(&client), |text| Ok(text.to_owned()))?;
            }
            "--transport" => remote.sse = value == "sse-only",
            "--allow-http" => remote.allow_plain_http(values),
            "--disable-resource-parameter" => remote.oauth.omit_resource = true,
            "--resource" => remote.check_resource(Some(value))?,
            "--host" => host = value,
            "--callback-path" => path = value,
            _ => {}
        }
    }
    // A port is given because the provider knows that address and no other.
    if let Some(port) = plain.get(1) {
        let port: u16 =
            port.parse().map_err(|_| Problem::field(PACKAGE, "given a URL and a port"))?;
        remote.oauth.redirect_uri = Some(format!("http://{host}:{port}{path}"));
    }
    remote.env.clone_from(&local.env);
    values.note(Note::Unbridged);
    Ok(Some(remote))
}

struct Arguments<'a> {
    plain: Vec<&'a str>,
    options: Vec<(&'a str, &'a str)>,
}

impl<'a> Arguments<'a> {
    const SWITCHES: &'static [&'static str] =
        &["--allow-http", "--disable-resource-parameter", "--debug", "--silent", "--enable-proxy"];
    #[rustfmt::skip]
    const WITH_VALUE: &'static [&'static str] = &[
        "--header", "--transport", "--resource", "--host", "--callback-path", "--ignore-tool",
        "--auth-timeout", "--static-oauth-client-info", "--static-oauth-client-metadata",
    ];

    fn of(args: &'a [String]) -> Result<Self, Problem> {
        let (mut plain, mut options) = (Vec::new(), Vec::new());
        let mut words = args.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let (option, inline) = split_option(word);
            if Self::WITH_VALUE.contains(&option) {
                let value = inline.or_else(|| words.next());
                options
                    .push((option, value.ok_or_else(|| Problem::field(option, "given a value"))?));
            } else if Self::SWITCHES.contains(&word) {
                options.push((word, ""));
            } else if word.starts_with('-') {
                let option = option.split(' ').next().unwrap_or_default();
                return Err(Problem::Unsupported(format!("{PACKAGE}'s `{option}`")));
            } else {
                plain.push(word);
            }
        }
        Ok(Self { plain, options })
    }
}
