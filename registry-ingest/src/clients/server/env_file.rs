//! A `.env` file, as the editors read it.

use ferrule_catalog::VariableName;

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// Its variables. A `$` is plain text, and a line that sets none is skipped.
pub(super) fn assignments(mut rest: &str) -> Vec<(String, String)> {
    let line_of = |text| str::split_once(text, '\n').unwrap_or((text, ""));
    let mut found = Vec::new();
    while !rest.is_empty() {
        let from = rest;
        let line;
        (line, rest) = line_of(from);
        let Some((name, value)) = line.split_once('=') else { continue };
        let start = from.split_at(line.len() - value.trim_start().len()).1;
        let name = name.trim().trim_start_matches("export ").trim();
        if name.parse::<VariableName>().is_err() {
            continue;
        }
        let quoted = QUOTES.iter().find_map(|mark| start.strip_prefix(*mark)?.split_once(*mark));
        let value = match quoted {
            Some((inside, _)) if start.starts_with('"') => inside.replace("\\n", "\n"),
            Some((inside, _)) => inside.to_owned(),
            None => value.split(" #").next().unwrap_or_default().trim().to_owned(),
        };
        rest = quoted.map_or(rest, |(_, after)| line_of(after).1);
        found.push((name.to_owned(), value.replace("\r\n", "\n")));
    }
    found
}
