//! Which events a listing or a replay is about.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::delivery::Status;
use super::event::Labels;
use super::fields::Fields;
use super::text::{address, format_time, label, matches, parse_time};
use super::{Millis, Problem, invalid};
use crate::email::{Email, Kind};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Filter {
    pub source: Option<String>,
    #[serde(rename = "type")]
    pub event_type: Option<String>,
    pub status: Option<Status>,
    pub endpoint: Option<String>,
    pub subject: Option<String>,
    pub sender_id: Option<String>,
    pub from: Option<Millis>,
    pub to: Option<Millis>,
    pub message_id: Option<String>,
    pub recipient: Option<String>,
    pub tag: Option<String>,
}

impl Filter {
    pub fn take(fields: &mut Fields) -> Result<Self, Problem> {
        let statuses = "pending, parked, delivered, failed or unrouted";
        let status = fields.take_if("status", statuses, |status| *status != Status::Cancelled)?;
        let mut text = |name| Ok::<_, Problem>(fields.text(name)?.filter(|text| !text.is_empty()).map(label));
        let time = |name, text: Option<String>| {
            let expected = || invalid!("`{name}` must be a time such as 2027-01-31T12:00:00Z, or a date.");
            text.map(|text| parse_time(&text).ok_or_else(expected)).transpose()
        };
        // A provider's labels without values are tags whose value is empty.
        let tag = |text: String| {
            text.split_once('=').map_or_else(|| tag_text(&text, ""), |(name, value)| tag_text(name, value))
        };
        Ok(Self {
            source: text("source")?,
            event_type: text("type")?,
            status,
            endpoint: text("endpoint")?,
            subject: text("subject")?,
            sender_id: text("senderId")?,
            from: time("from", text("from")?)?,
            to: time("to", text("to")?)?,
            message_id: text("messageId")?.map(|text| message_id(&text)),
            recipient: text("recipient")?.map(|text| address(&text)),
            tag: text("tag")?.map(tag),
        })
    }

    pub fn includes_source(&self, source: &str) -> bool {
        self.source.as_ref().is_none_or(|wanted| wanted == source)
    }

    pub fn includes(&self, labels: &Labels) -> bool {
        let equal = |wanted: &Option<String>, found: &Option<String>| wanted.is_none() || wanted == found;
        self.event_type.as_ref().is_none_or(|pattern| matches(pattern, labels.event_type.as_deref().unwrap_or("")))
            && equal(&self.subject, &labels.subject)
            && equal(&self.sender_id, &labels.sender_id)
            && self.terms().all(|term| labels.email.as_ref().is_some_and(|email| email_terms(email).contains(&term)))
    }

    /// The `email_terms` that an event must have, the most telling first.
    pub fn terms(&self) -> impl Iterator<Item = String> {
        let terms = [("m", &self.message_id), ("t", &self.tag), ("r", &self.recipient)];
        terms.into_iter().filter_map(|(kind, value)| Some(format!("{kind}:{}", value.as_ref()?)))
    }

    /// As the API takes it.
    pub fn view(&self) -> Value {
        let mut view = json!(self);
        view["from"] = json!(self.from.and_then(format_time));
        view["to"] = json!(self.to.and_then(format_time));
        view.as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null())
            .map(|(k, v)| (k, v.clone()))
            .collect()
    }
}

/// What an email event is found by. These are stored, so their form can never change.
pub fn email_terms(email: &Email) -> Vec<String> {
    let message = email.message_id.iter().map(|id| message_term(id));
    let recipients = email.recipients.iter().map(|recipient| format!("r:{}", address(recipient)));
    let tags = email.tags.iter().map(|(name, value)| format!("t:{}", tag_text(name, value)));
    let mishap = email.message_id.as_ref().and_then(|id| mishap_term(id, email.kind, email.permanent));
    message.chain(recipients).chain(tags).chain(mishap).collect()
}

pub fn message_term(message_id: &str) -> String {
    format!("m:{message_id}")
}

/// The events that decide a message's status whatever else happened to it get a term of their own, so that they are
/// found even among more events than can be read. They are rare, so the extra row costs little.
pub fn mishap_terms(message_id: &str) -> impl Iterator<Item = String> {
    let mishaps = [(Kind::Failed, None), (Kind::Bounced, Some(false)), (Kind::Bounced, None), (Kind::Complained, None)];
    mishaps.into_iter().filter_map(|(kind, permanent)| mishap_term(message_id, kind, permanent))
}

fn mishap_term(message_id: &str, kind: Kind, permanent: Option<bool>) -> Option<String> {
    let prefix = match (kind, permanent) {
        (Kind::Failed, _) => "f",
        (Kind::Bounced, Some(false)) => "s",
        (Kind::Bounced, _) => "b",
        (Kind::Complained, _) => "c",
        _ => return None,
    };
    Some(format!("{prefix}:{message_id}"))
}

/// Without the angle brackets that some providers' sending APIs put around it.
pub fn message_id(text: &str) -> String {
    text.trim().trim_start_matches('<').trim_end_matches('>').into()
}

fn tag_text(name: &str, value: &str) -> String {
    label(format!("{}={}", name.trim(), value.trim()))
}
