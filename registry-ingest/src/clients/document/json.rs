//! JSON with comments and trailing commas.

use std::collections::BTreeSet;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::{Map, Value};

use super::{Edit, Invalid, Keys};

/// No client takes more than this, and a missing comma is as likely to be a missing line.
const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

const BLANKS: [char; 2] = [' ', '\t'];

pub(super) fn read(text: &str) -> Result<Value, Invalid> {
    Ok(parse(text)?.value().map_or_else(|| Map::new().into(), |node| value(&node)))
}

pub(super) fn edit(text: &str, Edit { set, push, remove }: &Edit) -> Result<String, Invalid> {
    let root = parse(text)?;
    let made = |above: &[String]| {
        above.iter().fold(root.object_value_or_set(), |object, key| inner(&object, key))
    };
    for (keys, value) in set {
        let Some((key, above)) = keys.split_last() else { continue };
        let object = made(above);
        match named(&object, key).last() {
            Some(property) => property.set_value(input(value)),
            None => drop(object.append(key, input(value))),
        }
    }
    for (keys, text) in push {
        let Some((key, above)) = keys.split_last() else { continue };
        if let Some(list) = named(&made(above), key).last() {
            list.array_value_or_set().append(text.as_str().into());
        }
    }
    let mut printer = Printer { skipped: remove.iter().collect(), pieces: vec![String::new()] };
    printer.print(&root.into(), &[]);
    Ok(printer
        .pieces
        .into_iter()
        .reduce(|before, after| joined(before, &after))
        .unwrap_or_default())
}

/// Prints a document without some properties, in one pass. The parser's own `remove` would also take
/// the comments that share a property's first and last lines.
struct Printer<'a> {
    skipped: BTreeSet<&'a Keys>,
    /// A new one starts at each gap.
    pieces: Vec<String>,
}

impl Printer<'_> {
    fn print(&mut self, node: &CstNode, above: &[String]) {
        let keys = keys_of(node, above);
        let is_on_the_way = self.skipped.range::<&Keys, _>(&keys..).next();
        let is_on_the_way = is_on_the_way.is_some_and(|skipped| skipped.starts_with(&keys));
        let children =
            if is_on_the_way && node.as_array().is_none() { node.children() } else { Vec::new() };
        if children.is_empty() {
            return self.pieces.last_mut().map_or((), |piece| piece.push_str(&node.to_string()));
        }
        let is_comma = |child: &CstNode| child.as_token().is_some_and(|it| it.value() == ',');
        let is_property = |child: &CstNode| child.as_object_prop().is_some();
        let stays = |child: &CstNode| !self.skipped.contains(&keys_of(child, &keys));
        // Strict JSON stays strict: the last property that is left has a comma only if the last had.
        let last = children.iter().rfind(|child| is_property(child) || is_comma(child));
        let commas_end = match last {
            Some(last) if is_comma(last) => Some(children.len()),
            _ => children.iter().rposition(|child| is_property(child) && stays(child)),
        };
        let mut follows_gap = false;
        for (place, child) in children.iter().enumerate() {
            if is_property(child) {
                follows_gap = self.skipped.contains(&keys_of(child, &keys));
            }
            if is_property(child) && follows_gap {
                self.pieces.push(String::new());
            } else if !is_comma(child) || (!follows_gap && Some(place) < commas_end) {
                self.print(child, &keys);
            }
        }
    }
}

fn keys_of(node: &CstNode, above: &[String]) -> Keys {
    let own = node.as_object_prop().and_then(|property| property.decoded_name());
    above.iter().cloned().chain(own).collect()
}

/// Closes a gap, so that it leaves no blank line and no blanks at the end of one.
fn joined(mut before: String, after: &str) -> String {
    let mut after = after.trim_start_matches(BLANKS);
    if let Some(next_line) = after.strip_prefix("\r\n").or(after.strip_prefix('\n')) {
        before.truncate(before.trim_end_matches(BLANKS).len());
        after = if before.ends_with('\n') { next_line } else { after };
    }
    before + after
}

fn parse(text: &str) -> Result<CstRootNode, Invalid> {
    CstRootNode::parse(text, &DIALECT)
        .map_err(|error| Invalid { line: error.line_display(), cause: error.kind().to_string() })
}

/// Of repeated keys the last counts, as it does for the clients.
fn value(node: &CstNode) -> Value {
    if let Some(object) = node.as_object() {
        let member = |it: &CstObjectProp| Some((it.decoded_name()?, value(&it.value()?)));
        object.properties().iter().filter_map(member).collect::<Map<_, _>>().into()
    } else if let Some(array) = node.as_array() {
        array.elements().iter().map(value).collect()
    } else if let Some(text) = node.as_string_lit() {
        text.decoded_value().ok().into()
    } else if let Some(switch) = node.as_boolean_lit() {
        switch.value().into()
    } else {
        node.as_number_lit().map(|number| number.to_string()).into()
    }
}

fn named(object: &CstObject, key: &str) -> impl Iterator<Item = CstObjectProp> {
    let is_it = move |property: &CstObjectProp| property.decoded_name().as_deref() == Some(key);
    object.properties().into_iter().filter(is_it)
}

fn inner(object: &CstObject, key: &str) -> CstObject {
    let append = || object.append(key, CstInputValue::Object(Vec::new()));
    named(object, key).last().unwrap_or_else(append).object_value_or_set()
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Bool(switch) => (*switch).into(),
        text => text.as_str().unwrap_or_default().into(),
    }
}
