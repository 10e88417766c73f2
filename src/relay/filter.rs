//! Which events a listing or a bulk action is about.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::cursor::MAX_SEQ;
use super::delivery::Status;
use super::event::Labels;
use super::fields::Fields;
use super::patterns::selects;
use super::text::{MAX_LABEL_BYTES, address, format_time, label, parse_time};
use super::{Millis, Problem, Seq, first_seq_at, invalid};
use crate::email::Kind;

const BACKLOG: &str = "backlog";

/// Stands in the place of a text that an erasure searched for.
pub const HIDDEN: &str = "(erased)";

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
    /// A part of it, in lower case.
    pub subject_line: Option<String>,
    /// A part of the body. It is not among what `includes` tests, since that has only the labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contains: Option<String>,
    /// `status=backlog`: a delivery is pending or parked. It is not a `Status`, since a replay's filter is stored, and
    /// an earlier release could not read the registry if it held a status that it did not know.
    pub is_backlog: bool,
    /// For an application's replay: the deliveries whose last attempt failed, whether or not they have attempts left.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_recovery: bool,
    /// For a replay: whether it goes to endpoints that never had the event. If unsaid it does, unless it is of failures.
    pub backfill: Option<bool>,
    /// For a bulk action: only what matched at this time already.
    pub as_of: Option<Millis>,
}

impl Filter {
    pub fn take(fields: &mut Fields) -> Result<Self, Problem> {
        let status_name = fields.value("status");
        let is_backlog = status_name.as_ref().is_some_and(|name| name == BACKLOG);
        let unknown =
            |_| invalid!("`status` must be pending, parked, {BACKLOG}, delivered, failed, cancelled or unrouted.");
        let status = status_name.filter(|_| !is_backlog).map(Status::deserialize).transpose().map_err(unknown)?;
        let contains = fields.text("contains")?.filter(|text| !text.is_empty());
        if contains.as_ref().is_some_and(|text| text.len() > MAX_LABEL_BYTES) {
            return Err(invalid!("`contains` must be text of up to {MAX_LABEL_BYTES} bytes."));
        }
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
            subject_line: text("subjectLine")?.map(|text| text.to_lowercase()),
            contains,
            is_backlog,
            is_recovery: false,
            backfill: None,
            as_of: None,
        })
    }

    /// Earlier releases would ignore these fields, and so replay more than was asked.
    pub fn suits_earlier_releases(&self) -> bool {
        self.subject_line.is_none()
            && self.contains.is_none()
            && !self.is_backlog
            && self.backfill.is_none()
            && self.as_of.is_none()
    }

    pub fn is_for_everything(&self) -> bool {
        let event_type = self.event_type.clone().filter(|pattern| pattern.chars().any(|sign| sign != '*'));
        Self { event_type, ..self.clone() } == Self::default()
    }

    /// The values that may name a person.
    pub fn personal_texts(&self) -> impl Iterator<Item = &String> {
        let Self { contains, subject_line, subject, sender_id, message_id, recipient, tag, .. } = self;
        [contains, subject_line, subject, sender_id, message_id, recipient, tag].into_iter().flatten()
    }

    pub fn hide_personal_texts(&mut self) {
        let Self { contains, subject_line, subject, sender_id, message_id, recipient, tag, .. } = self;
        for text in [contains, subject_line, subject, sender_id, message_id, recipient, tag].into_iter().flatten() {
            *text = HIDDEN.into();
        }
    }

    /// Whether one of its personal texts holds one of the other's.
    pub fn repeats_text_of(&self, other: &Self) -> bool {
        let mut own = self.personal_texts().map(|text| text.to_lowercase());
        own.any(|own| other.personal_texts().any(|text| own.contains(&text.to_lowercase())))
    }

    /// The places in a log that its times lie strictly between.
    pub fn bounds(&self) -> (Seq, Seq) {
        let after = self.from.map_or(0, |from| first_seq_at(from).clamp(1, MAX_SEQ) - 1);
        let to = self.to.into_iter().chain(self.as_of.map(|time| time + 1)).min();
        (after, to.map_or(MAX_SEQ, |to| first_seq_at(to).clamp(0, MAX_SEQ)))
    }

    pub fn allows(&self, status: Status) -> bool {
        if self.is_backlog { status.is_open() } else { self.status.is_none_or(|wanted| wanted == status) }
    }

    pub fn includes_source(&self, source: &str) -> bool {
        self.source.as_ref().is_none_or(|wanted| wanted == source)
    }

    pub fn includes(&self, labels: &Labels) -> bool {
        let equal = |wanted: &Option<String>, found: &Option<String>| wanted.is_none() || wanted == found;
        let is_in_subject_line =
            |part: &String| labels.heading.subject_line.as_ref().is_some_and(|line| line.to_lowercase().contains(part));
        selects(self.event_type.as_slice(), labels.event_type.as_deref().unwrap_or(""))
            && equal(&self.subject, &labels.subject)
            && equal(&self.sender_id, &labels.sender_id)
            && self.terms().all(|term| email_terms(labels).contains(&term))
            && self.subject_line.as_ref().is_none_or(is_in_subject_line)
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
        if self.is_backlog {
            view["status"] = BACKLOG.into();
        }
        for name in ["isBacklog", "backfill", "asOf"] {
            view[name].take();
        }
        view.as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null())
            .map(|(k, v)| (k, v.clone()))
            .collect()
    }
}

/// What an email event is found by. These are stored, so their form can never change.
pub fn email_terms(labels: &Labels) -> Vec<String> {
    let Some(email) = &labels.email else { return Vec::new() };
    let message = email.message_id.iter().map(|id| message_term(id));
    let recipients = labels.addresses().map(|recipient| recipient_term(recipient));
    let tags = email.tags.iter().map(|(name, value)| format!("t:{}", tag_text(name, value)));
    let mishap = email.message_id.as_ref().and_then(|id| mishap_term(id, email.kind, email.permanent));
    message.chain(recipients).chain(tags).chain(mishap).collect()
}

pub fn message_term(message_id: &str) -> String {
    format!("m:{message_id}")
}

pub fn recipient_term(recipient: &str) -> String {
    format!("r:{}", address(recipient))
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
