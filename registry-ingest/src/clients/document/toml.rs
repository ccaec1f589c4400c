//! TOML.

use serde_json::{Map, Value};
use toml_edit::{Decor, DocumentMut, Item, Key, RawString, Table, TableLike};

use super::{Edit, Invalid, texts};

pub(super) fn read(text: &str) -> Result<Value, Invalid> {
    Ok(table(parse(text)?.as_table()))
}

pub(super) fn edit(text: &str, Edit { set, remove, .. }: &Edit) -> Result<String, Invalid> {
    let mut document = parse(text)?;
    for (keys, value) in set {
        let Some((key, above)) = keys.split_last() else { continue };
        let list = || texts(Some(value)).collect::<toml_edit::Array>().into();
        let value: toml_edit::Value = value.as_str().map_or_else(list, Into::into);
        if let Some(table) = made(&mut document, above) {
            *table.entry(key).or_insert(Item::None) = value.into();
        }
    }
    let mut last = String::new();
    for keys in remove {
        let Some((position, comments)) = take_out(&mut document, keys) else { continue };
        match header_after(document.as_table_mut(), position) {
            Some((_, next)) => next.set_prefix(comments + prefix(next)),
            None => last.push_str(&comments),
        }
    }
    document.set_trailing(last + document.trailing().as_str().unwrap_or_default());
    // The printer drops every carriage return but those in a string. Where line endings are mixed,
    // putting them back could change a string.
    let edited = document.to_string();
    let is_crlf = text.contains('\n') && text.matches('\n').count() == text.matches("\r\n").count();
    Ok(if is_crlf { edited.replace("\r\n", "\n").replace('\n', "\r\n") } else { edited })
}

fn parse(text: &str) -> Result<DocumentMut, Invalid> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        Invalid { line: before.split('\n').count(), cause: error.message().to_owned() }
    })
}

fn table(table: &dyn TableLike) -> Value {
    let members = table.iter().map(|(key, member)| (key.to_owned(), item(member)));
    members.collect::<Map<_, _>>().into()
}

fn item(item: &Item) -> Value {
    match item {
        Item::None => Value::Null,
        Item::Value(own) => value(own),
        Item::Table(own) => table(own),
        Item::ArrayOfTables(tables) => tables.iter().map(|own| table(own)).collect(),
    }
}

fn value(own: &toml_edit::Value) -> Value {
    use toml_edit::Value::{Array, Boolean, Datetime, Float, InlineTable, Integer, String};
    match own {
        String(text) => text.value().as_str().into(),
        Integer(number) => number.value().to_string().into(),
        Float(number) => number.display_repr().into(),
        Datetime(moment) => moment.display_repr().into(),
        Boolean(switch) => (*switch.value()).into(),
        Array(items) => items.iter().map(value).collect(),
        InlineTable(own) => table(own),
    }
}

/// The table that `keys` lead to. An inline table can only hold others of its kind.
fn made<'a>(document: &'a mut DocumentMut, keys: &[String]) -> Option<&'a mut dyn TableLike> {
    let mut item = document.as_item_mut();
    for key in keys {
        let mut new = Table::new();
        new.set_implicit(true);
        let new = if item.is_table() { Item::Table(new) } else { new.into_inline_table().into() };
        item = item.as_table_like_mut()?.entry(key).or_insert(new);
    }
    item.as_table_like_mut()
}

/// Removes a value. Returns the comments above it and after its last line, if any, with the position of their table.
fn take_out(document: &mut DocumentMut, keys: &[String]) -> Option<(isize, String)> {
    let (key, above) = keys.split_last()?;
    let parent = above.iter().try_fold(document.as_item_mut(), |item, key| item.get_mut(key))?;
    let outer = parent.as_table().and_then(Table::position);
    let parent = parent.as_table_like_mut()?;
    let mut comments = leading(parent.get_key_value(key)?).to_owned();
    let removed = parent.remove(key)?;
    let last = trailing(&removed).trim();
    comments.extend([last, if last.is_empty() { "" } else { "\n" }]);
    let position = removed.as_table().and_then(Table::position).or(outer).unwrap_or_default();
    comments.contains('#').then_some((position, comments))
}

/// What stands above an item's first line.
fn leading<'a>((key, item): (&'a Key, &'a Item)) -> &'a str {
    match item.as_table() {
        Some(table) if table.is_dotted() || table.is_implicit() => {
            let first = table.iter().next().and_then(|(name, _)| table.get_key_value(name));
            first.map_or("", leading)
        }
        Some(table) => prefix(table.decor()),
        None => prefix(key.leaf_decor()),
    }
}

/// What follows an item on its last line.
fn trailing(item: &Item) -> &str {
    let Some(table) = item.as_table() else {
        return item.as_value().map_or("", |value| suffix(value.decor()));
    };
    // Tables with headers of their own come after all other members.
    let header = |item: &&Item| item.as_table().filter(|it| !it.is_dotted()).map(Table::position);
    let last = table.iter().map(|(_, item)| item).max_by_key(header);
    last.map_or_else(|| suffix(table.decor()), trailing)
}

/// The first header that is printed after `position`.
fn header_after(table: &mut Table, position: isize) -> Option<(isize, &mut Decor)> {
    let inner = table.iter_mut().filter_map(|(_, item)| item.as_table_mut());
    let headers = inner.filter_map(|table| match table.position() {
        Some(own) if own > position && !table.is_implicit() => Some((own, table.decor_mut())),
        _ => header_after(table, position),
    });
    headers.min_by_key(|(own, _)| *own)
}

fn prefix(decor: &Decor) -> &str {
    decor.prefix().and_then(RawString::as_str).unwrap_or_default()
}

fn suffix(decor: &Decor) -> &str {
    decor.suffix().and_then(RawString::as_str).unwrap_or_default()
}
