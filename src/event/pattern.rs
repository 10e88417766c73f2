//! Patterns for the names that providers give their events.

/// A pattern is words joined by `|`, in any letter case. A `*` at one end of a word stands for one or more
/// characters, and the empty pattern for no text.
pub(super) fn fits(pattern: &str, text: &str) -> bool {
    let text = text.as_bytes();
    pattern.as_bytes().split(|byte| *byte == b'|').any(|word| match word {
        [b'*', end @ ..] => text.len() > end.len() && text[text.len() - end.len()..].eq_ignore_ascii_case(end),
        [start @ .., b'*'] => text.len() > start.len() && text[..start.len()].eq_ignore_ascii_case(start),
        _ => text.eq_ignore_ascii_case(word),
    })
}
