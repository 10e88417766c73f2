//! The headers that an endpoint adds to each request. Their values are secrets, so an edit cannot send them all back.

use std::collections::BTreeMap;

use super::fields::Fields;
use super::text::clip;
use super::{Millis, Problem, invalid};

type Headers = BTreeMap<String, String>;

/// `headers` replaces them all. `setHeaders` then changes those that it names, and removes those that it gives as null.
pub fn edited(current: &Headers, fields: &mut Fields) -> Result<Headers, Problem> {
    let mut headers = match fields.take::<Headers>("headers", "an object of names and text")? {
        Some(all) => all.iter().map(|(name, value)| header(name, value)).collect::<Result<_, _>>()?,
        None => current.clone(),
    };
    let edits: Option<BTreeMap<String, Option<String>>> =
        fields.take("setHeaders", "an object of names, and text or null")?;
    for (name, value) in edits.into_iter().flatten() {
        match value {
            Some(value) => headers.extend([header(&name, &value)?]),
            None => drop(headers.remove(&name.trim().to_ascii_lowercase())),
        }
    }
    Ok(headers)
}

/// Gives each header that differs a greater version, by which an editor can tell that someone else has changed it.
pub fn note_versions(versions: &mut BTreeMap<String, Millis>, old: &Headers, new: &Headers, now: Millis) {
    versions.retain(|name, _| new.contains_key(name));
    for (name, _) in new.iter().filter(|(name, value)| old.get(*name) != Some(value)) {
        let version = versions.entry(name.clone()).or_default();
        *version = now.max(*version + 1);
    }
}

/// With its name in lower case.
pub fn header(name: &str, value: &str) -> Result<(String, String), Problem> {
    let name = name.trim().to_ascii_lowercase();
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte)) {
        return Err(invalid!("A name in `headers` is empty or has a character that no header's name can."));
    }
    if is_reserved_header(&name) {
        return Err(invalid!("The header `{}` is set by the gateway.", clip(&name, 40)));
    }
    checked_value(&name, value).map(|value| (name, value))
}

pub fn checked_value(name: &str, value: &str) -> Result<String, Problem> {
    let value = value.trim();
    if !value.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return Err(invalid!("The header `{}` must be one line of ASCII.", clip(name, 40)));
    }
    Ok(value.into())
}

/// Headers that an origin must be able to trust as the gateway's own. Takes a name in lower case.
pub fn is_reserved_header(name: &str) -> bool {
    const FRAMING: [&str; 8] = [
        "host",
        "connection",
        "upgrade",
        "expect",
        "content-type",
        "content-length",
        "content-encoding",
        "transfer-encoding",
    ];
    const SIGNATURE: [&str; 4] = ["webhook-id", "webhook-timestamp", "webhook-signature", "x-webhook-signature"];
    FRAMING.contains(&name) || SIGNATURE.contains(&name) || name.starts_with("hooksieve-")
}
