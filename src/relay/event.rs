//! An event on its way into a shard, and as a shard shows it afterwards.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::carried::{Note, ShownHeaders};
use super::delivery::{DeliveryView, Status};
use super::placement::ShardName;
use super::text::format_time;
use super::{Millis, Seq};
use crate::email::Email;
use crate::email::heading::Heading;

/// A multiple of three, so that the parts of a larger body can be joined in base64.
pub const EXPORTED_PART_BYTES: usize = 768 * 1024;

/// What a filter asks about an event, beyond its source, time and status.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Labels {
    #[serde(rename = "type")]
    pub event_type: Option<String>,
    pub subject: Option<String>,
    pub sender_id: Option<String>,
    pub email: Option<Email>,
    #[serde(skip_serializing_if = "Heading::is_empty")]
    pub heading: Heading,
}

/// The events of one request that belong in one shard, which stores all of them or none. Their bodies travel beside it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Deposit {
    pub shard: ShardName,
    pub layout: u16,
    /// The layouts in which the Worker has looked for copies.
    pub checked: BTreeSet<u16>,
    /// From the first release's Worker: a token to claim, with the dedup key that it came with.
    #[serde(rename = "nonce", skip_serializing_if = "Option::is_none")]
    pub claim: Option<(String, String)>,
    pub content_type: Option<String>,
    pub headers: BTreeMap<String, String>,
    /// Earlier releases' Workers leave this out.
    pub shown_headers: Option<ShownHeaders>,
    pub events: Vec<NewEvent>,
    /// For an application.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub publication: Option<Publication>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NewEvent {
    pub key: String,
    pub labels: Labels,
    pub occurred_at: Option<Millis>,
    pub size: usize,
}

/// A shard's answer to a deposit.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Receipt {
    /// `None` if nothing was stored, because a layout is live in which the Worker had not looked.
    pub accepted: Option<usize>,
    pub layouts: BTreeSet<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub published: Option<Published>,
}

/// What a deposit says of its one event, where that is a message.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Publication {
    /// As the path had it. The object may have been found by a uid that is no longer its own.
    pub application: String,
    pub channels: Option<Vec<String>>,
    pub only_for: Option<String>,
    pub key_hash: String,
    /// The key, if its sender chose it, and so may use it again another day.
    pub chosen_key: Option<String>,
}

/// What a receipt says of a message.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Published {
    pub id: String,
    pub seq: Seq,
    pub is_repeat: bool,
}

/// `Time` is milliseconds between objects, and text in the API.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredEvent<Time = Millis> {
    pub id: String,
    pub source: String,
    pub dedup_key: String,
    #[serde(flatten)]
    pub labels: Labels,
    pub received_at: Time,
    pub occurred_at: Option<Time>,
    pub content_type: Option<String>,
    pub size: usize,
    pub status: Status,
    /// By name, for deleted endpoints too.
    #[serde(default)]
    pub status_by_endpoint: BTreeMap<String, Status>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub erased: bool,
}

/// An event's body for an export, or a part of a large one.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ExportedBody {
    /// Those that go along to endpoints.
    pub headers: BTreeMap<String, String>,
    pub text: BodyText,
    pub goes_on_at: Option<usize>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum BodyText {
    Utf8(String),
    Base64(String),
}

/// One event as the API shows it.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EventDetail {
    #[serde(flatten)]
    pub event: StoredEvent<String>,
    /// The first release's shards leave this out.
    #[serde(default = "post")]
    pub method: String,
    pub query: Option<String>,
    /// Those that go along to endpoints.
    pub headers: BTreeMap<String, String>,
    /// All that are kept of the sender's request. Earlier releases kept only those that go along.
    pub request_headers: Option<BTreeMap<String, String>>,
    #[serde(default)]
    pub request_headers_truncated: bool,
    pub deliveries: Vec<DeliveryView>,
    #[serde(flatten)]
    pub filtering: Filtering,
}

/// What endpoints' filters made of an event when it arrived, by the endpoints' names.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Filtering {
    pub filtered_out: Vec<String>,
    pub filter_errors: BTreeMap<String, String>,
}

impl Note for Filtering {
    const START: &str = ":filters ";
}

impl Labels {
    /// Those whom an email event is about or, if it does not say, may be about.
    pub fn addresses(&self) -> impl Iterator<Item = &String> {
        self.email.iter().flat_map(|email| &email.recipients).chain(&self.heading.addressees)
    }
}

impl Deposit {
    pub fn body_bytes(&self) -> usize {
        self.events.iter().map(|event| event.size).sum()
    }
}

impl StoredEvent {
    pub fn view(self) -> StoredEvent<String> {
        StoredEvent {
            id: self.id,
            source: self.source,
            dedup_key: self.dedup_key,
            labels: self.labels,
            received_at: format_time(self.received_at).unwrap_or_default(),
            occurred_at: self.occurred_at.and_then(format_time),
            content_type: self.content_type,
            size: self.size,
            status: self.status,
            status_by_endpoint: self.status_by_endpoint,
            erased: self.erased,
        }
    }
}

fn post() -> String {
    "POST".into()
}
