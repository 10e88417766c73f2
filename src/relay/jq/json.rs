//! Reads JSON within limits that jaq's reader lacks. Numbers keep their digits.

use jaq_json::{Error, Val};
use jaq_std::ValT;
use serde::de::IgnoredAny;

use super::meter::{MAX_DEPTH, MAX_DIGITS};

/// Each takes some tens of bytes of memory, however short its text.
const MAX_VALUES: usize = 100_000;

/// The error ends a sentence that starts with what was read.
pub fn parse(text: &str) -> Result<Val, String> {
    // jaq's reader takes more than JSON, such as comments, which `check_limits` would misread.
    if !is_json(text) {
        return Err("is not JSON".into());
    }
    parse_valid(text)
}

/// For a text that is known to be JSON.
pub fn parse_valid(text: &str) -> Result<Val, String> {
    check_limits(text.as_bytes())?;
    jaq_json::read::parse_single(text.as_bytes()).map_err(|_| "has half of a UTF-16 pair in a string".into())
}

pub fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

pub fn text_of(value: &Val) -> Result<&str, Error> {
    str::from_utf8(value.try_as_utf8_bytes()?).map_err(Error::str)
}

fn check_limits(json: &[u8]) -> Result<(), String> {
    let (mut depth, mut values, mut digits, mut bytes) = (0, 0, 0, json.iter());
    while let Some(byte) = bytes.next() {
        digits = if matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-') { digits + 1 } else { 0 };
        match byte {
            b'"' => {
                while bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(&b'\\') {
                    bytes.next();
                }
            }
            b'[' | b'{' => (depth, values) = (depth + 1, values + 1),
            b']' | b'}' => depth -= 1,
            b',' => values += 1,
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Err(format!("is nested more than {MAX_DEPTH} levels deep"));
        } else if values > MAX_VALUES {
            return Err(format!("has more than {MAX_VALUES} values"));
        } else if digits > MAX_DIGITS {
            return Err(format!("has a number of more than {MAX_DIGITS} digits"));
        }
    }
    Ok(())
}
