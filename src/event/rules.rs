//! What a provider declares about its events.

use std::borrow::Cow;

use super::Event;
use super::batch::Batch;
use super::email::Email;
use super::email::heading::HeadingPlaces;
use crate::document::Document;
use crate::pieces::pieces;
use crate::request::incoming::Incoming;

/// Where a provider keeps the facts about an event. In a batch, pointers start from the item.
#[derive(Clone, Copy)]
pub(crate) struct EventRules<'a> {
    pub id: &'a str,
    pub key: DedupRule,
    /// For `DedupRule::Parts`.
    pub key_parts: &'a [String],
    /// Different events can have equal bodies, so one that has no id gets a key of its own each time.
    pub bodies_repeat: bool,
    /// Whether an event's key takes in something that its signature leaves out.
    pub key_is_partly_unsigned: Option<fn(&Document) -> bool>,
    pub kind: &'a str,
    /// Locators joined by `+`. What each finds is added to the type after a dot.
    pub action: &'a str,
    pub occurred_at: &'a str,
    pub subject: &'a str,
    pub by_type: ByType,
    pub inner_body: Option<InnerBody>,
    /// Cuts off the part of a subject that differs between its events.
    pub trim_subject: Option<fn(&str) -> &str>,
    /// The first release's `subject`, where that has been corrected. The gateway chooses an event's shard by its
    /// subject, so the copy that it stored then is found by this one.
    pub former_subject: Option<&'a str>,
    pub batch: Batch<'a>,
    /// Pointers to what changes between attempts, joined by `|`. They are left out when the content is hashed.
    pub volatile: &'a str,
    /// Corrects the type where no locator can give it.
    pub rename: Option<fn(&Document) -> Option<&'static str>>,
    pub email: Option<fn(&Document) -> Option<Email>>,
    pub email_heading: HeadingPlaces,
    /// Fills in the facts, where no locator can.
    pub complete: Option<fn(&Incoming, &mut Event)>,
}

impl<'a> EventRules<'a> {
    pub const NONE: Self = Self {
        id: "",
        key: DedupRule::Id,
        key_parts: &[],
        bodies_repeat: false,
        key_is_partly_unsigned: None,
        kind: "",
        action: "",
        occurred_at: "",
        subject: "",
        by_type: ByType::NONE,
        inner_body: None,
        trim_subject: None,
        former_subject: None,
        batch: Batch::Never,
        volatile: "",
        rename: None,
        email: None,
        email_heading: HeadingPlaces::NONE,
        complete: None,
    };

    pub fn locators(self) -> impl Iterator<Item = &'a str> {
        let facts = [self.id, self.kind, self.occurred_at, self.subject];
        facts.into_iter().chain(pieces(self.action, b'+')).chain(self.key_parts.iter().map(String::as_str))
    }
}

#[derive(Clone, Copy)]
pub(crate) enum DedupRule {
    /// The sender's id or, failing that, the content.
    Id,
    /// The content, since the sender has no id that tells events apart.
    Content,
    /// The content and these headers' values, where different events can have the same bytes.
    ContentAnd(&'static [&'static str]),
    /// The values at all of `key_parts`. Failing any, the content.
    Parts,
    /// Several values together, and how the provider table words them. Failing those, the content.
    Values(for<'a> fn(&'a Document) -> Option<Vec<Cow<'a, str>>>, &'static str),
}

/// Where a fact stands in events of some types.
#[derive(Clone, Copy)]
pub(crate) struct ByType {
    pub id: TypeCases,
    pub occurred_at: TypeCases,
    pub subject: TypeCases,
}

/// Patterns for the type, each with pointers to try before the usual locator. The first that fits decides. With no
/// pointers, such an event lacks the fact, whatever the usual locator would find.
pub(super) type TypeCases = &'static [(&'static str, &'static str)];

impl ByType {
    pub const NONE: Self = Self { id: &[], occurred_at: &[], subject: &[] };
}

/// A further layer that may hold the facts. Keys and `payload` do not look inside it.
#[derive(Clone, Copy)]
pub(crate) enum InnerBody {
    /// JSON in a form's `payload` field.
    FormPayload,
    Multipart,
}
