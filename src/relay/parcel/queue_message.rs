//! What a Cloudflare Queue gets for an event.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::Parcel;
use crate::Body;
use crate::relay::text::format_time;
use crate::relay::{Result, invalid};

/// Cloudflare allows 128,000, with what it adds itself.
const MAX_MESSAGE_BYTES: usize = 127_800;

/// The body stays text, since parsing it here would round its long numbers.
pub fn of(parcel: &Parcel, body: &dyn Body) -> Result<Vec<u8>> {
    let too_large =
        || invalid!("A queue takes messages of up to 128 KB, and this is larger. A transform can shorten it.");
    if body.size() > MAX_MESSAGE_BYTES {
        return Err(too_large());
    }
    let mut message = json!({
        "id": parcel.webhook_id(),
        "eventId": parcel.id,
        "source": parcel.source,
        "type": parcel.event_type,
        "senderId": parcel.sender_id,
        "subject": parcel.subject,
        "occurredAt": parcel.occurred_at.and_then(format_time),
        "attempt": parcel.attempt_number,
        "stale": parcel.is_stale,
        "test": parcel.is_test(),
        "contentType": parcel.content_type,
        "headers": parcel.headers,
    });
    match str::from_utf8(body.bytes()) {
        Ok(text) => message["body"] = text.into(),
        Err(_) => message["bodyBase64"] = BASE64_STANDARD.encode(body.bytes()).into(),
    }
    Some(serde_json::to_vec(&message)?).filter(|json| json.len() <= MAX_MESSAGE_BYTES).ok_or_else(too_large)
}
