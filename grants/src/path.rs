//! Paths and URIs, judged by their text alone.

/// Whether `path` is `folder`, or lies below it.
pub(crate) fn is_under(path: &str, folder: &str) -> bool {
    let mut inner = segments(path);
    stays_put(path)
        && path.starts_with('/') == folder.starts_with('/')
        && segments(folder).all(|outer| inner.next() == Some(outer))
}

/// Whether no server could find a `..` segment in `path`. None is resolved: past a symbolic link,
/// it leads somewhere else than the text suggests.
pub(crate) fn stays_put(path: &str) -> bool {
    if !['.', '%', '\0'].into_iter().any(|character| path.contains(character)) {
        return true;
    }
    // A URL parser drops tabs and line breaks, decodes escapes, and ends the path at `?` or `#`.
    let plain = path.to_ascii_lowercase().replace(['\t', '\n', '\r'], "");
    let decoded = [("%2e", "."), ("%2f", "/"), ("%5c", "/"), ("%00", "\0")]
        .iter()
        .fold(plain, |path, (escape, character)| path.replace(escape, character));
    // C stops reading at a NUL, and Windows takes `\` for `/`.
    !decoded.contains('\0')
        && decoded.split(['/', '\\', '?', '#']).all(|segment| segment.trim() != "..")
}

pub(crate) fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|segment| !matches!(*segment, "" | "."))
}
