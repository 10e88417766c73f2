//! A message on its way into its application's log.
//!
//! SDKs send an Idempotency-Key with every message, and keeping an answer under each would add half to the rows that a
//! message writes. So the key, or the message's event id, is its dedup key, and the row itself is the record.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::errors::not_supported;
use super::input;
use super::message::{MessageNote, MessageView, payload_view, timestamp};
use super::profile::{about_headers, check_header_name};
use crate::relay::carried::ShownHeaders;
use crate::relay::event::{Deposit, Labels, NewEvent, Publication, Published};
use crate::relay::fields::Fields;
use crate::relay::parcel::TEST_HEADER;
use crate::relay::placement::ShardName;
use crate::relay::text::{clip, short_hash};
use crate::relay::{Result, extra_headers, invalid};

/// A payload of 1 MiB, as Svix allows, and the other fields.
pub const MAX_REQUEST_BYTES: usize = (1024 + 64) * 1024;

/// How SDKs begin a key that they make for one call, with a UUID. Such a key never comes with another message.
pub const GENERATED_KEY: &str = "auto_";
const GENERATED_KEY_BYTES: usize = GENERATED_KEY.len() + 36;

const MAX_CHANNELS: usize = 5;
const MAX_TAGS: usize = 5;
const MAX_HEADER_BYTES: usize = 4096;

pub struct NewMessage<'a> {
    pub event_type: String,
    pub event_id: Option<String>,
    pub note: MessageNote,
    pub body: Cow<'a, [u8]>,
    headers: BTreeMap<String, String>,
    /// The fields of an application to make, if the one in the path does not exist.
    pub application: Option<Map<String, Value>>,
    /// The one endpoint that a test is for.
    only_for: Option<String>,
}

impl<'a> NewMessage<'a> {
    /// The payload keeps its very bytes.
    pub fn parse(request: &'a [u8]) -> Result<Self> {
        let request = request.strip_prefix("\u{feff}".as_bytes()).unwrap_or(request);
        let not_json = |error| invalid!("The body is not a JSON object: {}.", clip(&format!("{error}"), 200));
        let mut raw: BTreeMap<String, &RawValue> = serde_json::from_slice(request).map_err(not_json)?;
        let payload = raw.remove("payload").map(RawValue::get);
        let parsed = raw.into_iter().map(|(name, value)| Ok((name, serde_json::from_str(value.get())?)));
        let mut fields = Fields::from(parsed.collect::<Result<Map<_, _>, _>>().map_err(not_json)?);
        if fields.value("deliverAt").is_some() {
            return Err(not_supported("deliverAt"));
        }
        let mut extras =
            Fields::from(fields.take::<Map<_, _>>("transformationsParams", "an object")?.unwrap_or_default());
        let body = match extras.take::<String>("rawPayload", "text")? {
            Some(text) => text.into_bytes().into(),
            None if input::required("payload", payload)?.starts_with('{') => {
                payload.unwrap_or_default().as_bytes().into()
            }
            None => return Err(invalid!("`payload` must be a JSON object.")),
        };
        let (channels, tags) =
            (input::labels(&mut fields, "channels", MAX_CHANNELS)?, input::labels(&mut fields, "tags", MAX_TAGS)?);
        Ok(Self {
            event_type: input::required("eventType", input::label(&mut fields, "eventType")?)?,
            event_id: input::label(&mut fields, "eventId")?,
            note: MessageNote { channels, tags, key_hash: None },
            body,
            headers: headers(extras.take("headers", "an object of names and text")?.unwrap_or_default())?,
            application: fields.take("application", "an object")?,
            only_for: None,
        })
    }

    pub fn test(event_type: String, payload: &Value, endpoint: String) -> Self {
        Self {
            event_type,
            event_id: None,
            note: MessageNote::default(),
            body: payload.to_string().into_bytes().into(),
            headers: [(TEST_HEADER.into(), "true".into())].into(),
            application: None,
            only_for: Some(endpoint),
        }
    }

    pub fn deposit(&self, shard: ShardName, application: &str, key: &str) -> Deposit {
        let is_generated = key.starts_with(GENERATED_KEY) && key.len() == GENERATED_KEY_BYTES;
        let (key_hash, mut headers) = (short_hash(key), self.headers.clone());
        let dedup_key = match &self.event_id {
            Some(id) if is_generated || id == key => key_of_event_id(id),
            _ => key_of_request(&key_hash),
        };
        let note = MessageNote { key_hash: self.event_id.as_ref().map(|_| key_hash.clone()), ..self.note.clone() };
        let labels =
            Labels { event_type: Some(self.event_type.clone()), sender_id: self.event_id.clone(), ..Labels::default() };
        Deposit {
            shard,
            layout: 1,
            checked: [1].into(),
            claim: None,
            content_type: headers.remove("content-type").or_else(|| Some("application/json".into())),
            headers,
            shown_headers: (note != MessageNote::default()).then(|| ShownHeaders::default().with_note(&note)),
            events: vec![NewEvent { key: dedup_key, labels, occurred_at: None, size: self.body.len() }],
            publication: Some(Publication {
                application: application.into(),
                channels: note.channels,
                only_for: self.only_for.clone(),
                key_hash,
                chosen_key: (!is_generated).then(|| key.into()),
            }),
        }
    }

    pub fn view(self, Published { id, seq, .. }: Published, with_content: bool) -> Result<MessageView> {
        Ok(MessageView {
            id,
            payload: payload_view(with_content.then_some(&self.body))?,
            event_type: Some(self.event_type),
            event_id: self.event_id,
            channels: self.note.channels,
            tags: self.note.tags,
            timestamp: timestamp(seq),
            more: Map::new(),
        })
    }
}

pub fn key_of_event_id(id: &str) -> String {
    ["message:id:", id].concat()
}

pub fn key_of_request(key_hash: &str) -> String {
    ["message:key:", key_hash].concat()
}

fn headers(given: BTreeMap<String, String>) -> Result<BTreeMap<String, String>> {
    if given.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>() > MAX_HEADER_BYTES {
        return Err(invalid!("`headers` can take {MAX_HEADER_BYTES} bytes at most."));
    }
    let checked = |(name, value): (&String, &String)| match name.trim().to_ascii_lowercase() {
        name if name == "content-type" => Ok((name.clone(), extra_headers::checked_value(&name, value)?)),
        name => check_header_name(&name).and_then(|()| extra_headers::header(&name, value)),
    };
    given.iter().map(checked).collect::<Result<_>>().map_err(about_headers)
}
