//! An email message, pieced together from its events in every shard.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Millis;
use super::event::StoredEvent;
use super::text::{address, format_time};
use crate::email::{self, Email, Kind};

pub const MAX_TIMELINE_EVENTS: usize = 200;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TimelineEvent {
    #[serde(flatten)]
    pub event: StoredEvent,
    /// The shard has more events about this one's message than it read.
    #[serde(default)]
    pub is_sample: bool,
    /// How many more it named before it was narrowed to one.
    #[serde(default)]
    pub other_recipients: usize,
}

/// One message to one of its recipients.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Addressed {
    pub message_id: String,
    /// In lower case.
    pub recipient: String,
}

/// The events of a message, or those about one of its recipients, by their own times.
pub struct Timeline(Vec<TimelineEvent>);

impl TimelineEvent {
    pub fn new(event: StoredEvent, is_sample: bool) -> Self {
        Self { event, is_sample, other_recipients: 0 }
    }

    /// Else a page about a send to many would hold every address once for each of them.
    pub fn narrowed_to(mut self, recipient: &str) -> Self {
        let labels = &mut self.event.labels;
        labels.heading.addressees.retain(|named| address(named) == recipient);
        if let Some(email) = &mut labels.email {
            self.other_recipients = email.recipients.extract_if(.., |named| address(named) != recipient).count();
        }
        self
    }
}

impl Timeline {
    pub fn of(mut events: Vec<TimelineEvent>) -> Self {
        // Events of one instant go by kind, so that the order of their arrival never shows.
        events.sort_by_cached_key(|TimelineEvent { event, .. }| {
            (time(event), event.labels.email.as_ref().map(|email| email.kind), event.dedup_key.clone())
        });
        Self(events)
    }

    pub fn events(&self) -> impl DoubleEndedIterator<Item = &StoredEvent> {
        self.0.iter().map(|found| &found.event)
    }

    /// From the events that name the recipient. Only if none does, from those that may be about them.
    pub fn status_for(&self, recipient: &str) -> Option<Kind> {
        status_for(recipient, self.emails().filter(|email| names(email, recipient)))
            .or_else(|| email::status(self.emails()))
    }

    pub fn message_view(&self, id: &str) -> Option<Value> {
        let mut by_recipient = BTreeMap::<String, Vec<&Email>>::new();
        for email in self.emails() {
            for recipient in &email.recipients {
                by_recipient.entry(address(recipient)).or_default().push(email);
            }
        }
        let mut outcomes = BTreeMap::<Kind, usize>::new();
        for status in by_recipient.iter().filter_map(|(to, emails)| status_for(to, emails.iter().copied())) {
            *outcomes.entry(status).or_default() += 1;
        }
        let mut shared_tags = self.tags();
        if by_recipient.len() > 1 {
            // A late bounce often comes without any.
            let tagged = Vec::from_iter(self.emails().filter(|email| !email.tags.is_empty()));
            shared_tags.retain(|name, value| tagged.iter().all(|email| email.tags.get(*name) == Some(value)));
        }
        let mut view = self.view(email::status(self.emails())?)?;
        view["id"] = json!(id);
        view["recipients"] = json!(Vec::from_iter(by_recipient.keys()));
        view["outcomes"] = json!(outcomes);
        view["sharedTags"] = json!(shared_tags);
        Some(view)
    }

    /// For a timeline that holds only the events which are, or may be, about this recipient.
    pub fn recipient_view(&self, recipient: &str) -> Option<Value> {
        let status = self.status_for(recipient)?;
        let deciding = self.emails().filter(|email| email.kind == status);
        let mut view = self.view(status)?;
        view["messageId"] = json!(self.emails().next()?.message_id);
        view["recipient"] = json!(recipient);
        view["certain"] = json!(self.emails().any(|email| names(email, recipient)));
        view["reason"] = json!(deciding.filter_map(|email| email.reason.as_ref()).last());
        Some(view)
    }

    fn view(&self, status: Kind) -> Option<Value> {
        let step = |TimelineEvent { event, other_recipients, .. }: &TimelineEvent| {
            let Email { kind, recipients, permanent, reason, .. } = event.labels.email.as_ref()?;
            Some(json!({
                "eventId": event.id, "at": format_time(time(event)), "type": event.labels.event_type, "kind": kind,
                "recipients": recipients, "recipientCount": recipients.len() + other_recipients,
                "permanent": permanent, "reason": reason,
            }))
        };
        Some(json!({
            "source": self.events().next()?.source,
            "status": status,
            "complete": self.0.iter().all(|found| !found.is_sample),
            "subjectLine": self.events().find_map(|event| event.labels.heading.subject_line.as_ref()),
            "tags": self.tags(),
            "updatedAt": format_time(time(self.events().next_back()?)),
            "timeline": Value::from_iter(self.0.iter().take(MAX_TIMELINE_EVENTS).filter_map(step)),
            "timelineTruncated": self.0.len() > MAX_TIMELINE_EVENTS || self.0.iter().any(|found| found.is_sample),
        }))
    }

    fn emails(&self) -> impl Iterator<Item = &Email> {
        self.events().filter_map(|event| event.labels.email.as_ref())
    }

    fn tags(&self) -> BTreeMap<&String, &String> {
        self.emails().flat_map(|email| &email.tags).collect()
    }
}

/// As if the message had gone to nobody else: a soft bounce is overcome once this recipient has it.
fn status_for<'a>(recipient: &str, emails: impl Iterator<Item = &'a Email>) -> Option<Kind> {
    let narrowed = |&Email { kind, permanent, .. }: &Email| Email {
        message_id: None,
        kind,
        recipients: vec![recipient.into()],
        permanent,
        reason: None,
        tags: BTreeMap::new(),
    };
    email::status(Vec::from_iter(emails.map(narrowed)).iter())
}

fn names(email: &Email, recipient: &str) -> bool {
    email.recipients.iter().any(|named| address(named) == recipient)
}

fn time(event: &StoredEvent) -> Millis {
    event.occurred_at.unwrap_or(event.received_at)
}
