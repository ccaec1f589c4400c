//! All that a file says, apart from its spacing.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstNode, CstRootNode};
use toml_edit::{DocumentMut, Item, Value};

/// Each value that holds no other, after the keys that lead to it, and each comment in JSON.
#[derive(Debug, Default, PartialEq)]
pub struct Outline(Vec<String>);

impl Outline {
    /// Leaves out whatever is under one of the keys `skipped`.
    pub fn of(text: &str, is_toml: bool, skipped: &[&str]) -> Self {
        let (text, mut outline) = (text.trim_start_matches('\u{feff}'), Self::default());
        if is_toml {
            outline.toml(text.parse::<DocumentMut>().unwrap().as_item(), "", skipped);
        } else {
            let root = CstRootNode::parse(text, &ParseOptions::default()).unwrap();
            root.children().iter().for_each(|node| outline.json(node, "", skipped));
        }
        outline.0.sort();
        outline
    }

    fn json(&mut self, node: &CstNode, path: &str, skipped: &[&str]) {
        let key = node.as_object_prop().and_then(|property| property.decoded_name());
        if let Some(comment) = node.as_comment() {
            self.0.push(comment.to_string().trim_end().to_owned());
        } else if key.as_ref().is_none_or(|key| !skipped.contains(&key.as_str())) {
            let path = key.as_ref().map_or(path.to_owned(), |key| format!("{path}/{key}"));
            // A property's first child is its name. A null may give way to an object.
            let children = node.children().into_iter().skip(usize::from(key.is_some()));
            children.for_each(|child| self.json(&child, &path, skipped));
            if node.as_string_lit().is_some()
                || node.as_number_lit().is_some()
                || node.as_boolean_lit().is_some()
            {
                self.0.push(format!("{path} = {node}"));
            }
        }
    }

    fn toml(&mut self, item: &Item, path: &str, skipped: &[&str]) {
        match (item, item.as_table_like()) {
            (_, Some(table)) => {
                for (key, item) in table.iter().filter(|(key, _)| !skipped.contains(key)) {
                    self.toml(item, &format!("{path}/{key}"), skipped);
                }
            }
            (Item::ArrayOfTables(tables), _) => {
                self.toml(&tables.clone().into_array().into(), path, skipped);
            }
            (Item::Value(Value::Array(values)), _) => {
                for (place, value) in values.iter().enumerate() {
                    self.toml(&value.clone().into(), &format!("{path}/{place}"), skipped);
                }
            }
            (Item::Value(Value::String(text)), _) => {
                self.0.push(format!("{path} = {:?}", text.value()));
            }
            (Item::Value(value), _) => {
                self.0.push(format!("{path} = {}", value.clone().decorated("", "")));
            }
            _ => {}
        }
    }
}

pub fn is_strict_json(text: &str) -> bool {
    serde_json::from_str::<serde_json::Value>(text).is_ok()
}
