//! An email message, pieced together from its events in every shard.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Millis;
use super::event::StoredEvent;
use super::text::{address, format_time};
use crate::email::{self, Email};

pub const MAX_TIMELINE_EVENTS: usize = 200;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TimelineEvent {
    #[serde(flatten)]
    pub event: StoredEvent,
    /// The shard has more events about this one's message than it read.
    #[serde(default)]
    pub is_sample: bool,
}

/// The messages that have any events, in the order of `ids`, as the API shows them.
pub fn views(ids: &[String], mut events: Vec<TimelineEvent>) -> Vec<Value> {
    // Events of one instant go by kind, so that the order of their arrival never shows.
    events.sort_by_cached_key(|TimelineEvent { event, .. }| {
        (time(event), event.labels.email.as_ref().map(|email| email.kind), event.dedup_key.clone())
    });
    let mut by_message: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for found in &events {
        if let Some(email @ Email { message_id: Some(id), .. }) = &found.event.labels.email {
            by_message.entry(id).or_default().push((found, email));
        }
    }
    ids.iter().filter_map(|id| view(id, by_message.get(id.as_str())?)).collect()
}

fn view(id: &str, events: &[(&TimelineEvent, &Email)]) -> Option<Value> {
    let emails = || events.iter().map(|(_, email)| *email);
    let recipients: BTreeSet<_> =
        emails().flat_map(|email| &email.recipients).map(|recipient| address(recipient)).collect();
    let tags: BTreeMap<_, _> = emails().flat_map(|email| &email.tags).collect();
    let step = |(TimelineEvent { event, .. }, email): &(&TimelineEvent, &Email)| {
        json!({
            "eventId": event.id, "at": format_time(time(event)), "type": event.labels.event_type, "kind": email.kind,
            "recipients": email.recipients, "permanent": email.permanent, "reason": email.reason,
        })
    };
    Some(json!({
        "id": id,
        "source": events.first()?.0.event.source,
        "status": email::status(emails())?,
        "complete": events.iter().all(|(found, _)| !found.is_sample),
        "recipients": recipients,
        "tags": tags,
        "updatedAt": format_time(time(&events.last()?.0.event)),
        "timeline": Value::from_iter(events.iter().take(MAX_TIMELINE_EVENTS).map(step)),
    }))
}

fn time(event: &StoredEvent) -> Millis {
    event.occurred_at.unwrap_or(event.received_at)
}
