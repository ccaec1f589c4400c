//! Keeps text from servers from acting on the terminal.

/// Prose: line breaks and tabs stay.
pub fn text(text: &str) -> String {
    escape(text, |c| steers(c) && !matches!(c, '\n' | '\t'))
}

/// A name or a cell: one line, with nothing invisible.
pub fn line(text: &str) -> String {
    escape(text, |c| steers(c) || is_invisible(c))
}

/// One word of a command that a person may paste into a shell.
pub fn word(text: &str) -> String {
    shlex::try_quote(&line(text)).unwrap_or_default().into_owned()
}

/// The same JSON value. The characters that this escapes can only be inside its strings.
pub fn json(json: &str) -> String {
    replace(json, |c| c > '~' && steers(c), |c| format!("\\u{:04x}", u32::from(c)))
}

fn escape(text: &str, hidden: impl Fn(char) -> bool) -> String {
    replace(text, hidden, |c| c.escape_default().to_string())
}

/// Copies the stretches between `hidden` characters whole.
fn replace(text: &str, hidden: impl Fn(char) -> bool, spell: impl Fn(char) -> String) -> String {
    let mut escaped = String::with_capacity(text.len());
    for stretch in text.split_inclusive(|c| !matches!(c, ' '..='~') && hidden(c)) {
        escaped.push_str(stretch);
        if let Some(last) = stretch.chars().next_back().filter(|last| hidden(*last)) {
            escaped.pop();
            escaped.push_str(&spell(last));
        }
    }
    escaped
}

/// Control characters, and those that reorder the text around them.
fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Unicode's `Default_Ignorable_Code_Point`, and the line and paragraph separators.
fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}'..='\u{1160}' | '\u{17b4}'..='\u{17b5}'
        | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}'
        | '\u{fff0}'..='\u{fff8}' | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}'
        | '\u{e0000}'..='\u{e0fff}')
}
