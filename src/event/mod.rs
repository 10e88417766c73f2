//! Which events a genuine delivery holds.

pub(crate) mod batch;
pub(crate) mod content;
pub mod email;
pub(crate) mod facts;
pub(crate) mod key;
mod pattern;

use std::borrow::Cow;
use std::collections::BTreeMap;

pub(crate) use batch::Batch;
pub(crate) use key::KeyRule;

use crate::document::Document;
use crate::verify::incoming::Incoming;
use email::Email;
use facts::{ByType, Wrapping, describe};

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event<'a> {
    /// The sender's own id, as exact text.
    pub id: Option<String>,
    /// Printable ASCII, under 300 bytes, and the same for every copy of this event.
    pub dedup_key: String,
    /// The event's type.
    pub kind: Option<String>,
    pub occurred_at_ms: Option<i64>,
    /// What the event is about: the email, the subscription.
    pub subject: Option<String>,
    pub body: Cow<'a, [u8]>,
    /// The body is one item of a batch, and so JSON whatever the request's content type.
    pub batch_item: bool,
    pub email: Option<Email>,
}

/// Where a provider keeps the facts about an event. In a batch, pointers start from the item.
#[derive(Clone, Copy)]
pub(crate) struct EventRules<'a> {
    pub id: &'a str,
    pub key: KeyRule,
    /// Whether an event's key takes in something that its signature leaves out.
    pub key_is_partly_unsigned: Option<fn(&Document) -> bool>,
    pub kind: &'a str,
    /// Added to the type after a dot.
    pub action: &'a str,
    pub occurred_at: &'a str,
    pub subject: &'a str,
    pub by_type: ByType,
    pub wrapping: Option<Wrapping>,
    /// Cuts off the part of a subject that differs between its events.
    pub trim_subject: Option<fn(&str) -> &str>,
    /// The first release's `subject`, where that has been corrected. The gateway chooses an event's shard by its
    /// subject, so the copy that it stored then is found by this one.
    pub former_subject: Option<&'a str>,
    pub batch: Batch<'a>,
    /// Pointers to what changes between attempts, left out when the content is hashed.
    pub volatile: &'a [&'a str],
    /// Corrects the type where no locator can give it.
    pub rename: Option<fn(&Document) -> Option<&'static str>>,
    pub email: Option<fn(&Document) -> Option<Email>>,
}

impl<'a> EventRules<'a> {
    pub const NONE: Self = Self {
        id: "",
        key: KeyRule::Id,
        key_is_partly_unsigned: None,
        kind: "",
        action: "",
        occurred_at: "",
        subject: "",
        by_type: ByType::NONE,
        wrapping: None,
        trim_subject: None,
        former_subject: None,
        batch: Batch::Never,
        volatile: &[],
        rename: None,
        email: None,
    };

    pub fn locators(self) -> impl Iterator<Item = &'a str> {
        [self.id, self.kind, self.action, self.occurred_at, self.subject].into_iter()
    }
}

pub(crate) fn events<'a>(incoming: &Incoming<'a>) -> Vec<Event<'a>> {
    let rules = incoming.options.provider().events;
    let Some(items) = keyed_items(incoming) else {
        return vec![describe(&rules, incoming, key::of_event(incoming, false).text)];
    };
    let describe_item = |(item, dedup_key): (Cow<'a, str>, String)| {
        let Event { id, kind, occurred_at_ms, subject, email, .. } =
            describe(&rules, &incoming.item(&item.as_ref()), String::new());
        let body = match item {
            Cow::Borrowed(text) => Cow::Borrowed(text.as_bytes()),
            Cow::Owned(text) => Cow::Owned(text.into_bytes()),
        };
        Event { id, dedup_key, kind, occurred_at_ms, subject, body, batch_item: true, email }
    };
    items.into_iter().map(describe_item).collect()
}

pub(crate) fn delivery_key(incoming: &Incoming) -> String {
    match keyed_items(incoming) {
        None => key::of_event(incoming, false).text,
        Some(mut items) if items.len() == 1 => items.swap_remove(0).1,
        Some(items) => key::of_batch(incoming.options.provider().name, items.iter().map(|(_, key)| key.as_str())),
    }
}

/// The text at `locator` in each event.
pub(crate) fn locate_in_each(incoming: &Incoming, locator: &str) -> Vec<Option<String>> {
    let text = |event: &Incoming| event.locate(locator).map(Cow::into_owned);
    match incoming.options.provider().events.batch.split(incoming) {
        Ok(Some(items)) => items.iter().map(|item| text(&incoming.item(&item.as_ref()))).collect(),
        _ => vec![text(incoming)],
    }
}

pub(crate) fn has_partly_unsigned_key(incoming: &Incoming) -> bool {
    let rules = incoming.options.provider().events;
    rules.key_is_partly_unsigned.is_some_and(|is_unsigned| match rules.batch.split(incoming) {
        Ok(Some(items)) => items.iter().any(|item| is_unsigned(incoming.item(&item.as_ref()).document())),
        _ => is_unsigned(incoming.document()),
    })
}

/// The items of a batch with their keys; `None` if the delivery is one event.
fn keyed_items<'a>(incoming: &Incoming<'a>) -> Option<Vec<(Cow<'a, str>, String)>> {
    let items = incoming.options.provider().events.batch.split(incoming).ok()??;
    let mut copies = BTreeMap::<String, usize>::new();
    let keyed = items.into_iter().map(|item| {
        let key = key::of_event(&incoming.item(&item.as_ref()), true);
        if !key.is_anonymous {
            return (item, key.text);
        }
        // Two equal items without ids, such as two opens in one second, may be two events.
        let copy = *copies.entry(key.text.clone()).and_modify(|count| *count += 1).or_insert(1);
        (item, if copy == 1 { key.text } else { format!("{}:{copy}", key.text) })
    });
    Some(keyed.collect())
}
