//! An event on its way into a shard, and as a shard shows it afterwards.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Millis;
use super::delivery::{DeliveryView, Status};
use super::placement::ShardName;
use super::text::format_time;
use crate::email::Email;

/// What a filter asks about an event, beyond its source, time and status.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Labels {
    #[serde(rename = "type")]
    pub event_type: Option<String>,
    pub subject: Option<String>,
    pub sender_id: Option<String>,
    pub email: Option<Email>,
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
    pub events: Vec<NewEvent>,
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
}

/// `Time` is milliseconds between objects, and text in the API.
#[derive(Debug, Serialize, Deserialize)]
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
}

/// One event as the API shows it.
#[derive(Debug, Serialize, Deserialize)]
pub struct EventDetail {
    #[serde(flatten)]
    pub event: StoredEvent<String>,
    /// The first release's shards leave this out.
    #[serde(default = "post")]
    pub method: String,
    pub query: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub deliveries: Vec<DeliveryView>,
}

impl Deposit {
    pub fn body_bytes(&self) -> usize {
        self.events.iter().map(|event| event.size).sum()
    }
}

impl StoredEvent {
    pub fn view(self) -> StoredEvent<String> {
        let Self { id, source, dedup_key, labels, received_at, occurred_at, content_type, size, status } = self;
        let (received_at, occurred_at) =
            (format_time(received_at).unwrap_or_default(), occurred_at.and_then(format_time));
        StoredEvent { id, source, dedup_key, labels, received_at, occurred_at, content_type, size, status }
    }
}

fn post() -> String {
    "POST".into()
}
