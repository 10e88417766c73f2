//! Reads bodies for an export.

use base64::prelude::{BASE64_STANDARD, Engine as _};

use super::Engine;
use super::tables::{StoredBody, Tables};
use crate::Body;
use crate::relay::event::{BodyText, EXPORTED_PART_BYTES, ExportedBody};
use crate::relay::{Result, Seq};

impl<T: Tables> Engine<T> {
    /// From `start` on. `None` if the event has expired or been erased.
    pub(super) fn exported_body(&self, seq: Seq, start: usize) -> Result<Option<ExportedBody>> {
        let Some(parcel) = self.tables.parcel(seq)?.filter(|parcel| !parcel.is_erased) else { return Ok(None) };
        let (size, mut bytes) = (parcel.body.size(), Vec::new());
        let end = size.min(start + EXPORTED_PART_BYTES);
        while start + bytes.len() < end {
            let slice = parcel.body.slice_from(start + bytes.len())?;
            if slice.is_empty() {
                return Ok(None);
            }
            bytes.extend(slice);
        }
        bytes.truncate(EXPORTED_PART_BYTES);
        let text = match str::from_utf8(&bytes) {
            Ok(text) if size <= EXPORTED_PART_BYTES => BodyText::Utf8(text.into()),
            _ => BodyText::Base64(BASE64_STANDARD.encode(&bytes)),
        };
        Ok(Some(ExportedBody { headers: parcel.headers, text, goes_on_at: (end < size).then_some(end) }))
    }
}
