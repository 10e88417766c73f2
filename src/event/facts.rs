//! Reads an event's id, type, time and subject. Its key is made apart from these, so mending them changes no key.

use std::borrow::Cow;

use super::email::Kind;
use super::pattern::fits;
use super::{Event, EventRules};
use crate::document::{Document, Forms, Json};
use crate::verify::incoming::{Incoming, alternatives, is_pointer};
use crate::verify::timestamp::event_time_ms;

/// The type of inbound mail, where its provider gives it none.
pub(crate) const INBOUND: &str = "inbound";

/// Where a fact stands in events of some types.
#[derive(Clone, Copy)]
pub(crate) struct ByType {
    pub id: Cases,
    pub occurred_at: Cases,
    pub subject: Cases,
}

/// Patterns for the type, each with pointers to try before the usual locator. The first that fits decides. With no
/// pointers, such an event lacks the fact, whatever the usual locator would find.
type Cases = &'static [(&'static str, &'static str)];

impl ByType {
    pub const NONE: Self = Self { id: &[], occurred_at: &[], subject: &[] };
}

/// A further layer that may hold the facts. Keys and `payload` do not look inside it.
#[derive(Clone, Copy)]
pub(crate) enum Wrapping {
    /// JSON in a form's `payload` field.
    FormPayload,
    Multipart,
}

impl Wrapping {
    fn open<'a>(self, incoming: &'a Incoming) -> Option<Document<'a>> {
        match (self, incoming.document()) {
            (Self::FormPayload, Document::Form(form)) => {
                form.fields.iter().find(|(name, _)| name == "payload").map(|(_, json)| Document::Json(Json::new(json)))
            }
            (Self::Multipart, Document::Opaque) => {
                Some(Document::parse(incoming.bytes(), incoming.header("content-type")?, Forms::AlsoMultipart))
            }
            _ => None,
        }
    }
}

pub(super) fn describe<'a>(rules: &EventRules, incoming: &Incoming<'a>, dedup_key: String) -> Event<'a> {
    let unwrapped = rules.wrapping.and_then(|wrapping| wrapping.open(incoming));
    let text = |locator: &str| {
        let inside = |place| unwrapped.as_ref().filter(|_| is_pointer(place))?.text(place);
        alternatives(locator).find_map(|place| inside(place).or_else(|| incoming.locate(place))).map(Cow::into_owned)
    };

    let email = rules.email.and_then(|read| unwrapped.as_ref().map_or_else(|| read(incoming.document()), read));
    let renamed = rules.rename.and_then(|rename| rename(incoming.document()));
    let kind = renamed.map(str::to_owned).or_else(|| match (text(rules.kind), text(rules.action)) {
        (Some(kind), Some(action)) => Some(format!("{kind}.{action}")),
        (None, None) => email.as_ref().filter(|email| email.kind == Kind::Received).map(|_| INBOUND.into()),
        (kind, action) => kind.or(action),
    });

    let fact = |cases, usual| by_type(cases, kind.as_deref().unwrap_or_default(), usual, &text);
    let subject = email.as_ref().and_then(|email| email.message_id.clone()).or_else(|| {
        let subject = fact(rules.by_type.subject, rules.subject)?;
        Some(rules.trim_subject.map_or(&*subject, |trim| trim(&subject)).into())
    });
    Event {
        id: fact(rules.by_type.id, rules.id),
        dedup_key,
        occurred_at_ms: fact(rules.by_type.occurred_at, rules.occurred_at).and_then(|time| event_time_ms(&time)),
        kind,
        subject,
        body: Cow::Borrowed(incoming.bytes()),
        batch_item: false,
        email,
    }
}

#[inline(never)]
fn by_type(cases: Cases, kind: &str, usual: &str, text: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    match cases.iter().find(|(types, _)| fits(types, kind)) {
        Some((_, "")) => None,
        case => case.and_then(|(_, pointers)| text(pointers)).or_else(|| text(usual)),
    }
}
