//! Search mode's tool that finds the others.

use std::collections::BTreeMap;

use ferrule_wire::{Call, ToolDefinition, ToolResult};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Builtin, Refusal, arguments};
use crate::limits;
use crate::run::sight::Sight;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Find {
    query: Option<String>,
    connector: Option<String>,
    limit: Option<usize>,
}

#[derive(Serialize)]
struct Found<'a> {
    tools: Vec<Summary<'a>>,
    /// How many others fit.
    more: usize,
    /// Where no tool is given: how many each connector has.
    #[serde(skip_serializing_if = "Option::is_none")]
    connectors: Option<BTreeMap<&'a str, usize>>,
}

#[derive(Serialize)]
struct Summary<'a> {
    name: &'a str,
    summary: String,
}

pub(super) fn definition() -> Value {
    let description = format!(
        "Finds the tools that you can use, in all of your connectors (outside services and local programs). Look here before you decide that you cannot do something. Gives names and summaries, best first, for `{}` and `{}`. With no arguments, lists the connectors.",
        Builtin::Describe,
        Builtin::Call,
    );
    let properties = json!({
        "query": { "type": "string", "description": "What you want to do, in a few English words, such as \"list open issues\"." },
        "connector": { "type": "string", "description": "Look only in this connector. With no query, lists its tools." },
        "limit": { "type": "integer", "minimum": 1, "maximum": limits::MOST_FOUND_TOOLS, "default": limits::FOUND_TOOLS },
    });
    json!({
        "description": description,
        "inputSchema": { "type": "object", "properties": properties },
        "annotations": { "readOnlyHint": true },
    })
}

pub(super) async fn find(sight: Sight<'_>, call: &Call) -> Result<ToolResult, Refusal> {
    let Find { query, connector, limit } = arguments(call, r#"{"query": "WORDS", "limit": 5}"#)?;
    // Models fill in what they mean to leave out with an empty string.
    let [query, connector] = [query, connector].map(|it| it.filter(|it| !it.trim().is_empty()));
    let (run, seen) = (sight.run, sight.tools().collect::<Vec<_>>());
    let (mut fitting, usual): (Vec<_>, _) = match query {
        Some(query) => {
            let ranked = run.shared.indexes.rank(&seen, query).await;
            (ranked.into_iter().filter_map(|place| seen.get(place)).collect(), limits::FOUND_TOOLS)
        }
        None => (seen.iter().filter(|_| connector.is_some()).collect(), limits::MOST_FOUND_TOOLS),
    };
    if let Some(connector) = connector {
        fitting.retain(|seen| seen.entry.name().as_str().eq_ignore_ascii_case(&connector));
    }
    let given = fitting.iter().take(limit.unwrap_or(usual).clamp(1, limits::MOST_FOUND_TOOLS));
    let tools: Vec<_> = given.map(|seen| summarize(run.shown(seen.tool))).collect();
    let counts = sight.live().map(|entry| (entry.name().as_str(), sight.tools_of(entry).count()));
    let connectors = tools.is_empty().then(|| counts.collect());
    let found = Found { more: fitting.len() - tools.len(), tools, connectors };
    Ok(ToolResult::text(serde_json::to_string(&found).unwrap_or_default()))
}

/// The first sentence of its description, on one line.
fn summarize(tool: &ToolDefinition) -> Summary<'_> {
    let text = tool.description().or_else(|| tool.title()).unwrap_or_default();
    let mut summary = String::new();
    let mut lines = text.trim().lines();
    // A line that starts in lower case carries the sentence on.
    let opening = lines
        .next()
        .into_iter()
        .chain(lines.take_while(|line| line.trim_start().starts_with(char::is_lowercase)));
    for word in opening.flat_map(str::split_whitespace) {
        summary.extend([if summary.is_empty() { "" } else { " " }, word]);
        if summary.chars().count() > limits::SUMMARY_CHARS {
            summary = format!("{summary:.0$}…", limits::SUMMARY_CHARS - 1);
            break;
        }
        // Not at an abbreviation such as "e.g.".
        if word.strip_suffix('.').is_some_and(|word| !word.contains('.')) {
            break;
        }
    }
    Summary { name: tool.name(), summary }
}
