//! Bodies that the sender compressed.

use crate::hash::CRC32;
use crate::limits::MAX_UNVERIFIED_INFLATED_BYTES;
#[cfg(feature = "js-node")]
use crate::node::inflate_into;
use crate::request::incoming::Incoming;
use crate::{Code, Error};

/// The two bytes that mark gzip, and its one method of compression.
const MAGIC: &[u8] = &[0x1f, 0x8b, 8];

/// The most that deflate can make of one byte.
const MAX_RATIO: usize = 1032;

/// The message for a mismatch that compression may explain.
pub(super) fn cause_of(refusal: &Error, incoming: &Incoming) -> Option<&'static str> {
    if refusal.code() != Code::SignatureMismatch || !is_declared(incoming) {
        return None;
    }
    match inflated_size(incoming) {
        None => Some(
            "No signature matches, and the body is not the gzip that its header declares. If something such as \
             express.raw() inflates it first, pass the bytes as they arrived.",
        ),
        Some(size) if size > MAX_UNVERIFIED_INFLATED_BYTES => Some(
            "No signature matches the gzipped bytes, and they inflate to over 1 MiB, which is too much to try. If the \
             sender signs before it compresses, turn its compression off.",
        ),
        Some(_) => None,
    }
}

fn is_declared(incoming: &Incoming) -> bool {
    let names_gzip = |value: &str| ["gzip", "x-gzip"].iter().any(|name| name.eq_ignore_ascii_case(value));
    incoming.header("content-encoding").is_some_and(names_gzip)
}

/// The size that a gzipped body's last four bytes declare, which lets a limit refuse it before any work is done.
pub(super) fn inflated_size(incoming: &Incoming) -> Option<usize> {
    if !is_declared(incoming) || !incoming.bytes().starts_with(MAGIC) {
        return None;
    }
    let size = u32::from_le_bytes(*incoming.bytes().last_chunk()?) as usize;
    (size / MAX_RATIO <= incoming.bytes().len()).then_some(size)
}

/// `None` unless the body is one whole gzip member of `size` bytes. Other readers would go on to a second member.
pub(crate) fn inflate(body: &[u8], size: usize) -> Option<Vec<u8>> {
    let (deflated, trailer) = after_header(body)?.split_last_chunk::<8>()?;
    let mut inflated = vec![0; size];
    let is_whole = inflate_into(deflated, &mut inflated);
    (is_whole && trailer.starts_with(&CRC32.checksum(&inflated).to_le_bytes())).then_some(inflated)
}

/// False unless `deflated` is one whole stream that fills `output`.
#[cfg(not(feature = "js-node"))]
fn inflate_into(deflated: &[u8], output: &mut [u8]) -> bool {
    use miniz_oxide::inflate::TINFLStatus;
    use miniz_oxide::inflate::core::inflate_flags::TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
    use miniz_oxide::inflate::core::{DecompressorOxide, decompress};

    let mut decoder = Box::<DecompressorOxide>::default();
    let outcome = decompress(&mut decoder, deflated, output, 0, TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF);
    outcome == (TINFLStatus::Done, deflated.len(), output.len())
}

/// What follows the header, if the body starts as gzip does.
pub(crate) fn deflated_part(body: &[u8]) -> Option<&[u8]> {
    if body.starts_with(MAGIC) { after_header(body) } else { None }
}

/// Passes over the fixed header and the optional fields that its flags announce (RFC 1952, 2.3).
fn after_header(body: &[u8]) -> Option<&[u8]> {
    let (header, mut rest) = body.split_first_chunk::<10>()?;
    let [has_checksum, has_extra, has_name, has_comment] = [2, 4, 8, 16].map(|flag| header[3] & flag != 0);
    if has_extra {
        rest = rest.get(2 + usize::from(u16::from_le_bytes(*rest.first_chunk()?))..)?;
    }
    for _ in 0..u8::from(has_name) + u8::from(has_comment) {
        rest = &rest[memchr::memchr(0, rest)? + 1..];
    }
    rest.get(if has_checksum { 2 } else { 0 }..)
}
