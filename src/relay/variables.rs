//! The Worker's variables, as people type and paste them.

use serde_json::Value;

/// Looks up a variable or secret by name.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<Value>;

pub fn secret(env: Environment, name: &str) -> Option<String> {
    env(name)?.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned)
}

pub fn pasted(text: &str) -> &str {
    let text = text.trim();
    ['"', '\''].iter().find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote)).unwrap_or(text).trim()
}
