//! Undoes what hosts do to a body as a whole: reading it in another charset, escaping it, or wrapping it.

use super::reformat::string_in;
use super::search::Search;
use crate::request::percent::take_byte;

type Undo = fn(&str) -> Option<Vec<u8>>;

const WRAPPINGS: [(Undo, &str); 5] = [
    (latin_1, "The body's UTF-8 was read as Latin-1"),
    (html, "The body was escaped as HTML"),
    (|text| percent(text, b'+'), "The body was percent-encoded"),
    (|text| percent(text.strip_suffix('=').unwrap_or(text), b' '), "The body was encoded as a form"),
    (|text| string_in(text.trim_ascii()).map(Vec::from), "The body was wrapped as a JSON string"),
];

/// Bytes 0x80 to 0x9F in Windows-1252, which is what most decoders mean by Latin-1.
const WINDOWS_1252: [u16; 32] = [
    0x20AC, 0x81, 0x201A, 0x192, 0x201E, 0x2026, 0x2020, 0x2021, 0x2C6, 0x2030, 0x160, 0x2039, 0x152, 0x8D, 0x17D,
    0x8F, 0x90, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014, 0x2DC, 0x2122, 0x161, 0x203A, 0x153, 0x9D,
    0x17E, 0x178,
];

/// The ampersand is last, so that nothing is decoded twice.
const ENTITIES: [(&str, &str); 13] = [
    ("&quot;", "\""),
    ("&#34;", "\""),
    ("&#39;", "'"),
    ("&#039;", "'"),
    ("&#x27;", "'"),
    ("&apos;", "'"),
    ("&#x2F;", "/"),
    ("&#x3D;", "="),
    ("&#x5C;", "\\"),
    ("&#x60;", "`"),
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&amp;", "&"),
];

/// What was done to the body, if undoing it makes it match.
pub(super) fn find(text: &str, search: &mut Search) -> Option<&'static str> {
    for (undo, how) in WRAPPINGS {
        if undo(text).is_some_and(|original| original != text.as_bytes() && search.body(&original)) {
            return Some(how);
        }
    }
    None
}

fn latin_1(text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for character in text.chars() {
        let in_table =
            || Some(0x80 + WINDOWS_1252.iter().position(|known| u32::from(*known) == u32::from(character))? as u8);
        bytes.push(u8::try_from(character).ok().or_else(in_table)?);
    }
    Some(bytes)
}

fn html(text: &str) -> Option<Vec<u8>> {
    let mut text = text.to_owned();
    for (entity, character) in ENTITIES {
        text = text.replace(entity, character);
    }
    Some(text.into())
}

fn percent(text: &str, plus: u8) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut rest = text.as_bytes();
    while let Some((byte, came)) = take_byte(&mut rest) {
        bytes.push(if came == b"+" { plus } else { byte });
    }
    Some(bytes)
}
