//! Columns of text.

use std::iter;

use unicode_width::UnicodeWidthStr;

const GAP: usize = 2;

/// Lines up `rows`, each cell on one line. A heading is just the first row.
pub(crate) fn table<R>(rows: impl IntoIterator<Item = R>) -> String
where
    R: IntoIterator<Item: AsRef<str>>,
{
    let cells = |row: R| row.into_iter().map(|cell| super::line(cell.as_ref())).collect();
    let rows: Vec<Vec<String>> = rows.into_iter().map(cells).collect();
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in &rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.width().max(*width);
        }
    }
    let mut text = String::new();
    for row in &rows {
        let start = text.len();
        for (cell, width) in row.iter().zip(&widths) {
            text.push_str(cell);
            text.extend(iter::repeat_n(' ', width - cell.width() + GAP));
        }
        text.truncate(text.trim_end().len().max(start));
        text.push('\n');
    }
    text.pop();
    text
}

/// A table under `heading`, or `empty` if it has no rows.
pub(crate) fn headed<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    empty: &str,
) -> String {
    let mut rows = rows.into_iter().peekable();
    if rows.peek().is_none() {
        empty.to_owned()
    } else {
        table([heading.map(String::from)].into_iter().chain(rows))
    }
}

/// Labels and values, to go under a heading.
pub(crate) fn indented<'a>(rows: impl IntoIterator<Item = (&'a str, String)>) -> String {
    table(rows.into_iter().map(|(label, value)| [String::new(), label.to_owned(), value]))
}

/// A row of a table of labels and values.
pub(crate) fn row(label: &str, value: impl Into<String>) -> [String; 2] {
    [label.to_owned(), value.into()]
}
