//! Patterns for sources and types: `*` is any run of characters, and a leading `!` excludes.

use super::text::matches;

/// A list that only excludes starts from everything.
pub fn selects(patterns: &[String], text: &str) -> bool {
    let mut wanted = patterns.iter().filter(|pattern| !pattern.starts_with('!')).peekable();
    (wanted.peek().is_none() || wanted.any(|pattern| matches(pattern, text))) && exclusion_of(patterns, text).is_none()
}

pub(super) fn exclusion_of<'a>(patterns: &'a [String], text: &str) -> Option<&'a String> {
    patterns.iter().find(|pattern| pattern.strip_prefix('!').is_some_and(|excluded| matches(excluded, text)))
}
