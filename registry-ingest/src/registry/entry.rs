//! One row as one entry, by the first of its ways to run that passes.

use ferrule_catalog::snapshot::{Hazard, vet};
use ferrule_catalog::{Band, Check, ConnectorName, Endpoint, Entry, Recipe, Runner};
use jiff::Timestamp;

use super::form::{Form, prose};
use super::schema::{Head, Package, Server, Transport};
use super::{Reason, package};
use crate::limits;

/// Words that most servers' names have, and that tell none from another.
const FILLERS: [&str; 5] = ["mcp", "server", "servers", "mcpserver", "modelcontextprotocol"];
/// Names that say how a server runs, and not what it is.
const VAGUE: [&str; 11] =
    ["api", "app", "cli", "docs", "local", "main", "my", "official", "registry", "remote", "tools"];

#[derive(Clone, Copy)]
enum Way<'a> {
    Package(&'a Package<'a>),
    Remote(&'a Transport<'a>),
}

/// The entry, and notes on what was done to it.
pub(super) fn convert(head: &Head<'_>) -> Result<(Entry, Vec<String>), Reason> {
    match head.status.to_ascii_lowercase().as_str() {
        "deleted" => return Err(Reason::Deleted),
        "deprecated" => return Err(Reason::Deprecated),
        _ => {}
    }
    if head.row.get().len() > limits::ROW_BYTES {
        return Err(Hazard::Size.into());
    }
    let server = head.server().map_err(Reason::Malformed)?;
    let packages = server.packages.iter().map(Way::Package);
    let mut ways: Vec<_> = packages.chain(server.remotes.iter().map(Way::Remote)).collect();
    ways.sort_by_key(|way| way.rank());

    let mut first_refusal = None;
    for way in ways.into_iter().take(limits::WAYS) {
        match attempt(head, &server, way) {
            Ok((entry, mut notes)) => {
                notes.extend(first_refusal.map(|why| format!("runs another way, since {why}")));
                return Ok((entry, notes));
            }
            Err(reason) => first_refusal = first_refusal.or(Some(reason)),
        }
    }
    Err(first_refusal.unwrap_or(Reason::NothingToRun))
}

impl Way<'_> {
    /// First what Ferrule can pin and confine, then what needs nothing installed, then containers.
    fn rank(self) -> u8 {
        match self {
            Self::Remote(remote) if *remote.kind == *"sse" => 2,
            Self::Remote(_) => 1,
            Self::Package(it) => match package::runner(it) {
                Ok(Runner::Npx | Runner::Uvx) => 0,
                Ok(Runner::Docker) => 3,
                Err(Reason::NotStdio) => 4,
                Err(_) => 5,
            },
        }
    }
}

fn attempt(
    head: &Head<'_>,
    server: &Server<'_>,
    way: Way<'_>,
) -> Result<(Entry, Vec<String>), Reason> {
    let mut form = Form::default();
    let recipe = match way {
        Way::Package(it) => Recipe::Package(package::convert(it, &mut form)?),
        Way::Remote(it) => Recipe::Remote(endpoint(it, &mut form)?),
    };
    let name = connector_name(&head.name);
    let title = Some(prose(&server.title, vet::NAME_BYTES)).filter(|title| !title.is_empty());
    let repository = server.repository.iter().map(|it| &it.url);
    let homepage =
        [&server.website_url].into_iter().chain(repository).find(|it| vet::link(it).is_ok());
    let entry = Entry {
        id: head.name.to_string(),
        title: title.unwrap_or_else(|| name.to_string()),
        name,
        description: prose(&server.description, vet::TEXT_BYTES),
        keywords: Vec::new(),
        band: Band::Community,
        homepage: homepage.map(|url| url.to_string()),
        // With a fraction in some and not in others, they would not sort as text.
        updated: head.updated.parse::<Timestamp>().ok().map(|time| format!("{time:.0}")),
        recipe,
        inputs: form.inputs,
        tools: Vec::new(),
        check: Check::None,
    };
    entry.vet()?;
    Ok((entry, form.notes))
}

fn endpoint(remote: &Transport<'_>, form: &mut Form) -> Result<Endpoint, Reason> {
    let sse = match &*remote.kind {
        "sse" => true,
        "streamable-http" | "streamable_http" | "streamable" | "http" | "" => false,
        other => return Err(Reason::Unsupported(other.to_owned())),
    };
    let url = form.url(remote)?;
    let headers = form.settings(remote.headers.iter(), vet::header)?;
    Ok(Endpoint { url, sse, headers, sign_in: false })
}

/// `notes` for `com.example/notes-mcp-server`, and `example` for `com.example/mcp`.
fn connector_name(id: &str) -> ConnectorName {
    let id = id.to_ascii_lowercase();
    let (space, name) = id.split_once('/').unwrap_or(("", &id));
    let labels = space.strip_prefix("io.github.").or_else(|| Some(space.split_once('.')?.1));
    let owner = telling(labels.unwrap_or(space));
    let mut words = telling(name);
    if words.iter().all(|word| VAGUE.contains(word)) {
        words.splice(..0, owner);
    }
    // Whole words read better than a cut one.
    while words.len() > 1 && words.join("-").len() > ConnectorName::MAX_LENGTH {
        words.pop();
    }
    ConnectorName::nearest(&words.join("-"))
}

fn telling(text: &str) -> Vec<&str> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    words
        .filter(|word| !word.is_empty() && !FILLERS.contains(word))
        .take(ConnectorName::MAX_LENGTH)
        .collect()
}
