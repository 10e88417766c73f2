//! The bodies that a sender may have signed, given the one that reached us.

use super::diagnosis::{Cause, Diagnosis};
use super::search::Search;
use super::{forms, reformat, wrappings};
use crate::document::BOM;
use crate::encoding::Encoding;

const RAW_BYTES: &str = "Pass the raw bytes of the request, before anything parses or rewrites them.";

pub(super) fn find(body: &[u8], search: &mut Search) -> Option<Diagnosis> {
    if search.body(&[BOM, body].concat()) {
        let message = format!("The body began with a byte-order mark, which decoding it as text removed. {RAW_BYTES}");
        return Some(Cause::BomStripped.because(message));
    }
    let text = str::from_utf8(body).ok()?;
    if Encoding::Base64.decode(text.trim_ascii()).is_some_and(|decoded| search.body(&decoded)) {
        let message = "The body is still base64. Decode it first: on Lambda, when `isBase64Encoded` is true.";
        return Some(Cause::BodyBase64.because(message));
    }
    if other_line_endings(text).iter().any(|variant| variant != text && search.body(variant.as_bytes())) {
        let message = format!("The body's line ends were changed, added or trimmed. {RAW_BYTES}");
        return Some(Cause::LineEndings.because(message));
    }
    let how = if let Some(how) = wrappings::find(text, search) {
        how
    } else if serde_json::from_str::<&serde_json::value::RawValue>(text).is_err() {
        if !forms::matches(text, search) {
            return None;
        }
        "The form was parsed and encoded again, with other escapes"
    } else if let Some(original) = reformat::find(text, search) {
        &format!("The JSON was parsed and written out again; the sender signed it {original}")
    } else if forms::matches(&forms::from_json(text)?, search) {
        "The form was parsed and written out as JSON"
    } else {
        return None;
    };
    Some(Cause::BodyReformatted.because(format!("{how}. {RAW_BYTES}")))
}

fn other_line_endings(text: &str) -> Vec<String> {
    let lf = text.replace("\r\n", "\n");
    let trimmed = lf.trim_end_matches('\n');
    let mut variants = vec![format!("{text}\n"), format!("{text}\r\n"), text.trim_end_matches(['\r', '\n']).to_owned()];
    for variant in [lf.clone(), trimmed.to_owned(), format!("{trimmed}\n")] {
        variants.extend([variant.replace('\n', "\r\n"), variant]);
    }
    variants
}
