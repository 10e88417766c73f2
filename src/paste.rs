//! Text as people paste it: secrets, ids and URLs.

/// Without the white space, byte-order mark and quotes that a paste or an env file adds.
pub(crate) fn tidy(text: &str) -> &str {
    let trimmed = trim(text);
    let quotes = [('"', '"'), ('\'', '\''), ('`', '`'), ('\u{201c}', '\u{201d}'), ('\u{2018}', '\u{2019}')];
    quotes.iter().find_map(|(open, close)| trimmed.strip_prefix(*open)?.strip_suffix(*close)).map_or(trimmed, trim)
}

/// The same, but any quotes stay.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}
