//! Says why a filter or a pattern can match nothing. It is accepted all the same, as earlier releases accepted it.

use super::cleanup::CleanupKind;
use super::config::Config;
use super::filter::Filter;
use super::patterns::exclusion_of;
use super::summary::Directory;
use super::text::{clip, matches};

/// What people type for "everything", having read it in a form.
const WORDS_FOR_ALL: [&str; 4] = ["all", "any", "everything", "all events"];

/// Signs of a list that was not split, or of another language of patterns.
const STRAY_SIGNS: [char; 12] = [',', ';', '|', '"', '\'', '`', '[', ']', '{', '}', '^', '\\'];

/// Why it can match nothing, if that is plain to see.
pub fn filter_warnings(filter: &Filter, config: &Config, directory: &Directory) -> Vec<String> {
    let mut warnings = type_warnings(filter.event_type.as_slice());
    if filter.source.as_ref().is_some_and(|name| name.contains(['*', '!'])) {
        warnings.push("`source` takes one name, and no pattern. Leave it out for every source.".into());
    } else if directory.shards_for(filter).is_empty() {
        warnings.extend(source_warnings(filter.source.as_slice(), config));
    }
    if let Some(name) = filter.endpoint.as_ref().filter(|name| !directory.has_endpoint(name)) {
        warnings.push(format!("No endpoint is named \"{}\". Only a deleted one's events can match.", clip(name, 80)));
    }
    if filter.from.zip(filter.to).is_some_and(|(from, to)| from >= to) {
        warnings.push("`from` is not earlier than `to`, so no event can match.".into());
    }
    warnings
}

pub fn cancellation_warning(kind: CleanupKind, filter: &Filter) -> Option<String> {
    let has_ended = filter.status.is_some_and(|status| !status.is_open());
    (kind == CleanupKind::Cancellation && has_ended).then(|| "Only what is pending or parked can be cancelled.".into())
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
        // Amazon SES has the type "Rendering Failure", and GitLab has "Push Hook".
        let is_title = |word: &str| {
            let mut letters = word.chars().filter(|letter| *letter != '*');
            letters.next().is_none_or(char::is_uppercase) && letters.all(char::is_alphabetic)
        };
        // A type can start with `$`, as `$pageview` does.
        let has_stray_sign = bare.contains(STRAY_SIGNS) || bare.ends_with('$');
        let advice = if WORDS_FOR_ALL.contains(&bare.to_lowercase().as_str()) {
            "For every type, use *."
        } else if bare.contains(char::is_whitespace) && !bare.split(' ').all(is_title) || has_stray_sign {
            "Give each type by itself, with no quotes or spaces. Only * and a leading ! have a meaning."
        } else if bare.is_empty() || bare.starts_with('!') || bare.ends_with('.') || bare.contains(['?', '%']) {
            "Write it as invoice.paid, invoice.* or !invoice.draft."
        } else {
            return shadowed(patterns, pattern);
        };
        let effect = if pattern.starts_with('!') { "exclude no type" } else { "match nothing" };
        Some(format!("The type \"{}\" is taken word for word, and so will {effect}. {advice}", clip(pattern, 80)))
    };
    patterns.iter().filter_map(warning).collect()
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
