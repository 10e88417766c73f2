//! A message as the API shows it, and which of them a listing asks for.

use chrono::{DateTime, SecondsFormat};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

use super::ask::fields_of;
use super::input;
use crate::relay::carried::Note;
use crate::relay::cursor::MAX_SEQ;
use crate::relay::delivery::{Delivery, Status};
use crate::relay::fields::Fields;
use crate::relay::{Result, Seq};

/// What a message has that an event has no column for.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MessageNote {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub channels: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Option<Vec<String>>,
    /// Of a message with an event id: the hash of its Idempotency-Key, which tells a repeat from a clash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_hash: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MessageView {
    pub id: String,
    pub event_type: Option<String>,
    pub event_id: Option<String>,
    pub channels: Option<Vec<String>>,
    pub tags: Option<Vec<String>>,
    pub timestamp: Option<String>,
    pub payload: Box<RawValue>,
    #[serde(flatten)]
    pub more: Map<String, Value>,
}

/// Of a delivery or an attempt, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum MessageStatus {
    Success,
    Canceled,
    Pending,
    Sending,
    Fail,
}

pub struct MessageFilter {
    /// The moments that it lies strictly between.
    pub after: Seq,
    pub before: Seq,
    pub event_types: Option<Vec<String>>,
    pub channel: Option<String>,
    pub tag: Option<String>,
    pub status: Option<MessageStatus>,
    /// The last attempt failed, whether or not there are more to come.
    pub only_failing: bool,
    pub with_content: bool,
}

impl Note for MessageNote {
    const START: &str = ":message ";
}

impl MessageStatus {
    const BY_NUMBER: [Self; 5] = [Self::Success, Self::Pending, Self::Fail, Self::Sending, Self::Canceled];

    pub fn of(status: Status, stored: Option<&Delivery>) -> Self {
        match status {
            Status::Delivered => Self::Success,
            Status::Failed => Self::Fail,
            Status::Cancelled | Status::Unrouted => Self::Canceled,
            Status::Pending | Status::Parked if stored.and_then(Delivery::last_attempt).is_some() => Self::Sending,
            Status::Pending | Status::Parked => Self::Pending,
        }
    }

    pub fn fields(self) -> Map<String, Value> {
        fields_of(json!({ "status": Self::BY_NUMBER.iter().position(|status| *status == self), "statusText": self }))
    }
}

impl MessageFilter {
    pub fn take(query: &mut Fields) -> Result<Self> {
        let status = input::query_number(query, "status", &[0, 1, 2, 3, 4])?;
        Ok(Self {
            after: input::moment(query, "after")?.unwrap_or(0),
            before: input::moment(query, "before")?.unwrap_or(MAX_SEQ),
            event_types: query.text("event_types")?.map(|list| list.split(',').map(|one| one.trim().into()).collect()),
            channel: query.text("channel")?,
            tag: query.text("tag")?,
            status: status.map(|number| MessageStatus::BY_NUMBER[usize::from(number)]),
            only_failing: input::query_flag(query, "failing")?.unwrap_or(false),
            with_content: input::query_flag(query, "with_content")?.unwrap_or(true),
        })
    }

    /// The note takes a statement to read, so it is asked for only if need be.
    pub fn includes(&self, event_type: Option<&String>, note: impl FnOnce() -> Result<MessageNote>) -> Result<bool> {
        if self.event_types.as_ref().is_some_and(|types| event_type.is_none_or(|own| !types.contains(own))) {
            return Ok(false);
        }
        if self.channel.is_none() && self.tag.is_none() {
            return Ok(true);
        }
        let MessageNote { channels, tags, .. } = note()?;
        let is_among = |wanted: &Option<String>, list: Option<Vec<String>>| {
            wanted.as_ref().is_none_or(|wanted| list.is_some_and(|list| list.contains(wanted)))
        };
        Ok(is_among(&self.channel, channels) && is_among(&self.tag, tags))
    }
}

/// No two messages of an application have the same one, so `after` the last that was seen leaves none out.
pub fn timestamp(seq: Seq) -> Option<String> {
    let format = if seq % 1000 == 0 { SecondsFormat::Millis } else { SecondsFormat::Micros };
    DateTime::from_timestamp_micros(seq).map(|time| time.to_rfc3339_opts(format, true))
}

/// SDKs take a payload for an object, so a raw one that is anything else is wrapped. `None` if it was not asked for.
pub fn payload_view(body: Option<&[u8]>) -> Result<Box<RawValue>> {
    let body = body.unwrap_or(b"{}");
    match serde_json::from_slice::<Box<RawValue>>(body) {
        Ok(object) if object.get().starts_with('{') => Ok(object),
        _ => Ok(to_raw_value(&json!({ "raw": String::from_utf8_lossy(body) }))?),
    }
}
