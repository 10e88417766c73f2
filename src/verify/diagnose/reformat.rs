//! Writes JSON as common serialisers do. It works on lexemes, so the order of members and numbers' digits stay.

use super::escapes::{self, Escaping};
use super::search::Search;
use crate::limits::MAX_DIAGNOSED_BYTES;

struct JsonLayout {
    description: &'static str,
    /// Empty for one line.
    indent: &'static str,
    colon: &'static str,
    comma: &'static str,
    /// What follows a comma between the items of the outermost list.
    between_items: &'static str,
}

const COMPACT: JsonLayout =
    JsonLayout { description: "compact", indent: "", colon: ":", comma: ",", between_items: "" };

const LAYOUTS: [JsonLayout; 8] = [
    COMPACT,
    JsonLayout { description: "indented by two spaces", indent: "  ", colon: ": ", ..COMPACT },
    JsonLayout { description: "with a space after each comma and colon", colon: ": ", comma: ", ", ..COMPACT },
    JsonLayout { description: "indented by four spaces", indent: "    ", colon: ": ", ..COMPACT },
    JsonLayout { description: "indented by tabs", indent: "\t", colon: ": ", ..COMPACT },
    JsonLayout { description: "indented, with spaces around each colon", indent: "  ", colon: " : ", ..COMPACT },
    JsonLayout { description: "indented by one space", indent: " ", colon: ": ", ..COMPACT },
    JsonLayout { description: "with one event on each line", between_items: "\r\n", ..COMPACT },
];

/// How the JSON was written when it matched. The text must be valid JSON.
pub(super) fn find(text: &str, search: &mut Search) -> Option<String> {
    if let Some(layout) = find_layout(text, search) {
        return Some(layout.into());
    }
    let mut present = 0;
    for string in lexemes(text).filter_map(string_in) {
        present = string.chars().fold(present, |kinds, character| kinds | escapes::kind_of(character));
    }
    // Each is laid out in every way, so a long text gets only the commonest.
    let most = (2 * MAX_DIAGNOSED_BYTES / text.len().max(1)).max(12);
    for escaping in escapes::escapings(present).into_iter().take(most) {
        if search.is_over() {
            break;
        }
        let escaped = escape(text, escaping);
        if escaped != text
            && let Some(layout) = find_layout(&escaped, search)
        {
            return Some([layout, escapes::describe(escaping)].concat());
        }
    }
    None
}

fn find_layout(text: &str, search: &mut Search) -> Option<&'static str> {
    let mut matches = |variant: &str, has_crlf: bool| {
        let line_end = if has_crlf { "\r\n" } else { "\n" };
        search.body(variant.as_bytes()) || search.body([variant, line_end].concat().as_bytes())
    };
    if matches(text, text.contains('\r')) {
        return Some("with the same spacing");
    }
    for layout in &LAYOUTS {
        let has_crlf = !layout.between_items.is_empty();
        if lay_out(text, layout).is_some_and(|variant| (has_crlf || variant != text) && matches(&variant, has_crlf)) {
            return Some(layout.description);
        }
    }
    None
}

/// Whole strings, and single characters outside them. The text must be valid JSON.
pub(super) fn lexemes(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut length = 1;
        if rest.starts_with('"') {
            while *rest.as_bytes().get(length)? != b'"' {
                length += if rest.as_bytes()[length] == b'\\' { 2 } else { 1 };
            }
            length += 1;
        }
        let (lexeme, after) = rest.split_at_checked(length)?;
        rest = after;
        Some(lexeme)
    })
}

/// The text that a JSON string stands for.
pub(super) fn string_in(lexeme: &str) -> Option<String> {
    if lexeme.starts_with('"') { serde_json::from_str(lexeme).ok() } else { None }
}

fn escape(text: &str, escaping: Escaping) -> String {
    let mut written = String::new();
    for lexeme in lexemes(text) {
        match string_in(lexeme) {
            Some(string) => escapes::write(&string, escaping, &mut written),
            None => written.push_str(lexeme),
        }
    }
    written
}

/// `None` if indentation would make the text too long, as deep nesting does.
fn lay_out(text: &str, layout: &JsonLayout) -> Option<String> {
    let mut written = String::new();
    let (mut depth, mut just_opened) = (0_usize, false);
    for lexeme in lexemes(text).filter(|lexeme| !lexeme.trim_ascii().is_empty()) {
        let closes = matches!(lexeme, "}" | "]");
        depth = depth.saturating_sub(closes.into());
        if closes != just_opened {
            new_line(&mut written, layout, depth);
        }
        written.push_str(match lexeme {
            ":" => layout.colon,
            "," => layout.comma,
            other => other,
        });
        if lexeme == "," {
            written.push_str(if depth == 1 { layout.between_items } else { "" });
            new_line(&mut written, layout, depth);
        }
        just_opened = matches!(lexeme, "{" | "[");
        depth += usize::from(just_opened);
        if written.len() > 4 * MAX_DIAGNOSED_BYTES.min(16 * text.len() + 1024) {
            return None;
        }
    }
    Some(written)
}

fn new_line(written: &mut String, layout: &JsonLayout, depth: usize) {
    if !layout.indent.is_empty() {
        written.push('\n');
        written.extend(std::iter::repeat_n(layout.indent, depth));
    }
}
