//! Patterns for sources and types: `*` is any run of characters, and a leading `!` excludes.

use super::config::Config;
use super::text::{clip, matches};

/// What people type for "everything", having read it in a form.
const WORDS_FOR_ALL: [&str; 4] = ["all", "any", "everything", "all events"];

/// Signs of a list that was not split, or of another language of patterns.
const STRAY_SIGNS: [char; 13] = [',', ';', '|', '"', '\'', '`', '[', ']', '{', '}', '^', '$', '\\'];

/// A list that only excludes starts from everything.
pub fn selects(patterns: &[String], text: &str) -> bool {
    let mut wanted = patterns.iter().filter(|pattern| !pattern.starts_with('!')).peekable();
    (wanted.peek().is_none() || wanted.any(|pattern| matches(pattern, text))) && exclusion_of(patterns, text).is_none()
}

/// What is wrong with each pattern that fits none of the configured sources.
pub fn source_warnings(patterns: &[String], config: &Config) -> Vec<String> {
    let warning = |pattern: &String| {
        let bare = pattern.strip_prefix('!').unwrap_or(pattern);
        if bare == "*" || !config.has_sources || config.sources.keys().any(|name| matches(bare, name)) {
            return shadowed(patterns, pattern);
        }
        let is_meant = |name: &str| matches(&bare.to_lowercase(), &name.to_lowercase());
        let mut sources = config.sources.iter();
        let meant =
            sources.find(|(name, source)| is_meant(name) || source.settings.provider.as_deref().is_some_and(is_meant));
        let advice = match meant {
            Some((name, _)) => format!("Did you mean \"{name}\"?"),
            None if config.sources.is_empty() => "There is no source yet.".into(),
            None => format!("The sources are {}.", Vec::from_iter(config.sources.keys().cloned()).join(", ")),
        };
        Some(format!("No source is named \"{}\". {advice}", clip(bare, 80)))
    };
    patterns.iter().filter_map(warning).collect()
}

/// What is wrong with each pattern that no sender's type would fit. A type that has yet to be seen is no mistake.
pub fn type_warnings(patterns: &[String]) -> Vec<String> {
    let warning = |pattern: &String| {
        let bare = pattern.strip_prefix('!').unwrap_or(pattern);
        // Amazon SES has the type "Rendering Failure".
        let is_title = |word: &str| word.starts_with(char::is_uppercase) && word.chars().all(char::is_alphabetic);
        let advice = if WORDS_FOR_ALL.contains(&bare.to_lowercase().as_str()) {
            "For every type, use *."
        } else if bare.contains(char::is_whitespace) && !bare.split(' ').all(is_title) || bare.contains(STRAY_SIGNS) {
            "Give each type by itself, with no quotes or spaces. Only * and a leading ! have a meaning."
        } else if bare.is_empty() || bare.starts_with('!') || bare.ends_with('.') || bare.contains(['?', '%']) {
            "Write it as invoice.paid, invoice.* or !invoice.draft."
        } else {
            return shadowed(patterns, pattern);
        };
        Some(format!("The type \"{}\" is taken word for word, and so will match nothing. {advice}", clip(pattern, 80)))
    };
    patterns.iter().filter_map(warning).collect()
}

fn exclusion_of<'a>(patterns: &'a [String], text: &str) -> Option<&'a String> {
    patterns.iter().find(|pattern| pattern.strip_prefix('!').is_some_and(|excluded| matches(excluded, text)))
}

/// An exclusion that fits a pattern's own text, stars and all, fits all that the pattern does.
fn shadowed(patterns: &[String], pattern: &str) -> Option<String> {
    match pattern {
        "!*" => Some("\"!*\" excludes everything.".into()),
        _ if pattern.starts_with('!') => None,
        _ => exclusion_of(patterns, pattern).map(|exclusion| {
            format!("\"{}\" will match nothing, since \"{}\" excludes it.", clip(pattern, 80), clip(exclusion, 80))
        }),
    }
}
