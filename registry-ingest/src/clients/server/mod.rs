//! An entry with its placeholders filled, ready to become a connector.

mod bridge;
mod curated;
mod env_file;
mod local;
mod package;
mod remote;
mod values;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ferrule_catalog::{Catalog, Draft, Entry, Launch, Origin, Timeouts, credential};
use secrecy::SecretString;
use serde::Serialize;
use serde_json::json;

use self::local::Local;
use self::remote::Remote;
pub use self::values::Question;
use self::values::Values;
use super::listed::URLS;
use super::words::command_fields;
use super::{Caveat, Client, Listed, Note, Problem, Surroundings};

/// A shorter one may be part of other text by chance.
const SHORTEST_CREDENTIAL: usize = 7;

/// A server from another client's settings. It displays as its command or URL, and neither that nor
/// `Debug` shows a secret.
pub struct Server {
    way: Way,
    timeouts: Timeouts,
    enabled: bool,
    /// The credentials that placeholders stood for.
    concealed: Vec<String>,
    entry: Option<Arc<Entry>>,
    file: PathBuf,
    label: String,
    notes: Vec<Note>,
    caveat: Option<Caveat>,
}

#[derive(Serialize)]
enum Way {
    Local(Local),
    Remote(Remote),
}

impl Way {
    fn read(listed: &Listed<'_>, values: &mut Values<'_>) -> Result<Self, Problem> {
        if is_remote(listed)? {
            return Remote::read(listed.fields(), values).map(Self::Remote);
        }
        let local = Local::read(listed, values)?;
        Ok(bridge::unwrap(&local, values)?.map_or(Self::Local(local), Self::Remote))
    }
}

impl Server {
    pub(super) fn resolve(
        listed: &Listed<'_>,
        around: &Surroundings,
        catalog: &Catalog,
        ask: &mut dyn FnMut(&Question<'_>) -> Option<String>,
    ) -> Result<Self, Problem> {
        let (timeouts, enabled) = (timeouts(listed)?, listed.is_enabled()?);
        let mut values = Values::new(listed, around, ask);
        let way = Way::read(listed, &mut values);
        let (mut notes, concealed) = values.finish();
        // A placeholder can put a credential anywhere, and only some places have a way to hide one.
        let shows = |text: String| {
            // Fields are searched in their `Debug` form, which escapes these.
            let bare = |text: &str| text.replace(['\\', '"', '\''], "");
            let (text, mut lines) = (bare(&text), concealed.iter().flat_map(|it| it.lines()));
            lines.any(|it| it.len() >= SHORTEST_CREDENTIAL && text.contains(&bare(it)))
        };
        let hidden =
            |problem: Problem| if shows(problem.to_string()) { Problem::Exposed } else { problem };
        let mut way = way.map_err(hidden)?;
        let entry = match &mut way {
            Way::Local(local) => curated::adopt(local, catalog, &mut notes),
            Way::Remote(remote) => curated::at_url(&remote.url, catalog, &mut notes),
        };
        let caveat = match (&way, &entry) {
            (Way::Local(local), Some(entry)) => curated::caveat(local, entry, around),
            _ => None,
        };
        let (file, label) = (listed.settings.location.path.clone(), listed.label());
        let concealed = concealed.clone();
        let server = Self { way, timeouts, enabled, concealed, entry, file, label, notes, caveat };
        let (mut stored, _) =
            server.draft("checked", []).finish().map_err(|it| hidden(it.into()))?;
        // A client id is no secret, however much it looks like one.
        if let Launch::Remote(remote) = &mut stored.launch {
            remote.oauth.client_id = None;
        }
        if shows(format!("{:?} {:?} {:?}", stored.launch, server.notes, server.settings())) {
            return Err(Problem::Exposed);
        }
        Ok(server)
    }

    /// The connector `name`. `shell` has the variables that any connector inherits, such as `PATH`.
    pub fn draft<'a>(
        &'a self,
        name: &str,
        shell: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Draft {
        let draft = match &self.way {
            Way::Local(local) => local.draft(name, shell),
            Way::Remote(remote) => remote.draft(name, shell),
        };
        let draft = self.concealed.iter().fold(draft, Draft::conceal).timeouts(self.timeouts);
        let draft = self.entry.iter().fold(draft, |draft, entry| entry.describe(draft));
        let (file, name) = (self.file.clone(), self.label.clone());
        draft.origin(Origin::Imported { file, name, entry: self.entry().map(Into::into) })
    }

    /// Whether its client starts it.
    pub fn is_enabled(&self) -> bool {
        self.enabled
    }

    /// The id of the curated entry for the same server.
    pub fn entry(&self) -> Option<&str> {
        self.entry.as_ref().map(|entry| entry.id.as_str())
    }

    /// What it takes from its surroundings, and how it differs from its entry.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// What it is known to lose in a sandbox.
    pub fn caveat(&self) -> Option<&Caveat> {
        self.caveat.as_ref()
    }

    /// Its variables or headers, as `NAME=value` with credentials masked.
    pub fn settings(&self) -> Vec<String> {
        let pairs = match &self.way {
            Way::Local(local) => &local.env,
            Way::Remote(remote) => &remote.headers,
        };
        let shown = |(name, value): (&String, &String)| {
            let is_secret = !credential::find(name, value).is_empty()
                || self.concealed.iter().any(|secret| value.contains(secret));
            format!("{name}={}", if is_secret { "***" } else { value })
        };
        pairs.iter().map(shown).collect()
    }

    /// All that makes it this server and no other, secrets included. Its name and its tool filters
    /// are its client's, and no part of that.
    pub fn identity(&self) -> SecretString {
        json!([self.way, self.timeouts, self.enabled]).to_string().into()
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.draft("shown", []).finish().map(|(definition, _)| definition.launch) {
            Ok(Launch::Command(command)) => {
                write!(f, "{}", command.program.display())?;
                command.args.iter().map(ToString::to_string).try_for_each(|word| {
                    let quote = if word.is_empty() || word.contains(' ') { "'" } else { "" };
                    write!(f, " {quote}{word}{quote}")
                })
            }
            Ok(Launch::Remote(remote)) => remote.url.fmt(f),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Server").field(&self.to_string()).finish()
    }
}

fn is_remote(listed: &Listed<'_>) -> Result<bool, Problem> {
    let fields = listed.fields();
    let is_local = matches!(fields.text(&["type"])?, None | Some("stdio" | "local"));
    Ok(fields.get(URLS).is_some() && !(is_local && fields.get(&["command"]).is_some()))
}

fn timeouts(listed: &Listed<'_>) -> Result<Timeouts, Problem> {
    let (second, millisecond) = (Duration::from_secs(1), Duration::from_millis(1));
    let fields = command_fields(listed.fields());
    let (start, call) = match (listed.client(), fields.inner(&["timeout"])) {
        (Client::Codex, _) => {
            let older = fields.time(&["startup_timeout_ms"], millisecond)?;
            let start = fields.time(&["startup_timeout_sec"], second)?.or(older);
            (start, fields.time(&["tool_timeout_sec"], second)?)
        }
        (Client::Opencode, each) if each.0.is_object() => {
            let call = each.time(&["execution", "request"], millisecond)?;
            (each.time(&["startup"], millisecond)?, call)
        }
        (Client::Opencode, _) => (fields.time(&["timeout"], millisecond)?, None),
        (Client::Zed, _) => (None, fields.time(&["timeout"], second)?),
        _ => (None, fields.time(&["timeout"], millisecond)?),
    };
    let usual = Timeouts::default();
    let call_idle = call.unwrap_or(usual.call_idle);
    // Here a first start also installs the package, so it never gets less time than usual.
    let start = start.unwrap_or_default().max(usual.start);
    Ok(Timeouts { start, call_idle, call_total: usual.call_total.max(call_idle), ..usual })
}
