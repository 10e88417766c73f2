//! Reads an event's id, type, time and subject. Its key is made apart from these, so mending them changes no key.

use std::borrow::Cow;

use super::Event;
use super::email::Kind;
use super::pattern::fits;
use super::rules::{EventRules, InnerBody, TypeCases};
use crate::document::{Document, FormPolicy, Json};
use crate::pieces::pieces;
use crate::request::incoming::Incoming;
use crate::request::locator::{alternatives, is_pointer};
use crate::request::timestamp::event_time_ms;

/// The type of inbound mail, where its provider gives it none.
pub(crate) const INBOUND: &str = "inbound";

pub(crate) fn describe<'a>(rules: &EventRules, incoming: &Incoming<'a>, dedup_key: String) -> Event<'a> {
    let unwrapped = rules.inner_body.and_then(|inner_body| open(inner_body, incoming));
    let text = |locator: &str| {
        let inside = |place| if is_pointer(place) { unwrapped.as_ref()?.text(place) } else { None };
        alternatives(locator).find_map(|place| inside(place).or_else(|| incoming.locate(place))).map(Cow::into_owned)
    };

    let email = rules.email.and_then(|read| unwrapped.as_ref().map_or_else(|| read(incoming.document()), read));
    let renamed = rules.rename.and_then(|rename| rename(incoming.document()));
    let kind = renamed.map(str::to_owned).or_else(|| {
        let parts = [rules.kind].into_iter().chain(pieces(rules.action, b'+')).filter_map(&text);
        let is_inbound = || email.as_ref().is_some_and(|email| email.kind == Kind::Received);
        parts.reduce(|kind, part| kind + "." + &part).or_else(|| is_inbound().then(|| INBOUND.into()))
    });

    let fact = |cases, usual| by_type(cases, kind.as_deref().unwrap_or_default(), usual, &text);
    let subject = email.as_ref().and_then(|email| email.message_id.clone()).or_else(|| {
        let subject = fact(rules.by_type.subject, rules.subject)?;
        Some(rules.trim_subject.map_or(&*subject, |trim| trim(&subject)).into())
    });
    let mut event = Event {
        id: fact(rules.by_type.id, rules.id),
        dedup_key,
        occurred_at_ms: fact(rules.by_type.occurred_at, rules.occurred_at).and_then(|time| event_time_ms(&time)),
        kind,
        subject,
        body: Cow::Borrowed(incoming.bytes()),
        batch_item: false,
        email,
    };
    if let Some(complete) = rules.complete {
        complete(incoming, &mut event);
    }
    event
}

#[inline(never)]
fn by_type(cases: TypeCases, kind: &str, usual: &str, text: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    match cases.iter().find(|(types, _)| fits(types, kind)) {
        Some((_, "")) => None,
        case => case.and_then(|(_, pointers)| text(pointers)).or_else(|| text(usual)),
    }
}

fn open<'a>(inner_body: InnerBody, incoming: &'a Incoming) -> Option<Document<'a>> {
    match (inner_body, incoming.document()) {
        (InnerBody::FormPayload, Document::Form(form)) => {
            form.fields.iter().find(|(name, _)| name == "payload").map(|(_, json)| Document::Json(Json::new(json)))
        }
        (InnerBody::Multipart, Document::Opaque) => {
            Some(Document::parse(incoming.bytes(), incoming.header("content-type")?, FormPolicy::AlsoMultipart))
        }
        _ => None,
    }
}
