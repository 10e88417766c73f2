//! Hashes of what a request says, without what may differ between its attempts.

use std::collections::BinaryHeap;

use sha2::{Digest as _, Sha256};

use crate::document::{Document, Multipart};
use crate::verify::incoming::Incoming;
use crate::verify::{Digest, Encoding, Hash};

/// What a signed token is bound to: every byte of the body but a multipart boundary, which a retry may choose anew.
pub(crate) fn hash(incoming: &Incoming) -> String {
    let (kind, digest) = match incoming.multipart() {
        Some(multipart) => ("parts-sha256:", of_parts(&multipart, &[])),
        None => ("sha256:", whole(incoming)),
    };
    [kind, &Encoding::Hex.encode(digest.as_bytes())].concat()
}

pub(super) fn whole(incoming: &Incoming) -> Digest {
    let body = incoming.request.body;
    let hosted = if body.size() > 0 { body.host_digest(Hash::Sha256, [&[], &[]], &[]) } else { None };
    hosted.unwrap_or_else(|| Hash::Sha256.digest(&[incoming.content()]))
}

/// Each part after its length, so that no bytes can move from one part to the next.
pub(super) fn of_parts(multipart: &Multipart, volatile: &[&str]) -> Digest {
    let mut hash = Sha256::new();
    for part in multipart.parts() {
        if !Multipart::text_field(part).is_some_and(|(name, _)| is_volatile(volatile, &name)) {
            hash.update((part.len() as u64).to_be_bytes());
            hash.update(part);
        }
    }
    Digest::new(&hash.finalize())
}

/// In JSON, the text with the volatile values cut out; in a form, the other fields, encoded afresh.
pub(super) fn without_volatile(volatile: &[&str], incoming: &Incoming) -> Option<Digest> {
    volatile.first()?;
    match incoming.document() {
        Document::Json(json) => {
            let spans = volatile.iter().filter_map(|pointer| json.get(pointer)).map(|value| json.span(value.raw));
            let cuts = BinaryHeap::from_iter(spans.map(|span| (span.start, span.end))).into_sorted_vec();
            let (mut kept, mut from) = (Vec::new(), 0);
            for (start, end) in cuts.into_iter().chain([(json.raw.len(), 0)]) {
                kept.push(json.raw.as_bytes().get(from..start)?);
                from = end;
            }
            Some(Hash::Sha256.digest(&kept))
        }
        // Multipart bytes under another content type: its files are not among its fields.
        Document::Form(_) if incoming.bytes().starts_with(b"--") => None,
        Document::Form(form) => {
            let kept = form.fields.iter().filter(|(name, _)| !is_volatile(volatile, name));
            let encoded = form_urlencoded::Serializer::new(String::new()).extend_pairs(kept).finish();
            Some(Hash::Sha256.digest(&[encoded.as_bytes()]))
        }
        Document::Opaque => None,
    }
}

fn is_volatile(volatile: &[&str], field: &str) -> bool {
    volatile.iter().any(|pointer| pointer[1..] == *field)
}
