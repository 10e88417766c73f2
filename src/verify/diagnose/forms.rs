//! The forms that a sender may have signed, given what a form parser left of one.

use super::reformat::{lexemes, string_in};
use super::search::Search;
use crate::request::percent::{STYLES, UrlSection};

/// Whether the form matches as any common encoder writes it.
pub(super) fn matches(form: &str, search: &mut Search) -> bool {
    // One earlier spelling is kept, not all, since a form can be long.
    let mut last = String::new();
    for style in &STYLES {
        if search.is_over() {
            break;
        }
        let Some(spelt) = style.respell(form, UrlSection::Name).filter(|spelt| *spelt != last) else { continue };
        if search.body(spelt.as_bytes()) {
            return true;
        }
        last = spelt;
    }
    false
}

/// The form whose fields the JSON holds, if it is an object of strings.
pub(super) fn from_json(json: &str) -> Option<String> {
    let mut form = String::new();
    for lexeme in lexemes(json) {
        match lexeme.trim_ascii() {
            "" | "{" | "}" => {}
            ":" => form += "=",
            "," => form += "&",
            string => form.extend(form_urlencoded::byte_serialize(string_in(string)?.as_bytes())),
        }
    }
    Some(form)
}
